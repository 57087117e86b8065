// Each chunk is a round trip to the page, and often a render. So a long stream comes in bulk, far from a plan's steps.
import type { TapeStream } from '../../format/tape.js';
import { type Cue, isPauseCue } from '../replay/cues.js';

export const LONG_STREAM_EVENTS = 40;

/** Events from `from` up to, and not with, `until`. */
export interface EventRange {
  stream: number;
  from: number;
  until: number;
}

export interface Bulk {
  /** These come one at a time all the same. */
  except?: EventRange;
  /** The page is slow for each event, so the deltas in one chunk become one event. */
  merges?: true;
}

// Protocols close with several events that have no text, and the last text is where a renderer is slowest.
const ALONE = { first: 3, last: 8, nearFault: 2, nearPause: 4 };

/** A WebSocket's messages cannot be joined, and go to the page in bursts anyway. */
export function isLong({ kind, chunks }: TapeStream): boolean {
  return kind === 'http' && chunks.length > LONG_STREAM_EVENTS;
}

/** The last cue that goes out in one chunk with the one at `first`. `except` is of this stream. */
export function lastInBulk(cues: readonly Cue[], first: number, except?: EventRange): number {
  if (comesAlone(cues, first, except)) return first;
  let last = first;
  while (!comesAlone(cues, last + 1, except)) last++;
  return last;
}

export function comesAlone(cues: readonly Cue[], index: number, except?: EventRange): boolean {
  return (
    index < ALONE.first ||
    index >= cues.length - ALONE.last ||
    (!!except && index >= except.from && index < except.until) ||
    isNearStep(cues, index)
  );
}

export function isNearStep(cues: readonly Cue[], index: number): boolean {
  const around = (reach: number): readonly Cue[] => cues.slice(Math.max(0, index - reach), index + reach + 1);
  return around(ALONE.nearFault).some((cue) => 'fault' in cue) || around(ALONE.nearPause).some(isPauseCue);
}
