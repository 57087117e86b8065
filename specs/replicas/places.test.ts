// A removing action excuses a loss only where it changed the state.
import { expect, test } from '@playwright/test';
import { changesBetween } from '../../src/replicas/history/places.js';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, WipedByResync } from './support/client.js';
import { ADD, CARDS, CLEARS, DELETES, type Data, FORM, type Op, REMOVE, cardsBy, setting } from './support/data.js';
import { run, verdictOf } from './support/memory.js';
import { AppliesAgain, DropsResent, Server } from './support/server.js';

const on = (action: string, client: number, targetIndex: number) => act(action, client, { targetIndex });
const TWO_ITEMS = [add(0), add(0), CHECKPOINT];

test('a write to one field excuses no loss in another', async () => {
  const app = { ...FORM, Client: WipedByResync };
  expect(await run(app, [offline(1), act('setOwner', 1), act('setTitle', 0)])).toMatchObject({
    check: 'noLostEdit',
    detail: expect.stringContaining('changed only `title`, and the token was at `owner`'),
  });
  expect(await verdictOf(app, [offline(1), act('setOwner', 1), act('setOwner', 0)])).toBe('pass');
});

for (const action of ['rename', 'remove']) {
  test(`to ${action} one record excuses no loss in another`, async () => {
    const app = { ...CARDS, Server: DropsResent };
    const lostRename = [...TWO_ITEMS, offline(1), on('rename', 1, 1)];
    expect(await verdictOf(app, [...lostRename, on(action, 0, 0)])).toBe('noLostEdit');
    expect(await verdictOf(app, [...lostRename, on(action, 0, 1)])).toBe('pass');
  });
}

test('of items with no id, one that was seen to go excuses no new one, but may be the one that another edited', async () => {
  expect(
    await run({ ...DELETES, Server: DropsResent }, [...TWO_ITEMS, offline(1), add(1), on('remove', 0, 0)]),
  ).toMatchObject({
    check: 'noLostEdit',
    detail: expect.stringContaining('changed only another item'),
  });
  const steps = [...TWO_ITEMS, offline(1), on('rename', 1, 1), on('remove', 0, 1)];
  expect(await verdictOf(cardsBy('code'), steps)).toBe('pass');
});

test('a record is the same under its temporary id and under the one that the server gives it', async () => {
  const numbering = (knowsTemporaryIds: boolean) =>
    class extends Server {
      ids = new Map<string, string>();
      override apply(state: unknown, op: Op) {
        if (op.action === 'add') this.ids.set(op.id, `card-${this.ids.size}`);
        const target = (knowsTemporaryIds && this.ids.get(op.target)) || op.target;
        return super.apply(state, { ...op, id: this.ids.get(op.id)!, target });
      }
    };
  const renamedEarly = [hold(0, 'down'), add(0), on('rename', 0, 0)];
  expect(await verdictOf({ ...CARDS, Server: numbering(true) }, [...renamedEarly, on('rename', 1, 0)])).toBe('pass');
  expect(await verdictOf({ ...CARDS, Server: numbering(false) }, renamedEarly)).toBe('noLostEdit');
});

test('an id that the app chose counts only where it first appeared', async () => {
  function addRow(page: Client) {
    const id = page.read().length + 1;
    page.do({ action: 'add', args: id });
    return { token: id };
  }
  const rows: Data = {
    initial: [],
    actions: { add: { run: addRow, apply: (all, { args }) => [...all, { id: args, quantity: 2 }] } },
  };
  expect(await verdictOf(rows, [add(0), add(0), add(0)])).toBe('pass');
  expect((await run({ ...rows, Server: DropsResent }, [add(0), offline(0), add(0)])).message).toContain('"2" is lost');
  const lostAck = [add(0), hold(0, 'down'), add(0), fault('cut', 0)];
  expect((await run({ ...rows, Server: AppliesAgain }, lostAck)).message).toContain(
    'put "2" in once, but it is there twice',
  );
});

test('an id whose item its author never saw is not taken for an equal number in another field', async () => {
  const addRow = (page: Client) => {
    const id = page.snapshot.seen.length + page.outbox.length + 1;
    page.do({ action: 'add', args: id });
    return { token: id };
  };
  class Pessimistic extends Client {
    override read = () => this.snapshot.state;
  }
  const rows: Data = {
    initial: [],
    actions: {
      add: { run: addRow, apply: (all, { args }) => [...all, { id: args, quantity: 1 }] },
      remove: {
        ...REMOVE,
        targets: (all) => all.map(({ id }: any) => id),
        apply: (all, { target }) => all.filter(({ id }: any) => id !== target),
      },
    },
  };
  const steps = [hold(0, 'down'), add(0), on('remove', 1, 0), add(1), add(1)];
  expect(await verdictOf({ ...rows, Client: Pessimistic }, steps)).toBe('pass');
});

test('clearing a list may take an item that its author never saw, and nothing outside that list', async () => {
  expect(await verdictOf(CLEARS, [add(0), CHECKPOINT, offline(1), act('clear', 1), add(0)])).toBe('pass');
  const page: Data = {
    initial: { title: '', items: [] },
    actions: {
      add: { ...ADD, apply: (state, { token }) => ({ ...state, items: [...state.items, token] }) },
      clear: { removes: true, apply: (state) => ({ ...state, items: [] }) },
      setTitle: setting('title'),
    },
  };
  const steps = [...TWO_ITEMS, offline(1), act('setTitle', 1), act('clear', 0)];
  expect(await verdictOf({ ...page, Server: DropsResent }, steps)).toBe('noLostEdit');
});

test.describe('removed or lost', () => {
  test('a removal excuses the item that it took, and none that its author still showed', async () => {
    class RemovesAll extends Server {
      override apply = (items: string[], op: Op) => (op.isResent ? [] : super.apply(items, op));
    }
    const steps = [...TWO_ITEMS, offline(1), on('remove', 1, 0)];
    expect(await run(DELETES, steps)).toMatchObject({
      check: 'pass',
      waived: 'tokens gone after a removing action (1)',
    });
    expect((await run({ ...DELETES, Server: RemovesAll }, steps)).message).toContain('"med001" is lost');
  });

  test('a removal is owed as an edit is, and not if it died with its page', async () => {
    const steps = [add(0), CHECKPOINT, hold(1, 'up'), on('remove', 1, 0), fault('crash', 1)];
    expect(await verdictOf(DELETES, steps)).toBe('pass');
    expect(await verdictOf({ ...DELETES, durable: true }, steps)).toBe('noRevivedEdit');
  });

  test('a page that has yet to load has not shown a removal', async () => {
    const lost = [add(0), CHECKPOINT, hold(1, 'up'), on('remove', 1, 0), fault('crash', 1)];
    const steps = [...lost, hold(0, 'down', { letsOpen: true }), fault('reload', 0), add(0)];
    expect(await verdictOf(DELETES, steps)).toBe('pass');
  });

  test('what was removed may be brought back by an action', async () => {
    const restore = { apply: (items: string[]) => (items.includes('kab000') ? items : [...items, 'kab000']) };
    const app = { actions: { ...DELETES.actions, restore } };
    expect(await verdictOf(app, [add(0), on('remove', 1, 0), act('restore', 0)])).toBe('pass');
  });

  test('two moves that race may double an item, and one may not', async () => {
    const move = {
      ...REMOVE,
      apply: (items: string[], op: Op) => [...(REMOVE.apply!(items, op) as string[]), op.target],
    };
    class Copies extends Server {
      override apply = (items: string[], op: Op) => (op.isResent ? [...items, op.target] : super.apply(items, op));
    }
    const app = { actions: { add: ADD, move }, Server: Copies };
    const steps = [...TWO_ITEMS, offline(1), on('move', 1, 0)];
    expect(await run(app, steps)).toMatchObject({
      check: 'noDuplicateEdit',
      detail: expect.stringContaining('No two removing actions raced at its place'),
    });
    expect((await run(app, [...steps, on('move', 0, 0)])).waived).toBe('tokens doubled by racing removing actions (1)');
  });

  test("a save of the whole record needs `removes: 'anywhere'`, and the hint says so", async () => {
    const saving = (removes: true | 'anywhere'): Data => ({
      ...FORM,
      actions: {
        ...FORM.actions,
        save: { removes, sends: ['token', 'shown'], apply: (_, { shown, token }) => ({ ...shown, title: token }) },
      },
    });
    const steps = [offline(1), act('setOwner', 0), act('save', 1)];
    expect(await run(saving(true), steps)).toMatchObject({
      check: 'noLostEdit',
      hint: expect.stringMatching(/If "save" is meant to remove more .* `removes: 'anywhere'`/),
    });
    expect(await verdictOf(saving('anywhere'), steps)).toBe('pass');
    const before = [act('save', 1), offline(0), act('setOwner', 0)];
    expect(await run({ ...saving('anywhere'), Server: DropsResent }, before)).toMatchObject({
      check: 'noLostEdit',
      hint: undefined,
    });
  });
});

test('an item whose temporary id the server replaces has not changed', () => {
  const [before, after] = ['tmp-1', 'task-1'].map((id) => [{ id, title: 'kab000' }]);
  expect(changesBetween(before!, after!)).toEqual([]);
  expect(changesBetween(before!, [{ id: 'task-1', title: 'med001' }]).map(({ kind }) => kind)).toEqual([
    'removed',
    'added',
  ]);
});
