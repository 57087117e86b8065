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

test('its failure tells what was done, shows a diff, and attaches the timeline', async ({
  replicas,
  list,
}, testInfo) => {
  const group = await replicas.launch({ ...list.options({ bug: 'noCatchUp' }), clients: 3 });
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

test('the script at the end of counterexample.md fails as the campaign did', async ({ replicas, list }, testInfo) => {
  const app = list.options({ bug: 'noDedup' });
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
