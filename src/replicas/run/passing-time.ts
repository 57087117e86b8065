// Lets a fault's seconds pass for pages, in far less real time.
import { seconds } from '../../base/words.js';
import { hasTrait } from '../faults/index.js';
import type { ActiveFault } from './active-faults.js';
import type { Client } from './client.js';
import { IDLE_MS, NEXT_TIMER_MS, WORKER_WAIT_MS } from './limits.js';
import type { LiveRun } from './live-run.js';

// An app that tries again every 250 ms has shown by then what it does.
const MAX_SKIPPED_TIMERS = 24;

/** Lets those of these faults that have a duration last it. */
export async function sitOut(run: LiveRun, healing: readonly ActiveFault[]): Promise<void> {
  await Promise.all(
    healing.map(async (active) => {
      const { fault, startedAt } = active;
      const leftMs = 'forMs' in fault ? startedAt + (fault.forMs ?? 0) - run.history.now : 0;
      const isOver = (): boolean => hasTrait(fault.kind, 'trap') && run.faults.hasFired(active);
      if (leftMs <= 0 || isOver()) return;
      const client = run.client(fault.client!)!;
      await passTime(run, client, leftMs, isOver);
      // What dials again may be out of our reach, as a shared worker's timer is.
      const hasYetToDial = (): boolean =>
        !run.faults.hasFired(active) && client.isResponsive && client.traffic.lacksStream(run.learned.streams);
      if (fault.kind === 'slowConnect' && !client.link.isBlocked)
        await waitUntil(run, startedAt + fault.forMs, () => !hasYetToDial());
    }),
  );
}

async function waitUntil(run: LiveRun, time: number, isOver: () => boolean): Promise<void> {
  if (time - run.history.now >= IDLE_MS && !isOver()) run.options.onIdle?.();
  for (let leftMs; (leftMs = time - run.history.now) >= 1 && !isOver(); run.noteProgress())
    await run.clock.sleep(Math.min(leftMs, IDLE_MS));
}

async function passTime(run: LiveRun, client: Client, ms: number, isOver: () => boolean): Promise<void> {
  const { device, lane } = client;
  if (run.options.fires !== 'all' || !device.skipToTimer) return waitUntil(run, run.history.now + ms, isOver);
  const workersDueAt = run.history.now + Math.min(ms, WORKER_WAIT_MS);
  for (
    let leftMs = ms, fired = 0, misses = 0;
    misses < 2 && fired < MAX_SKIPPED_TIMERS && client.isResponsive && !isOver();
  ) {
    // The next timer is set only once the page has heard how its last try went.
    if (misses > 0) await run.clock.sleep(NEXT_TIMER_MS);
    const skippedMs = await device.skipToTimer(leftMs);
    misses = skippedMs === undefined ? misses + 1 : 0;
    if (skippedMs === undefined) continue;
    run.history.add({ type: 'timer', lane, name: `${seconds(skippedMs)} skipped, to its next timer` });
    run.wasHurried = true;
    leftMs -= skippedMs;
    fired++;
    await run.quiet();
  }
  // Their timers cannot be fired.
  if (device.hasWorkers) await waitUntil(run, workersDueAt, isOver);
}
