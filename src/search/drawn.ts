import { isDeepStrictEqual } from 'node:util';
import { SetupError } from '../base/errors.js';
import { isRecord } from '../base/options.js';
import { type Json, decode, encode } from '../format/codec.js';
import { redactDrawnValue } from '../format/counterexample-secrets.js';
import type { Plan } from '../format/counterexample.js';
import { randomFor } from './dice.js';

/** A fast-check arbitrary, by its shape: fast-check's classes for ESM and for CommonJS do not fit each other. */
export interface Arbitrary<T> {
  generate(random: unknown, biasFactor: number | undefined): Shrinkable<T>;
  canShrinkWithoutContext(value: unknown): boolean;
  shrink(value: T, context: unknown): Iterable<Shrinkable<T>>;
  map<U>(mapper: (value: T) => U): Arbitrary<U>;
}

interface Shrinkable<T> {
  value: T;
  context: unknown;
}

/**
 * A value from a user's arbitrary. Runs use `value` alone. A stored value has lost what its arbitrary needs to
 * shrink it, so `seed` and `path` say how to get that back: generate, then take the shrink at each index in turn.
 */
export interface Drawn {
  value: Json;
  seed?: number;
  path?: number[];
  /** `value` was stored with a secret masked, and has to be made again before a run. */
  isMasked?: true;
}

// One value in four leans to its arbitrary's edges.
const BIAS = 4;
const MAX_SHRINKS_PER_VALUE = 12;

export async function draw(arbitrary: Arbitrary<unknown>, seed: number, name: string): Promise<Drawn> {
  return { value: encode(arbitrary.generate(await randomFor(seed), BIAS).value, name), seed };
}

/** The values that the arbitrary offers in place of this one, the simplest first. */
export async function simplerValues(arbitrary: Arbitrary<unknown>, drawn: Drawn): Promise<Drawn[]> {
  const { value, context } = (await regenerate(arbitrary, drawn)) ?? { value: decode(drawn.value), context: undefined };
  if (context === undefined && !arbitrary.canShrinkWithoutContext(value)) return [];
  return firstOf(arbitrary.shrink(value, context), MAX_SHRINKS_PER_VALUE).map((shrunk, index) => ({
    ...drawn,
    value: encode(shrunk.value),
    path: [...(drawn.path ?? []), index],
  }));
}

/** For `Driver.weigh`: the further a value has shrunk, the less it weighs. */
export function weightOfValue(drawn: Drawn | undefined): number {
  return -(drawn?.path?.length ?? 0);
}

/** The plan as it ran, from one that was stored with secrets masked. `where` starts the error. */
export async function unmasked<P extends Plan>(
  plan: P,
  arbitraries: readonly Arbitrary<unknown>[] = [],
  where = 'The plan',
): Promise<P> {
  async function unmask(drawn: Drawn): Promise<Drawn> {
    for (const arbitrary of arbitraries) {
      const again = await regenerate(arbitrary, drawn);
      if (again) return { value: encode(again.value), seed: drawn.seed, path: drawn.path };
    }
    throw new SetupError(`${where} has a value whose secret was masked, and the test's arbitraries no longer make it.`);
  }
  const steps = structuredClone(plan.steps);
  for (const step of steps.filter(isRecord)) {
    for (const [name, field] of Object.entries(step))
      if (isRecord(field) && field.isMasked) step[name] = await unmask(field as unknown as Drawn);
  }
  return { ...plan, steps };
}

async function regenerate(arbitrary: Arbitrary<unknown>, drawn: Drawn): Promise<Shrinkable<unknown> | undefined> {
  if (drawn.seed === undefined) return undefined;
  let current: Shrinkable<unknown> | undefined = arbitrary.generate(await randomFor(drawn.seed), BIAS);
  for (const index of drawn.path ?? []) {
    current &&= firstOf<Shrinkable<unknown>>(arbitrary.shrink(current.value, current.context), index + 1)[index];
  }
  if (!current) return undefined;
  // The user may have changed the arbitrary since the value was stored.
  const value = encode(current.value);
  return isDeepStrictEqual(drawn.isMasked ? redactDrawnValue(value) : value, drawn.value) ? current : undefined;
}

function firstOf<T>(items: Iterable<T>, amount: number): T[] {
  const first: T[] = [];
  for (const item of items) if (first.push(item) === amount) break;
  return first;
}
