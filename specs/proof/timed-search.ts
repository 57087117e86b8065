import type { Campaign, SearchResult } from 'playwright-faults';

export type Timed = SearchResult & { firstS: number; totalS: number };

/** A search, with the seconds from its call to its first failure and to its minimized result. */
export async function timedSearch<Options extends Campaign>(
  fixture: { search(options: Options): Promise<SearchResult> },
  options: Options,
): Promise<Timed> {
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  let firstS = Infinity;
  // `ignore` is asked about every failure as it is found.
  const result = await fixture.search({ ...options, ignore: () => ((firstS = Math.min(firstS, seconds())), false) });
  return { ...result, firstS, totalS: seconds() };
}
