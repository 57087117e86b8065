import { expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';
import { add, fault, hold, runSteps } from '../support/plans.js';

const LOST_ACK = [hold(0, 'down'), add(0), fault('cut', 0)];
const MISSED_EDIT = [fault('offline', 1), add(0)];
const SORTED_LIST = {
  read: (page: any) => page.evaluate('items().toSorted()'),
  model: { initial: [], apply: (items: string[], { token }: any) => [...items, token as string].sort() },
};

const FIRING = [
  ['recovers', 'brokenByReload', [fault('reload', 1)], 'client 1 does not work once all faults are healed'],
  ['convergence', 'noCatchUp', MISSED_EDIT, 'client 1 diverged from client 0'],
  [
    'noLostEdit',
    'lastWriterWins',
    [hold(1, 'down'), add(0), add(1)],
    '"med001" is lost: client 0 showed "med001" and stayed open',
  ],
  ['noDuplicateEdit', 'noDedup', LOST_ACK, 'client 0 put "med001" in once, but it is there twice'],
  ['lateJoiner', 'noSnapshot', [add(0)], 'the late joiner diverged from clients 0 and 1'],
  ['stillSyncs', 'muteAfterReconnect', [fault('cut', 1)], 'which never reached client 0 and the late joiner'],
  ['noPageError', 'throwsOnClose', [fault('cut', 1)], 'client 1 had an uncaught error: TypeError: socket'],
] as const;

for (const [check, bug, steps, message] of FIRING) {
  test(`${check} fires`, async ({ browser, list }) => {
    expect(await runSteps(browser, list.options({ bug }), [...steps])).toMatchObject({
      check,
      message: expect.stringContaining(message),
    });
  });
}

test('the correct app passes the steps of all those failures', async ({ browser, list }) => {
  const steps = FIRING.flatMap(([, , each]) => [...each]);
  expect(await runSteps(browser, list.options(), steps, { checkpoints: [3, 6, 9] })).toMatchObject({
    check: 'pass',
    steps: 12,
    actions: 5,
  });
});

test('a check can be turned off', async ({ browser, list }) => {
  const options = { ...list.options({ bug: 'noDedup' }), checks: { noDuplicateEdit: false } };
  expect((await runSteps(browser, options, LOST_ACK)).check).toBe('pass');
});

test("the model fires, and allows any order that keeps each client's own", async ({ browser, list }) => {
  const model = { initial: [], apply: (items: string[], { token }: any) => [...items, token] };
  expect((await runSteps(browser, { ...list.options(), model }, [hold(0, 'up'), add(0), add(0), add(1)])).check).toBe(
    'pass',
  );
  const wrong = await runSteps(
    browser,
    { ...list.options(), read: (page: any) => page.evaluate('items().reverse()'), model },
    [add(0), add(0)],
  );
  expect(wrong).toMatchObject({
    check: 'model',
    detail: expect.stringContaining("the model, in the plan's order: [ 'kab000', 'med001' ]"),
  });
});

test('an invariant fires, and the server is compared and its log shown', async ({ browser, list }) => {
  const invariants = {
    holds: () => {},
    short: (states: string[][]) => states.every((items) => items.length < 1) || 'too long',
  };
  expect(await runSteps(browser, { ...list.options(), invariants }, [add(0)])).toMatchObject({
    check: 'invariant:short',
    message: 'too long',
  });
  const server = { read: ({ runId }: any) => list.itemsOf(runId).slice(1), log: () => 'first line\nlast line' };
  expect(await runSteps(browser, { ...list.options(), server }, [add(0)])).toMatchObject({
    message: 'the server diverged from clients 0 and 1',
    detail: expect.stringContaining("The server's log ends:\n  first line\n  last line"),
  });
});

test('a server that forgets in a restart loses an edit', async ({ browser, list }) => {
  const restart = () => [list.forgetAll(), list.dropConnections()];
  const { message } = await runSteps(browser, { ...list.options(), server: { restart } }, [
    add(0),
    { kind: 'serverRestart' },
  ]);
  expect(message).toBe('"kab000" is lost: client 0 showed "kab000" and another client showed it');
});

test('states that never come to rest are called still changing', async ({ browser, list }) => {
  let reads = 0;
  const read = async (page: any, { client }: any) => ((await page.evaluate('items().length')) && client ? ++reads : 0);
  expect((await runSteps(browser, { ...list.options(), graceMs: 200, read }, [add(0)])).message).toContain(
    'still changing',
  );
});

test.describe('no false alarm', () => {
  const UNSAVED_AT_CRASH = [hold(0, 'up'), add(0), fault('crash', 0)];

  test('an edit that dies with its page is owed only if the app promised', async ({ browser, list }) => {
    const settled = (page: any) => page.evaluate('isSaved()');
    expect(await runSteps(browser, { ...list.options(), ...SORTED_LIST, settled }, UNSAVED_AT_CRASH)).toMatchObject({
      check: 'pass',
      waived: 'Waived: unsaved tokens lost with their page (1), actions in doubt for the model (1)',
    });
    expect((await runSteps(browser, { ...list.options(), durable: true }, UNSAVED_AT_CRASH)).message).toContain(
      'in a durable app',
    );
    expect(
      (await runSteps(browser, { ...list.options({ bug: 'claimsSaved' }), settled }, UNSAVED_AT_CRASH)).message,
    ).toContain('said that it was saved');
  });

  test('an edit may be withdrawn after a failed write, with an unhandled rejection, unless the app is durable', async ({
    browser,
    list,
  }) => {
    const options = list.options({ via: 'http' });
    const paused = [fault('offline', 0), { ...add(0), pace: 600 }];
    expect(await runSteps(browser, options, paused)).toMatchObject({
      check: 'pass',
      waived: 'Waived: unhandled rejections under a fault (1), tokens withdrawn after a failed write (1)',
    });
    expect((await runSteps(browser, { ...options, durable: true, settled: () => true }, paused)).check).toBe(
      'noLostEdit',
    );
  });

  test('a write that dies with its page was not taken back', async ({ browser, list }) => {
    const options = {
      ...list.options({ via: 'http', bug: 'claimsSaved' }),
      settled: (page: any) => page.evaluate('isSaved()'),
    };
    const steps = [hold(0, 'up'), { ...add(0), pace: 600 }, fault('crash', 0)];
    expect((await runSteps(browser, options, steps)).check).toBe('noLostEdit');
  });

  test('a removing action excuses the tokens before it, but none after a checkpoint', async ({ browser, list }) => {
    const actions = {
      ...list.options().actions,
      remove: { removes: true, run: (page: any) => page.evaluate('remove(items()[0])') },
    };
    const remove = { kind: 'action', action: 'remove', client: 1 };
    expect(await runSteps(browser, { ...list.options(), actions }, [add(0), remove])).toMatchObject({
      check: 'pass',
      waived: 'Waived: tokens gone after a removing action (1)',
    });
    const lossy = { ...list.options({ bug: 'lastWriterWins' }), actions };
    expect(
      (await runSteps(browser, lossy, [remove, hold(1, 'down'), add(0), add(1)], { checkpoints: [1] })).check,
    ).toBe('noLostEdit');
  });

  test('an action or an `open` that cannot finish under a fault does not stop the plan', async ({ browser, list }) => {
    const { open, actions } = list.options();
    const options = {
      ...list.options(),
      open: async (page: any, who: any) => [
        await open(page, who),
        await page.waitForFunction(`items().length >= ${list.itemsOf(who.runId).length}`),
      ],
      actions: {
        add: async (page: any, step: any) => [await actions.add(page, step), await page.waitForFunction('isSaved()')],
      },
    };
    const steps = [add(0), hold(1, 'down'), fault('reload', 1), add(1), hold(0, 'up'), add(0)];
    expect(await runSteps(browser, options, steps)).toMatchObject({
      check: 'pass',
      steps: 5,
      waived: 'Waived: actions that could not complete (1)',
    });
  });

  test('a server that has died is no counterexample', async ({ browser, list }) => {
    const actions = { add: (page: any) => (list.close(), page.evaluate(`add('x')`)) };
    await expect(runSteps(browser, { ...list.options(), actions }, [add(0), fault('reload', 1)])).rejects.toThrow(
      `The server at ${list.origin} cannot be reached`,
    );
  });
});
