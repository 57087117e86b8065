// npm run proof -- sync-bugs [-g rxdb]. SEEDS=1,2 and VERSIONS=buggy (or fixed) run a part of it.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { type Replicas, test } from 'playwright-faults';
import { BUGS, type Bug } from '../real-bugs/sync/bugs';
import { FOLDER, type Version, startApp } from '../real-bugs/sync/site';
import { gate, median } from './gate';

const SEEDS = (process.env.SEEDS ?? '1,2,3,4,5').split(',').map(Number);
const VERSIONS = (process.env.VERSIONS ?? 'buggy,fixed').split(',');
const WITHIN_S = 90;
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

/** One campaign for each seed. A buggy version gets the time that the target allows; a fixed one, the default. */
async function campaigns(replicas: Replicas, bug: Bug, version: Version) {
  if (!bug[version] || !VERSIONS.includes(version)) return [];
  const site = await startApp(bug, version);
  const budget = version === 'buggy' ? { budgetMs: WITHIN_S * 1000 } : {};
  const results = [];
  try {
    for (const seed of SEEDS) {
      const result = await timedSearch((options) => replicas.search(options), { ...bug.spec(site), ...budget, seed });
      results.push(result);
      if (!result.counterexample) continue;
      const { failure, plan } = result.counterexample;
      const steps = plan.steps.map((step) => `\n  ${JSON.stringify(step)}`).join('');
      console.log(
        `${bug[version]}, seed ${seed}, after ${result.firstS.toFixed(1)} s: ${failure.check}: ${failure.message}${steps}`,
      );
    }
  } finally {
    await site.close();
  }
  return results;
}

async function timedSearch(search, options) {
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  let firstS = Infinity;
  const result = await search({ ...options, ignore: () => ((firstS = Math.min(firstS, seconds())), false) });
  return { ...result, firstS, totalS: seconds() };
}

test.describe.configure({ mode: 'parallel' });

test.beforeAll(() => {
  if (existsSync(`${FOLDER}/node_modules`)) return;
  execSync('npm ci --ignore-scripts --no-audit --no-fund', { cwd: FOLDER });
});

for (const bug of BUGS) {
  test(bug.name, async ({ replicas }) => {
    const buggy = await campaigns(replicas, bug, 'buggy');
    const fixed = await campaigns(replicas, bug, 'fixed');

    const found = buggy.filter(({ counterexample, firstS }) => counterexample && firstS <= WITHIN_S);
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
      target: `found on 4 of 5 seeds within ${WITHIN_S} s; at most 8 steps; 9 of 10 replays fail; no failure once fixed`,
      measured: `found on ${row[2]}; ${steps} step(s); ${row[6]} replays fail; once fixed: ${row[8]}`,
      passed:
        found.length >= 0.8 * buggy.length && steps <= 8 && replays('failed') >= 0.9 * replays('of') && failures === 0,
      table: [HEADER, row],
    });
  });
}
