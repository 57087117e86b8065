// The aimed search against the same search unaimed, on the mistaken designs in memory, with the same seeds.
import { test } from '@playwright/test';
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { searchInMemory } from '../designs/memory.js';
import { MISTAKEN } from '../designs/mistaken.js';
import { isChosen } from './designs-choice.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

const SEEDS = 5;
// A search that has found nothing by then counts with this many.
const MAX_RUNS = 60;

test('runs to the first failure', async () => {
  const table: (string | number)[][] = [['Mistaken design', 'Runs, aimed', 'Unaimed', 'Steps, aimed', 'Unaimed']];
  const [aimed, unaimed] = [0, 1].map(() => ({ runs: 0, steps: 0, misses: 0 }));
  const designs = MISTAKEN.filter(({ name }) => isChosen(name));
  for (const { name, design } of designs) {
    const sums = [aimed!, unaimed!].map((total) => ({ total, runs: 0, steps: 0 }));
    for (const sum of sums) {
      for (let index = 0; index < shareOf(SEEDS); index++) {
        const campaign = {
          seed: seedFor(defaultSeed(), name, index),
          runs: MAX_RUNS,
          isUnaimed: sum.total === unaimed,
        };
        const { runs, steps, found } = await searchInMemory(design, campaign);
        for (const each of [sum, sum.total]) Object.assign(each, { runs: each.runs + runs, steps: each.steps + steps });
        sum.total.misses += Number(!found);
      }
    }
    if (sums[0]!.steps !== sums[1]!.steps)
      table.push([name, ...sums.map(({ runs }) => runs), ...sums.map(({ steps }) => steps)]);
  }
  const inWords = ({ runs, steps, misses }: NonNullable<typeof aimed>) =>
    `${runs} runs, ${steps} steps, ${misses} misses`;
  await gate({
    name: `Runs to the first failure, over ${designs.length} designs and ${shareOf(SEEDS)} seeds`,
    target: 'fewer when aimed',
    measured: `aimed: ${inWords(aimed!)}; unaimed: ${inWords(unaimed!)}`,
    passed: aimed!.runs < unaimed!.runs,
    table,
  });
});
