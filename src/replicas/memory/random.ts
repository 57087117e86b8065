import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { seedFor } from '../../search/dice.js';

/** Gives a number from 0, and below 1. */
export type Random = () => number;

/** Each purpose has a sequence of its own, so that a step that is taken out of a plan changes little else. */
export function seededRandom(...purpose: (string | number)[]): Random {
  let generator: ReturnType<typeof xoroshiro128plus> | undefined;
  return () => uniformFloat64((generator ??= xoroshiro128plus(seedFor(...purpose))));
}
