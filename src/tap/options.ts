import { inspect } from 'node:util';
import type { Page } from '@playwright/test';
import { SetupError } from '../base/errors.js';
import { aListOf, aNumber, anInteger, fields, oneOf, rule } from '../base/options.js';
import { clipped } from '../base/words.js';

// Rules that the fixture's methods share with each other, and with the commands.

export const aPage = rule('a Playwright page', (page) => typeof (page as Page | null)?.mainFrame === 'function');
export const aPort = anInteger(0, 65_535);
export const aMatch = aListOf(oneOf(['query', 'body']));
/** Where nobody could call `next()`, so that there is no 'manual'. */
export const aNumericSpeed = rule('a number above 0, or Infinity', (speed) => typeof speed === 'number' && speed > 0);

/** JavaScript would drop them in silence. `takes` says what the method does take. */
export function noMoreArguments(more: readonly unknown[], takes: string, advice = ''): void {
  const extra = more.find((each) => each !== undefined);
  if (extra !== undefined)
    throw new SetupError(
      `${takes}, but also got ${clipped(inspect(extra, { breakLength: Infinity }), 80)}. ${advice}`.trim(),
    );
}

/** Checks the last arguments of a method whose only option is `timeoutMs`, and gives that. */
export function timeoutIn([options = {}, ...more]: readonly unknown[], method: string, defaultMs: number): number {
  fields({ timeoutMs: aNumber(0) })(options, method);
  noMoreArguments(more, `${method}() takes one object of options`);
  return (options as { timeoutMs?: number }).timeoutMs ?? defaultMs;
}

/** A method with no arguments, which says so if it gets any. */
export function withNoArguments<T>(method: string, work: () => Promise<T>): (...args: unknown[]) => Promise<T> {
  return async (...args) => (noMoreArguments(args, `${method}() takes nothing`), work());
}
