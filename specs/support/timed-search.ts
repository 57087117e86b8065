import type { Campaign, SearchResult } from 'playwright-faults';

export type Timed = SearchResult & { firstMs: number; totalMs: number };

/** A search, with the time from its call to its first failure and to its minimized result. */
export async function timedSearch<Options extends Campaign>(
  fixture: { search(options: Options): Promise<SearchResult> },
  options: Options,
): Promise<Timed> {
  const start = performance.now();
  const elapsed = () => performance.now() - start;
  let firstMs = Infinity;
  // `ignore` is asked about every failure as it is found.
  const result = await fixture.search({ ...options, ignore: () => ((firstMs = Math.min(firstMs, elapsed())), false) });
  return { ...result, firstMs, totalMs: elapsed() };
}
