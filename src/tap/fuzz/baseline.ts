import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../base/errors.js';
import { indented } from '../../base/words.js';
import { briefly, stateDiff } from '../../viewer/state-diff.js';
import { actionOf } from './actions.js';
import { hasRules } from './options.js';
import { isLong } from './bulk.js';
import { type FirstRun, firstRun } from './first-run.js';
import { lookAt } from './look.js';
import { type Patience, READ_LIMIT_MS, TIMERS_MS, quietFor, readLimitsFor } from './patience.js';
import { type Reading, setupError } from './reading.js';
import { Run } from './run.js';
import { checkAnswered, noAnswerError, nonAnswerLines } from './tape-check.js';
import type { WiredPage } from './wired-page.js';

/** What the page shows when the tape is delivered one event at a time, and how it gets there. */
export interface Baseline {
  key: string;
  state: unknown;
  /** Each run gives the same. With `live` that need not be so, and `key` is then only a sample. */
  isStable: boolean;
  /** What the page shows without the stream, if that is known. */
  withheldKey: string | undefined;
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
  /** What it costs on average to send one event alone. */
  eventMs: number;
}

const POLL_LAG_MS = 500;
const RUN_TAIL_LIMIT_MS = 30_000;
const RUN_TAIL_SLACK_MS = { awaited: 200, limit: 3000 };
const BUSY_SLACK_MS = 5000;
const STOPS_STREAM =
  '`run` ends the stream before its end, as a click on Stop does, so no two runs get the same part of it. Let `run` only start the stream, and move what the user does in mid-stream to `actions`.';
const ACTS_IN_MID_STREAM =
  'It does finish while the stream is still coming, so it may need something that is only there then, such as a Stop button. Move what the user does in mid-stream to `actions`.';

type PlainRun = Omit<Baseline, 'isStable' | 'withheldKey' | 'eventMs'> & { bulkMs: number };

/** Runs with the stream withheld, and then twice without faults. Throws a SetupError if `read` is no use as an oracle. */
export async function learnBaseline(wired: WiredPage, checksOracle: boolean): Promise<Baseline> {
  if (wired.nonAnswers.size === wired.tape.streams.length) throw noAnswerError(wired.tape.streams, wired.name);
  const first = await firstRun(wired);
  if (!first.hasStopped) {
    if (first.tailMs !== undefined) wired.runTailMs = RUN_TAIL_SLACK_MS.awaited + 3 * first.tailMs;
    return baselineAfter(first, wired, checksOracle);
  }
  // A client may also hang up by itself, once it has the last event that it cares for. Then all runs end alike.
  const baseline = await baselineAfter(first, wired, checksOracle).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(`${STOPS_STREAM}\n\nIf it is the page that hangs up, this is the cause: ${error.message}`);
  });
  if (baseline.key === first.released || !baseline.isStable) return baseline;
  throw new SetupError(STOPS_STREAM);
}

async function baselineAfter(first: FirstRun, wired: WiredPage, checksOracle: boolean): Promise<Baseline> {
  const { graceMs } = wired;
  const { expectError } = wired.options;
  const { withheld, pauseMs, eventMs } = first;
  const patience = { quietMs: quietFor({ pauseMs }), graceMs, timersMs: 0, readMs: READ_LIMIT_MS };
  const one =
    (await plainRunInBulk(wired, patience, first)) ?? (await plainRun(wired, patience, first, first.released));
  const played = [...one.streams].map((index) => wired.streams[index]!);
  if (!expectError) checkAnswered(played, wired.name);
  if (checksOracle && withheld?.key === one.key) {
    const nonAnswers = played.filter((stream) => wired.nonAnswers.has(stream));
    const also = nonAnswers.length > 0 ? `\n\nOr this is the cause:\n\n${nonAnswerLines(nonAnswers)}` : '';
    throw new SetupError(
      `\`read\` gives ${briefly(one.state)} with the stream and without it, so it cannot show a bug. Read the part of the page that the stream fills.${also}`,
    );
  }
  const other = await plainRun(wired, { ...patience, timersMs: TIMERS_MS }, first, one.key);
  if (other.key !== one.key && !mayVary(wired)) {
    const diff = stateDiff({ label: 'first run', ...one }, { label: 'second run', ...other });
    const ofServer = wired.live
      ? ' If your server answers differently each time, judge by `invariants` or `always`, with no `sameResult`.'
      : '';
    throw new SetupError(
      `Two runs of the same stream gave different results, so there is nothing to compare with.\n\n${indented(diff)}\n\nLet \`run\` start from a clean page each time, and leave times and ids out of \`read\`.${ofServer}`,
    );
  }
  wired.work.busyLimitMs = BUSY_SLACK_MS + (wired.options.maxTaskMs ?? 0) + 5 * Math.max(one.bulkMs, other.bulkMs);
  return {
    ...other,
    isStable: other.key === one.key && (one.key === first.released || !mayVary(wired)),
    withheldKey: withheld?.key,
    eventMs,
    pauseMs: Math.max(pauseMs, one.pauseMs, other.pauseMs),
    polls: (one.polls || other.polls) && one.requests !== other.requests,
    look: one.look === other.look ? other.look : undefined,
    elements: Math.min(first.elements, other.elements),
    timers: [...one.timers, ...other.timers],
  };
}

/** A real model words each answer anew. That will do if the user has said what must hold. */
function mayVary({ live, options }: WiredPage): boolean {
  const needsOneResult = Object.keys(options.actions ?? {}).some((name) => actionOf(options, name).sameResult);
  return !!live && !needsOneResult && (hasRules(options) || options.maxTaskMs !== undefined);
}

/** Gives nothing if no stream is long, or if the page does not take one in bulk as it took it event by event. */
async function plainRunInBulk(wired: WiredPage, patience: Patience, first: FirstRun): Promise<PlainRun | undefined> {
  if (!wired.tape.streams.some(isLong) || first.hasShrunk) return undefined;
  wired.bulk = first.isSlow ? { merges: true } : {};
  const result = await plainRun(wired, patience, first, first.released).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
  });
  if (result?.key === first.released && result.hasErrors === first.hasErrors) return result;
  wired.bulk = undefined;
  await wired.reload();
  return undefined;
}

async function plainRun(wired: WiredPage, patience: Patience, first: FirstRun, expectedKey: string): Promise<PlainRun> {
  const start = performance.now();
  const run = new Run(wired);
  try {
    await run.requested();
    const startMs = performance.now() - start;
    const { tailMs } = first;
    await run.played(
      tailMs === undefined ? RUN_TAIL_LIMIT_MS : patience.graceMs + RUN_TAIL_SLACK_MS.limit + 3 * tailMs,
    );
    const runMs = performance.now() - start - startMs;
    checkMisses(wired);
    if (run.runError && run.ranAt === Infinity && tailMs !== undefined)
      throw new SetupError(`${run.runError.message} ${ACTS_IN_MID_STREAM}`);
    if (run.runError) throw setupError(run.runError);
    const reading = await run.settle(
      { ...patience, finalKey: expectedKey },
      ({ key, error }) => !error && key === expectedKey,
    );
    checkMisses(wired);
    run.checkSettled();
    if (reading.error) throw setupError(reading.error);
    const [look, timers] = await Promise.all([lookAt(wired.page), run.timers(TIMERS_MS)]);
    return {
      ...reading,
      streams: run.streams,
      requests: run.requests,
      polls: run.requests - run.streams.size >= 2,
      look: look?.key,
      elements: look?.elements ?? 0,
      timers: timers.map(({ signature }) => signature),
      renderMs: run.activity.spanMs,
      hasErrors: run.errors.length > 0,
      pauseMs: run.longestPauseMs,
      startMs,
      runMs,
      readMs: run.longestReadMs,
      chunkMs: run.longestChunkMs,
      bulkMs: run.pacer.longestBulkMs,
    };
  } finally {
    await run.end();
  }
}

/** Whether a run without faults still gives the baseline. */
export async function givesBaseline(wired: WiredPage, baseline: Baseline): Promise<boolean> {
  const run = new Run(wired);
  return reachesBaseline(run, wired, baseline).finally(() => run.end());
}

/** The same for a run that is to go on from there. */
export async function reachesBaseline(run: Run, wired: WiredPage, baseline: Baseline): Promise<boolean> {
  const { graceMs } = wired;
  const isUsual = ({ key, error }: Reading): boolean =>
    baseline.isStable ? key === baseline.key : !error && key !== baseline.withheldKey;
  try {
    await run.requested(graceMs + 5 * baseline.startMs);
    await run.played(graceMs + 3 * baseline.runMs, baseline.key);
    const patience = {
      quietMs: quietFor(baseline),
      graceMs: graceMs + 3 * baseline.pauseMs,
      timersMs: 0,
      ...readLimitsFor(baseline, graceMs),
    };
    return isUsual(await run.settle({ ...patience, finalKey: baseline.key }, isUsual)) && !run.runError;
  } catch (error) {
    if (error instanceof SetupError) return false;
    throw error;
  }
}

/** Whether the page keeps asking for its streams with no fault too, at about this pace or faster. */
export async function polls(wired: WiredPage, baseline: Baseline, gapMs: number): Promise<boolean> {
  const run = new Run(wired);
  run.usualRequests = baseline.requests;
  try {
    await run.requested();
    await run.streamsOver();
    return await wired.player.changed.until(() => run.activity.requests >= 2, POLL_LAG_MS + 3 * gapMs);
  } finally {
    await run.end();
  }
}

/** Gives the page the time to show, with no fault, that it retries this endpoint at this pace by habit. */
export async function learnHabit(wired: WiredPage, endpoint: string, gapMs: number): Promise<void> {
  const run = new Run(wired);
  try {
    await run.requested();
    await run.streamsOver();
    const until = performance.now() + POLL_LAG_MS + 4 * gapMs;
    while (!wired.habits.has(endpoint) && performance.now() < until) await sleep(50);
  } finally {
    await run.end();
  }
}

function checkMisses({ player, live }: WiredPage): void {
  const miss = live?.error ?? player.misses[0];
  if (miss) throw miss;
}
