import { test } from '@playwright/test';
import { cpuMs } from '../sim/cpu.js';
import { MUTANTS, systemOf } from '../sim/mutants.js';
import { campaign } from '../sim/support.js';
import { gate, median } from './gate.js';

const BUDGET_MS = 60_000;

/** The budget is in CPU time, so that other work on the machine takes nothing from it. */
async function searchFor(mutant, seed) {
  const [system, start] = [systemOf(mutant), cpuMs()];
  for (let round = 0, runs = 0; ; round++) {
    const result = await campaign(system, { seed: seed + round, runs: 2000 });
    runs += result.totals.runs;
    const ms = cpuMs() - start;
    if (ms > BUDGET_MS) return { runs, seconds: BUDGET_MS / 1000 };
    if (result.found) return { ...result, runs, seconds: Number((ms / 1000).toFixed(1)) };
  }
}

test('search finds and shrinks every mutant, from a random seed', async () => {
  const seed = Number(process.env.FAULTS_SEED ?? Math.floor(Math.random() * 1e9));
  const rows = [];
  for (const mutant of MUTANTS) {
    const { found, driver, shrink, runs, seconds } = await searchFor(mutant, seed);
    const row = { ...mutant, seconds, runs, check: found?.failure.check ?? 'not found' };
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
    const missed = own.filter((row) => !found.includes(row));
    const misses = missed.map(({ name }) => `; not found: ${name}`);
    await gate({
      name: `sim: ${breaks} mutants found by search`,
      target: 'all, each within 60 s of CPU',
      measured: `${found.length} of ${own.length}${misses.join('')}; the slowest in ${Math.max(...found.map((row) => row.seconds))} s (seed ${seed})`,
      passed: missed.length === 0,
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
