// The corpus of designs, in memory: 100,000 runs over the correct ones, and 5 seeds for each mistaken one.
// PROOF_SHARE=0.1 does a tenth. DESIGNS is a pattern for the names to run. It is quicker with `--workers 2`.
import { test } from '@playwright/test';
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { CORRECT, correctDesign, randomNames } from '../designs/correct.js';
import { describeFound, searchInMemory } from '../designs/memory.js';
import { MISTAKEN } from '../designs/mistaken.js';
import { MORE_FAULTS } from '../designs/options.js';
import { isChosen } from './designs-choice.js';
import { gate, median } from './gate.js';
import { shareOf } from './share.js';

const RUNS = { named: 50_000, random: 50_000 };
const RANDOM = { designs: 1000, groups: 20 };
const SEEDS = 5;
const FIND_WITHIN_RUNS = 500;

// Every run ends with all the checks, so short plans put those to the test most often.
const CAMPAIGNS = [
  { name: 'short plans', share: 0.68, options: { maxSteps: 10 } },
  { name: 'longer plans with more faults', share: 0.3, options: { maxSteps: 24, faults: MORE_FAULTS } },
  { name: 'plans of the default length', share: 0.02, options: { faults: MORE_FAULTS } },
];

test.describe.configure({ mode: 'parallel' });

function proveNoAlarm(title: string, names: string[], runsEach: number) {
  if (names.length === 0) return;
  test(title, async () => {
    const alarms: string[] = [];
    const start = performance.now();
    let [planned, done, steps] = [0, 0, 0];
    for (const name of names) {
      const design = await correctDesign(name);
      for (const campaign of CAMPAIGNS) {
        const [seed, runs] = [seedFor(defaultSeed(), name, campaign.name), Math.ceil(runsEach * campaign.share)];
        const result = await searchInMemory(design, { ...campaign.options, seed, runs, shrinks: true });
        planned += runs;
        done += result.runs;
        steps += result.steps;
        if (!result.found) continue;
        alarms.push(`${name}, ${campaign.name}, seed ${seed}: ${result.found.check}`);
        console.log(`${alarms.at(-1)}\n${JSON.stringify(design)}\n${describeFound(result.found)}\n`);
      }
    }
    await gate({
      name: title,
      target: `no false alarm in ${planned} runs`,
      measured: [`${alarms.length} in ${done} runs`, ...alarms].join('; '),
      passed: alarms.length === 0 && done === planned,
      table: [
        ['Correct design', 'Runs', 'Steps', 'Alarms', 'Seconds'],
        [title, done, steps, alarms.length, Math.round((performance.now() - start) / 1000)],
      ],
    });
  });
}

const named = Object.keys(CORRECT);
for (const name of named.filter(isChosen)) proveNoAlarm(name, [name], shareOf(RUNS.named) / named.length);

const random = randomNames(shareOf(RANDOM.designs)).filter(isChosen);
for (let group = 0; group < RANDOM.groups; group++) {
  const names = random.filter((_, index) => index % RANDOM.groups === group);
  proveNoAlarm(`random designs, group ${group + 1}`, names, RUNS.random / RANDOM.designs);
}

for (const { name, design, checks, needs } of MISTAKEN.filter((each) => isChosen(each.name))) {
  test(name, async () => {
    const results = [];
    for (let index = 0; index < shareOf(SEEDS); index++)
      results.push(await searchInMemory(design, { seed: seedFor(defaultSeed(), name, index), runs: FIND_WITHIN_RUNS }));
    const hits = results.filter(({ found }) => found && checks.includes(found.check));
    const foundBy = [...new Set(results.map(({ found }) => found?.check ?? 'nothing'))].join(', ');
    const runs = results.map((result) => result.runs);
    await gate({
      name,
      target: `${checks.join(' or ')} on ${results.length} seeds, within ${FIND_WITHIN_RUNS} runs`,
      measured: `${hits.length} seeds, from root seed ${defaultSeed()}: ${foundBy}`,
      passed: hits.length === results.length,
      table: [
        ['Mistaken design', 'Needs', 'Found by', 'Seeds', 'Median runs', 'Most runs'],
        [name, needs ?? '', foundBy, hits.length, median(runs), Math.max(...runs)],
      ],
    });
  });
}
