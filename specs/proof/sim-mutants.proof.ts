import { test } from '@playwright/test';
import { MUTANTS, systemOf } from '../sim/mutants.js';
import { campaign } from '../sim/support.js';
import { gate, median } from './gate.js';

const BUDGET_MS = 60_000;

test('search finds and shrinks every mutant, from a random seed', async () => {
  const seed = Number(process.env.FAULTS_SEED ?? Math.floor(Math.random() * 1e9));
  const rows = [];
  for (const mutant of MUTANTS) {
    const start = performance.now();
    const { found, totals, driver, shrink } = await campaign(systemOf(mutant), { seed, budgetMs: BUDGET_MS });
    const seconds = Number(((performance.now() - start) / 1000).toFixed(1));
    const row = { ...mutant, seconds, runs: totals.runs, check: found?.failure.check ?? 'not found' };
    if (found) {
      const { plan, trace } = await shrink();
      const stored = driver.revive(JSON.parse(JSON.stringify(plan)), 'the plan');
      const replays = trace !== undefined && driver.run(stored, { purpose: 'confirm' }).trace === trace;
      Object.assign(row, { before: found.plan.steps.length, steps: plan.steps.length, replays });
    }
    rows.push(row);
  }

  for (const [breaks, prefix] of Object.entries({ safety: 'invariant:', liveness: 'eventually:' })) {
    const own = rows.filter((row) => row.breaks === breaks);
    const found = own.filter(({ check }) => check.startsWith(prefix));
    await gate({
      name: `sim: ${breaks} mutants found by search`,
      target: 'all, each within 60 s',
      measured: `${found.length} of ${own.length}; the slowest in ${Math.max(...found.map((row) => row.seconds))} s (seed ${seed})`,
      passed: found.length === own.length,
      table: [
        ['mutant', 'check', 'runs', 'seconds', 'steps found', 'steps shrunk'],
        ...own.map((row) => [
          `${row.protocol} ${row.name}`,
          row.check,
          row.runs,
          row.seconds,
          row.before ?? '',
          row.steps ?? '',
        ]),
      ],
    });
  }
  const shrunk = rows.filter((row) => row.steps !== undefined);
  const [steps, replayed] = [median(shrunk.map((row) => row.steps)), shrunk.filter((row) => row.replays).length];
  await gate({
    name: 'sim: median counterexample',
    target: 'at most 6 steps',
    measured: `${steps} steps`,
    passed: steps <= 6,
  });
  await gate({
    name: 'sim: counterexamples that replay byte for byte',
    target: 'all',
    measured: `${replayed} of ${shrunk.length}`,
    passed: replayed === shrunk.length,
  });
});
