import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../format/errors.js';
import { briefly, stateDiff } from '../../format/state-diff.js';
import { indented } from '../../format/words.js';
import { lookAt } from './look.js';
import { type Reading, setupError } from './reading.js';
import type { Rig } from './rig.js';
import { type Patience, Run } from './run.js';
import { checkAnswered, noAnswerError, nonAnswerLines } from './tape-check.js';

/** What the page shows when the tape is delivered one event at a time, and how it gets there. */
export interface Baseline {
  key: string;
  state: unknown;
  streams: Set<number>;
  requests: number;
  /** It asked for its streams again and again, and not a fixed number of times. */
  polls: boolean;
  /** How the whole page looks in the end, if that is the same each time. */
  look: string | undefined;
  /** The fewest elements that the page has, with its stream or before it. */
  elements: number;
  /** The signatures of the timers that are pending in the end. */
  timers: string[];
  /** How long the page goes on changing after the stream's end. */
  renderMs: number;
  /** The page threw an uncaught error. */
  hasErrors: boolean;
  /** The longest that the page stands still before it changes once more. */
  pauseMs: number;
  /** How long `run` takes to ask for the stream, and how long it goes on after that. */
  startMs: number;
  runMs: number;
  /** The longest `read`, which may itself wait for the page. */
  readMs: number;
  /** The longest that the page takes to take a chunk. */
  chunkMs: number;
}

export const DEFAULT_GRACE_MS = 1000;
export const TIMERS_MS = 10_000;
const WITHHELD_MS = 400;
const LATE_RENDER_MS = 3000;
const POLL_LAG_MS = 500;
const READ_LIMIT_MS = 10_000;
const FIRST_RUN_TAIL_MS = 10_000;
const RUN_TAIL_LIMIT_MS = 30_000;

export function quietFor({ pauseMs }: Pick<Baseline, 'pauseMs'>): number {
  return 1.5 * pauseMs + 4;
}

export function readLimitsFor(baseline: Baseline, graceMs: number): Pick<Patience, 'readMs' | 'slowReadMs'> {
  const readMs = Math.max(graceMs, 500) + 3 * baseline.readMs;
  return { readMs, slowReadMs: 4 * readMs };
}

/** Runs with the stream withheld, and then twice without faults. Throws a SetupError if `read` is no use as an oracle. */
export async function learnBaseline(rig: Rig, checksOracle: boolean): Promise<Baseline> {
  const { graceMs = DEFAULT_GRACE_MS } = rig.options;
  if (rig.nonAnswers.size === rig.tape.streams.length) throw noAnswerError(rig.tape.streams, rig.name);
  const { withheld, released, pauseMs, elements } = await withheldRun(rig, graceMs);
  const patience = { quietMs: quietFor({ pauseMs }), graceMs, timersMs: 0, readMs: READ_LIMIT_MS };
  const first = await plainRun(rig, patience, released);
  const played = [...first.streams].map((index) => rig.streams[index]!);
  if (!rig.options.expectError) checkAnswered(played, rig.name);
  if (checksOracle && withheld?.key === first.key) {
    const nonAnswers = played.filter((stream) => rig.nonAnswers.has(stream));
    const also = nonAnswers.length > 0 ? `\n\nOr this is the cause:\n\n${nonAnswerLines(nonAnswers)}` : '';
    throw new SetupError(
      `\`read\` gives ${briefly(first.state)} with the stream and without it, so it cannot show a bug. Read the part of the page that the stream fills.${also}`,
    );
  }
  const second = await plainRun(rig, { ...patience, timersMs: TIMERS_MS }, first.key);
  if (second.key !== first.key) {
    const diff = stateDiff({ label: 'first run', ...first }, { label: 'second run', ...second });
    throw new SetupError(
      `Two runs of the same stream gave different results, so there is nothing to compare with.\n\n${indented(diff)}\n\nLet \`run\` start from a clean page each time, and leave times and ids out of \`read\`.`,
    );
  }
  return {
    ...second,
    pauseMs: Math.max(pauseMs, first.pauseMs, second.pauseMs),
    polls: (first.polls || second.polls) && first.requests !== second.requests,
    look: first.look === second.look ? second.look : undefined,
    elements: Math.min(elements, second.elements),
    timers: [...first.timers, ...second.timers],
  };
}

/** The stream is let through in the end, which leaves the app ready for the next run and shows how late it renders. */
async function withheldRun(
  rig: Rig,
  graceMs: number,
): Promise<{ withheld?: Reading; released: string; pauseMs: number; elements: number }> {
  let release = (): void => {};
  rig.withholding = new Promise((resolve) => (release = resolve));
  const run = new Run(rig, []);
  try {
    await run.requested();
    const [hasRun] = await Promise.all([run.runs(WITHHELD_MS), sleep(WITHHELD_MS / 4)]);
    const reading = hasRun ? await run.read(WITHHELD_MS) : undefined;
    const withheld = reading?.error ? undefined : reading;
    const look = await lookAt(rig.page);
    release();
    // The request may have come from the page as it was before `run`, which is then still on its way.
    await run.played(Math.max(graceMs, FIRST_RUN_TAIL_MS));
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
    checkSettled(run);
    return { withheld, released: key, pauseMs: run.longestPauseMs, elements: look?.elements ?? 0 };
  } finally {
    release();
    await run.end();
  }
}

async function plainRun(rig: Rig, patience: Patience, expectedKey: string): Promise<Baseline> {
  const start = performance.now();
  const run = new Run(rig, []);
  try {
    await run.requested();
    const startMs = performance.now() - start;
    await run.played(RUN_TAIL_LIMIT_MS);
    const runMs = performance.now() - start - startMs;
    checkMisses(rig);
    if (run.runError) throw setupError(run.runError);
    const reading = await run.settle(
      { ...patience, finalKey: expectedKey },
      ({ key, error }) => !error && key === expectedKey,
    );
    checkMisses(rig);
    checkSettled(run);
    if (reading.error) throw setupError(reading.error);
    const [look, timers] = await Promise.all([lookAt(rig.page), run.timers(TIMERS_MS)]);
    return {
      ...reading,
      streams: run.streams,
      requests: run.requests,
      polls: run.requests - run.streams.size >= 2,
      look: look?.key,
      elements: look?.elements ?? 0,
      timers: timers.map(({ signature }) => signature),
      renderMs: run.unrest.spanMs,
      hasErrors: run.errors.length > 0,
      pauseMs: run.longestPauseMs,
      startMs,
      runMs,
      readMs: run.longestReadMs,
      chunkMs: run.longestChunkMs,
    };
  } finally {
    await run.end();
  }
}

/** Whether a run without faults still gives the baseline. */
export async function givesBaseline(rig: Rig, baseline: Baseline): Promise<boolean> {
  const { graceMs = DEFAULT_GRACE_MS } = rig.options;
  const run = new Run(rig, []);
  try {
    await run.requested(graceMs + 5 * baseline.startMs);
    await run.played(graceMs + 3 * baseline.runMs, baseline.key);
    const patience = {
      quietMs: quietFor(baseline),
      graceMs: graceMs + 3 * baseline.pauseMs,
      timersMs: 0,
      ...readLimitsFor(baseline, graceMs),
    };
    const { key } = await run.settle(
      { ...patience, finalKey: baseline.key },
      (reading) => reading.key === baseline.key,
    );
    return key === baseline.key && !run.runError;
  } catch (error) {
    if (error instanceof SetupError) return false;
    throw error;
  } finally {
    await run.end();
  }
}

/** Whether the page keeps asking for its streams with no fault too, at about this pace or faster. */
export async function polls(rig: Rig, baseline: Baseline, gapMs: number): Promise<boolean> {
  const run = new Run(rig, []);
  run.usualRequests = baseline.requests;
  try {
    await run.requested();
    await run.streamsOver();
    return await rig.player.changed.until(() => run.unrest.requests >= 2, POLL_LAG_MS + 3 * gapMs);
  } finally {
    await run.end();
  }
}

/** Gives the page the time to show, with no fault, that it retries this endpoint at this pace by habit. */
export async function learnHabit(rig: Rig, endpoint: string, gapMs: number): Promise<void> {
  const run = new Run(rig, []);
  try {
    await run.requested();
    await run.streamsOver();
    const until = performance.now() + POLL_LAG_MS + 4 * gapMs;
    while (!rig.habits.has(endpoint) && performance.now() < until) await sleep(50);
  } finally {
    await run.end();
  }
}

function checkMisses({ player }: Rig): void {
  const [miss] = player.misses;
  if (miss) throw miss;
}

function checkSettled({ isStillChanging, reading }: Run): void {
  if (!isStillChanging || !reading || reading.error) return;
  throw new SetupError(
    `What \`read\` gives never stopped changing after the stream had ended. Leave clocks and animations out of it. It was last ${briefly(reading.state)}.`,
  );
}
