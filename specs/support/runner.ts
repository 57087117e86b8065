import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { test as base } from '@playwright/test';
import { transformSync } from 'esbuild';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

// What the outer runner and its campaigns put into the environment.
const OUTER_VARIABLES = /^(PW_|PWTEST|PLAYWRIGHT_(?!BROWSERS)|FAULTS_|TEST_|FORCE_COLOR|DEBUG_COLORS|CI$|GITHUB_)/;

export function userEnvironment() {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER_VARIABLES.test(name)));
}

const DEFAULT_CONFIG = `export default {
  workers: 1,
  reporter: [['list'], ['playwright-faults/reporter']],
  build: { external: ['**/dist/**'] },
  use: { launchOptions: { executablePath: process.env.CHROME_PATH } },
};`;

/** Playwright's loader is a third of a worker's start. So a project is in JavaScript, unless TypeScript is its point. */
export const WITHOUT_TYPESCRIPT = { PW_DISABLE_TS_ESM: '1' };

function hasTypeScript(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) =>
    entry.isDirectory() ? hasTypeScript(join(folder, entry.name)) : entry.name.endsWith('.ts'),
  );
}

/** A user's project in a temporary folder, with this package and its libraries linked in. */
export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), 'faults-project-'));

  constructor() {
    this.write({ 'package.json': '{ "type": "module" }', 'playwright.config.js': DEFAULT_CONFIG });
    mkdirSync(this.path('node_modules/@playwright'), { recursive: true });
    symlinkSync(ROOT, this.path('node_modules/playwright-faults'));
    for (const name of ['@playwright/test', 'fast-check', 'ws']) {
      symlinkSync(join(ROOT, 'node_modules', name), this.path('node_modules', name));
    }
  }

  path(...parts: string[]) {
    return join(this.folder, ...parts);
  }

  write(files: Record<string, string>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
    return this;
  }

  copyExample(name: string) {
    cpSync(join(ROOT, 'examples', name), this.folder, { recursive: true });
    return this;
  }

  /** Turns the files at the top into JavaScript, which starts sooner. */
  stripTypes() {
    for (const name of readdirSync(this.folder).filter((each) => each.endsWith('.ts'))) {
      this.write({ [name.replace(/ts$/, 'js')]: transformSync(this.read(name), { loader: 'ts' }).code });
      rmSync(this.path(name));
    }
    return this;
  }

  read(name: string) {
    return readFileSync(this.path(name), 'utf8');
  }

  readJson(name: string) {
    return JSON.parse(this.read(name));
  }

  /** A user's environment, less what makes each process slow to start. */
  environment() {
    return {
      ...userEnvironment(),
      // Loopback needs no certificates.
      NODE_EXTRA_CA_CERTS: undefined,
      NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'specs/support/code-cache.cjs'))}`,
    };
  }

  /** Starts a Node script here. `done` gives its exit code and all that it printed. */
  start(script: string, args: string[] = [], env: Record<string, string> = {}) {
    const child = spawn(process.execPath, [script, ...args], {
      cwd: this.folder,
      env: { ...this.environment(), ...env },
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => (output += text));
    const printed = () => stripVTControlCharacters(output);
    return { child, printed, done: once(child, 'close').then(([code]) => ({ code, output: printed() })) };
  }

  /** Runs a strict `tsc` on the project's files. */
  typeCheck() {
    const compilerOptions = {
      strict: true,
      noEmit: true,
      module: 'nodenext',
      target: 'es2022',
      skipLibCheck: true,
      typeRoots: [join(ROOT, 'node_modules/@types')],
      types: ['node'],
    };
    this.write({ 'tsconfig.json': JSON.stringify({ compilerOptions }) });
    return this.start(join(ROOT, 'node_modules/typescript/bin/tsc')).done;
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs the `playwright-faults` command. */
  command(args: string[], env?: Record<string, string>) {
    return this.start(join(ROOT, 'dist/src/cli/main.js'), args, env).done;
  }

  /** Starts the `playwright` command. */
  playwright(args: string[], env?: Record<string, string>) {
    const loader: Record<string, string> = hasTypeScript(this.folder) ? {} : WITHOUT_TYPESCRIPT;
    return this.start(this.path('node_modules/@playwright/test/cli.js'), args, { ...loader, ...env });
  }

  /** Runs `playwright test`. `tests` has each test's title, location, outcome and results. */
  async test(args: string[] = [], env: Record<string, string> = {}) {
    const report = this.path('report.json');
    rmSync(report, { force: true });
    const extra = { PW_TEST_REPORTER: join(ROOT, 'specs/support/results-reporter.mjs'), RESULTS_FILE: report };
    const result = await this.playwright(['test', ...args], { ...extra, ...env }).done;
    return { ...result, tests: existsSync(report) ? this.readJson('report.json') : [] };
  }
}

export const test = base.extend<{ project: Project }>({
  async project({}, use) {
    const project = new Project();
    await use(project);
    project.remove();
  },
});
