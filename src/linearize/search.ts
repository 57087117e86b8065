import { SetupError } from '../base/errors.js';
import { fingerprint } from './fingerprint.js';
import type { Entry, Frontier, Precedence } from './frontier.js';
import type { AsyncModel } from './types.js';

/** A search yields a promise that it needs the value of, or nothing to let others have a turn. */
export type Searching<Result> = Generator<Promise<unknown> | undefined, Result, unknown>;

export interface Searched<S> {
  order: number[];
  /** The state after `order`. */
  state: S;
  /** The operation that no order gets past, if there is one. */
  stuckAt?: number;
}

/** The end of a valid order of some operations. */
interface Prefix<S, I, O> {
  parent?: Prefix<S, I, O>;
  last?: number;
  frontier: Frontier<I, O>;
  state: S;
  stateKey: string;
  candidates?: Entry<I, O>[];
  tried: number;
}

const STEPS_PER_TURN = 64;

/** Depth-first search for a valid order (Wing and Gong), which never goes the same way twice (Lowe). */
export function* searchOrder<S, I, O>(
  model: AsyncModel<S, I, O>,
  precedence: Precedence<I, O>,
  visits: Visits,
): Searching<Searched<S>> {
  let furthest: Prefix<S, I, O> = {
    frontier: precedence.first(),
    state: model.initial,
    stateKey: fingerprint(model.initial),
    tried: 0,
  };
  let steps = 0;
  for (let prefix: Prefix<S, I, O> | undefined = furthest; prefix;) {
    if (prefix.frontier.open.length === 0) return { order: orderOf(prefix), state: prefix.state };
    const entry: Entry<I, O> | undefined = (prefix.candidates ??= precedence.candidates(prefix.frontier))[
      prefix.tried++
    ];
    if (!entry) {
      prefix = prefix.parent;
      continue;
    }
    const spent = precedence.spentWith(entry, prefix.frontier);
    if (spent === undefined) continue;
    if (++steps % STEPS_PER_TURN === 0) yield;

    let result = model.step(prefix.state, entry.call);
    if (result instanceof Promise) result = (yield result) as { state: S } | null;
    if (result === null) continue;
    const stateKey = keyOfResult(result, prefix);
    const frontier = precedence.without(entry, prefix.frontier, spent);
    if (!visits.isNew(stateKey, frontier)) continue;
    prefix = { parent: prefix, last: entry.index, frontier, state: result.state, stateKey, tried: 0 };
    if (isFurther(frontier, furthest.frontier)) furthest = prefix;
  }
  return { order: orderOf(furthest), state: furthest.state, stuckAt: furthest.frontier.open[0]!.index };
}

function keyOfResult(result: unknown, before: { state: unknown; stateKey: string }): string {
  if (typeof result !== 'object' || result === null || !('state' in result)) {
    throw new SetupError('model.step must return { state }, or null where the operation is not possible.');
  }
  const isSame = result.state === before.state;
  if (isSame && typeof result.state !== 'object') return before.stateKey;
  const key = fingerprint(result.state);
  if (isSame && key !== before.stateKey) {
    throw new SetupError('model.step changed the state that it was given. Return a changed copy.');
  }
  return key;
}

function isFurther<I, O>({ open }: Frontier<I, O>, than: Frontier<I, O>): boolean {
  const [ours, theirs] = [open[0]?.end ?? Infinity, than.open[0]!.end];
  return ours > theirs || (ours === theirs && open.length < than.open.length);
}

function orderOf<S, I, O>(end: Prefix<S, I, O>): number[] {
  const order: number[] = [];
  for (let prefix = end; prefix.parent; prefix = prefix.parent) order.push(prefix.last!);
  return order.reverse();
}

// Past this, the search forgets where it has been. That costs time, but changes no verdict.
const MAX_REMEMBERED_CHARACTERS = 200_000_000;
const OVERHEAD_PER_VISIT = 150;

/** Where the searches of one history have been. Keys share no operation, so they can share this. */
export class Visits {
  private readonly spentSets = new Map<string, bigint[]>();
  private size = 0;

  /** False if the search was here before with no other pending operations spent, and so with every option of now. */
  isNew<I, O>(stateKey: string, { open, spent }: Frontier<I, O>): boolean {
    if (open.length === 0) return true;
    let key = '';
    for (const { index } of open) key += `${index},`;
    key += `|${stateKey}`;
    const earlier = this.spentSets.get(key);
    if (earlier?.some((set) => (set & spent) === set)) return false;
    if (earlier) earlier.push(spent);
    else this.spentSets.set(key, [spent]);
    if ((this.size += key.length + OVERHEAD_PER_VISIT) > MAX_REMEMBERED_CHARACTERS) {
      this.spentSets.clear();
      this.size = 0;
    }
    return true;
  }
}
