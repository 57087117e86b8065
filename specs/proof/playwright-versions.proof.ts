import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/runner.js';
import { gate } from './gate.js';
import { must, shell, test } from './shell.js';

const { peerDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const OLDEST = /[\d.]+/.exec(peerDependencies['@playwright/test'])![0];

// Those that rest on what Playwright does not promise.
const SUITES = ['specs/runner', 'specs/wire', 'specs/tap/(workers|sockets|page-errors)'];

for (const version of [OLDEST, 'latest']) {
  test(`the runner tests on Playwright ${version}`, async ({ scratch }) => {
    must(scratch, ['git', 'clone', '--quiet', ROOT, '.']);
    // Built as a release is, against the locked version.
    must(scratch, ['npm', 'ci', '--no-audit', '--no-fund']);
    must(scratch, [
      'npm',
      'install',
      '--no-save',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      `@playwright/test@${version}`,
    ]);
    const { code, output } = shell(scratch, ['npx', 'playwright', 'test', ...SUITES]);
    if (code !== 0) console.log(output);
    const installed = must(scratch, ['npx', 'playwright', '--version']).replace('Version', '').trim();
    const measured = output.match(/\d+ (?:passed|failed)/g)?.join(', ') ?? 'did not run';
    await gate({
      name: `The tests of the runner, the wire and workers on Playwright ${installed}`,
      target: 'all pass',
      measured,
      passed: code === 0,
    });
  });
}
