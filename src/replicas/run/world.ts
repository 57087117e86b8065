import type { Clock } from '../../base/clock.js';
import type { Conditions } from '../../browser/conditions-script.js';
import type { PageError } from '../../browser/page-errors.js';
import type { TimerChoice } from '../../browser/timers-script.js';
import type { Stage } from '../../search/driver.js';
import type { Watched } from '../../wire/quiet.js';
import type { Run, StopSignal, Who } from '../types.js';

/** Makes the World of each run of one campaign or scripted test. */
export interface Worlds {
  /** `seed` decides whatever a World can decide itself. With a `stage`, the run is for show. */
  make(options: { seed: number; stage?: Stage }): World;
  /** Ends what was made ahead. */
  close(): Promise<void>;
}

/** Where one run happens: in browsers, or in memory. It judges nothing, and knows no plan. */
export interface World {
  readonly clock: Clock;
  /** `doc` is set by `start`. */
  readonly run: Run<unknown>;
  /** Hears of the server's errors, where the World can see them. */
  serverObserver?: PageObserver;
  /** Sets the run up, and gives these clients' devices with no page open. Throws a CallbackError if a callback fails. */
  start(clients: readonly number[]): Promise<Device[]>;
  /** The device of the late joiner, whose number is the one after the last client's. */
  addJoiner(): Promise<Device>;
  /** Says which clients will be asked for next, by this run or the one after it, so that they can be made meanwhile. */
  expect(clients: readonly number[]): void;
  /** Restarts the server, and returns once it is up. */
  restartServer(signal: StopSignal): Promise<void>;
  /** What the server has printed in this run, where the World has started it. */
  readonly serverLog?: string;
  /** Moves the server's clock and timers ahead, where the World has them. */
  advanceServer?(ms: number): void;
  /** Calls a callback that belongs to the server, such as `server.read`. */
  onServer<T>(callback: () => T): T;
  /** Throws a HarnessError if the run cannot go on, as when the browser has died. */
  assertRunning(): void;
  /** Says what is wrong, and what to do, if a server of the app's takes no connections. */
  serverProblem(): string | undefined;
  /** Comes before anything is told of the run: a state or an error may quote what a client has stored. */
  learnSecrets(): Promise<void>;
  /** Calls `teardown`, and ends all devices. Throws a CallbackError if `teardown` fails. A second call does nothing. */
  close(): Promise<void>;
}

/** What a page does besides its traffic. */
export interface PageObserver {
  /** The tab in front has a new document, also one that it loaded by itself. `about:blank` does not count. */
  loaded(): void;
  threw(error: PageError): void;
  /** A rejection that `threw` has told of was handled after all. */
  handled(error: PageError): void;
  /** A `console.error`, or the text of an alert, a confirm or a prompt. */
  said(how: 'console' | 'dialog', text: string): void;
}

/** `timers` that are known, or something `unknown`, such as a worker or a stream that the browser is about to connect. */
export type PendingWork = 'nothing' | 'timers' | 'unknown';

/** One user's browser profile, with a network link of its own. */
export interface Device {
  /** Its link's observer is set by the run. */
  readonly wiring: Watched;
  observer?: PageObserver;
  /** The URL of the page in front, where runs share a server. */
  readonly address?: string;
  /** The page in front, for a scripted test. */
  readonly page?: unknown;
  /** Calls a user's callback with the page in front, or what stands for it. The caller enforces `limitMs`. */
  call<T>(limitMs: number | undefined, callback: (page: never) => T): Promise<Awaited<T>>;
  /**
   * Calls the user's `open`. False if the page could not load because the link is offline: it is then unloaded, and
   * opens later.
   */
  open(who: Who<unknown>, limitMs: number): Promise<boolean>;
  /** Whether `open` is worth a try while offline, as with a service worker. */
  readonly mayOpenOffline: boolean;
  /** Ends the page in front normally. */
  unload(): Promise<void>;
  /** Ends it with no unload handler, and cuts its link once it can no longer react. */
  crash(): Promise<void>;
  /** They hold for its pages and workers, now and after any load. A frozen page learns of them when it thaws. */
  setConditions(conditions: Conditions): Promise<void>;
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Puts a blank second tab in front. */
  addTab(): Promise<void>;
  closeTab(): Promise<void>;
  /**
   * Fires one timer of its pages that is due within `withinMs`, and gives the delay that it was set with. The pages'
   * `Date` stays as it is. Undefined if there is none, which for `any` also ends the round.
   */
  fireTimer(choice: TimerChoice, withinMs: number): Promise<number | undefined>;
  /**
   * Skips to its pages' next timer and fires it, if that is at most `withinMs` off. Gives the time that was skipped.
   * A World on virtual time has no need of it.
   */
  skipToTimer?(withinMs: number): Promise<number | undefined>;
  readonly hasWorkers: boolean;
  /** Brings each timer of its pages so much closer, and fires once those that are then due. */
  advanceTimers(ms: number): Promise<void>;
  /** What could make its pages act by themselves within `withinMs`. */
  pendingWork(withinMs: number): Promise<PendingWork>;
  /** Is told what an action has thrown, where that may be the app's own error. */
  noteActionError?(error: unknown): void;
  /** Tries to close a dialog that the page has drawn since it opened, and gives its text. */
  dismissDialog?(): Promise<string | undefined>;
  /** A JPEG of the page in front, if there is one to be had. */
  screenshot(): Promise<Buffer | undefined>;
}
