// The corpus of designs, in browsers: 1,000 runs over the correct ones, and a default campaign for each mistake that is
// about fields, deletes or analytics. PROOF_SHARE=0.1 does a tenth of the runs. DESIGNS is a pattern for the names to run.
import { test } from 'playwright-faults';
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { searchInBrowser } from '../designs/browser.js';
import { CORRECT, correctDesign, randomNames } from '../designs/correct.js';
import { MISTAKEN } from '../designs/mistaken.js';
import { isChosen } from './designs-choice.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

const RUNS = 1000;
const DESIGNS = 100;
const MAX_STEPS = 16;

test.describe.configure({ mode: 'parallel' });

const named = Object.keys(CORRECT);
for (const name of [...named, ...randomNames(DESIGNS - named.length)].filter(isChosen)) {
  test(name, async ({ replicas }, testInfo) => {
    const campaign = { seed: seedFor(defaultSeed(), name), runs: shareOf(RUNS / DESIGNS), maxSteps: MAX_STEPS };
    const { runs, counterexample } = await searchInBrowser(replicas, await correctDesign(name), campaign);
    if (counterexample) {
      const body = JSON.stringify(counterexample);
      await testInfo.attach('counterexample.json', { body, contentType: 'application/json' });
    }
    const alarm = counterexample && `seed ${campaign.seed}: ${counterexample.failure.message}`;
    await gate({
      name,
      target: `no false alarm in ${campaign.runs} runs`,
      measured: alarm ? `1 in ${runs} runs; ${alarm}` : `0 in ${runs} runs`,
      passed: !alarm && runs === campaign.runs,
    });
  });
}

for (const { name, design, checks, about } of MISTAKEN.filter((each) => each.about && isChosen(each.name))) {
  test(`${about}: ${name}`, async ({ replicas }) => {
    const seed = seedFor(defaultSeed(), name);
    const { runs, counterexample } = await searchInBrowser(replicas, design, { seed, shrinkBudgetMs: 0 });
    const check = counterexample?.failure.check;
    await gate({
      name,
      target: `${checks.join(' or ')} in a default campaign, with no model`,
      measured: `${check ?? 'nothing'} in ${runs} runs with seed ${seed}`,
      passed: !!check && checks.includes(check),
    });
  });
}
