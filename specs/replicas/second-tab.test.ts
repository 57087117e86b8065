// A tab that closes with an edit unsent leaves it in storage, where only a page that loads later can find it.
import { expect, test } from '@playwright/test';
import { CHECKPOINT, add, fault } from '../support/plans.js';
import { Client } from './support/client.js';
import type { Op } from './support/data.js';
import { search, verdictOf } from './support/memory.js';

class StoresOutbox extends Client {
  override open() {
    const stored = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index)!);
    this.outbox = stored.map((key) => JSON.parse(localStorage.getItem(key)!));
    return super.open();
  }
  override send(op: Op) {
    localStorage.setItem(op.id, JSON.stringify(op));
    setTimeout(() => this.outbox.forEach((each) => super.send(each)), 500);
  }
}

class ClearsStorage extends StoresOutbox {
  override open() {
    localStorage.clear();
    return super.open();
  }
}

const inSecondTab = [fault('newTab', 0, { until: 2 }), add(0, { pace: 'now' })];
const reload = fault('reload', 0);
const LATER = [[], [reload], [add(0, { pace: 'synced' }), reload], [CHECKPOINT, add(1), CHECKPOINT, reload]];
const model = { initial: [], apply: (items: string[], { token }: any) => [...items, token] };

test('what a closed tab has left in an outbox is not lost, and may come after any later load', async () => {
  for (const options of [{ durable: true }, { durable: true, model }, { model }])
    for (const later of LATER)
      expect(await verdictOf({ Client: StoresOutbox, ...options }, [...inSecondTab, ...later])).toBe('pass');
  const app = { Client: StoresOutbox, durable: true, model, faults: ['newTab', 'reload', 'offline'] };
  expect((await search(app, { runs: 20 })).check).toBe('pass');
});

test('a durable app owes it once a page has loaded', async () => {
  const verdicts = [];
  for (const later of LATER)
    verdicts.push(await verdictOf({ Client: ClearsStorage, durable: true }, [...inSecondTab, ...later]));
  expect(verdicts).toEqual(['pass', 'noLostEdit', 'noLostEdit', 'noLostEdit']);
});
