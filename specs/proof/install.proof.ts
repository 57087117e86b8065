// NODE_BINARIES=/path/to/node24 npm run proof -- install
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import which from 'which';
import { startExample } from '../support/example-server.js';
import { ROOT } from '../support/runner.js';
import { gate, median } from './gate.js';
import { must, nodeOfVersion, shell, test as base } from './shell.js';

const test = base.extend<{ notesOrigin: string }>({
  async notesOrigin({}, use) {
    const server = await startExample('notes', { env: { BINDING: 'correct' } });
    await use(server.origin);
    await server.close();
  },
});

const FIRST_TEST = readFileSync(join(ROOT, 'examples/notes/notes.spec.ts'), 'utf8');

const existingSuite = (type: string, baseURL: string) => ({
  'package.json': JSON.stringify({ name: 'their-app', private: true, type }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: { strict: true, noEmit: true, module: 'nodenext', types: ['node'] },
    include: ['*.ts'],
  }),
  'playwright.config.ts': `import { defineConfig } from '@playwright/test';
    import type { FaultsOptions } from 'playwright-faults';
    export default defineConfig<FaultsOptions>({
      reporter: [['list'], ['playwright-faults/reporter']],
      use: { baseURL: '${baseURL}', campaign: { runs: 1 }, launchOptions: { executablePath: process.env.CHROME_PATH } },
    });`,
  'fixtures.ts': `import { test as base } from '@playwright/test';
    import { withFaults } from 'playwright-faults';
    export const test = withFaults(base.extend<{ user: string }>({ user: 'ann' }));`,
  'old.spec.ts': `import { expect } from '@playwright/test';
    import { test } from './fixtures.js';
    test('an old test', ({ user }) => expect(user).toBe('ann'));
    test('an old failing test is not retried', ({ user }, { retry }) => expect([user, retry]).toEqual(['ann', 1]));`,
  'first.spec.ts': FIRST_TEST,
  'app.ts': `import * as fc from 'fast-check';
    import { defineApp } from 'playwright-faults';
    export const app = defineApp({
      open: (page) => page.goto('/'),
      read: (page) => page.title(),
      actions: { add: { args: fc.nat(), run: (page, { args }) => page.keyboard.type(args.toFixed()) } },
    });`,
});

function pack(scratch: string) {
  return join(
    scratch,
    must(ROOT, ['npm', 'pack', '--silent', '--pack-destination', scratch]).trim().split('\n').at(-1)!,
  );
}

function install(scratch: string, files: Record<string, string>, packages: string[], node?: string) {
  const folder = join(scratch, 'their app');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  must(folder, ['npm', 'install', '--no-audit', '--no-fund', '@playwright/test', ...packages], { node });
  return folder;
}

const CASES = [
  { source: 'a tarball', type: 'commonjs', major: 20, fastCheck: 4 },
  { source: 'a git URL', type: 'module', major: 20, fastCheck: 4 },
  { source: 'a tarball', type: 'module', major: 24, fastCheck: 5 },
  { source: 'a git URL', type: 'commonjs', major: 24, fastCheck: 5 },
];

for (const { source, type, major, fastCheck } of CASES) {
  const name = `From ${source} into a ${type} suite, on Node ${major} with fast-check ${fastCheck}`;
  test(name, async ({ scratch, notesOrigin }) => {
    const node = nodeOfVersion(major);
    test.skip(!node, `NODE_BINARIES must list the path of Node ${major}`);
    const ours = source === 'a tarball' ? pack(scratch) : `git+${pathToFileURL(ROOT).href}`;
    const folder = install(
      scratch,
      existingSuite(type, notesOrigin),
      [ours, `fast-check@${fastCheck}`, 'typescript', `@types/node@${major}`],
      node,
    );
    const types = shell(folder, ['npx', 'tsc'], { node });
    const { output } = shell(folder, ['npx', 'playwright', 'test', '--workers=1'], { node });
    const behaves =
      /1 failed\n.*an old failing test.*\n\s*2 passed/.test(output) && output.includes('no counterexample in 1 run');
    if (!behaves || types.code !== 0) console.log(types.output, output);
    const measured = `${behaves ? 'runs' : 'does not run'}; ${types.code === 0 ? 'type-checks' : 'has type errors'}`;
    await gate({ name, target: 'runs; type-checks', measured, passed: behaves && types.code === 0 });
  });
}

test('the installed package: its demos, its start-up and its manifest', async ({ scratch }) => {
  const tarball = pack(scratch);
  const node = nodeOfVersion(24);
  const folder = install(scratch, { 'package.json': '{}' }, [tarball, `fast-check@${node ? 5 : 4}`], node);
  const failing = ['replicas', 'tap', 'sim'].filter((name) => {
    const { code, output } = shell(folder, ['npx', 'playwright-faults', 'demo', name], { node });
    if (code !== 0) console.log(output);
    return code !== 0;
  });
  await gate({
    name: 'npx playwright-faults demo, installed',
    target: 'all three exit 0',
    measured: failing.length > 0 ? `${failing.join(', ')} failed` : 'all three exit 0',
    passed: failing.length === 0,
  });

  const timing = `await import('@playwright/test'); const start = performance.now(); await import('playwright-faults'); console.log(performance.now() - start);`;
  const ms = median(
    Array.from({ length: 9 }, () => Number(must(folder, ['node', '--input-type=module', '-e', timing], { node }))),
  );
  await gate({
    name: "What the import adds to a worker's start",
    target: 'under 150 ms',
    measured: `${Math.round(ms)} ms`,
    passed: ms < 150,
  });

  const linters = {
    publint: ['npx', '--yes', 'publint@0.3', '--strict', tarball],
    // The package is ESM only, and CommonJS loads it through require(), which Node allows from 20.19.
    arethetypeswrong: ['npx', '--yes', '@arethetypeswrong/cli@0.18', '--profile=esm-only', tarball],
  };
  for (const [name, command] of Object.entries(linters)) {
    const { code, output } = shell(scratch, command);
    if (code !== 0) console.log(output);
    await gate({ name, target: 'no problem', measured: code === 0 ? 'no problem' : 'problems', passed: code === 0 });
  }
});

test('the example workflow', async () => {
  const actionlint = which.sync('actionlint', { nothrow: true });
  test.skip(!actionlint, 'actionlint must be on PATH');
  const { code, output } = shell(ROOT, [actionlint!, 'examples/ci/faults.yml']);
  await gate({ name: 'actionlint', target: 'no problem', measured: output || 'no problem', passed: code === 0 });
});
