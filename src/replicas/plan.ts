import type { Drawn } from '../search/drawn.js';
import type { Direction, MessageFault } from '../wire/link.js';

/** How a hold ends: all at once by default, or message by message, or so with the newest connection first. */
export type Release = 'each' | 'newestFirst';

export type ClientFault =
  /** With `letsOpen`, WebSockets and event streams open through it, and only what they carry waits. */
  | { kind: 'hold'; direction: Direction; release?: Release; letsOpen?: boolean }
  | { kind: 'cut' | 'offline' | 'reload' | 'crash' | 'halfOpen' | 'freeze' | 'hide' | 'newTab' | 'resend' }
  /** These wait for the next write, or with `reads` for the next request of any kind. */
  | { kind: 'loseResponse'; reads?: boolean }
  | { kind: 'httpError'; status: number; reads?: boolean }
  | { kind: 'latency'; maxMs: number; seed: number }
  | { kind: 'clockSkew'; byMs: number }
  | { kind: MessageFault; direction: Direction };

export type Fault = (ClientFault & { client: number }) | { kind: 'serverRestart' };

export const ENDS_CONNECTIONS: Fault['kind'][] = ['cut', 'offline', 'crash', 'reload', 'serverRestart'];
/** These wait for the next request or message. */
export const TRAPS: Fault['kind'][] = ['loseResponse', 'resend', 'httpError', 'drop', 'duplicate', 'reorder'];
/** These are over as soon as they have happened, and have nothing to heal. */
export const INSTANT: Fault['kind'][] = ['cut', 'reload', 'serverRestart'];

/**
 * What follows a step. By default the links go quiet and lost connections come back. `now` waits for nothing,
 * `synced` for as long as an edit takes to reach everyone, and a number is a pause in milliseconds.
 */
export type Pace = 'now' | 'synced' | number;

interface Placed {
  /** A position. Removing steps never renumbers it. */
  at: number;
  pace?: Pace;
}

export type ActionStep = Placed & { kind: 'action'; client: number; action: string; args?: Drawn };

/** It heals before the step at `until`, or else at the next checkpoint or the end. */
export type FaultStep = Placed & Fault & { until?: number };

export type Step = ActionStep | FaultStep;

export interface ActionFacts {
  changesState: boolean;
  showsToken: boolean;
  removes: boolean;
}

/** What the run without faults found out. A plan carries it, so that it can be replayed alone. */
export interface Learned {
  /** An action that never got to run is missing. */
  actions: Record<string, ActionFacts>;
  /** How long the slowest action takes. */
  actionMs: number;
  /** How long an edit takes to reach everyone. */
  syncMs: number;
  /** The longest that a client took to connect again, or to send a write again, in the run that failed. */
  recoveryMs: number;
  /** The WebSockets and event streams of a page that is open. */
  streams: number;
  /** No timer is fired early: that once did something other than reconnect. */
  waitsOutBackOff?: boolean;
}

export interface ReplicasPlan {
  /** The clients that are present. Client 0 always is. */
  clients: number[];
  steps: Step[];
  /** Before each of these positions, all faults heal and the states are checked. */
  checkpoints: number[];
  /** Clients that first open before a position, and not at the start. */
  joins: { client: number; at: number }[];
  learned: Learned;
}

export function nothingLearned(): Learned {
  return { actions: {}, actionMs: 0, syncMs: 0, recoveryMs: 0, streams: 0 };
}

export function factsOf({ actions }: Learned, action: string): ActionFacts {
  return Object.hasOwn(actions, action) ? actions[action]! : { changesState: false, showsToken: false, removes: true };
}

/** The part of a plan that comes before a position. */
export function planBefore(plan: ReplicasPlan, position: number): ReplicasPlan {
  const joins = plan.joins.filter(({ at }) => at < position);
  const isAbsent = (client: number): boolean =>
    plan.joins.some((join) => join.client === client && join.at >= position);
  return {
    ...plan,
    clients: plan.clients.filter((client) => !isAbsent(client)),
    steps: plan.steps.filter(({ at }) => at < position),
    checkpoints: plan.checkpoints.filter((at) => at < position),
    joins,
  };
}
