import { expect, test } from '@playwright/test';
import { seedFor } from '../../src/search/dice.js';
import { CORRECT, correctDesign, randomNames } from './correct.js';
import { DATA, type Design, PART_NAMES, misfits } from './design.js';
import { describeFound, searchInMemory } from './memory.js';
import { MISTAKEN } from './mistaken.js';
import { MORE_FAULTS } from './options.js';

test('the named designs are valid, and have every part and every kind of data', () => {
  const designs: Design[] = Object.values(CORRECT);
  expect(Object.entries(CORRECT).filter(([, design]) => misfits(design).length > 0)).toEqual([]);
  expect(PART_NAMES.filter((part) => !designs.some((design) => part in design))).toEqual([]);
  expect(DATA.filter((data) => !designs.some((design) => design.data === data))).toEqual([]);
});

for (const name of [...Object.keys(CORRECT), ...randomNames(10)]) {
  test(`${name} is not blamed`, async () => {
    const campaign = { seed: seedFor(name), runs: 3, maxSteps: 16, faults: MORE_FAULTS, shrinks: true };
    const { found, coverage } = await searchInMemory(await correctDesign(name), campaign);
    expect(found && describeFound(found)).toBeUndefined();
    expect(coverage.vacuous).toBeUndefined();
  });
}

// There a library that this file has loaded would be too early.
const SIMULATED = ([name, design]: [string, Design]) => !design.data.startsWith('y') && seedFor(name) % 4 === 0;

for (const [name, design] of Object.entries<Design>(CORRECT).filter(SIMULATED)) {
  test(`${name} is not blamed by sim.replicas`, async () => {
    const campaign = { seed: seedFor(name), runs: 2, maxSteps: 16, faults: MORE_FAULTS, isSimulated: true };
    const { found } = await searchInMemory(design, campaign);
    expect(found && describeFound(found)).toBeUndefined();
  });
}

for (const { name, design, checks } of MISTAKEN) {
  test(`${name} is found`, async () => {
    const { found } = await searchInMemory(design, { seed: seedFor(name), runs: 30 });
    expect(checks).toContain(found?.check);
  });
}
