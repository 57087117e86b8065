import type { BrowserContext, CDPSession, Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { within } from '../../browser/callback.js';
import { noop } from '../../tap/noop.js';
import type { Connector } from './chrome.js';

/** `lost`: we are trying to attach again. `closed`: our own Chrome has quit, and waits to be reopened. */
export type ChromeState = 'connecting' | 'connected' | 'lost' | 'closed';

export interface Tab {
  /** Chrome's own id, which outlives a connection. */
  id: string;
  page: Page;
  title: string;
}

interface Owner {
  onChange(): void;
  onConnected(): Promise<void>;
  onGone(): void;
}

const RETRY_MS = 500;
const TITLES_MS = 1000;

/** The connection to Chrome, and its tabs. */
export class Connection {
  state: ChromeState = 'closed';
  private readonly known = new Map<Page, Tab>();
  private readonly ids: string[] = [];
  private readonly earlierIds = new Set<string>();
  private context: BrowserContext | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isOver = false;

  constructor(
    private readonly connector: Connector,
    private readonly owner: Owner,
  ) {}

  get tabs(): Tab[] {
    return [...this.known.values()].filter(({ page }) => !page.isClosed());
  }

  /** Whether this is the browser of an earlier connection, and not one that was started since. */
  get isSameBrowser(): boolean {
    return this.tabs.some(({ id }) => this.earlierIds.has(id));
  }

  /** Connects, unless we are connected or trying to be. */
  async reopen(): Promise<void> {
    if (this.state !== 'closed') return;
    this.become('connecting');
    try {
      await this.connect();
    } catch (error) {
      if (!this.context) this.become('closed');
      throw error;
    }
  }

  async newTab(): Promise<Tab> {
    if (!this.context) throw new SetupError('Chrome is not connected.');
    return this.adopt(await this.context.newPage());
  }

  async close(): Promise<void> {
    this.isOver = true;
    clearTimeout(this.timer);
    await this.letGo(this.context);
  }

  private async letGo(context: BrowserContext | undefined): Promise<void> {
    // For a browser that was attached to, this only disconnects.
    await (this.connector.isOurs ? context : context?.browser())?.close();
  }

  private async connect(): Promise<void> {
    const context = await this.connector.connect();
    if (this.isOver) return this.letGo(context);
    this.context = context;
    // With no listener Playwright would dismiss each dialog, and those are the user's to answer.
    context.on('dialog', noop);
    context.on('page', (page) => void this.adopt(page).catch(noop));
    context.once('close', () => this.lose());
    await within(5000, Promise.allSettled(context.pages().map((page) => this.adopt(page))));
    const session = await context.browser()?.newBrowserCDPSession().catch(noop);
    if (this.context !== context) return;
    if (session) await this.readTitles(session, context);
    await this.owner.onConnected();
    if (this.context === context) this.become('connected');
  }

  private lose(): void {
    this.context = undefined;
    this.known.clear();
    for (const id of this.ids.splice(0)) this.earlierIds.add(id);
    clearTimeout(this.timer);
    if (this.isOver) return;
    this.become(this.connector.isOurs ? 'closed' : 'lost');
    this.owner.onGone();
    if (!this.connector.isOurs) this.retry();
  }

  private retry(): void {
    this.timer = setTimeout(() => {
      this.connect().catch(() => !this.context && !this.isOver && this.retry());
    }, RETRY_MS);
  }

  private async adopt(page: Page): Promise<Tab> {
    const session = await page.context().newCDPSession(page);
    const { targetInfo } = await session.send('Target.getTargetInfo');
    void session.detach().catch(noop);
    if (!this.known.has(page)) {
      this.known.set(page, { id: targetInfo.targetId, page, title: targetInfo.title });
      this.ids.push(targetInfo.targetId);
      page.on('framenavigated', () => this.owner.onChange());
      page.once('close', () => (this.known.delete(page), this.owner.onChange()));
    }
    this.owner.onChange();
    return this.known.get(page)!;
  }

  /** From the browser: `page.title()` would run a script in every tab. */
  private async readTitles(session: CDPSession, context: BrowserContext): Promise<void> {
    const { targetInfos = [] } = (await session.send('Target.getTargets').catch(noop)) ?? {};
    for (const tab of this.known.values()) {
      const title = targetInfos.find(({ targetId }) => targetId === tab.id)?.title ?? tab.title;
      if (title !== tab.title) this.owner.onChange();
      tab.title = title;
    }
    if (this.context === context && !this.isOver)
      this.timer = setTimeout(() => void this.readTitles(session, context), TITLES_MS);
  }

  private become(state: ChromeState): void {
    this.state = state;
    this.owner.onChange();
  }
}
