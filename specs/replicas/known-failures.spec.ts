import { expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';
import { add, fault, hold, runSteps } from '../support/plans.js';

const QUICK = { seed: 1, runs: 1, shrinkBudgetMs: 0 };

test('a known error on every load neither ends the runs nor hides a new one', async ({ replicas, list }) => {
  const known = {
    ...QUICK,
    prepare: (page: any) => page.addInitScript(`if (location.host) setTimeout(() => { throw new Error('known'); })`),
    ignore: ({ message }: any) => message.includes('known'),
  };
  const passed = await replicas.search({ ...list.options(), ...known });
  expect(passed.counterexample).toBeNull();
  expect(passed.steps).toBeGreaterThan(3);
  const failed = await replicas.search({ ...list.options({ bug: 'throwsOnClose' }), ...known });
  expect(failed.counterexample?.failure.message).toContain('TypeError: socket');
});

test('a known failure that ends every run at once makes the campaign vacuous', async ({ replicas, list }) => {
  const options = { ...list.options(), ...QUICK, graceMs: 50, invariants: { never: () => false }, ignore: () => true };
  await expect(replicas.fuzz(options)).rejects.toThrow('every run ended at an ignored failure of invariant:never');
});

test('a plan whose actions no longer work does not pass', async ({ browser, list }) => {
  const options = { ...list.options(), actions: { add: () => Promise.reject(new Error('no such button')) } };
  expect(await runSteps(browser, options, [add(0)])).toMatchObject({
    check: 'inconclusive',
    reason: expect.stringContaining('no such button'),
  });
});

test('a plan names its steps that had no effect', async ({ browser, list }) => {
  const { actions, ...options } = list.options();
  const never = { when: () => false, run: actions.add };
  const steps = [fault('resend', 0), hold(1, 'up'), add(1), { ...add(0), action: 'never' }];
  const outcome = await runSteps(browser, { ...options, actions: { ...actions, never } }, steps);
  expect(outcome).toMatchObject({ check: 'pass', unfired: [0, 3] });
});
