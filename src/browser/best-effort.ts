import type { Frame, Page } from '@playwright/test';
import { TIMED_OUT, within } from './callback.js';

const SCRIPT_LIMIT_MS = 2000;
const SCREENSHOT_LIMIT_MS = 3000;

/** The result of asking a page or a worker, or undefined if it is navigating, gone or stuck. */
export async function bestEffort<T>(answer: Promise<T>, limitMs = SCRIPT_LIMIT_MS): Promise<T | undefined> {
  const result = await within(limitMs, answer).catch(() => undefined);
  return result === TIMED_OUT ? undefined : result;
}

/** A script would wait for a frame that has not begun to load, such as a lazy one. */
export function hasLoaded(frame: Frame): boolean {
  return frame.url() !== '';
}

/** A JPEG for a trace. */
export function screenshotOf(page: Page): Promise<Buffer | undefined> {
  return bestEffort(page.screenshot({ type: 'jpeg', quality: 70, scale: 'css' }), SCREENSHOT_LIMIT_MS);
}
