import type { Page } from '@playwright/test';
import { aListOf, anInteger, oneOf, rule } from '../format/options.js';

// Rules that the fixture's methods share with each other, and with the commands.

export const aPage = rule('a Playwright page', (page) => typeof (page as Page | null)?.mainFrame === 'function');
export const aPort = anInteger(0, 65_535);
export const aMatch = aListOf(oneOf(['query', 'body']));
/** Where nobody could call `next()`, so that there is no 'manual'. */
export const aNumericSpeed = rule('a number above 0, or Infinity', (speed) => typeof speed === 'number' && speed > 0);
