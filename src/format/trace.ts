import type { Json } from './codec.js';

/** A trace is JSON Lines: this header, then events in the order of their time. App data in it is `encode`d. */
export interface TraceHeader {
  format: 'playwright-faults/trace';
  version: 1;
  /** What wrote it: `replicas`, `tap`, `sim`, or another engine's name. */
  kind: string;
  title?: string;
  seed?: number;
  lanes: Lane[];
  /** What the writer needs to run it again. */
  setup?: Json;
}

export interface Lane {
  id: string;
  label: string;
}

/** The part of JSON Patch (RFC 6902) that traces use. */
export type PatchOperation = { op: 'add' | 'replace'; path: string; value: Json } | { op: 'remove'; path: string };

/** Its author showed its effect, or never did, or the action did not complete. */
export type ActionEffect = 'shown' | 'unshown' | 'failed';

/** `t` is in milliseconds from the start of the run. Readers ignore unknown types and fields. */
export type TraceEvent = { t: number } & TraceEventBody;

export type TraceEventBody =
  /** A user's action or a client's request. */
  | { type: 'action'; lane: string; text: string; token?: string; effect?: ActionEffect; data?: Json }
  | { type: 'send'; id: number; from: string; to: string; label: string; data?: Json }
  /** A fault keeps message `id` waiting, until it is delivered or dropped. */
  | { type: 'hold'; id: number }
  | { type: 'deliver'; id: number; duplicate?: boolean }
  | { type: 'drop'; id: number; reason: string }
  /** A fault with an `id` lasts until the `heal` with that id, or to the end. One without is over at once. */
  | { type: 'fault'; id?: number; fault: string; lanes: string[]; text: string; groups?: string[][] }
  | { type: 'heal'; id: number; text?: string }
  /** A lane's whole state. Its `role` colours the lane, and its `term` or `currentTerm` labels it. */
  | { type: 'state'; lane: string; value: Json }
  | { type: 'patch'; lane: string; patch: PatchOperation[] }
  | { type: 'timer'; lane: string; name: string }
  /** With no lane, a note on the whole run. */
  | { type: 'log'; lane?: string; text: string; level?: 'info' | 'error'; data?: Json }
  | { type: 'screenshot'; lane: string; mediaType: 'image/png' | 'image/jpeg'; base64: string }
  /** One operation of a history, from `t` to `end`; pending without one. `order` is its place in the longest valid order. */
  | { type: 'operation'; lane: string; text: string; end?: number; order?: number; unplaceable?: boolean }
  /** `lanes` are those at fault; `tokens` those that were lost or doubled; `expected` the state that they should have. */
  | { type: 'violation'; check: string; message: string; lanes?: string[]; tokens?: string[]; expected?: Json };

export function traceText(header: Omit<TraceHeader, 'format' | 'version'>, events: readonly TraceEvent[]): string {
  const first: TraceHeader = { format: 'playwright-faults/trace', version: 1, ...header };
  return `${[first, ...events].map((line) => JSON.stringify(line)).join('\n')}\n`;
}
