import { execSync } from 'node:child_process';
import { test } from 'playwright-faults';
import { BUGS, FOLDER, startApp } from '../real-bugs/streams/site';
import { specFor } from '../real-bugs/streams/spec';
import { gate, median } from './gate';
import { timedSearch } from './tap-search';

const SEEDS = [1, 2, 3, 4, 5];
const WITHIN_S = 30;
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

test.beforeAll(() => void execSync('npm ci --ignore-scripts --no-audit --no-fund', { cwd: FOLDER }));

for (const bug of BUGS) {
  test(`${bug.library} ${bug.buggy}`, async ({ tap }) => {
    const results = { buggy: [], fixed: [] } as Record<string, Awaited<ReturnType<typeof timedSearch>>[]>;
    for (const version of ['buggy', 'fixed'] as const) {
      const site = await startApp(bug, version);
      for (const seed of SEEDS) results[version].push(await timedSearch(tap, { ...specFor(site.url), seed }));
      site.close();
    }

    const found = results.buggy.filter(({ counterexample, firstS }) => counterexample && firstS <= WITHIN_S);
    const steps = Math.max(...found.map(({ counterexample }) => counterexample!.plan.steps.length));
    const sum = (key: 'failed' | 'of') =>
      found.reduce((total, { counterexample }) => total + counterexample!.reproduced[key], 0);
    const alarms = results.fixed.filter(({ counterexample }) => counterexample);
    for (const { counterexample } of alarms) console.log(counterexample!.failure, counterexample!.plan.steps);
    const runs = results.fixed.reduce((total, result) => total + result.runs, 0);
    const row = [
      bug.library,
      bug.buggy,
      `${found.length} of ${SEEDS.length}`,
      `${median(found.map(({ firstS }) => firstS)).toFixed(1)} s`,
      `${median(found.map(({ totalS }) => totalS)).toFixed(1)} s`,
      steps,
      `${sum('failed')} of ${sum('of')}`,
      bug.fixed,
      `${alarms.length} in ${runs} runs`,
    ];
    await gate({
      name: `${bug.library} ${bug.buggy}`,
      target: `found on 4 of 5 seeds within ${WITHIN_S} s; at most 8 steps; 9 of 10 replays fail; no failure on ${bug.fixed}`,
      measured: `found on ${row[2]}; ${steps} step(s); ${row[6]} replays fail; ${row[8]} on ${bug.fixed}`,
      passed: found.length >= 4 && steps <= 8 && sum('failed') >= 0.9 * sum('of') && alarms.length === 0,
      table: [HEADER, row],
    });
  });
}
