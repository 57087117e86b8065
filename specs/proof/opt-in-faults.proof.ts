// 25 runs on each of 12 correct apps, under the faults that are off by default, and no others.
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { CORRECT_APPS } from '../mutants/correct-apps.js';
import { describeAlarm, test, withServer } from '../mutants/support.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

// Not `drop`, `duplicate` or `reorder`: these apps rely on TCP, as they may.
const FAULTS = ['httpError', 'latency', 'halfOpen', 'clockSkew', 'freeze', 'hide', 'newTab'] as const;

test.describe.configure({ mode: 'parallel' });

for (const { name, served, options } of CORRECT_APPS) {
  withServer(served, () =>
    test(name, async ({ hunt }) => {
      const campaign = { faults: [...FAULTS], seed: seedFor(defaultSeed(), name), runs: shareOf(25), maxSteps: 16 };
      const { runs, counterexample: alarm } = await hunt({ ...options, ...campaign });
      await gate({
        name,
        target: `no false alarm in ${campaign.runs} runs`,
        measured: alarm ? describeAlarm(alarm) : `0 in ${runs} runs`,
        passed: !alarm && runs === campaign.runs,
      });
    }),
  );
}
