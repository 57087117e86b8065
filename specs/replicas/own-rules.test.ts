// What an app removes by a rule of its own is learned from a run without faults.
import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { CHECKPOINT, act, add, offline } from '../support/plans.js';
import { ADD, type Data, type Op } from './support/data.js';
import { rehearse, run, search, verdictOf } from './support/memory.js';
import { DropsResent, Server } from './support/server.js';

const adds = (amount: number) => Array.from({ length: amount }, (_, index) => add(index % 2));
const LAST_SIX = {
  actions: { add: { ...ADD, apply: (items: string[], { token }: Op) => [...items, token].slice(-6) } },
};

test('a window of the last items is learned, and printed', async () => {
  expect(await run(LAST_SIX, adds(8))).toMatchObject({
    check: 'pass',
    lessons: '"add" removes other edits from a list of 6',
  });
});

test('it is stored with the plan, and excuses no loss from a list that is not full', async () => {
  const invariants = { short: ([items]: string[][]) => !items!.some((item) => item.endsWith('009')) };
  const { check, plan } = await run({ ...LAST_SIX, invariants }, [...adds(8), CHECKPOINT, add(0)]);
  expect(check).toBe('invariant:short');
  expect(plan.learned.actions.add).toMatchObject({ removes: true, window: 6 });
  expect(await verdictOf({ ...LAST_SIX, Server: DropsResent }, [...adds(2), offline(0), add(0)])).toBe('noLostEdit');
});

test('a cell that is overwritten is learned, and excuses no loss in another', async () => {
  const setCell = {
    ...ADD,
    args: fc.constantFrom('left', 'right'),
    apply: (cells: object, { args, token }: Op) => ({ ...cells, [args]: token }),
  };
  const grid: Data = { initial: { left: '', right: '' }, actions: { setCell } };
  const set = (client: number, value: string) => act('setCell', client, { args: { value } });
  expect(await run(grid, [set(0, 'left'), set(1, 'left')])).toMatchObject({
    check: 'pass',
    lessons: '"setCell" removes other edits',
  });
  expect(await verdictOf({ ...grid, Server: DropsResent }, [offline(0), set(0, 'left'), set(1, 'right')])).toBe(
    'noLostEdit',
  );
});

test('what an action destroys elsewhere, once the server has it, is no rule', async () => {
  const field = (name: string) => ({ ...ADD, apply: (form: object, { token }: Op) => ({ ...form, [name]: token }) });
  class ClearsTheRest extends Server {
    override apply = (_: unknown, op: Op) => super.apply(this.data.initial, op);
  }
  const form = { initial: { title: '', owner: '' }, actions: { setTitle: field('title'), setOwner: field('owner') } };
  expect((await rehearse({ ...form, Server: ClearsTheRest })).check).toBe('noLostEdit');
});

test('an action that deletes is learned to remove, and one may name its own token and copies', async () => {
  let lastId = 8;
  const card = {
    copies: 2,
    apply: (items: string[], { token }: Op) => [...items, token, token],
    run: (page: any) => ((token) => (page.do({ action: 'card', token }), { token }))(`card-${lastId++}`),
  };
  const { check, totals, lessons } = await search({ actions: { card, clear: { apply: () => [] } } }, { runs: 3 });
  expect({ check, lessons }).toEqual({ check: 'pass', lessons: '"clear" removes other edits' });
  expect(totals.actions).toBeGreaterThan(0);
});
