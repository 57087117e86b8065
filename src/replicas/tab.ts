import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, CDPSession, Page } from '@playwright/test';
import { within } from '../browser/callback.js';
import { type PageError, watchPageErrors } from '../browser/page-errors.js';
import { type Conditions, applyConditions } from './page-scripts.js';

const BLANK = 'about:blank';
const LEAVE_LIMIT_MS = 15_000;
const LEAVE_TRIES = 3;
const LEAVE_PAUSE_MS = 100;
const SCRIPT_LIMIT_MS = 2000;
// A page in an endless loop answers no command. The plan goes on, and `recovers` reports it.
const COMMAND_LIMIT_MS = 5000;

/** One load of one page. An edit may be lost with it. */
export interface Load {
  isOver: boolean;
}

/** Runs a script of ours in a page or worker that may be navigating, gone or stuck. */
export function bestEffort(evaluation: Promise<unknown>): Promise<unknown> {
  return within(SCRIPT_LIMIT_MS, evaluation).catch(() => {});
}

/** A page, and what faults can do to it. */
export class Tab {
  load: Load = { isOver: false };
  isKilled = false;
  private conditionsScript?: Promise<{ identifier: string }>;

  private constructor(
    readonly page: Page,
    private readonly session: CDPSession,
  ) {
    // A page that reloads itself has ended its load as well.
    page.on('domcontentloaded', () => this.endLoad());
    page.on('close', () => this.endLoad());
    page.on('crash', () => (this.isKilled = true));
  }

  static async open(context: BrowserContext, onError: (error: PageError) => void): Promise<Tab> {
    const page = await context.newPage();
    const session = await context.newCDPSession(page);
    await watchPageErrors(session, onError);
    return new Tab(page, session);
  }

  /** Unloads normally. Going straight to the same address would not, if it has a fragment. */
  async unload(): Promise<void> {
    this.endLoad();
    for (let triesLeft = LEAVE_TRIES; ; await sleep(LEAVE_PAUSE_MS)) {
      try {
        await this.page.goto(BLANK, { timeout: LEAVE_LIMIT_MS });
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
  async crash(onceSilenced: () => Promise<void>): Promise<void> {
    await within(COMMAND_LIMIT_MS, this.session.send('Emulation.setScriptExecutionDisabled', { value: true }));
    await onceSilenced();
    // This erases its listeners. It may unload only after the next page has loaded, when scripts are on again.
    await within(COMMAND_LIMIT_MS, this.session.send('Runtime.evaluate', { expression: 'void document.open()' }));
    await this.unload();
    await within(COMMAND_LIMIT_MS, this.session.send('Emulation.setScriptExecutionDisabled', { value: false }));
  }

  /** `Page.setWebLifecycleState` freezes nothing; the debugger does. */
  async freeze(): Promise<void> {
    await within(COMMAND_LIMIT_MS, this.session.send('Debugger.enable'));
    await within(COMMAND_LIMIT_MS, this.session.send('Debugger.pause'));
  }

  async thaw(): Promise<void> {
    await within(COMMAND_LIMIT_MS, this.session.send('Debugger.disable'));
  }

  /** They hold for the page as it is, and for whatever it loads next. */
  async setConditions(conditions: Conditions): Promise<void> {
    const { session, page } = this;
    const source = `(${applyConditions.toString()})(${JSON.stringify(conditions)})`;
    const cleared =
      this.conditionsScript?.then(({ identifier }) =>
        session.send('Page.removeScriptToEvaluateOnNewDocument', { identifier }),
      ) ?? session.send('Page.enable');
    this.conditionsScript = session.send('Page.addScriptToEvaluateOnNewDocument', { source });
    await Promise.all([
      within(COMMAND_LIMIT_MS, Promise.all([cleared, this.conditionsScript])),
      ...page.frames().map((frame) => bestEffort(frame.evaluate(source))),
      ...page.workers().map((worker) => bestEffort(worker.evaluate(source))),
    ]);
  }

  /** A shared worker would outlive its crashed page for a moment, and could save what a real crash loses. */
  async endSharedWorkers(browserSession: CDPSession): Promise<void> {
    const { targetInfo: own } = await this.session.send('Target.getTargetInfo');
    const { targetInfos } = await browserSession.send('Target.getTargets', { filter: [{ type: 'shared_worker' }] });
    const workers = targetInfos.filter(({ browserContextId }) => browserContextId === own.browserContextId);
    await Promise.allSettled(workers.map(({ targetId }) => browserSession.send('Target.closeTarget', { targetId })));
  }

  private endLoad(): void {
    this.load.isOver = true;
    this.load = { isOver: false };
  }
}
