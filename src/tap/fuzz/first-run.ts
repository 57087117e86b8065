import { setTimeout as sleep } from 'node:timers/promises';
import { lookAt } from './look.js';
import { READ_LIMIT_MS, TIMERS_MS } from './patience.js';
import { type Reading, setupError } from './reading.js';
import type { Pacing } from './run-pacer.js';
import { Run } from './run.js';
import type { WiredPage } from './wired-page.js';

export interface FirstRun {
  /** What `read` gives without the stream, if `run` finishes so. */
  withheld?: Reading;
  /** The key of what it gives with it. */
  released: string;
  pauseMs: number;
  elements: number;
  hasErrors: boolean;
  /** How long `run` goes on once it has what it needs of the stream. Left out if it needs the end. */
  tailMs?: number;
  /** `run` finished before the stream's end, and the page had hung up by then. */
  hasStopped: boolean;
  /** The page was too slow to get all events one at a time. */
  isSlow: boolean;
  /** The page showed less in the end than before the stream came in bulk, so the bulk may have broken it. */
  hasShrunk: boolean;
  /** What it costs to send one event alone. */
  eventMs: number;
}

const WITHHELD_MS = 400;
const END_HELD_MS = 1000;
const HANG_UP_LAG_MS = 30;
const LATE_RENDER_MS = 3000;
const RUN_TAIL_LIMIT_MS = 10_000;
// A heavy page may need minutes for a long stream that comes one event at a time.
const ONE_AT_A_TIME_MS = 2000;

/**
 * Withholds the stream, and then its end, to see what `run` and `read` need of it. All is let through in the end, which
 * leaves the app ready for the next run and shows how late it renders.
 */
export async function firstRun(wired: WiredPage): Promise<FirstRun> {
  const { graceMs } = wired;
  let release = (): void => {};
  wired.withholding = new Promise((resolve) => (release = resolve));
  let needsEnd = true;
  let isOpenAfterRun = false;
  let beforeBulk: Reading | undefined;
  const pacing: Pacing = {
    steps: [],
    async beforeEnd() {
      if (await run.runs(END_HELD_MS)) needsEnd = await sleep(HANG_UP_LAG_MS, false);
      isOpenAfterRun = !needsEnd && [...wired.player.plays].some(({ isGone }) => !isGone);
      if (performance.now() > pacing.bulkFrom!) beforeBulk = await run.read(WITHHELD_MS);
    },
  };
  const run: Run = new Run(wired, pacing);
  try {
    await run.requested();
    const requestedAt = performance.now();
    const [hasRun] = await Promise.all([run.runs(WITHHELD_MS), sleep(WITHHELD_MS / 4)]);
    const reading = hasRun ? await run.read(WITHHELD_MS) : undefined;
    const withheld = reading?.error ? undefined : reading;
    const look = await lookAt(wired.page);
    const releasedAt = performance.now();
    pacing.bulkFrom = releasedAt + ONE_AT_A_TIME_MS;
    release();
    // The request may have come from the page as it was before `run`, which is then still on its way.
    await run.played(Math.max(graceMs, RUN_TAIL_LIMIT_MS));
    const tailMs = hasRun || !needsEnd ? Math.max(0, run.ranAt - (hasRun ? requestedAt : releasedAt)) : undefined;

    const patience = { quietMs: graceMs, graceMs: 2 * graceMs, timersMs: TIMERS_MS, readMs: READ_LIMIT_MS };
    const lateUntil = performance.now() + LATE_RENDER_MS;
    // A timeout may fire between a read and this question, so only a read after a "no" is final.
    let isPending = true;
    async function mayRenderLate(): Promise<boolean> {
      const wasPending = isPending;
      isPending = performance.now() < lateUntil && (await run.hasTimer(LATE_RENDER_MS));
      return wasPending || isPending;
    }
    const { key, error } = await run.settle(
      patience,
      async (now) => !now.error && now.key !== withheld?.key && !(await mayRenderLate()),
    );
    if (error && hasRun) throw setupError(error);
    run.checkSettled();
    const { alone } = run.pacer;
    return {
      withheld,
      released: key,
      pauseMs: run.longestPauseMs,
      elements: look?.elements ?? 0,
      hasErrors: run.errors.length > 0,
      tailMs,
      hasStopped:
        tailMs !== undefined && !isOpenAfterRun && [...wired.player.plays].every(({ isAborted }) => isAborted),
      isSlow: run.pacer.hasSentBulk,
      hasShrunk: run.pacer.hasSentBulk && !beforeBulk?.error && key.length < (beforeBulk?.key.length ?? 0),
      eventMs: alone.ms / Math.max(1, alone.chunks),
    };
  } finally {
    release();
    await run.end();
  }
}
