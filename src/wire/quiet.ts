import { setTimeout as sleep } from 'node:timers/promises';
import type { Wiring } from './wiring.js';

const BARRIER_LIMIT_MS = 100;

/**
 * Waits until nothing has crossed these links for `quietMs`, and no answer is due, but at most `limitMs`.
 * What a fault holds does not count. Quiet links make runs repeatable; they never prove that an app is done.
 */
export async function untilQuiet(wirings: readonly Wiring[], quietMs: number, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  for (;;) {
    const barriers = wirings.flatMap((wiring) => [...wiring.barriers]);
    for (const wiring of wirings) wiring.barriers.clear();
    if (barriers.length > 0) {
      await Promise.race([
        Promise.all(barriers.map((barrier) => barrier())),
        sleep(BARRIER_LIMIT_MS, undefined, { ref: false }),
      ]);
    }
    const now = performance.now();
    const isAnswerDue = wirings.some(
      ({ link, awaited }) => link.hasDelayed || [...awaited.values()].some((until) => until > now),
    );
    const quietAt = Math.max(...wirings.map(({ link }) => link.lastActivityAt)) + quietMs;
    if (now >= deadline || (!isAnswerDue && now >= quietAt && wirings.every((wiring) => wiring.barriers.size === 0)))
      return;
    await sleep(Math.max(1, quietAt - now));
  }
}
