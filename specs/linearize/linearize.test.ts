import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { checkLinearizable, checkLinearizableAsync } from '../../src/linearize/index.js';
import { parseTrace } from '../../src/format/trace-reader.js';
import { WHY_SKIPPED, isAbsent, publishedHistories } from './published.js';

const register = {
  initial: 0,
  step(state, { input, output, pending }) {
    if (input === 'read') return pending || output === state ? { state } : null;
    return { state: input === 'double' ? state * 2 : input };
  },
};

test("agrees with Porcupine's verdicts", () => {
  test.skip(isAbsent, WHY_SKIPPED);
  for (const { file, model, history, verdict } of publishedHistories()) {
    expect(checkLinearizable(model, history).verdict, file).toBe(verdict);
  }
});

function hasOrderByBruteForce(history, order = [], state = 0) {
  const comesAfter = (a, b) => history[a].after.some((earlier) => earlier === b || comesAfter(earlier, b));
  const left = [...history.keys()].filter((index) => !order.includes(index));
  if (left.every((index) => history[index].end === undefined)) return true;
  return left.some((index) => {
    if (order.some((placed) => history[index].end < history[placed].start || comesAfter(placed, index))) return false;
    const next = register.step(state, { ...history[index], pending: history[index].end === undefined });
    return next && hasOrderByBruteForce(history, [...order, index], next.state);
  });
}

test('agrees with brute force, with pending operations, equal times, `after` and an async step', async () => {
  const operation = fc.record({
    input: fc.constantFrom('read', 'read', 'double', 1, 2),
    output: fc.constantFrom(0, 1, 2, 4),
    start: fc.nat(5),
    length: fc.option(fc.nat(4), { nil: undefined, freq: 3 }),
    back: fc.nat(6),
  });
  const verdicts = new Set();
  const property = fc.asyncProperty(fc.array(operation, { maxLength: 6 }), async (operations) => {
    const history = operations.map(({ length, back, ...rest }, index) => ({
      ...rest,
      end: length === undefined ? undefined : rest.start + length,
      after: back < index ? [back] : [],
    }));
    const model = { ...register, step: async (state, call) => register.step(state, call) };
    const { verdict } = await checkLinearizableAsync(model, history);
    verdicts.add(verdict);
    return verdict === (hasOrderByBruteForce(history) ? 'linearizable' : 'not-linearizable');
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(verdicts.size).toBe(2);
});

test('names the operation that cannot be placed, in words and in a trace', () => {
  const result = checkLinearizable(register, [
    { input: 1, start: 0, end: 10 },
    { input: 'read', output: 1, start: 1, end: 2 },
    { input: 'read', output: 0, start: 3, end: 4 },
  ]);
  expect(result).toMatchObject({ verdict: 'not-linearizable', unplaceable: 2, order: [0, 1] });
  expect(result.explanation).toContain("Operation #2 'read' → 0 (3 to 4) cannot be placed.");
  const [header, ...events] = result.jsonl
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(header.lanes).toHaveLength(2);
  expect(events).toMatchObject([{ order: 0 }, { order: 1 }, { lane: '2', unplaceable: true }, { type: 'violation' }]);
});

test('the trace of a history with infinite times opens', () => {
  const { jsonl } = checkLinearizable(register, [
    { input: 1, start: -Infinity, end: Infinity },
    { input: 'read', output: 1, start: 1, end: 2 },
    { input: 'read', output: 2, start: 3, end: Infinity },
  ]);
  expect(parseTrace(jsonl, 'history').events.map(({ t, end }) => [t, end])).toEqual([
    [1, undefined],
    [1, 2],
    [3, undefined],
    [3, undefined],
  ]);
});

const concurrentAdds = (amount, key = 'a') => [
  ...Array.from({ length: amount }, (_, add) => ({ input: { key, add }, start: 0, end: 1 })),
  { input: { key }, start: 2, end: 3 },
];
const collector = (initial, add) => ({
  initial,
  partition: (input) => input.key,
  step: (state, { input }) => (input.add === undefined ? null : { state: add(state, input.add) }),
});
const list = collector([], (items, item) => [...items, item]);

test('compares states by value', () => {
  const set = collector(new Set(), (items, item) => new Set([...items, item]));
  const record = collector({}, (items, item) => ({ ...items, [`k${item}`]: new Map([[1n, item]]) }));
  const bytes = collector({}, (items, item) => ({ ...items, [item]: new Uint8Array(item % 2) }));
  for (const model of [set, record, bytes]) {
    expect(checkLinearizable(model, concurrentAdds(10)).verdict).toBe('not-linearizable');
  }
});

test('never takes two states for one because of what they hide', () => {
  class Private {
    #items;
    constructor(items) {
      this.#items = items;
      this.size = items.length;
    }
    get items() {
      return this.#items;
    }
  }
  const key = Symbol('items');
  const hiders = [
    (items) => new Private(items),
    (items) => Object.defineProperty({ size: items.length }, 'items', { value: items }),
    (items) => ({ [key]: items }),
    (items) => Object.assign([], { items }),
    (items) => Object.assign(new Map(), { items }),
  ];
  const history = [
    { input: 'a', start: 0, end: 5 },
    { input: 'b', start: 0, end: 6 },
    { input: 'first', output: 'b', start: 7, end: 8 },
  ];
  for (const hide of hiders) {
    const step = (state, { input, output }) => {
      const items = state.items ?? state[key];
      if (input === 'first') return items[0] === output ? { state } : null;
      return { state: hide([...items, input]) };
    };
    expect(checkLinearizable({ initial: hide([]), step }, history).verdict).toBe('linearizable');
  }
});

test('says unknown past its budget, but a hard key hides no wrong one', async () => {
  const hard = concurrentAdds(30);
  expect(checkLinearizable(list, hard, { budgetMs: 20 }).verdict).toBe('unknown');
  const slow = { ...list, step: async (state, call) => list.step(state, call) };
  expect((await checkLinearizableAsync(slow, hard, { budgetMs: 20 })).verdict).toBe('unknown');
  expect(checkLinearizable(list, [...hard, ...concurrentAdds(1, 'b')]).explanation).toContain("on the key 'b'");
});

test('an async step that is not waited for leaves no unhandled rejection', async () => {
  const history = concurrentAdds(1);
  const broken: any = {
    ...list,
    async step() {
      for (const end = performance.now() + 2; performance.now() < end;);
      throw new Error('too late');
    },
  };
  expect((await checkLinearizableAsync(broken, history, { budgetMs: 0 })).verdict).toBe('unknown');
  expect(() => checkLinearizable(broken, history)).toThrow('must be synchronous');
  // The runner fails this test on such a rejection, which Node reports in a later turn.
  await new Promise((resolve) => setImmediate(resolve));
});

test('checks a history of 100,000 operations', () => {
  const history = Array.from({ length: 100_000 }, (_, time) => ({ input: time, start: time, end: time + 3 }));
  expect(checkLinearizable(register, history).order).toHaveLength(100_000);
});

test('names mistakes in the model, the history and the options', () => {
  const one = [{ input: 1, start: 0, end: 1 }];
  const withStep = (step) => () => checkLinearizable({ initial: [], step }, one);
  expect(withStep(() => true)).toThrow('must return { state }');
  expect(withStep(async () => null)).toThrow('must be synchronous');
  expect(withStep((state) => state.push(1) && { state })).toThrow('changed the state');
  expect(() => checkLinearizable(register, [{ input: 1, start: 2, end: 1 }])).toThrow('history[0] ends at 1');
  expect(() => checkLinearizable(register, [{ input: 1 }])).toThrow('history[0].start must be a number');
  expect(() => checkLinearizable(register, [{ input: 1, start: 1, ends: 2 }])).toThrow('Did you mean "end"?');
  expect(() => checkLinearizable(register, one, { budgetMS: 1 })).toThrow('Did you mean "budgetMs"?');
});

test('a misspelt partition is refused, and other fields of a model are its own', () => {
  const model = { initial: 0, step: () => null, describe: String };
  expect(checkLinearizable(model, []).verdict).toBe('linearizable');
  expect(() => checkLinearizable({ ...model, partiton: String }, [])).toThrow('Did you mean "partition"?');
});
