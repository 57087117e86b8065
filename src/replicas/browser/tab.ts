import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Page } from '@playwright/test';
import { CALLBACK_MS } from '../run/limits.js';
import type { PageObserver } from '../run/world.js';
import { bestEffort, hasLoaded } from '../../browser/best-effort.js';
import { type Conditions, applyConditions } from '../../browser/conditions-script.js';
import type { ClientBrowser } from './client-browser.js';
import { LIMITS_MS, UNLOAD_PAUSE_MS, UNLOAD_TRIES } from './limits.js';
import { BLANK, type PageControl } from './page-control.js';

/** A page, and what faults can do to it. */
export class Tab {
  /** The browser has killed it of its own accord. */
  isKilled = false;
  private readonly calls = new Set<NodeJS.Timeout>();

  private constructor(
    private readonly clientBrowser: ClientBrowser,
    readonly page: Page,
    readonly control: PageControl,
  ) {
    page.on('crash', () => (this.isKilled = true));
  }

  static async open(clientBrowser: ClientBrowser, context: BrowserContext, observer: PageObserver): Promise<Tab> {
    const page = await context.newPage();
    return new Tab(clientBrowser, page, await clientBrowser.controlOf(page, observer));
  }

  /** While the callback runs, `limitMs` is the page's default timeout. A scripted test then uses the page itself. */
  async call<T>(limitMs: number, callback: (page: Page) => T): Promise<Awaited<T>> {
    const { page, calls } = this;
    const end = (): void => {
      clearTimeout(overdue);
      if (calls.delete(overdue) && calls.size === 0) page.setDefaultTimeout(this.clientBrowser.use.actionTimeout ?? 0);
    };
    const overdue = setTimeout(end, limitMs + CALLBACK_MS.lead).unref();
    calls.add(overdue);
    page.setDefaultTimeout(limitMs);
    try {
      return await callback(page);
    } finally {
      end();
    }
  }

  /** Unloads normally. Going straight to the same address would not, if it has a fragment. */
  async unload(): Promise<void> {
    for (let triesLeft = UNLOAD_TRIES; ; await sleep(UNLOAD_PAUSE_MS)) {
      try {
        await this.page.goto(BLANK, { timeout: LIMITS_MS.unload });
        return;
      } catch (error) {
        // The page is stuck, and so will its next `open` be.
        if ((error as Error).name === 'TimeoutError') return;
        // A navigation of the page's own, or to an error page, may interrupt ours.
        if (--triesLeft === 0 || this.page.isClosed()) throw error;
      }
    }
  }

  /** Ends the page with no unload handler. The tab stays, with its session storage, as after a real crash. */
  crash(cutLink: () => void): Promise<void> {
    return this.control.crash(cutLink, () => this.unload());
  }

  /** They hold for the page as it is, and for whatever it loads next. */
  async setConditions(conditions: Conditions): Promise<void> {
    const { page } = this;
    const source = `(${applyConditions.toString()})(${JSON.stringify(conditions)})`;
    await Promise.all([
      this.control.setStartScript(source),
      ...page
        .frames()
        .filter(hasLoaded)
        .map((frame) => bestEffort(frame.evaluate(source))),
      ...page.workers().map((worker) => bestEffort(worker.evaluate(source))),
    ]);
  }
}
