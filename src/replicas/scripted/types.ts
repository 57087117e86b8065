import type { Page } from '@playwright/test';
import type { Direction } from '../../wire/observer.js';
import type { Release } from '../faults/network.js';
import type { Pace } from '../plan/plan.js';
import type { FaultTunings, Run, StopSignal } from '../types.js';

export interface Paced {
  /** What follows the step. By default the links go quiet. `now`: nothing; `synced`: time to sync; a number: a pause in ms. */
  pace?: Pace;
}

export interface ActStep extends Paced {
  args?: unknown;
  token?: string;
  /** For an action with `targets`: the target itself, or its place among them, counting round. Default: the first. */
  target?: unknown;
  targetIndex?: number;
}

export interface LaunchOptions {
  /** Those of the app's clients that take part. Client 0 always does. Default: all. */
  clients?: readonly number[];
  /** Those that open only when the test calls their `open`. */
  late?: readonly number[];
  /** From the script of a counterexample. With it, the group waits, and skips what cannot apply, as that campaign did. */
  learned?: object;
}

/** One client of a scripted test. Each fault starts on quiet links, and lasts until it is healed. */
export interface Replica<State> {
  /** The tab in front. */
  readonly page: Page;
  read(): Promise<State>;
  /** Runs one of the app's `actions`, so that the checks on tokens and the model cover it. Returns its token. */
  act(action: string, step?: ActStep): Promise<string>;
  /** As `act`, but only the action's `begin`. It is under way until `finish`, or until all faults heal. */
  begin(action: string, step?: ActStep): Promise<string>;
  finish(): Promise<void>;
  /** Opens a client that `launch` lists as `late`. */
  open(): Promise<void>;

  /**
   * `up` is what it sends, and `down` what it receives. Default: both. With `letsOpen`, WebSockets and event streams
   * still open, and only what they carry waits. With `endpoint`, such as "POST /api/notes", all else passes, and so do
   * the first `passing` messages of each connection.
   */
  hold(
    direction?: Direction,
    options?: Paced & { letsOpen?: boolean; release?: Release; endpoint?: string; passing?: number },
  ): Promise<void>;
  /** All at once, or `each` message on quiet links, or so with the `newestFirst` connection. */
  release(direction?: Direction, how?: Release): Promise<void>;
  cut(options?: Paced): Promise<void>;
  offline(options?: Paced): Promise<void>;
  online(): Promise<void>;
  /** These two heal no sooner than after `forMs`. Default: 3,000. */
  outage(forMs?: number, options?: Paced): Promise<void>;
  slowConnect(forMs?: number, options?: Paced): Promise<void>;
  reload(options?: Paced): Promise<void>;
  crash(options?: Paced): Promise<void>;
  relaunch(): Promise<void>;

  /** For its next write, or with `reads` its next request of any kind. With `forMs`, healing waits so long for one. */
  loseResponse(options?: Paced & { reads?: boolean; forMs?: number }): Promise<void>;
  /** For its next write. */
  resend(options?: Paced & { forMs?: number }): Promise<void>;
  /** For its next write, or with `reads` its next request of any kind. Default: 503. */
  httpError(status?: number, options?: Paced & { reads?: boolean; forMs?: number }): Promise<void>;
  /** For its next WebSocket message or server-sent event. Default: `down`. */
  drop(direction?: Direction, options?: Paced): Promise<void>;
  duplicate(direction?: Direction, options?: Paced): Promise<void>;
  reorder(direction?: Direction, options?: Paced): Promise<void>;

  /** Default: 100. */
  latency(maxMs?: number, options?: Paced & { seed?: number }): Promise<void>;
  halfOpen(options?: Paced): Promise<void>;
  clockSkew(byMs: number, options?: Paced): Promise<void>;
  freeze(options?: Paced): Promise<void>;
  thaw(): Promise<void>;
  hide(options?: Paced): Promise<void>;
  show(): Promise<void>;
  newTab(options?: Paced): Promise<void>;
  closeTab(): Promise<void>;
  /** Heals its faults of one kind, or all of them. With `nth`, only one of those: 0 is the oldest. */
  heal(fault?: keyof FaultTunings, options?: { nth?: number }): Promise<void>;
}

/** The clients of a scripted test. They close when it ends. */
export interface Group<State, Doc = undefined> extends Run<Doc> {
  readonly clients: Replica<State>[];
  /** Restarts the server of `server.command`, or calls `server.restart`. */
  restartServer(options?: Paced & { signal?: StopSignal }): Promise<void>;
  /** Moves all clocks ahead, the server's by `server.advance`. */
  timePasses(byMs: number, options?: Paced): Promise<void>;
  /** Heals all faults, waits for all to agree, and returns the state; or throws with a diff. */
  converge(): Promise<State>;
  /** Makes every check that ends a campaign's run: a late joiner opens, and each client acts once more. */
  check(): Promise<void>;
}
