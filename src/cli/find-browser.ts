import { existsSync } from 'node:fs';
import { chromium } from '@playwright/test';
import which from 'which';
import { SetupError } from '../base/errors.js';

const HEADLESS_SHELLS = ['chromium-headless-shell', 'chrome-headless-shell'];
const CHROMES = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser', 'chrome'];

export interface FoundBrowser {
  /** Left out for Playwright's own browser, of which it picks the right build itself. */
  executablePath?: string;
}

/** A browser that is there: the one in CHROME_PATH, Playwright's own, or one on PATH. */
export function findBrowser({ needsWindow = false } = {}): FoundBrowser | undefined {
  const setting = process.env.CHROME_PATH;
  if (setting && !existsSync(setting)) throw new SetupError(`CHROME_PATH is ${setting}, but there is no such file.`);
  if (setting) return { executablePath: setting };
  if (existsSync(chromium.executablePath())) return {};
  const names = needsWindow ? CHROMES : [...HEADLESS_SHELLS, ...CHROMES];
  const executablePath = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  return executablePath ? { executablePath } : undefined;
}
