import type { Tape } from '../../format/tape.js';
import type { PlacedFault } from '../replay/faults.js';
import { Layout } from '../replay/layout.js';
import { eventChunks } from '../tape/events.js';

export type Step = PlacedFault & { stream: number };

/** The tape is delivered one event at a time, with no waits, and these faults are laid over that. */
export interface TapPlan {
  steps: Step[];
  /** The text of a tape that was recorded for the campaign. A live stream is never the same twice. */
  tape?: string;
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
