// Runs specs/firefox on a stock Firefox, in a copy of the checkout with a Playwright that can drive one.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

// 1.66 cannot open a context in a stock Firefox.
const PLAYWRIGHT = '@playwright/test@1.64.1';
const copy = resolve('.firefox');

if (!process.env.FIREFOX_PATH) {
  console.error('Set FIREFOX_PATH to the program of a stock Firefox. CONTRIBUTING.md says where to get one.');
  process.exit(1);
}
function run(command, ...args) {
  const { status } = spawnSync(command, args, { cwd: copy, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

// All else is found in the checkout's node_modules, one folder up.
const hasPlaywright = existsSync(join(copy, 'node_modules/playwright-faults'));
mkdirSync(copy, { recursive: true });
for (const name of readdirSync(copy).filter((each) => each !== 'node_modules'))
  rmSync(join(copy, name), { recursive: true });
if (!hasPlaywright) {
  run('npm', 'install', '--prefix=.', '--no-save', '--ignore-scripts', '--no-audit', '--no-fund', PLAYWRIGHT);
  symlinkSync('..', join(copy, 'node_modules/playwright-faults'), 'junction');
}
const filter = (path) => basename(path) !== 'node_modules' && !basename(path).startsWith('.');
for (const name of ['package.json', 'dist', 'src', 'specs', 'examples'])
  cpSync(name, join(copy, name), { recursive: true, filter });
run(process.execPath, 'node_modules/@playwright/test/cli.js', 'test', '-c', 'specs/firefox', ...process.argv.slice(2));
