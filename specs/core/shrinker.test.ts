import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { Dice } from '../../src/search/dice.js';
import { draw, simplerValues } from '../../src/search/drawn.js';
import { minimize } from '../../src/search/minimize.js';
import { reproducedIn } from '../../src/search/replay-ends.js';
import { toyDriver } from '../support/toy-driver.mjs';

const upTo = (length: number) => Array.from({ length }, (_, index) => index);

async function minimized(driver: any, steps: number[], settings = {}) {
  const found = await driver.run({ steps }, { purpose: 'search' });
  const { failed, replays } = await minimize(driver, found, {
    shrinkBudgetMs: 10_000,
    ignore: () => false,
    ...settings,
  });
  return { steps: failed.plan.steps, reproduced: reproducedIn(replays) };
}

test('a plan shrinks to exactly the steps that its failure needs', async () => {
  const cases = fc
    .integer({ min: 1, max: 60 })
    .chain((length) => fc.tuple(fc.constant(length), fc.subarray(upTo(length), { maxLength: Math.min(5, length) })));
  await fc.assert(
    fc.asyncProperty(cases, fc.boolean(), async ([length, needed], deterministic) => {
      const driver = toyDriver({
        deterministic,
        judge: (steps: number[]) => needed.every((step) => steps.includes(step)) && 'all',
      });
      expect((await minimized(driver, upTo(length))).steps).toEqual(needed);
      const candidates = driver.history
        .filter(({ purpose }) => purpose === 'shrink')
        .map(({ plan }) => String(plan.steps));
      expect(new Set(candidates).size, 'no candidate runs twice').toBe(candidates.length);
    }),
    { seed: 3, numRuns: 80 },
  );
});

test('a candidate counts only if it fails the same check, and is not a known failure', async () => {
  const judge = (steps: number[]) => (steps.includes(3) && steps.includes(7) ? 'pair' : 'other');
  expect((await minimized(toyDriver({ judge }), upTo(10))).steps).toEqual([3, 7]);
  const ignore = ({ message }) => !message.includes('5');
  expect((await minimized(toyDriver(), upTo(10), { ignore })).steps).toEqual([3, 5, 7]);
});

test('a candidate with another error, or whose run breaks, does not count', async () => {
  const driver = toyDriver({ judge: () => 'noPageError' });
  const run = driver.run.bind(driver);
  driver.run = async (plan, options) => {
    if (plan.steps.length === 1 && plan.steps[0] === 4) throw new Error('the harness broke');
    return { ...(await run(plan, options)), signature: plan.steps.includes(4) ? 'TypeError' : 'RangeError' };
  };
  const { steps } = await minimized(driver, upTo(6));
  expect(steps).toHaveLength(2);
  expect(steps).toContain(4);
});

test('a step without which the failure turns rare is kept', async () => {
  const dice = await Dice.from(4);
  const judge = (steps: number[], { purpose }) =>
    steps.includes(3) && (steps.includes(7) || (purpose === 'shrink' && dice.chance(0.9))) && 'race';
  expect(await minimized(toyDriver({ judge }), upTo(10))).toEqual({ steps: [3, 7], reproduced: { failed: 5, of: 5 } });
});

test('a result that fails only at times gives way to the first of the steadier plans that always fails', async () => {
  let runs = 0;
  const judge = (steps: number[]) => steps.includes(3) && (steps.includes(20) || ++runs % 4 > 0) && 'race';
  const steadier = ({ steps }) => [10, 20, 30].map((pin) => ({ steps: [...steps, pin] }));
  expect(await minimized(toyDriver({ judge, steadier }), upTo(6))).toEqual({
    steps: [3, 20],
    reproduced: { failed: 5, of: 5 },
  });
});

test('a failure that is rare in every plan still shrinks, and says how rare it is', async () => {
  let runs = 0;
  const judge = (steps: number[]) => steps.includes(3) && steps.includes(7) && runs++ % 2 === 0 && 'rare';
  const { steps, reproduced } = await minimized(toyDriver({ judge }), upTo(16));
  expect(steps).toEqual([3, 7]);
  expect(reproduced.failed).toBeLessThan(reproduced.of);
});

test('a budget of 0 turns shrinking off', async () => {
  expect(await minimized(toyDriver(), upTo(10), { shrinkBudgetMs: 0 })).toEqual({
    steps: upTo(10),
    reproduced: { failed: 1, of: 1 },
  });
});

test('a mapped value still shrinks after a trip through JSON', async () => {
  const arbitrary = fc.integer({ min: 0, max: 1000 }).map((size) => ({ label: `n${size}`, size }));
  let drawn: any = await draw(arbitrary, 11, 'args');
  expect(drawn.value.size).toBeGreaterThan(40);
  for (
    let next = drawn;
    next;
    next = (await simplerValues(arbitrary, drawn)).find(({ value }: any) => value.size >= 17)
  ) {
    drawn = JSON.parse(JSON.stringify(next));
  }
  expect(drawn.value).toEqual({ label: 'n17', size: 17 });
});
