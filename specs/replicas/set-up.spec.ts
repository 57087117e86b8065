import * as fc from 'fast-check';
import { defineApp, expect } from 'playwright-faults';
import { CALLBACK_MS } from '../../dist/src/replicas/run/limits.js';
import { test } from '../support/list-app/index.js';

const QUICK = { seed: 1, runs: 1, shrinkBudgetMs: 0 };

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
  await expect(replicas.fuzz({ ...list.options(), ...QUICK, url: (url: any) => url.includes('/') })).rejects.toThrow(
    '`url` threw: url.includes is not a function',
  );
  await expect(
    replicas.fuzz({ ...list.options(), ...QUICK, read: (page) => page.getByRole('listitem') }),
  ).rejects.toThrow('is a Playwright locator');
  expect(browser.contexts()).toEqual([]);
  await expect.poll(() => list.sockets.size).toBe(0);
});

test('an error in a callback that may log in does not quote what it was typing', async ({ replicas, list }) => {
  for (const callback of ['prepare', 'create', 'open']) {
    async function logIn(page: any) {
      await page.setContent('<input disabled>');
      await page.locator('input').fill(`horse-${callback}-9`, { timeout: 1500 });
    }
    const options = { ...list.options(), ...QUICK, clients: 1, [callback]: logIn };
    await expect(replicas.fuzz(options), callback).rejects.toThrow('fill("REDACTED")');
  }
});

test('a `read` that waits in vain says what it was waiting for', async ({ replicas, list }) => {
  const { usual } = CALLBACK_MS;
  CALLBACK_MS.usual = 700;
  const searching = replicas.search({
    ...list.options(),
    ...QUICK,
    clients: 1,
    read: (page) => page.getByRole('alert').textContent(),
  });
  await expect(searching.finally(() => (CALLBACK_MS.usual = usual))).rejects.toThrow(
    /`read` on client 0 threw: [^]*waiting for getByRole\('alert'\)/,
  );
});

test('a campaign fails if no fault can touch its traffic, or if none fired', async ({ replicas, list }) => {
  const alone = { ...list.options(), ...QUICK, clients: 1, maxSteps: 2 };
  await expect(replicas.fuzz({ ...alone, url: '**/elsewhere' })).rejects.toThrow(
    'vacuous: no data traffic crossed the proxy',
  );
  await expect(replicas.fuzz({ ...alone, faults: ['resend'] })).rejects.toThrow('proved nothing: no fault fired');
  expect(await replicas.search({ ...alone, faults: ['resend'] })).toMatchObject({ runs: 1, counterexample: null });
});

test('clients in different documents are a counterexample with a hint', async ({ replicas, list }) => {
  const open = (page: any, { runId, client }: any) => list.options().open(page, { runId: runId + client });
  await expect(replicas.fuzz({ ...list.options(), ...QUICK, graceMs: 200, open })).rejects.toThrow(
    /convergence: client 1 diverged from client 0[^]*Hint: This fails with no faults at all\. .*Check that `open` takes every client to the same document/,
  );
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

test('`teardown` is called also if `prepare` or `create` has failed', async ({ replicas, list }) => {
  for (const callback of ['prepare', 'create']) {
    const docs: unknown[] = [];
    const teardown = ({ doc }: any) => (docs.push(doc), doc.id);
    const app = { ...list.options(), ...QUICK, teardown, [callback]: () => Promise.reject(new Error('halfway')) };
    await expect(replicas.fuzz(app)).rejects.toThrow(new RegExp(`\`${callback}\` on client \\d threw: halfway`));
    expect(docs).toEqual([undefined]);
  }
});
