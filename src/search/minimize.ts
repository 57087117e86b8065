import { messageOf } from '../base/errors.js';
import type { Plan } from '../format/counterexample.js';
import { redactText } from '../secrets/redact.js';
import type { Driver, Failed, Outcome, RunOptions } from './driver.js';
import { type ReplayEnd, reproducedIn } from './replay-ends.js';
import type { Settings } from './settings.js';
import { type ShrinkJob, shrink } from './shrinker.js';

/** A failing plan, and what became of its replays with the full waits. */
export interface Confirmed<P extends Plan> {
  failed: Failed<P>;
  replays: ReplayEnd[];
}

const CONFIRMATIONS = 5;
const MAX_TRIES_PER_CANDIDATE = 4;
const MAX_ERRORS_IN_A_ROW = 3;
// The rest of the budget is for confirming the result.
const SHRINKING_SHARE = 0.75;

function isSameFailure<P extends Plan>(one: Failed<P>, other: Failed<P>): boolean {
  // One that an earlier attempt found has lost its secrets.
  const [first, second] = [one, other].map(({ signature = '' }) => redactText(signature));
  return one.failure.check === other.failure.check && first === second;
}

/**
 * Shrinks a failure and confirms the result. Runs in a browser are samples, so the first descent trusts a single
 * run of each candidate, which is fast. If its result then fails only at times, the driver tries to pin its timing
 * down. Failing that, a second descent starts from the last plan that fails steadily, and trusts only candidates that
 * fail repeatedly.
 */
export async function minimize<P extends Plan>(
  driver: Driver<P>,
  found: Failed<P>,
  settings: Pick<Settings, 'shrinkBudgetMs' | 'ignore'>,
  onImproved: (failed: Failed<P>) => void = () => {},
): Promise<Confirmed<P>> {
  const start = performance.now();
  const end = start + settings.shrinkBudgetMs;
  const deadline = start + settings.shrinkBudgetMs * SHRINKING_SHARE;

  let errorsInARow = 0;
  async function run(
    plan: P,
    purpose: RunOptions['purpose'],
    signal?: AbortSignal,
  ): Promise<{ end: ReplayEnd; failed?: Failed<P> }> {
    let outcome: Outcome<P>;
    try {
      outcome = await driver.run(plan, { purpose, hunting: found.failure.check, ignore: settings.ignore, signal });
      errorsInARow = 0;
    } catch (error) {
      // A run that broke says nothing of its plan. Several in a row mean that the next will break too.
      if (++errorsInARow === MAX_ERRORS_IN_A_ROW) throw error;
      return { end: { how: 'broke', why: messageOf(error) } };
    }
    if (outcome.verdict === 'pass') return { end: { how: 'passed' } };
    if (outcome.verdict === 'inconclusive') return { end: { how: 'inconclusive', why: outcome.reason } };
    const why = outcome.failure.check;
    if (await settings.ignore(outcome.failure)) return { end: { how: 'ignored', why } };
    return isSameFailure(outcome, found)
      ? { end: { how: 'repeated' }, failed: outcome }
      : { end: { how: 'differed', why } };
  }

  async function fails(plan: P, purpose: RunOptions['purpose'], signal?: AbortSignal): Promise<Failed<P> | undefined> {
    return (await run(plan, purpose, signal)).failed;
  }

  async function failsWithin(tries: number, plan: P, signal?: AbortSignal): Promise<Failed<P> | undefined> {
    for (let tried = 0; tried < tries; tried++) {
      const failed = await fails(plan, 'shrink', signal);
      if (failed || performance.now() >= deadline) return failed;
    }
    return undefined;
  }

  async function confirm(candidate: Failed<P>): Promise<Confirmed<P>> {
    const result: Confirmed<P> = { failed: candidate, replays: [] };
    do {
      // Most of a confirmation is waiting, and the driver lets only so many be busy.
      const isWide = (driver.width ?? 1) > 1 && performance.now() < end;
      const runs = Array.from({ length: isWide ? CONFIRMATIONS - result.replays.length : 1 }, () =>
        run(candidate.plan, 'confirm'),
      );
      await Promise.allSettled(runs);
      for (const replay of await Promise.all(runs)) {
        result.replays.push(replay.end);
        if (replay.failed) result.failed = { ...replay.failed, plan: candidate.plan };
      }
    } while (!driver.deterministic && result.replays.length < CONFIRMATIONS && performance.now() < end);
    return result;
  }

  const history = [found];
  const descend = (from: Failed<P>, test: ShrinkJob<P>['test']): Promise<Failed<P>> =>
    shrink(driver, {
      from,
      deadline,
      test,
      onImproved(failed) {
        history.push(failed);
        onImproved(failed);
      },
    });

  const quick = await confirm(await descend(found, (plan, signal) => failsWithin(1, plan, signal)));
  if (driver.deterministic || rateOf(quick) === 1) return quick;

  async function failsSteadily(plan: P, signal?: AbortSignal): Promise<Failed<P> | undefined> {
    return (
      (await fails(plan, 'shrink', signal)) && (await fails(plan, 'shrink', signal)) && fails(plan, 'confirm', signal)
    );
  }
  for (const plan of driver.steadier?.(quick.failed.plan) ?? []) {
    if (performance.now() >= deadline) break;
    const failed = await failsSteadily(plan);
    const steadied = failed && (await confirm(failed));
    if (steadied && rateOf(steadied) === 1) return steadied;
  }
  for (const earlier of rollbacks(history)) {
    if (performance.now() >= deadline) break;
    if (!(await failsSteadily(earlier.plan))) continue;
    const careful = await confirm(await descend(earlier, failsSteadily));
    return rateOf(careful) > rateOf(quick) ? careful : quick;
  }

  // The failure is rare in every plan, so candidates that passed once deserve more tries.
  if (rateOf(quick) === 0) return history.length > 1 ? confirm(found) : quick;
  const tries = Math.min(MAX_TRIES_PER_CANDIDATE, Math.ceil(2 / rateOf(quick)));
  const patient = await descend(quick.failed, (plan, signal) => failsWithin(tries, plan, signal));
  if (patient === quick.failed) return quick;
  const confirmed = await confirm(patient);
  return rateOf(confirmed) >= rateOf(quick) / 2 ? confirmed : quick;
}

function rateOf({ replays }: Confirmed<Plan>): number {
  const { failed, of } = reproducedIn(replays);
  return failed / Math.max(1, of);
}

/** The plans before the last, in strides that double, and always the first. */
function rollbacks<T>(history: readonly T[]): T[] {
  const earlier: T[] = [];
  for (let back = 1; back < history.length - 1; back *= 2) earlier.push(history[history.length - 1 - back]!);
  return history.length > 1 ? [...earlier, history[0]!] : [];
}
