import type { CDPSession, Frame, Page } from '@playwright/test';
import { bestEffort, hasLoaded } from '../../browser/best-effort.js';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { applyConditions } from '../../browser/conditions-script.js';
import { type PendingTimer, TIMERS, trackTimers } from '../../browser/timers-script.js';
import { PAGE_WORK, trackPageWork } from './page-work-script.js';

const ASK_LIMIT_MS = 1000;
const BUSY_LIMIT_MS = 60_000;

/** What a page has yet to do. A retry, a debounce or a render that is still to come shows nowhere else. */
export class PageWork {
  /** How long the page may be too busy to answer. */
  busyLimitMs = BUSY_LIMIT_MS;

  constructor(private readonly page: Page) {}

  /** The scripts go into the page's documents for as long as the session lasts. */
  async install(session: CDPSession): Promise<void> {
    const source = `(${trackPageWork.toString()})('${PAGE_WORK}', '${TIMERS}'); (${trackTimers.toString()})('${TIMERS}');`;
    await session.send('Page.enable');
    await session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true });
  }

  /**
   * Waits until the page has taken in what has come. Gives the length of its longest task since the last
   * call, or TIMED_OUT if it is still busy.
   */
  async idle(): Promise<number | typeof TIMED_OUT> {
    const script = `window[Symbol.for('${PAGE_WORK}')]?.() ?? 0`;
    const asked = this.frames.map((frame) => frame.evaluate<number>(script).catch(() => 0));
    const lengths = await within(this.busyLimitMs, Promise.all(asked));
    return lengths === TIMED_OUT ? lengths : Math.max(0, ...lengths);
  }

  /** The timers of at most `maxDelayMs`, set since that time, that are still to fire. */
  async timers(since: number, maxDelayMs: number): Promise<PendingTimer[]> {
    const script = `window[Symbol.for('${TIMERS}')]?.pending(${performance.now() - since}, ${maxDelayMs})`;
    const asked = this.frames.map((frame) => bestEffort(frame.evaluate<PendingTimer[]>(script), ASK_LIMIT_MS));
    return (await Promise.all(asked)).flatMap((timers) => timers ?? []);
  }

  async setHidden(isHidden: boolean): Promise<void> {
    const told = this.frames.map((frame) => frame.evaluate(applyConditions, { isHidden }));
    await Promise.all(told.map((done) => bestEffort(done, this.busyLimitMs)));
  }

  get frames(): Frame[] {
    return this.page.frames().filter(hasLoaded);
  }
}
