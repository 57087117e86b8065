import { spawnSync } from 'node:child_process';
import { SetupError } from '../base/errors.js';
import { playwrightCli } from '../search/playwright-cli.js';
import { findBrowser } from './find-browser.js';

/** The path of a browser, installed now if there is none. It is undefined for Playwright's own. */
export function obtainBrowser(): string | undefined {
  const found = findBrowser() ?? installFromPlaywright();
  if (found) return found.executablePath;
  throw new SetupError(
    "There is no Chromium here, and Playwright's could not be installed. Install your system's, set CHROME_PATH to " +
      'one, or run:\n  npx playwright install --with-deps chromium',
  );
}

function installFromPlaywright(): ReturnType<typeof findBrowser> {
  spawnSync(process.execPath, [playwrightCli(), 'install', 'chromium'], { stdio: 'inherit' });
  return findBrowser();
}
