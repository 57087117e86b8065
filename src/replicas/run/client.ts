import type { Conditions } from '../../browser/conditions-script.js';
import { type CallbackError, callUser } from '../../browser/callback.js';
import type { Link } from '../../wire/link.js';
import { JOINER_LANE, nameOf } from '../history/events.js';
import type { History } from '../history/history.js';
import type { Traffic } from '../history/traffic.js';
import type { Who } from '../types.js';
import { CALLBACK_MS, OPEN_SLACK } from './limits.js';
import { pageObserver } from './page-observer.js';
import type { Device, World } from './world.js';

/** One user of the app in one run. It knows whether its page is open, and records what that does. */
export class Client {
  /** `closed` pages open again as soon as `resume` finds that they can. */
  status: 'unopened' | 'opening' | 'open' | 'closed' = 'unopened';
  /** Resolves when the last `open` has ended, well or not. */
  opening: Promise<void> = Promise.resolve();
  /** When it last did, on the history's clock. */
  openedAt = 0;
  openError?: CallbackError;
  isCrashed = false;
  isFrozen = false;
  /** How many `hide` faults are on it. */
  hides = 0;
  /** A fault has ended its connections since `reconnect` was last called on it. */
  needsReconnect = false;
  /** An action that has not ended yet. */
  acting?: Promise<unknown>;
  /** An action of which only the first half has run. */
  unfinished?: { id: number; finish(): Promise<void> };
  /** What `read` last gave, as it was. */
  lastState: unknown;
  readonly conditions: Conditions = { isOffline: false, isHidden: false, skewMs: 0 };
  /** The number of each tab's page. The last is in front. */
  private readonly pages: number[];
  /** Known once it has opened. */
  private openLimitMs?: number;

  constructor(
    readonly index: number,
    readonly isJoiner: boolean,
    readonly device: Device,
    private readonly world: World,
    private readonly history: History,
  ) {
    this.pages = [history.nextId()];
    // A page that reloads itself counts as reloaded. One that an action navigates does not.
    const loaded = (): unknown => this.status === 'open' && this.endPage({ bySelf: !this.acting });
    device.observer = pageObserver(history, this.lane, loaded);
  }

  get lane(): string {
    return this.isJoiner ? JOINER_LANE : `client${this.index}`;
  }

  get name(): string {
    return nameOf(this.lane);
  }

  get who(): Who<unknown> {
    const { runId, doc } = this.world.run;
    return { runId, doc, client: this.index, joiner: this.isJoiner };
  }

  get link(): Link {
    return this.device.wiring.link;
  }

  get traffic(): Traffic {
    return this.history.facts.lane(this.lane).traffic;
  }

  /** A fault has touched it since the checks last passed. */
  get isDisturbed(): boolean {
    return this.history.facts.isDisturbed(this.lane);
  }

  get page(): number {
    return this.pages.at(-1)!;
  }

  get isResponsive(): boolean {
    return this.status === 'open' && !this.isFrozen;
  }

  get hasSecondTab(): boolean {
    return this.pages.length > 1;
  }

  /** Calls one of the user's callbacks on the page, within a limit. */
  call<T>(name: string, limitMs: number, callback: (page: never) => T): Promise<Awaited<T>> {
    return this.within(name, limitMs, () => this.device.call(limitMs, callback));
  }

  /** Starts to open the page, and returns at once: `open` may not finish while its link is held. */
  open(): void {
    const { clock } = this.world;
    const limitMs = this.openLimitMs ?? CALLBACK_MS.firstOpen;
    const start = clock.now();
    if (this.status === 'unopened') this.history.add({ type: 'join', lane: this.lane });
    this.status = 'opening';
    this.openError = undefined;
    const opening: Promise<void> = this.within('`open`', limitMs, () => this.device.open(this.who, limitMs)).then(
      (hasLoaded) => {
        if (this.opening !== opening) return;
        this.status = hasLoaded ? 'open' : 'closed';
        this.openedAt = this.history.now;
        if (hasLoaded) this.openLimitMs ??= Math.max(CALLBACK_MS.open, OPEN_SLACK * (clock.now() - start));
        else this.resume();
      },
      (error: CallbackError) => {
        if (this.opening !== opening) return;
        this.status = 'closed';
        this.openError = error;
      },
    );
    this.opening = opening;
  }

  /** Opens a page that is closed, if it can be: offline, only a service worker could serve it. */
  resume(): void {
    if (this.status !== 'closed' || this.openError || this.isCrashed) return;
    if (!this.link.isOffline || this.device.mayOpenOffline) this.open();
  }

  async unload(): Promise<void> {
    this.close();
    await this.device.unload();
  }

  async crash(): Promise<void> {
    this.close();
    this.isCrashed = true;
    await this.device.crash();
  }

  async addTab(): Promise<void> {
    await this.device.addTab();
    this.pages.push(this.history.nextId());
    this.endPage();
    this.open();
  }

  /** Goes back to the first tab. */
  async closeSecondTab(): Promise<void> {
    const { opening } = this;
    this.opening = Promise.resolve();
    this.history.add({ type: 'unload', lane: this.lane, page: this.pages.pop()!, tabs: 1 });
    await this.device.closeTab();
    await opening;
    this.status = 'open';
    this.openError = undefined;
  }

  setConditions(changes: Partial<Conditions>): Promise<void> {
    return this.device.setConditions({ ...Object.assign(this.conditions, changes) });
  }

  private within<T>(name: string, limitMs: number, work: () => T): Promise<Awaited<T>> {
    return callUser(`${name} on ${this.name}`, limitMs + CALLBACK_MS.lead, work, this.world.clock);
  }

  private close(): void {
    this.status = 'closed';
    this.openError = undefined;
    this.endPage();
  }

  private endPage({ bySelf = false } = {}): void {
    const { history, lane, pages } = this;
    history.add({ type: 'unload', lane, page: this.page, tabs: pages.length, bySelf: bySelf || undefined });
    pages[pages.length - 1] = history.nextId();
  }
}
