import { existsSync, readdirSync } from 'node:fs';
import { extname, join, parse, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { SetupError } from '../base/errors.js';
import { indented } from '../base/words.js';
import { type Counterexample, type Failure, type Plan, readCounterexample } from '../format/counterexample.js';
import { unmasked } from './drawn.js';
import type { Driver, Failed } from './driver.js';
import { isWithin } from './likeness.js';
import type { Settings } from './settings.js';

export interface Stored {
  file: string;
  counterexample: Counterexample;
}

/** Playwright may have loaded what a spec was compiled to, and a helper may declare tests for several specs. */
export function specFileOf(loaded: string, declaredIn: string): string {
  const isSource = parse(declaredIn).name === parse(loaded).name && extname(declaredIn) !== extname(loaded);
  return isSource ? declaredIn : loaded;
}

export function regressionsFolder(specFile: string): string {
  return `${specFile}-regressions`;
}

/** The spec that a folder keeps the regressions of, if it is such a folder. */
export function specOfRegressions(folder: string): string | undefined {
  return /^(.+\.[cm]?[jt]sx?)-regressions$/s.exec(folder)?.[1];
}

/** The counterexamples kept for one campaign. They hold for every project that runs its test. */
export function regressionsOf(specFile: string, { titlePath, call }: Counterexample['test']): Stored[] {
  return keptFor(specFile).filter(
    ({ counterexample: { test } }) => test.call === call && isDeepStrictEqual(test.titlePath, titlePath),
  );
}

export function keptFor(specFile: string): Stored[] {
  const folder = regressionsFolder(specFile);
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => ({ file: join(folder, name), counterexample: readCounterexample(join(folder, name)) }));
}

export interface Replayed<P extends Plan> {
  failed?: Failed<P>;
  /** How many runs put the app to the plan's test, and did not fail. */
  passes: number;
  /** The steps that had no effect in any run, in words. */
  unfired: string[];
}

// The chance that a race which is still there may pass all its replays.
const MAX_MISS_CHANCE = 0.05;
const MAX_REPLAYS = 15;
// An inconclusive run is no pass, so another takes its place.
const SPARE_REPLAYS = 2;
const IF_CHANGED = 'If the app has changed so that this plan no longer applies, delete the file, and search again.';

/** How many replays have to pass before a counterexample counts as mended, given how often it failed. */
export function replaysNeeded({ reproduced: { failed, of } }: Counterexample): number {
  // One that no replay repeated has failed once all the same: in the search.
  const rate = failed === 0 ? 1 / (of + 1) : failed / of;
  if (rate >= 1) return 1;
  return Math.max(of, Math.min(MAX_REPLAYS, Math.ceil(Math.log(MAX_MISS_CHANCE) / Math.log(1 - rate))));
}

/** Runs a stored plan until it fails, or has not `times` times. Throws if it no longer puts the app to its test. */
export async function replay<P extends Plan>(
  driver: Driver<P>,
  { file, counterexample }: Stored,
  times: number,
  ignore: Settings['ignore'],
): Promise<Replayed<P>> {
  if (counterexample.kind !== driver.kind) {
    throw new SetupError(`${file} came from ${counterexample.kind}, but this campaign now uses ${driver.kind}.`);
  }
  const plan = await unmasked(driver.revive(counterexample.plan, file), driver.arbitraries, file);
  const doubts: string[] = [];
  let unfired = [...plan.steps.keys()];
  const inWords = (indices: readonly number[]): string[] =>
    indices.flatMap((index) => driver.describe({ ...plan, steps: [plan.steps[index]] }));
  let passes = 0;
  for (let runs = 0, inconclusive = 0; runs < times + Math.min(inconclusive, SPARE_REPLAYS); runs++) {
    const outcome = await driver.run(plan, { purpose: 'confirm', ignore });
    if (outcome.verdict === 'fail' && !(await ignore(outcome.failure)))
      return {
        failed: { ...(await ownFailure(driver, plan, counterexample, outcome, ignore)), plan },
        passes,
        unfired: [],
      };
    if (outcome.verdict === 'inconclusive') {
      doubts.push(outcome.reason);
      inconclusive++;
      continue;
    }
    const idle = (outcome.verdict === 'pass' && outcome.unfired) || [];
    unfired = unfired.filter((index) => idle.includes(index));
    const doubt = whyIdle(driver, plan, idle);
    if (doubt) doubts.push(`${doubt}\n\n${indented(inWords(idle).join('\n'))}\n\n${IF_CHANGED}`);
    else passes++;
  }
  if (passes === 0) throw new SetupError(`The replay of ${relative('.', file)} proved nothing: ${doubts[0]}`);
  return { passes, unfired: inWords(unfired) };
}

/** Another bug may strike before the one that a plan was stored for. That one is told, if it is still there. */
async function ownFailure<P extends Plan>(
  driver: Driver<P>,
  plan: P,
  { failure: stored }: Counterexample,
  failed: Failed<P>,
  ignore: Settings['ignore'],
): Promise<Failed<P>> {
  // An older file names no actions.
  const isOwn = (failure: Failure): boolean => isWithin(driver, stored, failure);
  if (isOwn(failed.failure)) return failed;
  const isOther = async (failure: Failure): Promise<boolean> => !isOwn(failure) || ignore(failure);
  try {
    const again = await driver.run(plan, { purpose: 'confirm', ignore: isOther });
    return again.verdict === 'fail' && !(await isOther(again.failure)) ? again : failed;
  } catch {
    // The first bug may have left the app unable to go on.
    return failed;
  }
}

/** A fix may leave one fault of several with nothing to act on, but a plan without any is another plan. */
function whyIdle<P extends Plan>(driver: Driver<P>, { steps }: P, unfired: readonly number[]): string | undefined {
  const isAction = (index: number): boolean => driver.kindOf(steps[index]) === 'action';
  const areAllIdle = (indices: number[]): boolean =>
    indices.length > 0 && indices.every((index) => unfired.includes(index));
  const all = [...steps.keys()];
  if (areAllIdle(all.filter(isAction))) return 'every action was skipped. These steps had no effect:';
  if (areAllIdle(all.filter((index) => !isAction(index)))) return 'no fault fired. These steps had no effect:';
  return undefined;
}
