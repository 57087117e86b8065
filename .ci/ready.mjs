// Runs a command once the checkout is ready for it: dependencies installed, package built, a browser at hand.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit' });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** A container for CI often runs as root on Debian, where Playwright's own download may be out of reach. */
function installFromDebian() {
  const isDebian = existsSync('/etc/os-release') && /^ID="?debian"?$/m.test(readFileSync('/etc/os-release', 'utf8'));
  if (process.getuid?.() !== 0 || !isDebian) return;
  console.log("Installing Debian's chromium-headless-shell…");
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const install = ['install', '--yes', '--no-install-recommends', 'chromium-headless-shell', 'fonts-dejavu-core'];
  for (const args of [['update'], install])
    spawnSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 'ignore', 'inherit'] });
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  run('npm', 'ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund');
}
run(process.execPath, '.ci/build.mjs');

const { findBrowser } = await import('../dist/src/cli/find-browser.js');
const { obtainBrowser } = await import('../dist/src/cli/obtain-browser.js');
try {
  if (!findBrowser()) installFromDebian();
  const browser = obtainBrowser();
  if (browser) process.env.CHROME_PATH = browser;
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
process.env.PATH = join(root, 'node_modules/.bin') + delimiter + process.env.PATH;
run(...process.argv.slice(2));
