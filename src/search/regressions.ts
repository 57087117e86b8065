import { existsSync, readdirSync } from 'node:fs';
import { extname, join, parse } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Counterexample, type Plan, readCounterexample } from '../format/counterexample.js';
import { SetupError } from '../format/errors.js';
import { unmasked } from './drawn.js';
import type { Driver, Failed } from './driver.js';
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

/** Runs a stored plan until it fails, at most `times` times. */
export async function replay<P extends Plan>(
  driver: Driver<P>,
  { file, counterexample }: Stored,
  times: number,
  ignore: Settings['ignore'],
): Promise<Failed<P> | undefined> {
  if (counterexample.kind !== driver.kind) {
    throw new SetupError(`${file} came from ${counterexample.kind}, but this campaign now uses ${driver.kind}.`);
  }
  const plan = await unmasked(driver.revive(counterexample.plan, file), driver.arbitraries, file);
  const doubts: string[] = [];
  for (let runs = 1; runs <= times; runs++) {
    const outcome = await driver.run(plan, { purpose: 'confirm', ignore });
    if (outcome.verdict === 'inconclusive') doubts.push(outcome.reason);
    if (outcome.verdict === 'fail' && !(await ignore(outcome.failure))) return { ...outcome, plan };
  }
  if (doubts.length === times) throw new SetupError(`The replay of ${file} proved nothing: ${doubts[0]}`);
  return undefined;
}
