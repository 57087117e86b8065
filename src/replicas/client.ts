import type { BrowserContext, Page, Response } from '@playwright/test';
import { type CallbackError, callUser, within } from '../browser/callback.js';
import type { PageError } from '../browser/page-errors.js';
import { tokensIn } from '../format/tokens.js';
import { urlMatcher } from '../format/url-pattern.js';
import type { Link } from '../wire/link.js';
import { ClientProxy } from '../wire/proxy.js';
import type { Host } from './host.js';
import type { AppSpec } from './options.js';
import { type Conditions, applyConditions, skipBackOff, trackBackOff } from './page-scripts.js';
import { type Load, Tab, bestEffort } from './tab.js';
import type { Run, Who } from './types.js';

export const LIMITS_MS = { firstOpen: 30_000, open: 10_000, callback: 10_000, reconnect: 2000 };
// Playwright's own timeout says what it was waiting for, so it should come before ours.
const OWN_TIMEOUT_LEAD_MS = 500;
// A later open may take this many times as long as the first.
const OPEN_SLACK = 3;
const CLOSE_LIMIT_MS = 5000;
export const MAX_BACK_OFF_MS = 10_000;
const CONNECT_AFTER_SKIP_MS = 200;

/** One user of the app: a browser context behind a proxy of its own. */
export class Client {
  /** `closed` pages open again as soon as `resume` finds that they can. */
  status: 'unopened' | 'opening' | 'open' | 'closed' = 'unopened';
  /** Resolves when the last `open` has ended, well or not. */
  opening: Promise<void> = Promise.resolve();
  openError?: CallbackError;
  isCrashed = false;
  isFrozen = false;
  /** A fault has touched it since the checks last passed. */
  isDisturbed = false;
  /** Set by the run that takes it. */
  run!: Run<unknown>;
  /** The WebSockets and event streams that one of its pages has once it is open. */
  usualStreams = 0;
  /** A timer was fired early and no stream was asked for, so it may have been for something else, such as giving up. */
  hasSkippedInVain = false;
  /** An action that has not ended yet. */
  acting?: Promise<unknown>;
  onPageError?: (error: PageError) => void;
  readonly conditions: Conditions = { isOffline: false, isHidden: false, skewMs: 0 };
  private readonly tabs: Tab[] = [];
  private hasConditions = false;
  /** Its service worker has left a document to the network, as one that is only for push messages does. */
  private loadsOnlineOnly = false;
  private callsRunning = 0;
  /** Known once it has opened. */
  private openLimitMs?: number;

  private constructor(
    private readonly host: Host,
    private readonly app: AppSpec,
    readonly index: number,
    readonly proxy: ClientProxy,
    readonly context: BrowserContext,
  ) {}

  /** Makes a client with a blank page. The one after the app's last is the late joiner. */
  static async start(host: Host, app: AppSpec, index: number): Promise<Client> {
    const options = app.clients[index] ?? app.clients[0]!;
    const { baseURL, proxy: usersProxy, ignoreHTTPSErrors } = { ...host.use, ...options };
    const matches = app.url === undefined ? undefined : urlMatcher(app.url, baseURL);
    let client: Client | undefined;
    const proxy = await ClientProxy.start({
      proxy: usersProxy,
      ignoreHTTPSErrors,
      matches,
      marksOf: tokensIn,
      onTls: () => host.trustProxyCertificates(),
      isDisturbed: () => !!client?.isDisturbed,
    });
    // The proxy checks certificates in the browser's place.
    const context = await host.browser
      .newContext({ ...options, proxy: { server: proxy.address }, ignoreHTTPSErrors: true })
      .catch((error: unknown) => {
        proxy.close();
        throw error;
      });
    client = new Client(host, app, index, proxy, context);
    context.on('request', (request) => {
      if (!request.serviceWorker()) proxy.wiring.traffic.notePageRequest(request.url(), request.resourceType());
    });
    try {
      await context.addInitScript(trackBackOff);
      await client.addTab();
    } catch (error) {
      await client.close();
      throw error;
    }
    return client;
  }

  get isJoiner(): boolean {
    return this.index === this.app.clients.length;
  }

  get name(): string {
    return this.isJoiner ? 'the late joiner' : `client ${this.index}`;
  }

  get lane(): string {
    return this.isJoiner ? 'joiner' : `client${this.index}`;
  }

  get who(): Who<unknown> {
    return { ...this.run, client: this.index, joiner: this.isJoiner };
  }

  get link(): Link {
    return this.proxy.wiring.link;
  }

  /** The tab in front. */
  get tab(): Tab {
    return this.tabs.at(-1)!;
  }

  get page(): Page {
    return this.tab.page;
  }

  get load(): Load {
    return this.tab.load;
  }

  get isResponsive(): boolean {
    return this.status === 'open' && !this.isFrozen;
  }

  /** The endpoints of the requests and handshakes that have reached the server, and have no answer yet. */
  get unanswered(): string[] {
    return [...this.proxy.wiring.awaited.keys()].map(({ endpoint }) => endpoint);
  }

  /** The browser has killed a page of its own accord. */
  get hasLostPage(): boolean {
    return this.tabs.some(({ isKilled }) => isKilled);
  }

  get hasSecondTab(): boolean {
    return this.tabs.length > 1;
  }

  /** Calls one of the user's callbacks on the page, within a limit. */
  async call<T>(name: string, limitMs: number, callback: (page: Page) => T): Promise<Awaited<T>> {
    this.page.setDefaultTimeout(limitMs);
    this.callsRunning++;
    try {
      return await callUser(`${name} on ${this.name}`, limitMs + OWN_TIMEOUT_LEAD_MS, () => callback(this.page));
    } finally {
      // A scripted test goes on to use the page itself.
      if (--this.callsRunning === 0) this.page.setDefaultTimeout(this.host.use.actionTimeout ?? 0);
    }
  }

  /** Starts to open the page, and returns at once: `open` may not finish while its link is held. */
  open(): void {
    const limitMs = this.openLimitMs ?? LIMITS_MS.firstOpen;
    const start = performance.now();
    this.status = 'opening';
    this.link.recovery.isPageGone = false;
    this.link.recovery.expectStreams(this.usualStreams * this.tabs.length);
    this.openError = undefined;
    this.opening = this.call('`open`', limitMs, (page) => this.app.open(page, this.who)).then(
      () => {
        this.status = 'open';
        this.openLimitMs ??= Math.max(LIMITS_MS.open, OPEN_SLACK * (performance.now() - start));
        this.link.recovery.restartClock();
      },
      (error: CallbackError) => {
        this.status = 'closed';
        this.openError = error;
      },
    );
  }

  /** Opens a page that is closed, if it can be: offline, only a service worker could serve it. */
  resume(): void {
    if (this.status !== 'closed' || this.openError || this.isCrashed) return;
    if (!this.link.isOffline) this.open();
    else if (this.context.serviceWorkers().length > 0 && !this.loadsOnlineOnly) this.openOffline();
  }

  async unload(): Promise<void> {
    this.noteClosed();
    await this.tab.unload();
  }

  async crash(): Promise<void> {
    this.noteClosed();
    this.isCrashed = true;
    await this.tab.crash(async () => {
      await this.tab.endSharedWorkers(await this.host.browserSession());
      this.link.cut('crash');
    });
  }

  async freeze(): Promise<void> {
    this.isFrozen = true;
    await this.tab.freeze();
  }

  async thaw(): Promise<void> {
    await this.tab.thaw();
    this.isFrozen = false;
    await this.setConditions({});
  }

  async addTab(): Promise<void> {
    const tab = await Tab.open(this.context, (error) => this.onPageError?.(error));
    this.tabs.push(tab);
    tab.page.on('framenavigated', (frame) => frame.parentFrame() ?? this.proxy.wiring.traffic.noteAppPage(frame.url()));
    // A page that reloads itself counts as reloaded. One that an action navigates does not.
    tab.page.on('domcontentloaded', () => (this.isDisturbed ||= this.status === 'open' && !this.acting));
    tab.page.on(
      'worker',
      (worker) => this.hasConditions && void bestEffort(worker.evaluate(applyConditions, this.conditions)),
    );
    if (this.hasConditions) await tab.setConditions(this.conditions);
  }

  /** Goes back to the first tab. */
  async closeSecondTab(): Promise<void> {
    await this.tabs.pop()!.page.close();
    await this.opening;
    this.link.recovery.tabClosed(this.usualStreams);
    this.status = 'open';
    this.openError = undefined;
  }

  /** A frozen page learns of them when it thaws. */
  async setConditions(changes: Partial<Conditions>): Promise<void> {
    Object.assign(this.conditions, changes);
    this.hasConditions ||= Object.keys(changes).length > 0;
    if (this.isFrozen || !this.hasConditions) return;
    await Promise.all([
      ...this.tabs.map((tab) => tab.setConditions(this.conditions)),
      ...this.context.serviceWorkers().map((worker) => bestEffort(worker.evaluate(applyConditions, this.conditions))),
    ]);
  }

  /** Spares the wait for a reconnect that is due anyway. */
  async skipBackOff(): Promise<void> {
    if (this.isFrozen) return;
    const { link } = this;
    const before = link.handshakeCount;
    const skips = this.tabs.map(({ page }) => bestEffort(page.evaluate(skipBackOff, MAX_BACK_OFF_MS)));
    if (!(await Promise.all(skips)).includes(true)) return;
    setTimeout(() => (this.hasSkippedInVain ||= link.handshakeCount === before), CONNECT_AFTER_SKIP_MS).unref();
  }

  async close(): Promise<void> {
    this.onPageError = undefined;
    await within(CLOSE_LIMIT_MS, this.context.close()).catch(() => {});
    this.proxy.close();
  }

  /** No fault touches a document, so one may load that a browser with no network would not have got. */
  private openOffline(): void {
    const { page, tab } = this;
    function isFromNetwork(response: Response): boolean {
      return (
        response.request().isNavigationRequest() && !response.fromServiceWorker() && !response.frame().parentFrame()
      );
    }
    const onResponse = (response: Response): boolean => (this.loadsOnlineOnly ||= isFromNetwork(response));
    page.on('response', onResponse);
    this.open();
    const isSuperseded = (): boolean => this.opening !== opening || this.tab !== tab;
    const opening: Promise<void> = this.opening.then(async () => {
      page.off('response', onResponse);
      if (!this.loadsOnlineOnly || isSuperseded() || this.isCrashed) return;
      // Until it has left, nothing else may open it.
      this.status = 'opening';
      await tab.unload().catch(() => {});
      if (isSuperseded()) return;
      this.noteClosed();
      this.resume();
    });
    this.opening = opening;
  }

  private noteClosed(): void {
    this.status = 'closed';
    this.openError = undefined;
    this.link.recovery.isPageGone = !this.hasSecondTab;
  }
}
