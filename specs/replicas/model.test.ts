import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, Posting, WipedByResync } from './support/client.js';
import { COUNTER, DELETES, type Op } from './support/data.js';
import { replay, run, scripted, settled, verdictOf } from './support/memory.js';
import { AppliesAgain, Server } from './support/server.js';

const model = { initial: [], apply: (items: string[], { token }: any) => [...items, token] };

test("the model fires, and allows any order that keeps each client's own", async () => {
  expect(await verdictOf({ model }, [hold(0, 'up'), add(0), add(0), add(1)])).toBe('pass');
  expect(await replay({ model, read: (page: Client) => page.read().toReversed() }, [add(0), add(0)])).toMatchObject({
    check: 'model',
    detail: expect.stringContaining("the model, in the plan's order: [ 'kab000', 'med001' ]"),
  });
});

test('it gets the target of a step', async () => {
  const apply = (items: string[], step: any) =>
    step.action === 'add' ? model.apply(items, step) : items.filter((item) => item !== step.target);
  const steps = [add(0), add(0), act('remove', 1, { targetIndex: 1 })];
  expect(await verdictOf({ ...DELETES, model: { initial: [], apply } }, steps)).toBe('pass');
});

test('a scripted test does not pass when the search for an order runs out of time', () => {
  const apply = async (items: string[], step: any) => (await sleep(2100), model.apply(items, step));
  return scripted({ model: { initial: [], apply } }, async (launch) => {
    const group = await launch();
    for (const client of group.clients) await client.act('add');
    await expect(group.converge()).rejects.toThrow('the search for an order that fits the model ran out of time');
  });
});

test('an edit that died with its page is in doubt', async () => {
  expect(await run({ model, settled }, [hold(0, 'up'), add(0), fault('crash', 0)])).toMatchObject({
    check: 'pass',
    waived: 'unsaved tokens lost with their page (1), actions in doubt for the model (1)',
  });
});

test.describe('an edit in doubt', () => {
  /** It shows an edit only once the server has it, and sends one that failed only after its next. */
  class SendsWithNext extends Posting {
    failed: Op[] = [];
    override read = () => this.snapshot.state;
    override onFailure = (op: Op) => void this.failed.push(op);
    override send(op: Op) {
      for (const each of [...this.failed.splice(0), op]) super.send(each);
    }
  }
  const counter = { ...COUNTER, Client: SendsWithNext, model: { initial: 0, apply: (count: number) => count + 1 } };
  const increase = (client: number) => act('increase', client);

  test('may arrive after a checkpoint', async () => {
    expect(await verdictOf(counter, [offline(0), increase(0), CHECKPOINT, increase(0)])).toBe('pass');
    expect(await verdictOf(counter, [increase(0), offline(0), increase(0), CHECKPOINT, increase(0)])).toBe('pass');
    // What the second segment gains may be either of the two.
    const either = [offline(0), increase(0), CHECKPOINT, fault('cut', 1), increase(1), CHECKPOINT, increase(0)];
    expect(await verdictOf(counter, either)).toBe('pass');
  });

  test('that has arrived does not excuse a later one that counts twice', async () => {
    const steps = [hold(0, 'down'), increase(0), CHECKPOINT, fault('resend', 1), increase(1)];
    expect(await verdictOf({ ...counter, Server }, steps)).toBe('pass');
    expect(await verdictOf({ ...counter, Server: AppliesAgain }, steps)).toBe('model');
  });
});

test.describe('a counter whose failed write is taken back', () => {
  /** It takes the edit back only with the server's next state, which may hide that. */
  class TakesBackLate extends Posting {
    failed: Op[] = [];
    override onFailure = (op: Op) => void this.failed.push(op);
    override onSnapshot(snapshot: any) {
      for (const op of this.failed.splice(0)) this.takeBack(op);
      super.onSnapshot(snapshot);
    }
  }
  const app = {
    ...COUNTER,
    Client: TakesBackLate,
    settled,
    model: { initial: 0, apply: (count: number) => count + 1 },
  };
  const failed = [fault('httpError', 0, { status: 503 }), act('increase', 0)];

  test("is not blamed if its author's next edit brings the same value back", async () => {
    expect(await verdictOf(app, [...failed, hold(0, 'down'), act('increase', 0)])).toBe('pass');
  });

  test("is not blamed if another's edit takes its place unseen", async () => {
    expect(await verdictOf(app, [...failed, act('increase', 1)])).toBe('pass');
  });

  test('is not blamed if it goes with its socket, and is if the reconnect wipes it', async () => {
    class GivesUpAtClose extends Client {
      override onClose() {
        this.outbox = [];
        super.onClose();
      }
    }
    const steps = [hold(0, 'up'), act('increase', 0), act('increase', 1), fault('cut', 0)];
    expect(await verdictOf({ ...app, Client: GivesUpAtClose }, steps)).toBe('pass');
    expect(await verdictOf({ ...app, Client: WipedByResync }, steps)).toBe('model');
  });
});
