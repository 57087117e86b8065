import { fingerprint } from '../src/linearize/fingerprint.js';
import { type Invariant, type Model, type RecordedOperation, checkLinearizable } from '../src/sim/index.js';
import type { AbdRequest, AbdState } from './abd.js';
import { audited, isSameValue } from './audit.js';

const isRead = (input: unknown): boolean => (input as AbdRequest).type === 'read';
const valueOf = (input: unknown): unknown => (input as { value: unknown }).value;

/**
 * A register that knows the history it judges. A value that is written once must have had all its reads before it is
 * overwritten. Every valid order obeys that, and saying so spares the search most dead ends.
 */
function registerFor(
  history: readonly RecordedOperation[],
): Model<{ value: unknown; readsDue: number }, unknown, unknown> {
  const tallies = new Map([[fingerprint(null), { writes: 1, reads: 0 }]]);
  function tallyOf(value: unknown): { writes: number; reads: number } {
    const key = fingerprint(value);
    if (!tallies.has(key)) tallies.set(key, { writes: 0, reads: 0 });
    return tallies.get(key)!;
  }
  for (const { input, output, end } of history) {
    if (!isRead(input)) tallyOf(valueOf(input)).writes++;
    else if (end !== undefined) tallyOf(output).reads++;
  }
  const holding = (value: unknown) => ({ value, readsDue: tallyOf(value).writes === 1 ? tallyOf(value).reads : 0 });
  return {
    initial: holding(null),
    step({ value, readsDue }, { input, output, pending }) {
      if (isRead(input))
        return !pending && isSameValue(output, value)
          ? { state: { value, readsDue: Math.max(0, readsDue - 1) } }
          : null;
      const isNeedless = pending && tallyOf(valueOf(input)).reads === 0;
      return readsDue > 0 || isNeedless ? null : { state: holding(valueOf(input)) };
    },
  };
}

const plainRegister: Model<unknown, unknown, unknown> = {
  initial: null,
  step(state, { input, output, pending }) {
    if (!isRead(input)) return { state: valueOf(input) };
    return !pending && isSameValue(output, state) ? { state } : null;
  },
};

// Up to this length, the plain model is quick, and it blames the read in place of the write before it.
const MAX_PLAINLY_EXPLAINED = 10;

/** What clients see is one atomic register. */
export function abdInvariants(): Invariant<AbdState>[] {
  return audited<AbdState, 'linearizable'>(['linearizable'], (report) => {
    const pendingReads = new Set<number>();
    let known = 0;
    return ({ history }) => {
      for (; known < history.length; known++) if (isRead(history[known]!.input)) pendingReads.add(known);
      // Only a read that returns can make a history wrong.
      const before = pendingReads.size;
      for (const index of pendingReads) if (history[index]!.end !== undefined) pendingReads.delete(index);
      if (pendingReads.size === before) return;
      const model: Model<unknown, unknown, unknown> =
        history.length <= MAX_PLAINLY_EXPLAINED ? plainRegister : registerFor(history);
      const { verdict, explanation } = checkLinearizable(model, history);
      if (verdict === 'not-linearizable') report('linearizable', explanation);
    };
  });
}
