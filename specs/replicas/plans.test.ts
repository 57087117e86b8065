import { runInThisContext } from 'node:vm';
import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { MAX_POSITIONS, tokenAt, tokenCounter, tokensIn } from '../../src/base/tokens.js';
import { encode } from '../../src/format/codec.js';
import { ReplicasDriver } from '../../src/replicas/driver.js';
import { FAULT_NAMES } from '../../src/replicas/faults/index.js';
import { resolveOptions } from '../../src/replicas/options.js';
import { generate } from '../../src/replicas/plan/generate.js';
import { scriptOf } from '../../src/replicas/plan/script.js';
import { guessesFor } from '../../src/replicas/plan/simplify.js';
import { Dice } from '../../src/search/dice.js';
import { isSimpler, shrink } from '../../src/search/shrinker.js';

const run = () => {};
const facts = { changesState: true, showsToken: true, removes: false };
const learned = {
  actions: { add: facts, move: facts, wipe: facts },
  actionMs: 5,
  syncMs: 5,
  recoveryMs: 0,
  streams: 1,
};
const actions = { add: run, move: { args: fc.nat(50), run }, wipe: { removes: true, run } };

function setUp(options = {}) {
  const spec = resolveOptions({
    open: run,
    read: run,
    actions,
    faults: FAULT_NAMES,
    server: { restart: run },
    ...options,
  } as any);
  const planOf = async (seed: number, index: number) =>
    generate(spec, learned, Object.keys(spec.faults) as any, await Dice.from(seed), index);
  return { planOf, driver: new ReplicasDriver(undefined as any, spec) };
}

const seeded = fc.tuple(fc.nat(), fc.nat(30));

test('a seed gives one plan, which fits its schema, its options and its limit', async () => {
  await fc.assert(
    fc.asyncProperty(
      seeded,
      fc.integer({ min: 2, max: 8 }),
      fc.integer({ min: 1, max: 120 }),
      async ([seed, index], clients, maxSteps) => {
        const { planOf, driver } = setUp({ clients, maxSteps, readOnly: [seed % clients] });
        const plan = await planOf(seed, index);
        expect(driver.revive(JSON.parse(JSON.stringify(plan)), 'file')).toEqual(await planOf(seed, index));
        expect(plan.steps.length).toBeLessThanOrEqual(maxSteps);
        expect(plan.steps.filter((step) => step.kind === 'action' && step.client === seed % clients)).toEqual([]);
        expect(driver.describe(plan)).toHaveLength(plan.steps.length);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

test("a campaign's first plan has a fault, however short it must be and whichever are on", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.oneof(fc.constantFrom(1, 2), fc.integer({ min: 3, max: 60 })),
      fc.uniqueArray(fc.constantFrom(...FAULT_NAMES), { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 3 }),
      async (seed, maxSteps, faults, clients) => {
        const { steps } = await setUp({ maxSteps, faults, clients }).planOf(seed, 0);
        expect(steps.some(({ kind }) => kind !== 'action')).toBe(true);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test('a campaign has every fault, one-client runs, and at least half its runs with no removing action', async () => {
  const { planOf } = setUp({ maxSteps: 100 });
  const plans = await Promise.all(Array.from({ length: 100 }, (_, index) => planOf(index, index)));
  expect(new Set(plans.flatMap(({ steps }) => steps.map(({ kind }) => kind)))).toEqual(
    new Set(['action', ...FAULT_NAMES]),
  );
  expect(plans.some(({ clients }) => clients.length === 1)).toBe(true);
  const removing = plans.filter(({ steps }) => steps.some((step) => step.kind === 'action' && step.action === 'wipe'));
  expect(removing.length).toBeGreaterThan(5);
  expect(removing.length).toBeLessThanOrEqual(50);
});

test('a long plan with no faults goes on when every writer is in the middle of an action', async () => {
  const { planOf } = setUp({
    clients: 1,
    faults: [],
    maxSteps: 60,
    actions: { add: { run, begin: run, finish: run } },
  });
  for (let seed = 0; seed < 10; seed++) expect((await planOf(seed, 4)).steps).toHaveLength(60);
});

test('steps, clients and values all shrink, each time to a simpler plan that is still valid', async () => {
  const { planOf, driver } = setUp({ maxSteps: 60 });
  const isBig = (step: any) => step.action === 'move' && step.args.value >= 7;
  const fails = ({ steps }: any) => new Set(steps.filter(isBig).map(({ client }: any) => client)).size >= 2;
  const plans = (await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((seed) => planOf(seed, 30)))).filter(fails);
  expect(plans.length).toBeGreaterThan(1);
  for (let best of plans) {
    const failed = (plan: any): any => ({ verdict: 'fail', plan, failure: { check: 'toy', message: '' } });
    await shrink(driver, {
      from: failed(best),
      deadline: Infinity,
      test: async (plan) => (fails(driver.revive(plan, 'file')) ? failed(plan) : undefined),
      onImproved({ plan }) {
        expect(isSimpler(driver, plan, best)).toBe(true);
        best = plan;
      },
    });
    expect(best).toMatchObject({
      clients: [0, 1],
      checkpoints: [],
      joins: [],
      steps: [{ args: { value: 7 } }, { args: { value: 7 } }],
    });
  }
});

test('a plan is steadied by other pauses before its fault, then by a hold around its edit if holds are on', () => {
  const steps = [
    { kind: 'action', at: 2, client: 1, action: 'add', pace: 70 },
    { kind: 'reload', at: 5, client: 1 },
  ];
  const steadier = (options = {}) => {
    const { driver } = setUp(options);
    const plans = [...driver.steadier({ clients: [0, 1], checkpoints: [], joins: [], learned, steps } as any)];
    return plans.map((plan) => driver.describe(driver.revive(plan, 'file')));
  };
  expect(steadier({ faults: ['reload'] }).map(([first]) => /comes (.*)\)/.exec(first!)![1])).toEqual([
    'after 150 ms',
    'after 30 ms',
    'after 300 ms',
    'at once',
  ]);
  expect(steadier()[4]![0]).toBe(
    'client 1: what it receives is held back until after step 2, then let through one by one',
  );
});

test('two clients that edit apart are often given the same arguments', async () => {
  const { planOf } = setUp({ actions: { move: { args: fc.nat(), run } } });
  const plans = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((seed) => planOf(seed, 0)));
  const areSame = plans.map(({ steps: [, one, other] }: any) => one.args.value === other.args.value);
  expect(new Set(areSame)).toEqual(new Set([true, false]));
});

test('and often the same target', async () => {
  const { planOf } = setUp({ actions: { move: { targets: () => [], run } } });
  const plans = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((seed) => planOf(seed, 0)));
  const areSame = plans.map(({ steps: [, one, other] }: any) => one.targetIndex === other.targetIndex);
  expect(new Set(areSame)).toEqual(new Set([true, false]));
});

test('a stored plan that names an action which is gone says so', async () => {
  const plan = {
    clients: [0],
    checkpoints: [],
    joins: [],
    learned,
    steps: [{ kind: 'action', at: 0, client: 0, action: 'moved' }],
  };
  expect(() => setUp().driver.revive(plan, 'kept.json')).toThrow(
    'kept.json names an action that no longer exists: "moved". Did you mean "move"?',
  );
});

test('no splice of two tokens makes a third', () => {
  const tokens = Array.from({ length: MAX_POSITIONS + 100 }, (_, position) => tokenAt(position));
  expect(new Set(tokens.map((token) => token.slice(0, 3))).size).toBe(tokens.length);
  fc.assert(
    fc.property(
      fc.constantFrom(...tokens),
      fc.constantFrom(...tokens),
      fc.nat(6),
      fc.nat(6),
      (one, other, end, start) =>
        tokensIn(one.slice(0, end) + other.slice(start)).every((token) => token === one || token === other),
    ),
    { seed: 1, numRuns: 5000 },
  );
  expect(
    ['card-1', 'kab000'].map(tokenCounter(JSON.stringify(['card-1', 'card-12', 'x\ncard-1', 'kab000kab000']))),
  ).toEqual([2, 2]);
});

test('every plan can start on an empty document and shows tokens, and a first plan loses only edits that have one', async () => {
  const toggle = { when: () => false, run };
  const spec = resolveOptions({ open: run, read: run, actions: { toggle, add: run } } as any);
  const known = { ...learned, actions: { add: facts, toggle: { ...facts, showsToken: false } } };
  const actionsOf = async (seed: number, index: number) => {
    const { steps } = await generate(spec, known, ['hold', 'cut', 'offline'], await Dice.from(seed), index);
    return [...new Set(steps.flatMap((step) => (step.kind === 'action' ? [step.action] : [])))].sort();
  };
  for (let seed = 0; seed < 20; seed++) {
    expect(await actionsOf(seed, 0)).toEqual(['add', 'toggle']);
    expect(await actionsOf(seed, 1)).toEqual(['add']);
    expect(await actionsOf(seed, 3)).toContain('add');
  }
});

test('a script lets held messages go in the order that its plan does, and takes a trap away', () => {
  const steps = [
    { at: 0, kind: 'hold', client: 0, direction: 'down', release: 'newestFirst' },
    { at: 1, kind: 'resend', client: 0, until: 2 },
    { at: 2, kind: 'action', client: 0, action: 'add' },
  ];
  expect(scriptOf({ clients: [0], steps, checkpoints: [], joins: [], learned } as any)).toMatch(
    /hold\('down', \{ release: 'newestFirst' \}\);\n.*\n.*heal\('resend'\);\n.*act\('add'.*\n.*group\.check/,
  );
});

test('a script has code for any arguments that a plan can store', () => {
  const args = { due: new Date(5), tags: new Set(['a']), files: [new Map([[1n, Uint8Array.of(7)]])] };
  const steps = [{ at: 0, kind: 'action', client: 0, action: 'add', args: { value: encode(args) } }];
  const script = scriptOf({ clients: [0], steps, checkpoints: [], joins: [], learned } as any);
  const [, options] = /act\('add', (.*)\);/.exec(script)!;
  expect(runInThisContext(`(${options})`).args).toEqual(args);
});

test('an early guess keeps the suspected actions, and gives them all their simplest arguments', async () => {
  const onCell = { args: fc.nat(5), run };
  const spec = resolveOptions({ open: run, read: run, actions: { add: onCell, move: onCell } } as any);
  const steps = ['add', 'add', 'move'].map((action, at) => ({
    at,
    kind: 'action',
    client: at,
    action,
    args: { value: 5 },
  }));
  const plan = { clients: [0, 1, 2], steps, checkpoints: [1], joins: [], learned, suspects: [1, 2] };
  const guesses = [];
  for await (const guess of guessesFor(plan as any, spec)) guesses.push(guess.steps);
  expect(guesses[1]).toMatchObject([
    { action: 'add', client: 0, args: { value: 0 } },
    { action: 'move', client: 1, args: { value: 0 } },
  ]);
});
