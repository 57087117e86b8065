import type { OrderedOperation } from './types.js';

/** An operation as the search sees it. */
export interface Entry<I, O> {
  /** Its place in the history. */
  index: number;
  call: { input: I; output?: O; pending: boolean };
  start: number;
  end: number;
  /** A pending operation's own bit in a set of them; otherwise 0. */
  bit: bigint;
  after: Entry<I, O>[];
}

/**
 * Which operations an order has dealt with. All that started in time are in it but for those listed here, so its
 * size follows the history's concurrency, not its length.
 */
export interface Frontier<I, O> {
  /** Completed operations that time allows next, the first to end first. Empty once all are placed. */
  open: Entry<I, O>[];
  /** How many completed operations, by their start, are open or placed. */
  started: number;
  /** The pending operations that were placed or passed over. */
  spent: bigint;
}

/** The operations of one key, and which of them may come next. */
export class Precedence<I, O> {
  private readonly completed: Entry<I, O>[];
  private readonly pending: Entry<I, O>[];

  constructor(history: readonly OrderedOperation<I, O>[], indices: readonly number[]) {
    const entries = new Map<number, Entry<I, O>>();
    let bits = 0n;
    for (const index of indices) {
      const { input, output, start, end = Infinity } = history[index]!;
      const pending = history[index]!.end === undefined;
      const bit = pending ? 1n << bits++ : 0n;
      entries.set(index, { index, call: { input, output, pending }, start, end, bit, after: [] });
    }
    for (const entry of entries.values()) {
      entry.after = (history[entry.index]!.after ?? []).flatMap((index) => entries.get(index) ?? []);
    }
    const byStart = [...entries.values()].sort((a, b) => a.start - b.start);
    this.completed = byStart.filter((entry) => !entry.call.pending);
    this.pending = byStart.filter((entry) => entry.call.pending);
  }

  first(): Frontier<I, O> {
    return this.filled([], 0, 0n);
  }

  /** Completed operations come first: an order that spends no pending one leaves more ways to go on. */
  candidates({ open, spent }: Frontier<I, O>): Entry<I, O>[] {
    if (this.pending.length === 0) return open;
    const horizon = open[0]!.end;
    return open.concat(this.pending.filter((entry) => entry.start <= horizon && (spent & entry.bit) === 0n));
  }

  /** The pending operations that are spent once `entry` is placed, or undefined if it must wait for another. */
  spentWith(entry: Entry<I, O>, frontier: Frontier<I, O>, before = frontier.spent): bigint | undefined {
    let spent: bigint | undefined = entry.call.pending ? before | entry.bit : before;
    for (const earlier of entry.after) {
      if (!earlier.call.pending) {
        if (frontier.open.includes(earlier) || earlier.start > frontier.open[0]!.end) return undefined;
      } else if ((spent & earlier.bit) === 0n) spent = this.spentWith(earlier, frontier, spent);
      if (spent === undefined) return undefined;
    }
    return spent;
  }

  without(entry: Entry<I, O>, { open, started }: Frontier<I, O>, spent: bigint): Frontier<I, O> {
    if (entry.call.pending) return { open, started, spent };
    return this.filled(open.toSpliced(open.indexOf(entry), 1), started, spent);
  }

  private filled(open: Entry<I, O>[], started: number, spent: bigint): Frontier<I, O> {
    for (let next; (next = this.completed[started]) && next.start <= (open[0]?.end ?? Infinity); started++) {
      let place = open.length;
      for (; place > 0 && open[place - 1]!.end > next.end; place--) open[place] = open[place - 1]!;
      open[place] = next;
    }
    return { open, started, spent };
  }
}
