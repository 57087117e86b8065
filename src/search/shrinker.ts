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
  test(candidate: P): Promise<Failed<P> | undefined>;
  onImproved(failed: Failed<P>): void;
}

/** Applies every pass, again and again, until none improves the plan or time is up. */
export async function shrink<P extends Plan>(driver: Driver<P>, job: ShrinkJob<P>): Promise<Failed<P>> {
  let best = job.from;
  const tried = new Set<string>();
  const hasTime = (): boolean => performance.now() < job.deadline;

  const shrinking: Shrinking<P> = {
    get best() {
      return best.plan;
    },
    hasTime,
    async attempt(candidate) {
      if (!hasTime() || !isSimpler(driver, candidate, best.plan)) return false;
      const key = JSON.stringify(candidate);
      if (tried.has(key)) return false;
      tried.add(key);
      await yieldToEvents();
      const failed = await job.test(candidate);
      if (!failed) return false;
      // On a tie the driver's own plan wins: it says what really happened.
      best = isSimpler(driver, candidate, failed.plan) ? { ...failed, plan: candidate } : failed;
      job.onImproved(best);
      return true;
    },
  };

  for await (const guess of driver.guesses?.(best.plan) ?? []) if (await shrinking.attempt(guess)) break;
  const passes = [dropKinds(driver), dropChunks(driver), ...driver.passes];
  for (let before: Failed<P> | undefined; before !== best && hasTime();) {
    before = best;
    for (const pass of passes) await pass(shrinking);
  }
  return best;
}
