import type { Page } from '@playwright/test';
import type { Direction } from '../wire/link.js';
import type { Release } from './plan.js';
import type { FaultTunings, Run } from './types.js';

/** One client of a scripted test. Each fault starts on quiet links, and lasts until it is healed. */
export interface Replica<State> {
  /** The tab in front. */
  readonly page: Page;
  read(): Promise<State>;
  /** Runs one of the app's `actions`, so that the checks on tokens and the model cover it. Returns its token. */
  act(action: string, step?: { args?: unknown; token?: string }): Promise<string>;

  /**
   * `up` is what it sends, and `down` what it receives. Default: both. With `letsOpen`, WebSockets and event streams
   * still open, and only what they carry waits.
   */
  hold(direction?: Direction, options?: { letsOpen?: boolean }): Promise<void>;
  /** All at once, or `each` message on quiet links, or so with the `newestFirst` connection. */
  release(direction?: Direction, how?: Release): Promise<void>;
  cut(): Promise<void>;
  offline(): Promise<void>;
  online(): Promise<void>;
  reload(): Promise<void>;
  crash(): Promise<void>;
  relaunch(): Promise<void>;

  /** For its next write, or with `reads` its next request of any kind. */
  loseResponse(options?: { reads?: boolean }): Promise<void>;
  /** For its next write. */
  resend(): Promise<void>;
  /** For its next write, or with `reads` its next request of any kind. Default: 503. */
  httpError(status?: number, options?: { reads?: boolean }): Promise<void>;
  /** For its next WebSocket message or server-sent event. Default: `down`. */
  drop(direction?: Direction): Promise<void>;
  duplicate(direction?: Direction): Promise<void>;
  reorder(direction?: Direction): Promise<void>;

  /** Default: 100. */
  latency(maxMs?: number): Promise<void>;
  halfOpen(): Promise<void>;
  clockSkew(byMs: number): Promise<void>;
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  hide(): Promise<void>;
  show(): Promise<void>;
  newTab(): Promise<void>;
  closeTab(): Promise<void>;
  /** Heals its faults of one kind, or all of them. */
  heal(fault?: keyof FaultTunings): Promise<void>;
}

/** The clients of a scripted test. They close when it ends. */
export interface Group<State, Doc = undefined> extends Run<Doc> {
  readonly clients: Replica<State>[];
  /** Calls `server.restart`. */
  restartServer(): Promise<void>;
  /** Heals all faults, waits for all to agree, and returns the state; or throws with a diff. */
  converge(): Promise<State>;
  /** Makes every check that ends a campaign's run: a late joiner opens, and each client acts once more. */
  check(): Promise<void>;
}
