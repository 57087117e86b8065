import type { TimerChoice } from '../../browser/timers-script.js';
import type { BrowserContext, Page, Worker } from '@playwright/test';
import { isProxyUnreachable } from '../../base/errors.js';
import { withoutQueries } from '../../secrets/redact.js';
import { urlMatcher } from '../../base/url-pattern.js';
import { ClientProxy } from '../../wire/proxy.js';
import { exposeMonaco } from '../editor/monaco.js';
import type { AppSpec } from '../options.js';
import type { Device, PageObserver } from '../run/world.js';
import type { Who } from '../types.js';
import { bestEffort, screenshotOf } from '../../browser/best-effort.js';
import { type Conditions, applyConditions } from '../../browser/conditions-script.js';
import { dismissDialog, keepDialogs } from './dialogs.js';
import type { ClientBrowser } from './client-browser.js';
import { withoutTypedText } from '../../browser/secrets.js';
import { LIMITS_MS } from './limits.js';
import { PageTimers } from './page-timers.js';
import { Tab } from './tab.js';

/** A browser context behind a proxy of its own. */
export class BrowserDevice implements Device {
  observer?: PageObserver;
  /** A callback has failed because the browser could not connect to the proxy. */
  cannotReachProxy = false;
  private readonly tabs: Tab[] = [];
  private readonly timers: PageTimers;
  /** Unset while its pages have never been made to believe anything. */
  private conditions?: Conditions;
  private isFrozen = false;
  /** Its service worker has left a document to the network, as one that is only for push messages does. */
  private loadsOnlineOnly = false;
  /** The last `open`, until its page is ended. */
  private opening?: object;

  private constructor(
    private readonly clientBrowser: ClientBrowser,
    private readonly app: AppSpec,
    readonly index: number,
    readonly proxy: ClientProxy,
    readonly context: BrowserContext,
  ) {
    this.timers = new PageTimers(context);
    context.on('request', (request) => {
      if (request.serviceWorker()) return;
      proxy.wiring.traffic.notePageRequest(request.method(), request.url(), request.resourceType());
    });
    context.on('serviceworker', (worker) => this.applyConditionsTo(worker));
    context.on('console', (message) => {
      if (message.type() === 'error') this.observer?.said('console', withoutQueries(message.text()));
    });
  }

  /** Makes one with a blank page. The index after the app's last client is the late joiner's. */
  static async start(clientBrowser: ClientBrowser, app: AppSpec, index: number): Promise<BrowserDevice> {
    const options = app.clients[index] ?? app.clients[0]!;
    const { baseURL, proxy: usersProxy, ignoreHTTPSErrors } = { ...clientBrowser.use, ...options };
    const proxy = await ClientProxy.start({
      proxy: usersProxy,
      ignoreHTTPSErrors,
      matches: app.url === undefined ? undefined : urlMatcher(app.url, baseURL),
      onTls: () => clientBrowser.trustProxyCertificates(),
    });
    // The proxy checks certificates in the browser's place.
    const context = await clientBrowser.browser
      .newContext({ ...options, proxy: { server: proxy.address }, ignoreHTTPSErrors: true })
      .catch((error: unknown) => {
        proxy.close();
        throw error;
      });
    const device = new BrowserDevice(clientBrowser, app, index, proxy, context);
    try {
      await device.timers.install();
      if (app.usesEditor) await context.addInitScript(exposeMonaco);
      await device.addTab();
    } catch (error) {
      await device.close();
      throw error;
    }
    return device;
  }

  get wiring(): ClientProxy['wiring'] {
    return this.proxy.wiring;
  }

  /** The page in front. */
  get page(): Page {
    return this.tab.page;
  }

  get address(): string {
    return this.page.url();
  }

  get mayOpenOffline(): boolean {
    return this.hasServiceWorker && !this.loadsOnlineOnly;
  }

  get hasWorkers(): boolean {
    return this.hasServiceWorker || this.page.workers().length > 0;
  }

  get hasKilledPage(): boolean {
    return this.tabs.some(({ isKilled }) => isKilled);
  }

  async call<T>(limitMs: number | undefined, callback: (page: never) => T): Promise<Awaited<T>> {
    try {
      const withPage = callback as (page: Page) => T;
      return await (limitMs === undefined ? withPage(this.page) : this.tab.call(limitMs, withPage));
    } catch (error) {
      this.cannotReachProxy ||= isProxyUnreachable(error);
      throw error;
    }
  }

  async open(who: Who<unknown>, limitMs: number): Promise<boolean> {
    const { tab } = this;
    const opening = (this.opening = {});
    const open = (): Promise<unknown> =>
      this.call(limitMs, (page) => this.app.open(page, who)).then(
        () => void keepDialogs(tab.page),
        (error: unknown) => Promise.reject(withoutTypedText(error)),
      );
    if (!this.wiring.link.isOffline) return open().then(() => true);
    if (!this.mayOpenOffline) return false;

    // No fault touches a document, so one may load that a browser with no network would not have got.
    const wasFromNetwork = tab.control.watchDocuments();
    const [opened] = await Promise.allSettled([open()]);
    if (await wasFromNetwork()) this.loadsOnlineOnly = true;
    if (!this.loadsOnlineOnly) return opened.status === 'fulfilled' || Promise.reject(opened.reason);
    if (this.opening === opening) await tab.unload().catch(() => {});
    return false;
  }

  unload(): Promise<void> {
    this.opening = undefined;
    return this.tab.unload();
  }

  crash(): Promise<void> {
    this.opening = undefined;
    return this.tab.crash(() => this.wiring.link.cut('crash'));
  }

  async setConditions(conditions: Conditions): Promise<void> {
    if (this.conditions || Object.values(conditions).some(Boolean)) this.conditions = { ...conditions };
    await this.applyConditions();
  }

  freeze(): Promise<void> {
    this.isFrozen = true;
    return this.tab.control.freeze();
  }

  async thaw(): Promise<void> {
    await this.tab.control.thaw();
    this.isFrozen = false;
    await this.applyConditions();
  }

  async addTab(): Promise<void> {
    const tab: Tab = await Tab.open(this.clientBrowser, this.context, {
      loaded: () => this.observer && this.tab === tab && this.observer.loaded(),
      threw: (error) => this.observer?.threw(error),
      handled: (error) => this.observer?.handled(error),
      said: (how, text) => this.observer?.said(how, withoutQueries(text)),
    });
    this.tabs.push(tab);
    tab.page.on('framenavigated', (frame) => frame.parentFrame() ?? this.wiring.traffic.noteAppPage(frame.url()));
    tab.page.on('worker', (worker) => this.applyConditionsTo(worker));
    if (this.conditions) await tab.setConditions(this.conditions);
  }

  async closeTab(): Promise<void> {
    await this.tabs.pop()!.page.close();
  }

  async fireTimer(choice: TimerChoice, withinMs: number): Promise<number | undefined> {
    return this.isFrozen ? undefined : (await this.timers.fire(choice, withinMs))?.delayMs;
  }

  async skipToTimer(withinMs: number): Promise<number | undefined> {
    return (await this.timers.fire('next', withinMs))?.skippedMs;
  }

  advanceTimers(ms: number): Promise<void> {
    return this.timers.advance(ms);
  }

  async pendingWork(withinMs: number): ReturnType<Device['pendingWork']> {
    return this.isFrozen ? 'unknown' : this.timers.pendingWork(withinMs);
  }

  async dismissDialog(): Promise<string | undefined> {
    const text = await dismissDialog(this.page);
    return text && withoutQueries(text);
  }

  screenshot(): Promise<Buffer | undefined> {
    return screenshotOf(this.page);
  }

  async close(): Promise<void> {
    this.observer = this.wiring.link.observer = undefined;
    await bestEffort(this.context.close(), LIMITS_MS.closeContext);
    this.proxy.close();
  }

  /** In Firefox, Playwright knows of none, but its script has crossed the proxy. */
  private get hasServiceWorker(): boolean {
    return this.clientBrowser.isFirefox
      ? this.wiring.traffic.hasServiceWorker
      : this.context.serviceWorkers().length > 0;
  }

  private get tab(): Tab {
    return this.tabs.at(-1)!;
  }

  private applyConditionsTo(worker: Worker): void {
    if (this.conditions) void bestEffort(worker.evaluate(applyConditions, this.conditions));
  }

  private async applyConditions(): Promise<void> {
    const { conditions } = this;
    if (this.isFrozen || !conditions) return;
    await Promise.all([
      ...this.tabs.map((tab) => tab.setConditions(conditions)),
      ...this.context.serviceWorkers().map((worker) => bestEffort(worker.evaluate(applyConditions, conditions))),
    ]);
  }
}
