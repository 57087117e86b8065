import { readFile } from 'node:fs/promises';
import { runInThisContext } from 'node:vm';
import { expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';

test('a scripted test drives faults, and gets the state once all agree', async ({ replicas, list }) => {
  const group = await replicas.launch(list.options());
  const [alice, bob] = group.clients as any[];
  await bob.offline();
  await alice.page.evaluate(`add('hello')`);
  await bob.page.evaluate(`add('world')`);
  expect([await alice.read(), await bob.read()]).toEqual([['hello'], ['world']]);
  expect(await group.converge()).toEqual(['hello', 'world']);
  await expect(alice.loseResponse({ read: true })).rejects.toThrow('Did you mean "reads"?');
  await expect(alice.hold('sideways')).rejects.toThrow('The direction cannot be "sideways"');
});

test('an outage leaves the page online, and time passes for a late joiner too', async ({ replicas, list }) => {
  const advanced: number[] = [];
  const group = await replicas.launch(
    { ...list.options(), server: { advance: (ms) => advanced.push(ms) } },
    { late: [1] },
  );
  const [alice, bob] = group.clients as any[];
  await alice.outage(0);
  await alice.act('add', { token: 'kab000' });
  await group.timePasses(3_600_000);
  await bob.open();
  expect([await alice.page.evaluate('navigator.onLine'), await bob.read(), advanced]).toEqual([true, [], [3_600_000]]);
  for (const { page } of [alice, bob])
    expect((await page.evaluate('Date.now()')) - Date.now()).toBeGreaterThan(3_000_000);
  expect(await group.converge()).toEqual(['kab000']);
});

test('a dialog that a fault left is closed, and only one that stays is a dead end', async ({ replicas, list }) => {
  async function checkWith(onKey: string) {
    const options = list.options();
    async function add(page: any, step: any) {
      if (await page.evaluate(`!!document.querySelector(':modal')`)) throw new Error('A dialog is in the way');
      await options.actions.add(page, step);
    }
    const group = await replicas.launch({ ...options, actions: { add }, graceMs: 200 });
    await group.clients[1]!.cut();
    await group.clients[1]!.page.evaluate(`
      document.body.innerHTML = '<dialog>Connection lost</dialog>';
      document.querySelector('dialog').showModal();
      addEventListener('keydown', (event) => ${onKey})`);
    return group.check();
  }
  await checkWith('true');
  await expect(checkWith('event.preventDefault()')).rejects.toThrow(/can no longer act[^]*dialog: "Connection lost"/);
});

test('its failure tells what was done, shows a diff, and attaches the timeline', async ({
  replicas,
  list,
}, testInfo) => {
  const group = await replicas.launch({ ...list.options({ bug: 'noCatchUp' }), clients: 3 });
  await group.clients[1]!.page.waitForFunction('hasConnected()');
  await group.clients[1]!.offline();
  await group.clients[0]!.act('add', { token: 'kab000' });
  await group.clients[1]!.online();
  const error: any = await group.converge().catch((thrown) => thrown);
  expect(error.message).toBe(`convergence: client 1 diverged from clients 0 and 2

  1. client 1: goes offline
  2. client 0: add "kab000"
  3. client 1: is back online

  - clients 0 and 2: [ 'kab000' ]
  + client 1:        []`);
  expect(error.stack.slice(error.message.length).split('\n    at ')[1]).toContain('scripted.spec.ts');
  expect(testInfo.attachments.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['trace.jsonl', 'timeline.svg', 'timeline.html']),
  );
});

test('its failure shows the console errors and dialogs of the clients concerned', async ({ replicas, list }) => {
  const group = await replicas.launch(list.options({ bug: 'noCatchUp' }));
  await group.clients[1]!.offline();
  await group.clients[0]!.act('add');
  await group.clients[1]!.page.evaluate(`console.error('No cursor'); alert('Please reload')`);
  await expect(group.converge()).rejects.toThrow(/client 1, console: "No cursor"\s+client 1, dialog: .*Please reload/);
});

test('the script at the end of counterexample.md fails as the campaign did', async ({ replicas, list }, testInfo) => {
  const app = { ...list.options({ bug: 'noDedup' }), graceMs: 200 };
  await expect(replicas.fuzz({ ...app, seed: 1, faults: ['hold', 'cut'], runs: 30, maxSteps: 12 })).rejects.toThrow(
    '3 steps',
  );
  const { path } = testInfo.attachments.find(({ name }) => name === 'counterexample.md')!;
  const script = /```ts\n([^]*)\n```\n$/.exec(await readFile(path!, 'utf8'))![1];
  const run = runInThisContext(`(app, test) => ${script}`);
  await expect(run(app, (_: string, body: any) => body({ replicas }))).rejects.toThrow('noDuplicateEdit');
});

test('a slow action under a fault is waited for, and `teardown` gets a healed client', async ({ replicas, list }) => {
  const slow = (page: any) => page.evaluate(`new Promise((go) => setTimeout(go, 600, { token: 'chosen' }))`);
  const teardown = async ({ page }: any) => expect(await page.evaluate('navigator.onLine')).toBe(true);
  const [alice] = (await replicas.launch({ ...list.options(), clients: 1, actions: { slow }, teardown })).clients;
  await alice!.offline();
  expect(await alice!.act('slow')).toBe('chosen');
});
