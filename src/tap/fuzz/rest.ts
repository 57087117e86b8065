import { setTimeout as sleep } from 'node:timers/promises';
import { TIMERS_MS } from './patience.js';
import type { Run } from './run.js';

// From a timer's moment until its request has come, or its change can be read.
const LAG_MS = 150;
const READ_INTERVAL_MS = 40;
// A timer that is always running may act only after a fault. One as quick as this costs little to wait for.
const QUICK_TIMER_MS = 250;

export interface RestOptions {
  /** The signatures of timers that have led nowhere, and are not waited for again. */
  idleTimers: ReadonlySet<string>;
  /** The retries that the faults call for. */
  retries: number;
  readMs: number;
  givesUp: () => boolean;
}

/**
 * A right state may be one moment of an endless loop. This watches the page until nothing more is to come, and gives
 * the signatures of the timers that it waited for, if none led to a request.
 */
export async function awaitRest(run: Run, options: RestOptions): Promise<string[]> {
  const { idleTimers, retries, readMs, givesUp } = options;
  const { activity, offTape, isHarmed } = run;
  const [requests, offTapeAt] = [activity.requests, offTape.lastAt];
  const awaited = new Set<string>();
  // Once data was lost, the page may be busy in ways that no timer shows.
  for (let leastMs = isHarmed ? READ_INTERVAL_MS : 0; ; leastMs = LAG_MS) {
    const { activeAt } = run;
    const timers = (await run.timers(TIMERS_MS)).filter(
      ({ signature, delayMs }) => !idleTimers.has(signature) || (isHarmed && delayMs <= QUICK_TIMER_MS),
    );
    for (const { signature } of timers) awaited.add(signature);
    // The timer of a loop may be out of sight, in a worker or a back end.
    const loopMs = activity.requests > retries ? Math.min(TIMERS_MS, 1.5 * activity.gapMs) + LAG_MS : 0;
    const until = performance.now() + Math.max(leastMs, loopMs, ...timers.map(({ leftMs }) => leftMs + LAG_MS));
    while (run.activeAt === activeAt && performance.now() < until) {
      await sleep(READ_INTERVAL_MS);
      await run.read(readMs);
    }
    if (run.activeAt === activeAt) break;
    if (givesUp()) return [];
    await run.streamsOver();
  }
  const ledNowhere = activity.requests === requests && offTape.lastAt === offTapeAt;
  return ledNowhere ? [...awaited].filter((signature) => !idleTimers.has(signature)) : [];
}
