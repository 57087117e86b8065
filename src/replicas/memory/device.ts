import type { Conditions } from '../../browser/conditions-script.js';
import type { TimerChoice } from '../../browser/timers-script.js';
import { learnSecrets } from '../../secrets/known.js';
import { namedIn, secretsInStorage } from '../../secrets/origins.js';
import type { Watched } from '../../wire/quiet.js';
import { isMistake } from '../checks/no-page-error.js';
import type { Device, PageObserver } from '../run/world.js';
import type { Who } from '../types.js';
import type { MemoryApp } from './app.js';
import type { SimulatedHost } from './host.js';
import type { Network } from './network/network.js';
import { Cookies } from './page/cookies.js';
import { Page, type Profile } from './page/page.js';
import { outsideRealms } from './realm.js';
import { Tab } from './tab.js';
import { EarlyTimers } from './time/early-timers.js';

export class MemoryDevice implements Device, Profile {
  observer?: PageObserver;
  readonly mayOpenOffline = false;
  readonly hasWorkers = false;
  readonly localStorage = new Map<string, string>();
  readonly cookies = new Cookies();
  readonly pages = new Set<Page>();
  /** The one in front is the last. */
  private readonly tabs = [new Tab()];
  private readonly earlyTimers = new EarlyTimers();
  private conditions: Conditions = { isOffline: false, isHidden: false, skewMs: 0 };
  private who?: Who<unknown>;

  constructor(
    private readonly app: MemoryApp,
    readonly network: Network,
    readonly host: SimulatedHost,
  ) {}

  get wiring(): Watched {
    return this.network.wiring;
  }

  call<T>(_limitMs: number | undefined, callback: (page: never) => T): Promise<Awaited<T>> {
    return this.front.call(callback as (value: unknown) => T) as Promise<Awaited<T>>;
  }

  /** An action calls the app as a click's handler would. What an app throws on purpose stands for a disabled button. */
  noteActionError(error: unknown): void {
    const isInvalid = error instanceof DOMException && error.name === 'InvalidStateError';
    if (isInvalid || (error instanceof Error && isMistake(String(error)))) this.front.page?.report(error, false);
  }

  async open(who: Who<unknown>): Promise<boolean> {
    const tab = this.front;
    this.who = who;
    if (tab.page && !tab.page.isEnded) await tab.page.unload();
    if (this.wiring.link.isOffline) return false;
    await this.load(tab);
    return true;
  }

  reload(page: Page): void {
    const tab = this.tabs.find((each) => each.page === page)!;
    page.fireUnloadEvents();
    // As a task of the page, it is left out if something else ends the page first.
    page.after(0, () =>
      outsideRealms(() => {
        page.end();
        const loading = this.load(tab);
        const loaded = tab.page!;
        loading.catch((error: unknown) => loaded.report(error, false));
      }),
    );
  }

  async unload(): Promise<void> {
    await this.front.page?.unload();
  }

  async crash(): Promise<void> {
    const { page } = this.front;
    page?.freeze();
    // What it has sent gets as far as the link.
    await this.network.clock.nextTurn();
    this.wiring.link.cut('crash');
    page?.end();
  }

  setConditions(conditions: Conditions): Promise<void> {
    this.conditions = { ...conditions };
    for (const page of this.pages) page.setConditions(this.conditions);
    return this.network.clock.nextTurn();
  }

  async freeze(): Promise<void> {
    this.front.page?.freeze();
  }

  thaw(): Promise<void> {
    for (const page of this.pages) page.thaw();
    return this.network.clock.nextTurn();
  }

  async addTab(): Promise<void> {
    this.tabs.push(new Tab());
  }

  async closeTab(): Promise<void> {
    await this.tabs.pop()!.page?.unload();
  }

  async fireTimer(choice: TimerChoice, withinMs: number): Promise<number | undefined> {
    const running = [...this.pages].filter(({ isFrozen }) => !isFrozen);
    const due = running.flatMap(({ timers }) => timers.dueWithin(withinMs));
    const delayMs = this.earlyTimers.fire(due, choice);
    if (delayMs !== undefined) await this.network.clock.nextTurn();
    return delayMs;
  }

  advanceTimers(ms: number): Promise<void> {
    for (const { timers } of this.pages) timers.advance(ms);
    return this.network.clock.nextTurn();
  }

  async pendingWork(withinMs: number): Promise<'nothing' | 'timers' | 'unknown'> {
    const pages = [...this.pages];
    if (pages.some(({ isFrozen, connecting }) => isFrozen || connecting.size > 0)) return 'unknown';
    return pages.some(({ timers }) => timers.dueWithin(withinMs).length > 0) ? 'timers' : 'nothing';
  }

  async screenshot(): Promise<undefined> {}

  learnSecrets(): void {
    learnSecrets(secretsInStorage(namedIn(Object.fromEntries(this.localStorage))));
    this.network.learnSecrets();
  }

  close(): void {
    this.observer = undefined;
    this.network.close();
    for (const page of this.pages) page.end();
  }

  private get front(): Tab {
    return this.tabs.at(-1)!;
  }

  private load(tab: Tab): Promise<void> {
    const { runId, client, joiner } = this.who!;
    const page = new Page(this, tab.sessionStorage, this.conditions);
    if (tab === this.front) this.observer?.loaded();
    return tab.open(page, () => this.app.open({ origin: page.url.origin, runId, client, joiner }));
  }
}
