import type { Page } from '@playwright/test';
import type { Warn } from '../warn.js';

/** What a side needs from its mirror. */
export interface SideHooks {
  /** Something that the user can see has changed. */
  notify(): void;
  /** The tagged elements were looked at again. */
  sighted(): void;
  warn: Warn;
  /** Runs our own calls of Playwright, which should not show as steps of a test. */
  hide<T>(work: () => Promise<T>): Promise<T>;
}

/** One of the mirror's two tabs. Once its page has closed or crashed, or it was stopped, it stays gone. */
export abstract class Side {
  isGone = false;
  private stopping: Promise<void> | undefined;
  private readonly onGone = (): void => void this.stop();

  constructor(
    readonly page: Page,
    protected readonly hooks: SideHooks,
  ) {
    page.on('close', this.onGone).on('crash', this.onGone);
  }

  stop(): Promise<void> {
    this.isGone = true;
    this.page.off('close', this.onGone).off('crash', this.onGone);
    this.stopping ??= this.hooks.hide(() => this.letGo()).finally(() => this.hooks.notify());
    this.hooks.notify();
    return this.stopping;
  }

  /** Sets the side up. If that fails, or the page goes meanwhile, nothing of it is left running. */
  protected async setUp(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      await this.stop();
      throw error;
    }
    if (this.isGone) await this.letGo();
  }

  /** May be called twice. */
  protected abstract letGo(): Promise<void>;
}
