import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { SetupError } from '../format/errors.js';
import { findBrowser } from './find-browser.js';
import { playwrightCli } from '../search/playwright-cli.js';

/** The path of a browser, installed now if there is none. It is undefined for Playwright's own. */
export function obtainBrowser(): string | undefined {
  const found = findBrowser() ?? installFromDebian() ?? installFromPlaywright();
  if (found) return found.executablePath;
  const command = isDebian()
    ? 'sudo apt-get install chromium-headless-shell'
    : 'npx playwright install --with-deps chromium';
  throw new SetupError(
    `There is no Chromium here, and none could be installed. Set CHROME_PATH to one, or run:\n  ${command}`,
  );
}

function installFromDebian(): ReturnType<typeof findBrowser> {
  if (process.getuid?.() !== 0 || !isDebian()) return undefined;
  console.log("Installing Debian's chromium-headless-shell…");
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  for (const args of [
    ['update'],
    ['install', '--yes', '--no-install-recommends', 'chromium-headless-shell', 'fonts-dejavu-core'],
  ]) {
    spawnSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  }
  return findBrowser();
}

function installFromPlaywright(): ReturnType<typeof findBrowser> {
  spawnSync(process.execPath, [playwrightCli(), 'install', 'chromium'], { stdio: 'inherit' });
  return findBrowser();
}

function isDebian(): boolean {
  return existsSync('/etc/os-release') && /^ID="?debian"?$/m.test(readFileSync('/etc/os-release', 'utf8'));
}
