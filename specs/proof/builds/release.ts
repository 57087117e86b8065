import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/runner.js';
import { must } from '../shell.js';

const RELEASE = '52f50c3';

/** Builds the released commit, once, and gives its folder. */
export function builtRelease() {
  // Inside the project, so that both builds use one copy of Playwright.
  const folder = join(ROOT, 'proof-report', `release-${RELEASE}`);
  const stamp = join(folder, 'built');
  if (existsSync(stamp)) return folder;

  if (spawnSync('git', ['cat-file', '-e', `${RELEASE}^{commit}`], { cwd: ROOT }).status !== 0)
    throw new Error(
      `This proof compares with the release, commit ${RELEASE}, which git does not find in ${ROOT}. ` +
        'Run it in a full clone, or run `git fetch --unshallow` in a shallow one.',
    );
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  must(ROOT, ['git', 'archive', '--output', join(folder, 'source.tar'), RELEASE]);
  must(folder, ['tar', '-xf', 'source.tar']);
  must(folder, ['npm', 'ci', '--omit=dev', '--omit=peer', '--ignore-scripts', '--no-audit', '--no-fund']);
  // It has its own dependencies, and borrows the tools that its build asks for by their paths.
  for (const name of readdirSync(join(ROOT, 'node_modules'))) {
    const link = join(folder, 'node_modules', name);
    const isTool = !name.startsWith('.') && name !== 'playwright-faults';
    if (isTool && !existsSync(link)) symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
  }
  must(folder, [process.execPath, '.ci/build.mjs']);
  writeFileSync(stamp, '');
  return folder;
}
