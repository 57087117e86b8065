import { test } from '@playwright/test';
import { checkLinearizable } from 'playwright-faults/sim';
import { WHY_SKIPPED, isAbsent, publishedHistories } from '../linearize/published.js';
import { cpuMs } from '../sim/cpu.js';
import { gate } from './gate.js';

test("Porcupine's histories get the right verdicts, quickly", async () => {
  test.skip(isAbsent, WHY_SKIPPED);
  const cases = publishedHistories();
  const start = cpuMs();
  const right = cases.filter(({ model, history, verdict }) => checkLinearizable(model, history).verdict === verdict);
  const ms = Math.round(cpuMs() - start);
  await gate({
    name: 'checkLinearizable: published histories',
    target: 'all right, in at most 2 s of CPU',
    measured: `${right.length} of ${cases.length} right, in ${ms} ms`,
    passed: right.length === cases.length && ms <= 2000,
  });
});
