// What the benchmarks of sync bugs and of stream bugs share. SEEDS=1,2 and VERSIONS=buggy (or fixed) run a part.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { seconds } from '../../src/base/words.js';
import type { Driver } from '../../src/search/driver.js';
import { replayed, timesFailed } from '../support/replays.js';
import type { Timed } from '../support/timed-search.js';
import { gate, median } from './gate.js';

const SEEDS = chosenSeeds([1, 2, 3, 4, 5]);
export const VERSIONS = (process.env.VERSIONS ?? 'buggy,fixed').split(',');
// The shrinker chose its result by its own confirmations, so those would flatter it.
const REPLAYS_PER_SEED = 2;
const HEADER = [
  'Library',
  'Buggy',
  'Found',
  'First failure',
  'Minimized',
  'Steps',
  'Replays that fail',
  'Fixed',
  'Failures there',
];

export function chosenSeeds(byDefault: number[]) {
  return process.env.SEEDS?.split(',').map(Number) ?? byDefault;
}

export function installLibraries(folder: string) {
  const changedAt = (file: string) => statSync(`${folder}/${file}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json'))
    execSync('npm ci --ignore-scripts --no-audit --no-fund', { cwd: folder });
}

/** An app on one version of a library. */
interface Subject {
  search(seed: number): Promise<Timed>;
  newDriver(): Driver<any>;
  close(): unknown;
}

/** Searches both versions of a library, and reports its row of the table. */
export async function gateOfBug(
  bug: { name: string; buggy: string; fixed?: string },
  withinS: number,
  start: (version: 'buggy' | 'fixed') => Promise<Subject>,
) {
  async function resultsOf(version: 'buggy' | 'fixed') {
    if (!bug[version] || !VERSIONS.includes(version)) return [];
    const subject = await start(version);
    const results = [];
    try {
      for (const seed of SEEDS) results.push(await searchAndReplay(`${bug.name} ${bug[version]}`, subject, seed));
    } finally {
      await subject.close();
    }
    return results;
  }
  const [buggy, fixed] = [await resultsOf('buggy'), await resultsOf('fixed')];

  const found = buggy.filter(({ counterexample, firstMs }) => counterexample && firstMs <= withinS * 1000);
  const steps = Math.max(0, ...found.map(({ counterexample }) => counterexample!.plan.steps.length));
  const replays = found.length * REPLAYS_PER_SEED;
  const failedReplays = found.reduce((total, result) => total + result.failedReplays, 0);
  const time = (key: 'firstMs' | 'totalMs') =>
    found.length > 0 ? seconds(median(found.map((result) => result[key]))) : '';
  const failures = fixed.filter(({ counterexample }) => counterexample).length;
  const runs = fixed.reduce((total, result) => total + result.runs, 0);
  const row = [
    bug.name,
    bug.buggy,
    `${found.length} of ${buggy.length}`,
    time('firstMs'),
    time('totalMs'),
    steps,
    `${failedReplays} of ${replays}`,
    bug.fixed ?? 'none known',
    fixed.length > 0 ? `${failures} in ${runs} runs` : 'not run',
  ];
  await gate({
    name: `${bug.name} (${bug.buggy})`,
    target: `found on 4 of 5 seeds within ${withinS} s; at most 8 steps; 9 of 10 replays fail; no failure once fixed`,
    measured: `found on ${row[2]}; ${steps} step(s); ${row[6]} replays fail; once fixed: ${row[8]}`,
    passed: found.length >= 0.8 * buggy.length && steps <= 8 && failedReplays >= 0.9 * replays && failures === 0,
    table: [HEADER, row],
  });
}

async function searchAndReplay(name: string, subject: Subject, seed: number) {
  const result = await subject.search(seed);
  const { counterexample, firstMs, totalMs } = result;
  if (!counterexample) return { ...result, failedReplays: 0 };
  const replays = await replayed(subject.newDriver(), counterexample, REPLAYS_PER_SEED);
  const { failure, plan, reproduced } = counterexample;
  console.log(
    [
      `${name}, seed ${seed}, after ${seconds(firstMs)}: ${failure.check}: ${failure.message}`,
      `minimized after ${seconds(totalMs)}; reproduced ${reproduced.failed}/${reproduced.of}; replays: ${replays.join(', ')}`,
      ...plan.steps.map((step) => JSON.stringify(step)),
    ].join('\n  '),
  );
  return { ...result, failedReplays: timesFailed(counterexample, replays) };
}
