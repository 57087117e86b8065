// A seeded share of replicas-mutants.proof.ts and false-alarms.proof.ts.
import { expect } from '@playwright/test';
import { counterApp } from '../../examples/counter/counter-app.js';
import { NOTES } from './correct-apps.js';
import { DEEPER_MUTANTS, EASY_MUTANTS, type Mutant, servedAs, titleOf } from './mutants.js';
import { outlineOf, sizeOf, test, withServer } from './support.js';

// These servers answer at once. The correct apps keep the default.
const quickly = ({ via }: Mutant) => ({ ...counterApp(via), graceMs: 300, seed: 1, runs: 3 });
const named = <T extends Mutant>(mutants: T[], title: string) => mutants.find((each) => titleOf(each) === title)!;

const doubling = named(EASY_MUTANTS, 'the first operation counts twice (sse)');
withServer(servedAs(doubling), () =>
  test('a wrong sum that all clients share is found by the model, and shrunk to its minimum', async ({ hunt }) => {
    const { counterexample } = await hunt(quickly(doubling));
    expect(sizeOf(counterexample!)).toEqual(doubling.minimum);
    expect(outlineOf(counterexample!)).toBe('add 0 (1)');
  }),
);

const clearing = named(DEEPER_MUTANTS, 'an unrelated message clears the outbox (websocket)');
withServer(servedAs(clearing), () =>
  test('an edit that only a fault can lose is found', async ({ hunt }) => {
    const { counterexample } = await hunt({ ...quickly(clearing), shrinkBudgetMs: 0 });
    expect(counterexample?.failure.check).toBe('model');
    expect(outlineOf(counterexample!)).toContain('hold up');
  }),
);

// Debouncing and late servers are among the designs, which run on virtual time.
withServer(NOTES.served, () =>
  test(`no false alarm on ${NOTES.name}`, async ({ hunt }) => {
    const result = await hunt({ ...NOTES.options, seed: 1, runs: 3, maxSteps: 9, shrinkBudgetMs: 0 });
    expect(result).toMatchObject({ runs: 3, counterexample: null });
  }),
);
