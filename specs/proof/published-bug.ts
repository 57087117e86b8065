// What the benchmarks of sync bugs and of stream bugs share. SEEDS=1,2 and VERSIONS=buggy (or fixed) run a part.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { gate, median } from './gate.js';
import type { Timed } from './timed-search.js';

export const SEEDS = (process.env.SEEDS ?? '1,2,3,4,5').split(',').map(Number);
const VERSIONS = (process.env.VERSIONS ?? 'buggy,fixed').split(',');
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

export function installLibraries(folder: string) {
  if (!existsSync(`${folder}/node_modules/.package-lock.json`))
    execSync('npm ci --ignore-scripts --no-audit --no-fund', { cwd: folder });
}

/** Runs `campaigns` on both versions of a library, and reports its row of the table. */
export async function gateOfBug(
  bug: { name: string; buggy: string; fixed?: string },
  withinS: number,
  campaigns: (version: 'buggy' | 'fixed') => Promise<Timed[]>,
) {
  async function resultsOf(version: 'buggy' | 'fixed') {
    const results = bug[version] && VERSIONS.includes(version) ? await campaigns(version) : [];
    for (const { counterexample, firstS } of results.filter((result) => result.counterexample)) {
      const { seed, failure, plan } = counterexample!;
      const steps = plan.steps.map((step) => `\n  ${JSON.stringify(step)}`).join('');
      console.log(
        `${bug.name} ${bug[version]}, seed ${seed}, after ${firstS.toFixed(1)} s: ${failure.check}: ${failure.message}${steps}`,
      );
    }
    return results;
  }
  const [buggy, fixed] = [await resultsOf('buggy'), await resultsOf('fixed')];

  const found = buggy.filter(({ counterexample, firstS }) => counterexample && firstS <= withinS);
  const steps = Math.max(0, ...found.map(({ counterexample }) => counterexample!.plan.steps.length));
  const replays = (key: 'failed' | 'of') =>
    found.reduce((total, { counterexample }) => total + counterexample!.reproduced[key], 0);
  const time = (key: 'firstS' | 'totalS') =>
    found.length > 0 ? `${median(found.map((result) => result[key])).toFixed(1)} s` : '';
  const failures = fixed.filter(({ counterexample }) => counterexample).length;
  const runs = fixed.reduce((total, result) => total + result.runs, 0);
  const row = [
    bug.name,
    bug.buggy,
    `${found.length} of ${buggy.length}`,
    time('firstS'),
    time('totalS'),
    steps,
    `${replays('failed')} of ${replays('of')}`,
    bug.fixed ?? 'none known',
    fixed.length > 0 ? `${failures} in ${runs} runs` : 'not run',
  ];
  await gate({
    name: `${bug.name} (${bug.buggy})`,
    target: `found on 4 of 5 seeds within ${withinS} s; at most 8 steps; 9 of 10 replays fail; no failure once fixed`,
    measured: `found on ${row[2]}; ${steps} step(s); ${row[6]} replays fail; once fixed: ${row[8]}`,
    passed:
      found.length >= 0.8 * buggy.length && steps <= 8 && replays('failed') >= 0.9 * replays('of') && failures === 0,
    table: [HEADER, row],
  });
}
