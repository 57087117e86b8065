// 84 runs on each of 12 correct apps: 1,008 in all. PROOF_SHARE=0.1 does a tenth.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { CORRECT_APPS } from '../mutants/correct-apps.js';
import { describeAlarm, test, withServer } from '../mutants/support.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

// Every run ends with all the checks, so short plans put those to the test most often.
const CAMPAIGNS = [
  { name: 'short plans', runs: 59, maxSteps: 16, isBusy: false },
  { name: 'short plans with every core busy', runs: 20, maxSteps: 16, isBusy: true },
  { name: 'plans of the default length', runs: 5, maxSteps: undefined, isBusy: false },
];

test.describe.configure({ mode: 'parallel' });

async function withBusyCores<T>(cores: number, body: () => Promise<T>) {
  const spinners = Array.from({ length: cores }, () => new Worker('for (;;);', { eval: true }));
  return body().finally(() => Promise.all(spinners.map((spinner) => spinner.terminate())));
}

for (const app of CORRECT_APPS) {
  withServer(app.served, () =>
    test(app.name, async ({ hunt }) => {
      const alarms: string[] = [];
      let [planned, done] = [0, 0];
      for (const { name, runs, maxSteps, isBusy } of CAMPAIGNS) {
        const campaign = { seed: seedFor(defaultSeed(), app.name, name), runs: shareOf(runs), maxSteps };
        const result = await withBusyCores(isBusy ? availableParallelism() : 0, () =>
          hunt({ ...app.options, ...campaign }),
        );
        planned += campaign.runs;
        done += result.runs;
        const alarm = result.counterexample;
        if (alarm) alarms.push(`${name}, ${describeAlarm(alarm)}`);
      }
      await gate({
        name: app.name,
        target: `no false alarm in ${planned} runs`,
        measured: [`${alarms.length} in ${done} runs`, ...alarms].join('; '),
        passed: alarms.length === 0 && done === planned,
      });
    }),
  );
}
