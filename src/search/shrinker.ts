import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Plan } from '../format/counterexample.js';
import type { Driver, Failed, Shrinking } from './driver.js';
import { dropChunks, dropKinds } from './passes.js';

/** The one order of simplicity: fewer steps first, then the driver's own weights. */
export function isSimpler<P extends Plan>(driver: Driver<P>, plan: P, than: P): boolean {
  const [ours, theirs] = [plan, than].map((each) => [each.steps.length, ...driver.weigh(each)]) as [number[], number[]];
  const first = ours.findIndex((weight, index) => weight !== theirs[index]);
  return first >= 0 && ours[first]! < (theirs[first] ?? -Infinity);
}

export interface ShrinkJob<P extends Plan> {
  from: Failed<P>;
  /** On the clock of `performance.now()`. */
  deadline: number;
  /** Runs a candidate, and gives its failure if that is the one being shrunk. */
  test(candidate: P, signal?: AbortSignal): Promise<Failed<P> | undefined>;
  onImproved(failed: Failed<P>): void;
}

/** Applies every pass, again and again, until none improves the plan or time is up. */
export async function shrink<P extends Plan>(driver: Driver<P>, job: ShrinkJob<P>): Promise<Failed<P>> {
  let best = job.from;
  const tried = new Set<string>();
  const hasTime = (): boolean => performance.now() < job.deadline;

  async function attemptFirst(candidates: Iterable<P> | AsyncIterable<P>): Promise<number> {
    const unwanted = (driver.width ?? 1) > 1 ? new AbortController() : undefined;
    const running: { place: number; candidate: P; key: string; result: Promise<Failed<P> | undefined> }[] = [];
    // The oldest decides, whichever ends first.
    async function takeOldest(): Promise<number> {
      const { place, candidate, key, result } = running.shift()!;
      tried.add(key);
      const failed = await result;
      if (!failed) return -1;
      // On a tie the driver's own plan wins: it says what really happened.
      best = isSimpler(driver, candidate, failed.plan) ? { ...failed, plan: candidate } : failed;
      job.onImproved(best);
      return place;
    }
    let [place, taken] = [-1, -1];
    try {
      for await (const candidate of candidates) {
        place++;
        if (!hasTime()) break;
        const key = isSimpler(driver, candidate, best.plan) && JSON.stringify(candidate);
        if (!key || tried.has(key) || running.some((each) => each.key === key)) continue;
        await yieldToEvents();
        const result = job.test(candidate, unwanted?.signal);
        // Its error is thrown when its turn comes.
        result.catch(() => {});
        running.push({ place, candidate, key, result });
        if (running.length >= (unwanted ? driver.width! : 1) && (taken = await takeOldest()) >= 0) break;
      }
      while (taken < 0 && running.length > 0) taken = await takeOldest();
      return taken;
    } finally {
      unwanted?.abort();
      await Promise.allSettled(running.map(({ result }) => result));
    }
  }

  const shrinking: Shrinking<P> = {
    get best() {
      return best.plan;
    },
    hasTime,
    attempt: async (candidate) => (await attemptFirst([candidate])) >= 0,
    attemptFirst,
  };

  await attemptFirst(driver.guesses?.(best.plan) ?? []);
  const passes = [dropKinds(driver), dropChunks(driver), ...driver.passes];
  for (let before: Failed<P> | undefined; before !== best && hasTime();) {
    before = best;
    for (const pass of passes) await pass(shrinking);
  }
  return best;
}
