import { test } from '@playwright/test';
import { campaign } from '../sim/support.js';
import { SYSTEMS } from '../sim/systems.js';
import { gate } from './gate.js';

const RUNS = 10_000;

for (const [name, system] of Object.entries(SYSTEMS)) {
  test(`${name} passes ${RUNS} seeds`, async () => {
    const seed = Number(process.env.FAULTS_SEED ?? Math.floor(Math.random() * 1e9));
    const { found, totals, coverage } = await campaign(system, { seed, runs: RUNS });
    await gate({
      name: `sim: correct ${name}`,
      target: '10,000 runs with no failure, and every sometimes reached',
      measured: `${found?.failure.check ?? coverage.vacuous ?? 'no failure'} in ${totals.runs} runs and ${totals.steps} events (seed ${seed})`,
      passed: !found && !coverage.vacuous,
      table: [['covered'], ...coverage.lines.map((line) => [line])],
    });
  });
}
