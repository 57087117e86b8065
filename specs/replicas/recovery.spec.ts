// Correct apps that take their time, or a click, to get over a fault.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'playwright-faults';
import { LIMITS_MS } from '../../dist/src/replicas/client.js';
import { Recovery } from '../../src/wire/recovery.js';
import { test } from '../support/list-app/index.js';
import { add, fault, hold, runSteps } from '../support/plans.js';

test('a client that is slow to reconnect is waited for beyond the grace', async ({ browser, list }) => {
  const options = list.options({ bug: 'slowReconnect' });
  expect((await runSteps(browser, options, [fault('offline', 1), add(1)])).check).toBe('pass');
  const missedNothing = [fault('cut', 1, { pace: 'now' })];
  expect((await runSteps(browser, options, missedNothing)).check, 'also once the checks have passed').toBe('pass');
});

test('a poll that failed is waited for, whatever else is answered meanwhile', () => {
  const recovery = new Recovery();
  recovery.readFailed('GET /changes');
  recovery.readAnswered('GET /presence');
  expect(recovery.isCutOff).toBe(true);
  recovery.readAnswered('GET /changes');
  expect(recovery.isCutOff).toBe(false);
});

test('a first read that failed is waited for, though the socket is back', async ({ browser, list }) => {
  const load = (page: any) =>
    page.evaluate(`void (function load() {
      fetch('/profile').then(() => (document.title = 'loaded'), () => setTimeout(load, 1500));
    })()`);
  const options = {
    ...list.options(),
    actions: { load },
    read: (page: any) => page.title(),
    checks: { stillSyncs: false, lateJoiner: false },
  };
  const loads = (client: number) => ({ kind: 'action', action: 'load', client });
  expect((await runSteps(browser, options, [loads(0), hold(1, 'down'), loads(1), fault('cut', 1)])).check).toBe('pass');
});

test('only the wait before reconnecting is skipped, and not the timer that gives up', async ({ browser, list }) => {
  expect((await runSteps(browser, list.options({ bug: 'givesUp' }), [fault('cut', 1), add(1)])).check).toBe('pass');
});

test('a failure after a timer was fired early to no end counts only if it repeats without that', async ({
  browser,
  list,
}) => {
  const options = list.options({ bug: 'givesUpSlowly' });
  expect((await runSteps(browser, options, [fault('cut', 1), add(0)])).check).toBe('pass');
});

test('a scripted test fires no timer early', async ({ replicas, list }) => {
  const group = await replicas.launch(list.options({ bug: 'givesUpSlowly' }));
  await group.clients[1]!.cut();
  await group.clients[0]!.act('add', { token: 'kab000' });
  expect(await group.converge()).toEqual(['kab000']);
});

test('retries that keep failing do not hold up the next step', async ({ replicas, list }) => {
  const [client] = (await replicas.launch({ ...list.options({ bug: 'manualReconnect' }), clients: 1 })).clients;
  await client!.offline();
  await client!.page.evaluate(
    `void setInterval(() => fetch('/add?bug=full', { method: 'POST' }).catch(() => {}), 200)`,
  );
  await client!.online();
  expect(await client!.read()).toEqual([]);
});

test('a service worker that serves no page does not make it load offline', async ({ browser, list }) => {
  async function open(page: any, who: any) {
    await list.options().open(page, who);
    await page.evaluate(`navigator.serviceWorker.register('/push-worker.js').then(() => navigator.serviceWorker.ready)
      .then(() => fetch('/profile')).then(() => (document.title = 'loaded'), () => {})`);
  }
  const read = (page: any) => page.title();
  const options = { ...list.options(), open, read, checks: { stillSyncs: false, lateJoiner: false } };
  expect((await runSteps(browser, options, [fault('offline', 1), fault('reload', 1)])).check).toBe('pass');
  const backBeforeItHasOpened = [fault('offline', 1, { until: 2 }), fault('reload', 1, { pace: 50 }), add(1)];
  expect((await runSteps(browser, options, backBeforeItHasOpened)).check).toBe('pass');
});

for (const [worker, loadsOffline] of [
  ['cache-worker', true],
  ['push-worker', false],
] as const) {
  test(`a page with a ${worker} that is reloaded offline opens ${loadsOffline ? 'at once' : 'once online'}`, async ({
    replicas,
    list,
  }) => {
    const group = await replicas.launch({ ...list.options(), clients: 1 });
    const client = group.clients[0]!;
    await client.page.evaluate(`navigator.serviceWorker.register('/${worker}.js')
      .then(() => navigator.serviceWorker.ready).then(() => {})`);
    await client.offline();
    await client.reload();
    await expect.poll(() => client.page.url().includes('?doc=')).toBe(loadsOffline);
    await client.online();
    await client.act('add', { token: 'kab000' });
    expect(await group.converge()).toEqual(['kab000']);
  });
}

test('closing a second tab that was reloaded offline leaves the first one alone', async ({ replicas, list }) => {
  let finishOpening: Promise<void> | undefined;
  const open = (page: any, who: any) =>
    list
      .options()
      .open(page, who)
      .then(() => finishOpening);
  const group = await replicas.launch({ ...list.options(), open, clients: 1 });
  const client = group.clients[0]!;
  await client.page.evaluate(`navigator.serviceWorker.register('/push-worker.js')
    .then(() => navigator.serviceWorker.ready).then(() => (document.title = 'first load'))`);
  await client.newTab();
  await client.offline();
  finishOpening = new Promise((resolve) => client.page.on('close', () => resolve()));
  await client.reload();
  await group.converge();
  expect(await client.page.title()).toBe('first load');
});

test('the socket of a second tab that has closed is not waited for', async ({ replicas, list }) => {
  const group = await replicas.launch({ ...list.options(), clients: 1, invariants: { never: () => false } });
  const client = group.clients[0]!;
  await client.newTab();
  await client.offline();
  const message = await group.converge().catch(String);
  expect(message).toContain('never');
  expect(message).not.toContain('had not connected again');
});

test('a write that the server is slow to answer is waited for beyond the grace', async ({ browser, list }) => {
  const options = { ...list.options({ via: 'http', bug: 'slowWrite' }), checks: { stillSyncs: false } };
  expect((await runSteps(browser, options, [add(0)])).check).toBe('pass');
});

test('an app that is slow to open may be as slow after a reload', async ({ browser, list }) => {
  const usual = LIMITS_MS.open;
  LIMITS_MS.open = 1;
  const open = (page: any, who: any) => sleep(700).then(() => list.options().open(page, who));
  const options = { ...list.options(), clients: 1, open, checks: { lateJoiner: false } };
  const { check } = await runSteps(browser, options, [fault('reload', 0)]).finally(() => (LIMITS_MS.open = usual));
  expect(check).toBe('pass');
});

for (const kind of ['offline', 'halfOpen']) {
  test(`\`reconnect\` is called once ${kind} has healed`, async ({ browser, list }) => {
    const reconnected: number[] = [];
    const reconnect = (page: any, { client }: any) => (reconnected.push(client), page.evaluate('connect()'));
    const options = { ...list.options({ bug: 'manualReconnect' }), graceMs: 3000, reconnect };
    expect((await runSteps(browser, options, [fault(kind, 1), add(0)])).check).toBe('pass');
    expect(reconnected).toEqual([1]);
  });
}

test('`reconnect` is called again if its button was not there yet', async ({ browser, list }) => {
  let calls = 0;
  const reconnect = (page: any) => ++calls > 1 && page.evaluate('connect()');
  const options = { ...list.options({ bug: 'manualReconnect' }), reconnect };
  expect((await runSteps(browser, options, [fault('offline', 1), add(0)])).check).toBe('pass');
});

test('a client whose write is refused, and which takes its edit back, is waived', async ({ browser, list }) => {
  expect(await runSteps(browser, list.options({ via: 'http', bug: 'full' }), [])).toMatchObject({
    check: 'pass',
    waived: 'Waived: clients that could not change their state at the end (2)',
  });
});

test('the server restarts only once an opening page has its scripts', async ({ browser, list }) => {
  const events: string[] = [];
  const { open } = list.options();
  const options = {
    ...list.options(),
    clients: 1,
    open: async (page: any, who: any) => [await open(page, who), events.push('open')],
    server: { restart: () => events.push('restart') },
  };
  await runSteps(browser, options, [fault('reload', 0, { pace: 'now' }), { kind: 'serverRestart' }]);
  expect(events.slice(0, 3)).toEqual(['open', 'open', 'restart']);
});

test('a page that reloads itself may lose what it had not sent', async ({ browser, list }) => {
  const actions = {
    async add(page: any, { token, client }: any) {
      await page.evaluate(`add('${token}')`);
      if (client === 0 && token === 'kab000') await page.evaluate('void setTimeout(() => location.reload(), 50)');
    },
  };
  const model = { initial: [], apply: (items: string[], { token }: any) => [...items, token] };
  const options = { ...list.options({ via: 'http' }), actions, model };
  expect((await runSteps(browser, options, [{ ...add(0), pace: 600 }])).check).toBe('pass');
});

test('without `cut`, going offline loses no acknowledgement', async ({ browser, list }) => {
  const options = list.options({ bug: 'noDedup' });
  const steps = [{ kind: 'latency', client: 0, maxMs: 100, seed: 1 }, { ...add(0), pace: 100 }, fault('offline', 0)];
  expect((await runSteps(browser, { ...options, faults: ['offline', 'latency'] }, steps)).check).toBe('pass');
});

test('a cut waits for the edit that a hold was set to catch', async ({ browser, list }) => {
  const actions = { add: (page: any, { token }: any) => page.evaluate(`void setTimeout(add, 100, '${token}')`) };
  const steps = [hold(1, 'down'), add(0), fault('cut', 1, { pace: 'now' })];
  const { trace } = await runSteps(browser, { ...list.options({ bug: 'noCatchUp' }), actions }, steps);
  expect(trace).toMatch(/"type":"drop".*"reason":"cut"/);
});

test('a hold lets the edit before it pass, though that is slow to leave', async ({ browser, list }) => {
  const actions = { add: (page: any, { token }: any) => page.evaluate(`void setTimeout(add, 50, '${token}')`) };
  const steps = [add(0), { ...hold(0, 'up'), pace: 300 }];
  const invariants = { givesATrace: (states: string[][]) => states[0]!.length === 0 };
  const options = { ...list.options(), actions, invariants, graceMs: 50, checks: { stillSyncs: false } };
  const { trace } = await runSteps(browser, options, steps);
  expect(trace).toMatch(/"type":"send"[^\n]*kab000[^]*"fault":"hold"/);
});
