import type { Tap, TapOptions } from 'playwright-faults';

/** A search, with the seconds from its call to its first failure and to its minimized result. */
export async function timedSearch<State>(tap: Tap, options: TapOptions<State>) {
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  let firstS = Infinity;
  // `ignore` is asked about every failure as it is found.
  const result = await tap.search({ ...options, ignore: () => ((firstS = Math.min(firstS, seconds())), false) });
  return { ...result, firstS, totalS: seconds() };
}
