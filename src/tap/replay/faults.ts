import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import {
  type Rule,
  aBoolean,
  aFunction,
  aNumber,
  aString,
  anInteger,
  anObject,
  fields,
  oneOf,
  rule,
} from '../../base/options.js';

/** A place in a stream, counted from 0. `ms` is on the tape's clock, from the request. */
export type Position = { byte: number } | { event: number } | { ms: number };

export type LineEnding = 'crlf' | 'lf' | 'cr';

interface Placed {
  /** Default: the start. */
  at?: Position;
  /** Only in this stream of the tape, from 0. Default: in any. */
  stream?: number;
  /** In how many responses it fires. Default: in all for `rechunk`, `lineEndings` and `latency`; else in one. */
  times?: number;
  /** Only in this response with its stream, from 0: 1 is the one to a retry or a second question. Default: in any. */
  nth?: number;
}

/** With no `at`, the response waits before its first byte. */
interface Paused extends Placed {
  /** In place of `at`: once the response has ended, however it did. */
  afterEnd?: boolean;
}

/** The response waits while `run` runs. In a campaign's plan, `name` is one of its `actions`. */
export interface ActionPause extends Paused {
  kind: 'action';
  name?: string;
  run?: (page: Page) => unknown;
}

/** The tab is hidden, and shown again at `until` or when the response ends. Default: at once. */
export interface HidePause extends Paused {
  kind: 'hide';
  until?: Position;
}

/** Something that happens to the page while a response waits. */
export type Pause = ActionPause | HidePause;

export type PlacedFault = StreamFault | Pause;

export type StreamFault = Placed &
  (
    | /** A chunk ends at `at`. With `until`, all up to there is one chunk; with `size`, chunks of that many bytes. */
      { kind: 'rechunk'; until?: Position; size?: number }
      /** SSE lines end in `to` (default `crlf`). Other faults count bytes after this change. */
    | { kind: 'lineEndings'; to?: LineEnding }
    /** Each wait is `factor` times as long (default 3, or 1 with `addMs`), and `addMs` longer at any speed. */
    | { kind: 'latency'; factor?: number; addMs?: number }
    /** Nothing comes for `forMs`, at any speed. Default: for ever. */
    | { kind: 'stall'; forMs?: number }
    /** The connection is reset. */
    | { kind: 'cut' }
    /** The stream ends early, and cleanly. */
    | { kind: 'truncate' }
    /** The event is left out, sent twice, or loses the second half of its payload. */
    | { kind: 'drop' | 'duplicate' | 'malformed' }
    /** The answer is a 429 with this Retry-After (default 1). */
    | { kind: 'rateLimit'; retryAfterS?: number }
  );

export type FaultKind = PlacedFault['kind'];

const MAX_MS = 2 ** 31 - 1;
export const aLineEnding = oneOf(['crlf', 'lf', 'cr']);
const aCount = rule(
  'a whole number from 1 up, or Infinity',
  (n) => n === Infinity || (Number.isInteger(n) && Number(n) > 0),
);

const aPosition: Rule = (value, name) => {
  fields({ byte: anInteger(0), event: anInteger(0), ms: aNumber(0, MAX_MS) })(value, name);
  if (Object.keys(value as object).length !== 1 || Object.values(value as object)[0] === undefined)
    throw new SetupError(`${name} must have one of byte, event and ms.`);
};

const OWN_RULES: Record<FaultKind, Record<string, Rule>> = {
  rechunk: { until: aPosition, size: aCount },
  lineEndings: { to: aLineEnding },
  latency: { factor: aNumber(0, 1e6), addMs: aNumber(0, MAX_MS) },
  stall: { forMs: aNumber(0) },
  cut: {},
  truncate: {},
  drop: {},
  duplicate: {},
  malformed: {},
  rateLimit: { retryAfterS: anInteger(0) },
  hide: { afterEnd: aBoolean, until: aPosition },
  action: { afterEnd: aBoolean, name: aString, run: aFunction },
};

export const aPlacedFault: Rule = (value, name) => {
  if (typeof value === 'string')
    throw new SetupError(`${name} must be placed, as in { kind: '${value}', at: { byte: 100 } }.`);
  anObject(value, name);
  const aKind = oneOf(Object.keys(OWN_RULES));
  const { kind } = value as PlacedFault;
  aKind(kind, `${name}.kind`);
  const rules = { kind: aKind, at: aPosition, stream: anInteger(0), times: aCount, nth: anInteger(0) };
  fields({ ...rules, ...OWN_RULES[kind] }, kind === 'action' ? ['run'] : [])(value, name);
  const { at, afterEnd } = value as Pause;
  if (at && afterEnd) throw new SetupError(`${name} has both "at" and "afterEnd". Leave one out.`);
};

/** Where the response is not played to a page of ours. */
export const aStreamFault: Rule = (value, name) => {
  aPlacedFault(value, name);
  const fault = value as PlacedFault;
  if (isPause(fault))
    throw new SetupError(`${name} is ${fault.kind}, which only tap.replay and tap.fuzz can carry out.`);
};

export function isPause(fault: PlacedFault): fault is Pause {
  return fault.kind === 'action' || fault.kind === 'hide';
}

/** Whether the client may well ask again after it. */
export function endsEarly({ kind }: Pick<PlacedFault, 'kind'>): boolean {
  return kind === 'cut' || kind === 'truncate' || kind === 'rateLimit';
}

/** Whether it acts on all that follows its place, and not on that place alone. */
export function lasts({ kind }: Pick<PlacedFault, 'kind'>): boolean {
  return kind === 'rechunk' || kind === 'lineEndings' || kind === 'latency';
}

export function timesOf(fault: PlacedFault): number {
  return fault.times ?? (lasts(fault) ? Infinity : 1);
}
