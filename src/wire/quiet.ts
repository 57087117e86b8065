import { setTimeout as sleep } from 'node:timers/promises';
import type { Route } from './route.js';

const BARRIER_LIMIT_MS = 100;

/**
 * Waits until nothing has crossed these links for `quietMs`, and no answer is due, but at most `limitMs`.
 * What a fault holds does not count. Quiet links make runs repeatable; they never prove that an app is done.
 */
export async function untilQuiet(routes: readonly Route[], quietMs: number, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  for (;;) {
    const barriers = routes.flatMap((route) => [...route.barriers]);
    for (const route of routes) route.barriers.clear();
    if (barriers.length > 0) {
      await Promise.race([
        Promise.all(barriers.map((barrier) => barrier())),
        sleep(BARRIER_LIMIT_MS, undefined, { ref: false }),
      ]);
    }
    const now = performance.now();
    const isAnswerDue = routes.some(
      ({ link, awaited }) => link.hasDelayed || [...awaited.values()].some((until) => until > now),
    );
    const quietAt = Math.max(...routes.map(({ link }) => link.lastActivityAt)) + quietMs;
    if (now >= deadline || (!isAnswerDue && now >= quietAt && routes.every((route) => route.barriers.size === 0)))
      return;
    await sleep(Math.max(1, quietAt - now));
  }
}
