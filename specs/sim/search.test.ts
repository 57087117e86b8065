import * as fc from 'fast-check';
import { expect, test } from 'playwright-faults';
import { simulate } from 'playwright-faults/sim';
import { Dice } from '../../dist/src/search/dice.js';
import { StrategicAdversary } from '../../dist/src/sim/adversary.js';
import { searchSpaceOf } from '../../dist/src/sim/search-space.js';
import { Simulation } from '../../dist/src/sim/engine/simulation.js';
import { scenarioOf } from '../../dist/src/sim/options.js';
import { strategyFor } from '../../dist/src/sim/strategy.js';
import { campaign, eventsOf, processWith } from './support.js';
import { SYSTEMS } from './systems.js';

/** Node 1 numbers its broadcasts. The others note what came, and when. */
const ticker = {
  persistent: ['sent', 'got'],
  init(ctx) {
    if (ctx.me === 1) ctx.setTimer('tick', 50);
    return { sent: 0, got: [], clock: 0 };
  },
  onTimer(ctx) {
    ctx.setTimer('tick', 50);
    ctx.broadcast({ type: 'tick', n: ++ctx.state.sent });
  },
  onMessage(ctx, from, { n }) {
    ctx.state.got.push(n);
    ctx.state.clock = ctx.now();
  },
};
const base = { nodes: 3, process: processWith(ticker), until: { simTime: 1000 }, seed: 1, runs: 300 };
const eachNode = (holds) => (world) => world.nodes.every(({ state }) => !state || holds(state, world));
const inOrder = eachNode(({ got }) => got.every((n, index) => n === index + 1));

for (const fault of ['drop', 'duplicate', 'latency', 'partition', 'crash']) {
  test(`finds a bug that needs ${fault}, and shrinks it to that one step`, async ({ sim }) => {
    const { counterexample } = await sim.search({ ...base, faults: [fault], invariants: { inOrder } });
    expect(counterexample).toMatchObject({
      kind: 'sim',
      failure: { check: 'invariant:inOrder', actions: [], faults: [fault] },
      plan: { steps: [{ kind: fault }] },
      reproduced: { failed: 1, of: 1 },
    });
  });
}

test('finds freezes by default, clock skew only when asked, and keeps to maxMs', async ({ sim }) => {
  const trueClock = { trueClock: eachNode(({ clock }, { time }) => clock <= time) };
  expect((await sim.search({ ...base, invariants: trueClock })).counterexample).toBeNull();
  const skewed = await sim.search({ ...base, faults: { clockSkew: true }, invariants: trueClock });
  expect(skewed.counterexample.plan.steps).toMatchObject([{ kind: 'clockSkew', byMs: 1 }]);

  const invariants = { keepsUp: ({ time, nodes }) => nodes[0].state.sent > time / 100 - 3 };
  const others = { drop: false, duplicate: false, latency: false, partition: false, crash: false };
  const frozen = await sim.search({ ...base, faults: others, invariants });
  expect(frozen.counterexample.plan.steps).toMatchObject([{ kind: 'freeze', node: 1 }]);
  const brief = await sim.search({ ...base, faults: { ...others, freeze: { maxMs: 2 } }, invariants });
  expect(brief.counterexample).toBeNull();
});

/** Checks that no node of a plan is under one kind of fault for longer than `maxMs` on end. */
function expectWithin(maxMs, steps) {
  const nodesOf = (step) => (step.kind === 'partition' ? (step.groups ?? [step.from, step.to]).flat() : [step.node]);
  for (const [index, step] of steps.entries()) {
    const meets = (other) =>
      other.at <= step.until && step.at <= other.until && nodesOf(other).some((id) => nodesOf(step).includes(id));
    expect([step.until <= step.at + maxMs, steps.slice(0, index).filter(meets)]).toEqual([true, []]);
  }
}

for (const kind of ['freeze', 'crash', 'partition', 'clockSkew']) {
  test(`with maxMs, one ${kind} never adds to another on a node`, async () => {
    const system = { ...base, network: { latency: [0.5, 9.5] }, faults: [kind] };
    const space = { ...(await searchSpaceOf(system)), faults: { [kind]: { maxMs: 50 } } };
    let most = 0;
    for (let seed = 0; seed < 100; seed++) {
      const adversary = new StrategicAdversary(await strategyFor(await Dice.from(seed), space), space);
      const { fired } = new Simulation(scenarioOf(system, seed), adversary).run().script;
      expectWithin(50, fired);
      most = Math.max(most, fired.length);
    }
    expect(most).toBeGreaterThan(5);
  });
}

test('the shrinker keeps to maxMs too', async ({ sim }) => {
  const others = { drop: false, duplicate: false, latency: false, partition: false, crash: false };
  const { counterexample } = await sim.search({
    ...base,
    faults: { ...others, freeze: { maxMs: 60 } },
    invariants: { keepsUp: ({ time, nodes }) => time < 50 * nodes[0].state.sent + 150 },
  });
  expect(counterexample.plan.steps.length).toBeGreaterThan(1);
  expectWithin(60, counterexample.plan.steps);
});

test('finds a bug that needs a crash between two sends', async ({ sim }) => {
  const onRequest = (ctx) => {
    ctx.state.got.push('half');
    ctx.broadcast({ type: 'tick', n: 0 });
    ctx.state.got.pop();
  };
  const { counterexample } = await sim.search({
    ...base,
    process: processWith({ ...ticker, onRequest }),
    requests: fc.constant(0),
    invariants: { whole: eachNode(({ got }) => !got.includes('half')) },
  });
  expect(counterexample.plan.steps).toMatchObject([{ kind: 'request' }, { kind: 'crash', afterSends: 1 }]);
});

test('requests go only to nodes that take them, and shrink by their arbitrary', async ({ sim }) => {
  const server = processWith({ onRequest: (ctx, { amount }) => void (ctx.state.isRich = amount >= 1000n) });
  const { counterexample } = await sim.search({
    ...base,
    nodes: 2,
    process: [processWith({}), server],
    requests: fc.nat(1050).map((amount) => ({ amount: BigInt(amount) })),
    invariants: { modest: eachNode((state) => !state.isRich) },
  });
  const value = { amount: { $type: 'bigint', value: '1000' } };
  expect(counterexample.plan.steps).toMatchObject([{ kind: 'request', at: 0, node: 2, request: { value } }]);
});

test('an eventually is owed only after a request, where there are requests', async ({ sim }) => {
  const onRequest = (ctx) => {
    ctx.state.isDone = true;
    ctx.broadcast({ type: 'done' });
  };
  const system = {
    ...base,
    process: processWith({ persistent: ['isDone'], onRequest, onMessage: (ctx) => void (ctx.state.isDone = true) }),
    requests: fc.nat(),
    eventually: { allDone: eachNode((state) => state.isDone) },
  };
  expect((await sim.search({ ...system, faults: ['latency', 'duplicate', 'freeze'] })).counterexample).toBeNull();
  const { failure, plan } = (await sim.search({ ...system, faults: ['drop'] })).counterexample;
  expect([failure.check, ...plan.steps.map(({ kind }) => kind)]).toEqual(['eventually:allDone', 'request', 'drop']);
});

test('a campaign that is bounded by steps alone still places its faults', async ({ sim }) => {
  const { counterexample } = await sim.search({
    ...base,
    until: { steps: 60 },
    faults: ['crash'],
    invariants: { inOrder },
  });
  expect(counterexample.plan.steps).toHaveLength(1);
});

test('an eventually has the same grace in a campaign as in a scripted run', async () => {
  const eventually = { late: ({ time }) => time >= 800 };
  for (const until of [{ simTime: 10_000, steps: 10 }, { steps: 10 }]) {
    const system = { ...base, until, faults: ['drop'], eventually };
    expect((await campaign(system, { runs: 20 })).found).toBeUndefined();
  }
  const { found, driver } = await campaign({ ...base, eventually, graceMs: 300 }, { runs: 1 });
  expect(driver.script(found.plan)).toContain('  graceMs: 300,\n');
});

test('a run that only fails while it waits for a fault that is yet to come is not called nondeterministic', async () => {
  const system = {
    ...base,
    until: { steps: 60 },
    eventually: { atOnce: () => true },
    invariants: { short: ({ step }) => step <= 60 },
  };
  expect((await campaign(system, { runs: 300, ignore: () => true })).totals.runs).toBe(300);
});

test('a failure with no fault hints at invariants that remember other runs', async () => {
  const makeInvariants = () => {
    let first;
    return { sameDraw: ({ nodes }) => (first ??= nodes[0].state.draw) === nodes[0].state.draw };
  };
  const system = { ...base, faults: ['drop'], process: processWith({ init: (ctx) => ({ draw: ctx.random() }) }) };
  const { shrink } = await campaign({ ...system, invariants: makeInvariants() }, { runs: 5 });
  expect((await shrink()).hint).toContain('invariants: () =>');
  expect((await campaign({ ...system, invariants: makeInvariants }, { runs: 5 })).found).toBeUndefined();
  expect((await (await campaign({ ...base, invariants: { inOrder } }, { runs: 300 })).shrink()).hint).toBeUndefined();
});

test('a failure after a crash hints at a persistent field that the state did not have', async ({ sim }) => {
  const process = processWith({ ...ticker, persistent: ['snet'] });
  const faults = { crashes: [{ node: 1, at: 120, restartAt: 130 }] };
  const options = { seed: 1, nodes: 2, process, until: base.until, faults, invariants: { inOrder } };
  await expect(sim.run(options)).rejects.toThrow('Hint: "persistent" lists "snet", but no node has such a field');
});

test('a fault is missing only while it has something to act on', async () => {
  const coverageOf = async (options, runs) =>
    (await campaign({ ...base, process: processWith({ ...ticker, onRequest() {} }), ...options }, { runs })).coverage;
  const all = await coverageOf({ requests: fc.nat() }, 40);
  expect([all.missing, all.unmet, Object.keys(all.actions)]).toEqual([[], undefined, ['request']]);
  expect(Math.min(...Object.values<number>(all.faults))).toBeGreaterThan(0);
  expect(await coverageOf({ nodes: 1 }, 40)).toMatchObject({ missing: [], faults: { drop: 0, partition: 0 } });
  const faults = { drop: { maxRate: 1e-12 }, latency: { maxRate: 0 } };
  const rare = await coverageOf({ faults, sometimes: { flies: () => false } }, 40);
  expect(rare.missing).toEqual(['drop never fired', '"flies" was never true']);
});

test('a check that fails in every run hides no other, and is left out only where it comes first', async ({ sim }) => {
  const invariants = {
    early: ({ time, nodes }) => time < 200 || nodes.some(({ crashed }) => crashed) || 'It is late.',
    up: ({ time, nodes }) => time > 100 || nodes.every(({ crashed }) => !crashed) || 'One is down.',
    late: ({ time }) => time < 900,
  };
  const eventually = { never: () => false };
  const { counterexamples } = await sim.search({ ...base, invariants, eventually, maxFindings: 4 });
  expect(
    counterexamples.map(({ failure, plan, reproduced }) => [failure.check, plan.without?.length, reproduced.failed]),
  ).toEqual([
    ['invariant:early', undefined, 1],
    ['invariant:late', 1, 1],
    ['eventually:never', 2, 1],
    ['invariant:up', undefined, 1],
  ]);
});

test('a campaign fails if it never reaches a sometimes, or if nothing happens', async ({ sim }) => {
  const sometimes = { ticks: ({ time }) => time > 0, flies: () => false };
  await expect(sim.fuzz({ ...base, runs: 5, sometimes })).rejects.toThrow('"sometimes" condition "flies"');
  await expect(sim.fuzz({ ...base, runs: 5, process: processWith({}) })).rejects.toThrow('no node sent a message');
});

test('nondeterminism is an error that names the first event that differs', async ({ sim }) => {
  const onTimer = (ctx) => ctx.broadcast({ type: 'tick', n: Math.random() });
  await expect(sim.fuzz({ ...base, process: processWith({ ...ticker, onTimer }) })).rejects.toThrow(
    /not deterministic.* at event 5:\n {2}\{"t":50,"type":"send".*\n {2}\{"t":50,"type":"send"/,
  );
  const onRestart = (ctx) => ctx.log('up', Math.random());
  await expect(
    sim.fuzz({ ...base, faults: ['crash'], process: processWith({ ...ticker, onRestart }) }),
  ).rejects.toThrow('"text":"up"');
  let crashes = 0;
  const flaky = ({ nodes }) => !nodes[1].crashed || ++crashes !== 500;
  await expect(sim.fuzz({ ...base, invariants: { flaky } })).rejects.toThrow('not deterministic');
});

test('mistakes in the options are named', async ({ sim }) => {
  await expect(sim.fuzz({ ...base, faults: ['partiton'] })).rejects.toThrow('Did you mean "partition"?');
  await expect(sim.fuzz({ ...base, faults: new Set(['drop']) })).rejects.toThrow('must be a list of names');
  await expect(sim.fuzz({ ...base, network: { dropRate: 0.1 } })).rejects.toThrow('has no option "dropRate"');
  await expect(sim.fuzz({ ...base, requests: fc.nat() })).rejects.toThrow('no node has an onRequest');
  const requests = fc.nat().map((n) => ({
    commands: [
      new (class Add {
        n = n;
      })(),
    ],
  }));
  await expect(sim.fuzz({ ...base, process: processWith({ onRequest() {} }), requests })).rejects.toThrow(
    'request.commands[0] is an instance of Add',
  );
});

test('a stored plan is checked against its schema and the number of nodes', async () => {
  const { driver } = await campaign(base, { runs: 0 });
  const revive = (step) => () => driver.revive({ seed: 1, steps: [step] }, 'kept.json');
  expect(revive({ kind: 'melt', at: 1 })).toThrow('kept.json is not valid');
  expect(revive({ kind: 'partition', at: 1, groups: [[4]] })).toThrow('names node 4, but there are only 3');
  expect(revive({ kind: 'crash', at: 5, until: 4, node: 1 })).toThrow('ends before it begins');
});

for (const [name, system] of Object.entries(SYSTEMS)) {
  test(`${name}: the steps that an adversary chose give the same run, and any subset of them runs`, async () => {
    const { sometimes: _, requests: __, ...plain } = { ...system, network: { latency: [0, 8] } };
    const space = await searchSpaceOf({ ...system, faults: { clockSkew: true } });
    for (let seed = 0; seed < 60; seed++) {
      const dice = await Dice.from(seed);
      const adversary = new StrategicAdversary(await strategyFor(dice, space), space);
      const sim = new Simulation({ ...scenarioOf(plain, seed), trace: true }, adversary).run();
      const steps = JSON.parse(JSON.stringify(sim.script.fired));
      const withoutHeader = (jsonl) => jsonl.slice(jsonl.indexOf('\n'));
      const again = simulate({ ...plain, seed, steps });
      expect(withoutHeader(again.jsonl) === withoutHeader(sim.tracer.text()), `seed ${seed}`).toBe(true);
      expect(
        simulate({ ...plain, seed, steps: steps.filter(() => dice.chance(0.5)), trace: false }).violation,
      ).toBeNull();
    }
  });
}

test('old messages that a chase delivers again are ordinary steps, within maxMs and maxSteps', async () => {
  for (const latency of [
    [1, 10],
    [0.5, 9.5],
  ]) {
    const { sometimes: _, requests: __, ...plain } = { ...SYSTEMS.raft, network: { latency } };
    const space = await searchSpaceOf({ ...SYSTEMS.raft, network: { latency }, faults: { duplicate: { maxMs: 600 } } });
    const chase = { targets: ['role=leader'], echoRate: 1, aimRate: 1, fieldShare: 0, maxInForce: 1, messageRates: {} };
    const echoes = [];
    for (let seed = 0; seed < 20; seed++) {
      const drawn = await strategyFor(await Dice.from(seed), space, 24);
      const strategy = { ...drawn, ...chase, kinds: ['partition'], from: 0, to: 2400, typicalMs: 2400 };
      const sim = new Simulation(
        { ...scenarioOf(plain, seed), trace: true },
        new StrategicAdversary(strategy, space),
      ).run();
      const steps = sim.script.fired;
      const [ours, theirs] = [sim.tracer.text(), simulate({ ...plain, seed, steps }).jsonl];
      expect(ours.slice(ours.indexOf('\n')) === theirs.slice(theirs.indexOf('\n')), `seed ${seed}`).toBe(true);
      expect(steps.length).toBeLessThanOrEqual(24);
      echoes.push(...steps.filter(({ kind }) => kind === 'duplicate'));
    }
    expect(echoes.length).toBeGreaterThan(5);
    expect(Math.max(...echoes.map(({ byMs }) => byMs))).toBeLessThanOrEqual(600);
  }
});

test('sim.run attaches the trace, and fails on a violation with its story', async ({ sim }, testInfo) => {
  const { runs: _, ...options } = { ...base, invariants: { inOrder } };
  expect(eventsOf((await sim.run(options)).jsonl, 'violation')).toEqual([]);
  await expect(sim.run({ ...options, faults: { crashes: [{ node: 2, at: 20, restartAt: 70 }] } })).rejects.toThrow(
    /^invariant:inOrder: .*1\. At 20 ms, node 2 crashes; it restarts at 70 ms\..*node 2: \{ sent: 0, got: \[ 2 \]/s,
  );
  expect(new Set(testInfo.attachments.filter(({ name }) => name === 'trace.jsonl').map(({ path }) => path)).size).toBe(
    2,
  );
  expect(testInfo.attachments.map(({ name }) => name)).toContain('timeline.html');
});
