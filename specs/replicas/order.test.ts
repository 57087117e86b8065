// An edit may lose to one that it raced with, and never to one that came before it.
import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, Posting, WipedByResync } from './support/client.js';
import { CARDS, CLEARS, FORM, type Op } from './support/data.js';
import { run, settled, verdictOf } from './support/memory.js';
import { AppliesAgain, DropsResent, Server } from './support/server.js';

const setTitle = (client: number) => act('setTitle', client);

test("one author's edits are in order, and two authors' race", async () => {
  class ResendsNewestFirst extends Client {
    override resend() {
      for (const op of this.outbox.toReversed()) this.send(op);
    }
  }
  const app = { ...FORM, Client: ResendsNewestFirst };
  expect(await run(app, [offline(0), setTitle(0), setTitle(0)])).toMatchObject({
    check: 'noLostEdit',
    detail: expect.stringContaining('Every removing action came before it.'),
  });
  expect(await verdictOf(app, [offline(0), setTitle(0), setTitle(1)])).toBe('pass');
});

test('an edit comes after what its author had shown', async () => {
  const app = { ...FORM, Server: DropsResent };
  expect(await verdictOf(app, [setTitle(0), offline(1), setTitle(1)])).toBe('noLostEdit');
  expect(await verdictOf(app, [offline(1), setTitle(0), setTitle(1)])).toBe('pass');
});

test('an edit comes after all that lies before a checkpoint', async () => {
  const app = { ...CLEARS, Client: WipedByResync };
  expect(await verdictOf(app, [act('clear', 0), CHECKPOINT, offline(1), add(1)])).toBe('noLostEdit');
  expect(await verdictOf(app, [act('clear', 0), offline(1), add(1)])).toBe('pass');
});

test('but not after a removal whose write has yet to be sent again', async () => {
  class RetriesWhenAsked extends Posting {
    failed: Op[] = [];
    override onFailure = (op: Op) => void this.failed.push(op);
    override onSnapshot(snapshot: any) {
      super.onSnapshot(snapshot);
      if (snapshot.state.length > 0) for (const op of this.failed.splice(0)) this.send(op);
    }
  }
  const steps = [offline(0), act('clear', 0), CHECKPOINT, add(1)];
  expect(await run({ ...CLEARS, Client: RetriesWhenAsked }, steps)).toMatchObject({
    check: 'pass',
    waived: 'tokens gone after a removing action (1)',
  });
  class Wiped extends Posting {
    override onFailure(op: Op, error: unknown) {
      if (op.action === 'clear') super.onFailure(op, error);
      else this.takeBack(op);
    }
  }
  const sentInTime = [offline(0), act('clear', 0), CHECKPOINT, offline(1), add(1)];
  expect(await verdictOf({ ...CLEARS, Client: Wiped, durable: true }, sentInTime)).toBe('noLostEdit');
});

test('with `lastWriteWins`, an edit also comes after one that was saved, or that a third client showed', async () => {
  const app = { ...FORM, Server: DropsResent, lastWriteWins: true };
  const steps = [offline(1), setTitle(0), setTitle(1)];
  expect(await verdictOf({ ...app, settled }, steps)).toBe('noLostEdit');
  expect(await verdictOf({ ...app, clients: 3 }, steps)).toBe('noLostEdit');
  expect(await verdictOf({ ...app, settled }, [hold(0, 'up'), ...steps])).toBe('pass');
});

test('a write that is sent again may win over a later one, unless the last write wins', async () => {
  const app = { ...FORM, Server: AppliesAgain };
  const steps = [hold(0, 'down'), setTitle(0), setTitle(1), fault('cut', 0)];
  expect(await verdictOf(app, steps)).toBe('pass');
  expect(await verdictOf({ ...app, lastWriteWins: true }, steps)).toBe('noLostEdit');
});

test('an edit on a page that has yet to load the one before it races with that', async () => {
  class KeepsOlder extends Server {
    override apply = (form: any, op: Op) => (form.title && !op.shown.title ? form : super.apply(form, op));
  }
  const setTitle = { ...FORM.actions.setTitle, sends: ['token' as const, 'shown' as const] };
  const app = { ...FORM, actions: { setTitle }, Server: KeepsOlder };
  const steps = [
    act('setTitle', 0),
    CHECKPOINT,
    hold(0, 'down', { letsOpen: true }),
    fault('reload', 0),
    act('setTitle', 0),
  ];
  expect(await verdictOf(app, steps)).toBe('pass');
  expect(await verdictOf({ ...app, lastWriteWins: true }, steps)).toBe('noLostEdit');
});

test('an edit that waits behind a failed write may arrive after its checkpoint', async () => {
  // After a failed write it pauses, and it does not repeat what the server has told it of.
  class Pausing extends Posting {
    private isPaused = false;
    override send(op: Op) {
      if (!this.isPaused) super.send(op);
    }
    override onFailure() {
      this.isPaused = true;
      setTimeout(() => ((this.isPaused = false), this.outbox.forEach((op) => this.send(op))), 500);
    }
  }
  const steps = [fault('loseResponse', 1), add(1), act('clear', 1), act('clear', 0)];
  expect(await verdictOf({ ...CLEARS, Client: Pausing }, steps)).toBe('pass');
});

test('with lastWriteWins, an edit of a card still races with a delete that its author had not seen', async () => {
  class BringsBack extends Server {
    override apply = (cards: any[], op: Op) =>
      op.action === 'rename' && cards.length === 0 ? [{ id: op.target, title: op.token }] : super.apply(cards, op);
  }
  const app = { ...CARDS, settled, lastWriteWins: true };
  const deleted = [add(0), CHECKPOINT, hold(0, 'down'), act('remove', 1, { targetIndex: 0, pace: 'synced' })];
  const renamed = [...deleted, act('rename', 0, { targetIndex: 0 })];
  expect(await verdictOf(app, renamed)).toBe('pass');
  expect(await verdictOf({ ...app, Server: BringsBack }, renamed)).toBe('pass');

  class DropsAfterDelete extends Server {
    override apply = (cards: any[], op: Op) =>
      cards.length === 0 && this.snapshot.seen.length === 2 ? cards : super.apply(cards, op);
  }
  expect(await verdictOf({ ...app, Server: DropsAfterDelete }, [...deleted, add(0)])).toBe('noLostEdit');
});
