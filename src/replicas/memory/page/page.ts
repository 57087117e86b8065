import { SetupError } from '../../../base/errors.js';
import type { Conditions } from '../../../browser/conditions-script.js';
import type { PageObserver } from '../../run/world.js';
import type { SimulatedHost } from '../host.js';
import type { MemoryHop, MemoryRequest, Receiver } from '../network/hop.js';
import type { Network } from '../network/network.js';
import { Realm, currentRealm } from '../realm.js';
import type { Cookies } from './cookies.js';
import { PageEvents, fire } from './events.js';

/** From the link to a page's code. It is not 0, so that a loop of requests does not stop the clock. */
export const DELIVERY_MS = 0.25;

/** What the pages of one device share. */
export interface Profile {
  readonly host: SimulatedHost;
  readonly network: Network;
  readonly localStorage: Map<string, string>;
  readonly cookies: Cookies;
  /** Those that have not ended. */
  readonly pages: Set<Page>;
  readonly observer?: PageObserver;
  reload(page: Page): void;
}

export class Page extends Realm {
  readonly url: URL;
  /** Those of the global object. */
  readonly events = new PageEvents(this);
  /** The globals of a page to which its code has assigned something else. */
  readonly assigned = new Map<string, unknown>();
  /** Its streams that are connecting, or waiting to. */
  readonly connecting = new Set<object>();

  constructor(
    readonly profile: Profile,
    readonly sessionStorage: Map<string, string>,
    public conditions: Conditions,
  ) {
    super(profile.host);
    this.url = profile.network.origin;
    profile.pages.add(this);
  }

  get localStorage(): Map<string, string> {
    return this.profile.localStorage;
  }

  override dateNow(): number {
    return super.dateNow() + this.conditions.skewMs;
  }

  protected get observer(): PageObserver | undefined {
    return this.profile.observer;
  }

  /** Throws if no host of the simulation has that name. `address` is for the error. */
  assertReachable(hostname: string, address: string): void {
    if (hostname === this.url.hostname || this.profile.network.hasThirdParties) return;
    const advice = `Only \`origin\` exists in a simulation: ${this.url.origin}. Send it there, or leave it out.`;
    throw this.escape(`tried real I/O, a request to ${address}`, advice);
  }

  /** Adds its cookies to a request, and keeps those of the answer. */
  send(request: MemoryRequest, receiver: Receiver): MemoryHop {
    const { cookies, network } = this.profile;
    const headers = { ...cookies.headersFor(request.url, this.dateNow()), ...request.headers };
    const head: Receiver['head'] = (status, fields) => {
      cookies.keep(request.url, fields['set-cookie'], this.dateNow());
      receiver.head(status, fields);
    };
    return network.send({ ...request, headers }, { ...receiver, head });
  }

  /** For what comes from the network, in order. */
  deliver(task: () => void): void {
    this.after(DELIVERY_MS, task);
  }

  /** It learns of them in a task, so not while it is frozen. */
  setConditions(next: Conditions): void {
    this.after(0, () => {
      const before = this.conditions;
      this.conditions = next;
      if (before.isOffline !== next.isOffline) fire(this.events, next.isOffline ? 'offline' : 'online');
      if (before.isHidden !== next.isHidden) fire(this.events, next.isHidden ? 'blur' : 'focus');
    });
  }

  reload(): void {
    this.deliver(() => this.profile.reload(this));
  }

  fireUnloadEvents(): void {
    for (const type of ['beforeunload', 'pagehide', 'unload']) fire(this.events, type, { persisted: false });
  }

  async unload(): Promise<void> {
    this.fireUnloadEvents();
    await this.clock.nextTurn();
    this.end();
  }

  override end(): void {
    this.profile.pages.delete(this);
    super.end();
  }
}

export function currentPage(): Page {
  const realm = currentRealm();
  if (realm instanceof Page) return realm;
  throw new SetupError("A client's browser API was used outside that client. Use it in `open`, `read` or an action.");
}
