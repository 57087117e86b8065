import * as fc from 'fast-check';
import { defineApp, expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';

const QUICK = { seed: 1, runs: 1, shrinkBudgetMs: 0 };

test('a bad option is named, with the nearest good one', async ({ replicas, list }) => {
  const refuses = (options: object, message: string) =>
    expect(replicas.fuzz({ ...list.options(), ...options })).rejects.toThrow(message);
  await refuses({ gracems: 1 }, 'replicas has no option "gracems". Did you mean "graceMs"?');
  await refuses({ faults: ['ofline'] }, 'replicas.faults[0] cannot be "ofline". Did you mean "offline"?');
  await refuses(
    { faults: { latency: { max: 5 } } },
    'replicas.faults.latency has no option "max". Did you mean "maxMs"?',
  );
  await refuses({ clients: [{ storageStat: 'a' }] }, 'has no option "storageStat". Did you mean "storageState"?');
  await refuses({ clients: 9 }, 'replicas.clients must be a whole number from 1 to 8, but is 9.');
  await refuses(
    { actions: { add: { args: [1], run() {} } } },
    'replicas.actions.add.args must be a fast-check arbitrary',
  );
  await refuses({ read: undefined }, 'replicas needs the option "read", or "editor"');
  await refuses({ faults: ['serverRestart'] }, 'needs the option "server.restart"');
  await refuses({ readOnly: [0, 1] }, 'names every client');
});

test('a callback that throws is named with its client, and nothing is left open', async ({
  replicas,
  list,
  browser,
}) => {
  const { open, read } = list.options();
  const broken = (who: any) => (who.client === 1 ? Promise.reject(new Error('broken')) : undefined);
  const fails = (options: object, message: string) =>
    expect(replicas.fuzz({ ...list.options(), ...QUICK, ...options })).rejects.toThrow(
      `In the run without faults, ${message}`,
    );
  await fails({ open: (page: any, who: any) => broken(who) ?? open(page, who) }, '`open` on client 1 threw: broken');
  await fails({ read: (page: any, who: any) => broken(who) ?? read(page) }, '`read` on client 1 threw: broken');
  await fails({ actions: { add: (_: any, who: any) => broken(who) } }, 'The action "add" on client 1 threw: broken');
  await fails(
    { create() {}, open: () => Promise.reject(new Error('lost')) },
    '`open` on client 0 threw: lost\n`create` returned nothing',
  );
  await expect(
    replicas.fuzz({ ...list.options(), ...QUICK, read: (page) => page.getByRole('listitem') }),
  ).rejects.toThrow('is a Playwright locator');
  expect(browser.contexts()).toEqual([]);
  await expect.poll(() => list.sockets.size).toBe(0);
});

test('a callback that hangs is named within a bounded time', async ({ replicas, list }) => {
  const hanging = { ...list.options(), ...QUICK, clients: 1 };
  await Promise.all([
    expect(replicas.search({ ...hanging, actions: { stuck: () => new Promise(() => {}) } })).rejects.toThrow(
      'The action "stuck" on client 0 did not finish within',
    ),
    expect(replicas.search({ ...hanging, read: (page) => page.getByRole('alert').textContent() })).rejects.toThrow(
      /`read` on client 0 threw: [^]*waiting for getByRole\('alert'\)/,
    ),
  ]);
});

test('an unstable read, idle actions and traffic that no fault can touch are set-up mistakes', async ({
  replicas,
  list,
}) => {
  const fails = (options: object, message: string) =>
    expect(replicas.fuzz({ ...list.options(), ...QUICK, clients: 1, ...options })).rejects.toThrow(message);
  await fails({ read: () => performance.now() }, '`read` is unstable: on client 0');
  await fails({ actions: { idle() {} } }, 'vacuous: the actions do nothing');
  await fails({ actions: { never: { when: () => false, run() {} } } }, 'vacuous: no action ever ran');
  await fails({ url: '**/elsewhere' }, 'vacuous: no data traffic crossed the proxy');
});

test('clients in different documents are a counterexample with a hint', async ({ replicas, list }) => {
  const open = (page: any, { runId, client }: any) => list.options().open(page, { runId: runId + client });
  await expect(replicas.fuzz({ ...list.options(), ...QUICK, open })).rejects.toThrow(
    /convergence: client 1 diverged from client 0[^]*Hint: This fails with no faults at all\. Check that `open` takes every client to the same document/,
  );
});

test('an action that overwrites is learned to remove, and one may name its own token and copies', async ({
  replicas,
  list,
}) => {
  let lastId = 8;
  const { counterexample, actions } = await replicas.search({
    ...list.options(),
    ...QUICK,
    read: (page) => page.evaluate('items().flatMap((item) => item.startsWith("card") ? [item, item] : item)'),
    actions: {
      card: {
        copies: 2,
        run: async (page) => ((token) => page.evaluate(`add('${token}')`).then(() => ({ token })))(`card-${lastId++}`),
      },
      clear: (page) => page.evaluate('items().length > 0 && remove(items()[0])'),
    },
  });
  expect({ counterexample, hasActed: actions > 0 }).toEqual({ counterexample: null, hasActed: true });
});

test('the callbacks come in order, with each login, the document and typed arguments', async ({ replicas, list }) => {
  const calls: string[] = [];
  const actors = new Set<number>();
  const app = defineApp({
    clients: [{ userAgent: 'ann' }, { userAgent: 'bob' }],
    readOnly: [1],
    graceMs: 400,
    setup: () => calls.push('setup'),
    prepare: async (page, { client, joiner }) =>
      calls.push(`prepare ${client} ${joiner} ${await page.evaluate<string>('navigator.userAgent')}`),
    create: (_, { runId }) => (calls.push('create'), { id: `made-${runId}` }),
    open: (page, { doc, client }) => (calls.push(`open ${client}`), list.options().open(page, { runId: doc.id })),
    teardown: ({ doc, runId }) => calls.push(`teardown ${doc.id === `made-${runId}`}`),
    read: list.options().read,
    actions: {
      add: {
        args: fc.record({ size: fc.bigInt({ min: 0n, max: 9n }) }),
        run: (page, { args, token, client }) => (
          actors.add(client),
          page.evaluate(`add('${token} ${args.size + 1n}')`)
        ),
      },
    },
  });
  expect(await replicas.search({ ...app, ...QUICK, faults: [] })).toMatchObject({ runs: 1, counterexample: null });
  const firstRun = calls.slice(0, calls.indexOf('setup', 1));
  expect(firstRun.slice(1, 3).sort()).toEqual(['prepare 0 false ann', 'prepare 1 false bob']);
  expect(firstRun.toSpliced(1, 2)).toEqual([
    'setup',
    'create',
    'open 0',
    'open 1',
    'prepare 2 true ann',
    'open 2',
    'teardown true',
  ]);
  expect([...actors]).toEqual([0]);
});
