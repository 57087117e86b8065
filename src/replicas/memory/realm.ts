import { AsyncLocalStorage } from 'node:async_hooks';
import { inspect } from 'node:util';
import type { SetupError } from '../../base/errors.js';
import { errorOf } from '../../browser/page-errors.js';
import { withoutQueries } from '../../secrets/redact.js';
import type { PageObserver } from '../run/world.js';
import { isAppFrame } from './escapes.js';
import type { SimulatedHost } from './host.js';
import { Timers } from './time/timers.js';
import type { VirtualClock } from './time/virtual-clock.js';

/** What `Date` says when the clock says 0. */
const EPOCH_MS = Date.UTC(2025, 0, 1, 12);

const current = new AsyncLocalStorage<Realm | undefined>();

/** The realm whose code is running, if any. */
export function currentRealm(): Realm | undefined {
  return current.getStore();
}

/** For our own work that an app's code sets off. */
export function outsideRealms<T>(callback: () => T): T {
  return current.run(undefined, callback);
}

/** One life of an app's code: a page from its load to its end, or the server from its start to its restart. */
export abstract class Realm {
  readonly clock: VirtualClock;
  readonly timers: Timers;
  /** What to do as it ends, such as closing a connection. */
  readonly onEnd = new Set<() => void>();
  isEnded = false;
  isFrozen = false;
  private readonly startedAt: number;
  /** The tasks that fell due while it was frozen. */
  private readonly overdue: (() => void)[] = [];

  constructor(readonly host: SimulatedHost) {
    this.clock = host.clock;
    this.timers = new Timers(host.clock, (ms, task) => this.after(ms, task));
    this.startedAt = host.clock.now();
  }

  protected abstract get observer(): PageObserver | undefined;

  /** Nothing caught this error. The result, if any, is called when a rejection is handled after all. */
  report(thrown: unknown, isRejection: boolean): (() => void) | undefined {
    if (this.isEnded) return undefined;
    const error = errorOf(descriptionOf(thrown), isRejection);
    this.tell((observer) => observer.threw(error));
    return () => {
      error.isRevoked = true;
      this.tell((observer) => observer.handled(error));
    };
  }

  logError(text: string): void {
    this.tell((observer) => observer.said('console', withoutQueries(text)));
  }

  /** Its code has done what the simulation cannot follow. That ends the campaign, also if the result is caught. */
  escape(what: string, advice: string, frames?: string[]): SetupError {
    return this.host.escapes.note(this.host.name, what, advice, frames);
  }

  /** For the use of something that it has made, such as "a WebSocket". Another host's would go round the network. */
  assertRunningHere(thing: string, advice = ''): void {
    const user = currentRealm();
    if (!user || user === this || user.isEnded) return;
    const maker = this.isEnded ? `${this.host.name} made in an earlier life` : `${this.host.name} made`;
    const cause =
      'All hosts share the variables of a module, so keep what one of them owns in what `open` or `serve` makes.';
    user.escape(`used ${thing} that ${maker}`, `${cause} ${advice}`.trim());
  }

  dateNow(): number {
    return EPOCH_MS + Math.floor(this.clock.now());
  }

  performanceNow(): number {
    return this.clock.now() - this.startedAt;
  }

  /** The callback, and all that it starts, belong to this realm. */
  run<T>(callback: () => T): T {
    return current.run(this, callback);
  }

  /** Like `run`, for a callback that has no caller to throw to. */
  runTask(task: () => void): void {
    try {
      if (!this.isEnded) current.run(this, task);
    } catch (error) {
      this.report(error, false);
    }
  }

  /** Runs a task in a turn of its own, unless the result is called first or the realm ends. */
  after(ms: number, task: () => void): () => void {
    const runOrKeep = (): void => {
      if (this.isFrozen || this.overdue.length > 0) this.overdue.push(task);
      else this.runTask(task);
    };
    return this.clock.schedule(ms, runOrKeep, this.host.tieSeed);
  }

  freeze(): void {
    this.isFrozen = true;
  }

  thaw(): void {
    this.isFrozen = false;
    this.clock.schedule(0, () => this.catchUp());
  }

  /** None of its code runs again. */
  end(): void {
    this.isEnded = true;
    this.timers.clearAll();
    for (const callback of this.onEnd) callback();
    this.onEnd.clear();
  }

  private tell(callback: (observer: PageObserver) => void): void {
    const { observer } = this;
    if (observer && !this.isEnded) outsideRealms(() => callback(observer));
  }

  private catchUp(): void {
    const task = this.isFrozen ? undefined : this.overdue.shift();
    if (!task) return;
    if (this.overdue.length > 0) this.clock.schedule(0, () => this.catchUp());
    this.runTask(task);
  }
}

/** Node's own frames differ from version to version, and ours tell nothing. */
function descriptionOf(thrown: unknown): string {
  if (!(thrown instanceof Error)) return typeof thrown === 'string' ? thrown : inspect(thrown);
  const lines = (thrown.stack ?? String(thrown)).split('\n');
  return lines.filter((line) => !/^\s+at /.test(line) || isAppFrame(line)).join('\n');
}
