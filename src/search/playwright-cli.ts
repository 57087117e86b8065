import { createRequire } from 'node:module';

/** The script of the `playwright` command, from the same copy of Playwright that this package loads. */
export function playwrightCli(): string {
  return createRequire(import.meta.url).resolve('@playwright/test/cli');
}
