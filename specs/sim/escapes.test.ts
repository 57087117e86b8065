import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { stat } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { runInThisContext } from 'node:vm';
import { expect, test } from '@playwright/test';
import { campaign, eventsOf, processWith, run } from './support.js';

const greets = { init: (ctx) => (ctx.broadcast({ type: 'hello' }), { balance: 0 }) };
const systemOf = (methods) => ({ nodes: 2, process: processWith(methods), until: { simTime: 100 } });

const WAYS: [string, (work: () => void) => unknown][] = [
  ['a promise', (work) => Promise.resolve().then(work)],
  ['a promise', async (work) => (await Promise.resolve(), work())],
  ['a promise', (work) => Promise.reject(new Error('no')).catch(work)],
  ['a promise', (work) => readFile(new URL(import.meta.url)).finally(work)],
  ['an I/O callback', (work) => stat('.', work)],
  ['queueMicrotask', (work) => queueMicrotask(work)],
  ['process.nextTick', (work) => process.nextTick(work)],
  ['setImmediate', (work) => setImmediate(work)],
  ['a real timer', (work) => setTimeout(work, 1)],
];

test('work that a handler leaves to the event loop fails a run and a campaign, and ctx throws at it', async () => {
  for (const [what, defer] of WAYS) {
    const message = `Node 2, in onMessage, left work to ${what}, at `;
    const sent: boolean[] = [];
    const sends = (ctx) => void defer(() => (sent.push(false), ctx.send(1, { type: 'late' }), sent.push(true)));
    const { violation, jsonl } = run({ ...greets, onMessage: sends });
    expect(violation).toMatchObject({ invariant: 'noEscapedWork', detail: expect.stringContaining(message) });
    expect(violation!.detail).toMatch(/escapes\.test\.ts.*ctx\.setTimer/);
    expect(eventsOf(jsonl).at(-1)).toMatchObject({ type: 'violation' });
    await expect.poll(() => sent, { intervals: [2] }).toEqual([false, false]);

    const changesState = ({ state }) => void defer(() => state.balance--);
    const searched = campaign(systemOf({ ...greets, onMessage: changesState }), { runs: 1, ignore: () => true });
    await expect(searched).rejects.toThrow(`in onMessage, left work to ${what}`);
  }
});

test('the error names a handler that only a fault reaches, and a check', async () => {
  const defer = () => queueMicrotask(() => {});
  await expect(campaign(systemOf({ ...greets, onRestart: defer }), { runs: 200 })).rejects.toThrow('in onRestart,');
  expect(run({ init: defer }).violation!.detail).toContain('Node 1, in init,');
  expect(run(greets, { invariants: { late: defer } }).violation!.detail).toContain('The check "late" left work');
  const stuck = run({ ...greets, onMessage: defer }, { eventually: { never: () => false } });
  expect(stuck.violation!.invariant).toBe('noEscapedWork');
});

test('a handler may not wake a loop that was waiting before the run, open a channel or start a job', () => {
  let wake = () => {};
  void new Promise<void>((resolve) => (wake = resolve));
  expect(run({ ...greets, onMessage: () => wake() }).violation!.detail).toContain('left work to a promise');
  const draws = () => randomBytes(1, () => {});
  expect(run({ ...greets, onMessage: draws }).violation!.detail).toContain('left work to an I/O callback');
  const opens = () => new MessageChannel().port1.postMessage('work');
  expect(run({ ...greets, onMessage: opens }).violation!.detail).toContain('left work to a MessageChannel');
});

test('what leaves no work behind is no escape', () => {
  const tidyLater = runInThisContext('() => setTimeout(() => {}, 1).unref()', '/node_modules/cache/index.js');
  const { violation } = run(
    {
      ...greets,
      onMessage() {
        new Promise(() => {}).catch(() => {});
        (async () => {})().catch(() => {});
        clearTimeout(setTimeout(() => {}, 1));
        process.stdout.write('', () => {});
        pbkdf2Sync('a', 'b', 1, 1, 'sha1');
        structuredClone({});
        tidyLater();
      },
    },
    { invariants: { asserts: ({ nodes }) => expect(nodes).toHaveLength(2) } },
  );
  expect(violation).toBeNull();
});

test('a ctx that is kept works within a later handler, and throws outside any', () => {
  const kept: any[] = [];
  const { violation, jsonl } = run({
    init: (ctx) => ((kept[ctx.me] = ctx), ctx.setTimer('go', 1), {}),
    onTimer: ({ me }) => kept[me].broadcast({ type: 'kept' }),
  });
  expect([violation, eventsOf(jsonl, 'send').length]).toEqual([null, 2]);
  const names = Object.keys(kept[1]).filter((name) => typeof kept[1][name] === 'function');
  expect(names).toContain('send');
  for (const name of names)
    expect(() => kept[1][name](1, 1)).toThrow(`Node 1 called ctx.${name} after its last handler, onMessage,`);
});

test('a campaign fails when a queue outside it uses ctx later, and swallows the error', async () => {
  const queue: (() => void)[] = [];
  const drain = async () => queue.splice(0).forEach((work) => expect(work).toThrow());
  const onMessage = (ctx) => void queue.push(() => ctx.send(1, { type: 'late' }));
  const searched = campaign(systemOf({ ...greets, onMessage }), { budgetMs: 5000 });
  await Promise.all([expect(searched).rejects.toThrow('called ctx.send after'), sleep(50).then(drain)]);
});

test('a replay that passes names the steps that never fired', async () => {
  const { driver } = await campaign(systemOf(greets), { runs: 1 });
  const drop = { kind: 'drop', at: 0, from: 1, to: 2, type: 'hello' } as const;
  const steps = [
    drop,
    { ...drop, type: 'gone' },
    { kind: 'crash', at: 20, node: 1 },
    { kind: 'crash', at: 900, node: 2 },
  ];
  expect(driver.run({ seed: 1, steps } as any, { purpose: 'confirm' })).toMatchObject({
    verdict: 'pass',
    unfired: [1, 3],
  });
});
