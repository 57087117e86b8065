import type { Tape } from '../../format/tape.js';
import type { Dice } from '../../search/dice.js';
import type { PlacedFault } from '../replay/faults.js';
import { Layout } from '../replay/layout.js';
import { eventChunks } from '../tape/events.js';
import type { Bulk, EventRange } from './bulk.js';

export type Step = PlacedFault & { stream: number };

/** The tape is delivered one event at a time, with no waits, and these steps are laid over that. */
export interface TapPlan {
  steps: Step[];
  /** The text of a tape that was recorded for the campaign. A real stream is never the same twice. */
  tape?: string;
  /** It goes to the real server. The tape then only shows what the steps' places were chosen on. */
  live?: true;
  /** On a long stream, events far from every step come in one chunk. */
  bulk?: Bulk;
}

/** Something that a complete campaign has tried: an action at a place, or some events one at a time. */
export type Goal = { action: string; where: string } | EventRange;

/** One of a campaign's first plans. */
export interface Sweep {
  steps: (dice: Dice) => Step[];
  goal?: Goal;
}

export function eventByEvent({ streams }: Tape): Tape {
  return { streams: streams.map((each) => (each.kind === 'http' ? { ...each, chunks: eventChunks(each) } : each)) };
}

/** One stream of the tape, with the line endings that these steps give it. */
export function layoutIn(tape: Tape, steps: Step[], stream: number): Layout {
  return Layout.under(
    tape.streams[stream]!,
    steps.filter((step) => step.stream === stream),
  );
}
