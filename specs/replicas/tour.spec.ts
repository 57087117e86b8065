// Mistakes that need a rare order of steps, which the first plans of every campaign have.
import { expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';

const MISTAKES = [
  ['resendsAsOne', 'an edit behind one that got no answer', ['hold', 'action', 'offline', 'action']],
  ['muteWhileCatchingUp', 'an edit between connecting and catching up', ['hold', 'offline', 'action']],
] as const;

for (const [bug, what, kinds] of MISTAKES) {
  test(`the tour makes ${what}`, async ({ replicas, list }) => {
    const { counterexample } = await replicas.search({ ...list.options({ bug }), graceMs: 200, seed: 1, runs: 2 });
    expect(counterexample?.failure.check).toBe('convergence');
    expect(counterexample!.plan.steps.map(({ kind }: any) => kind)).toEqual(kinds);
  });
}
