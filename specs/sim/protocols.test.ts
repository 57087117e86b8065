import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { Raft, paxosInvariants, raftInvariants } from 'playwright-faults/protocols';
import { simulate } from 'playwright-faults/sim';
import { MUTANTS, systemOf } from './mutants.js';
import { campaign } from './support.js';
import { SYSTEMS } from './systems.js';

for (const [name, system] of Object.entries(SYSTEMS)) {
  test(`${name} passes a seeded campaign, with one, two and its usual number of nodes`, async () => {
    const { found, coverage } = await campaign(system, { runs: 300 });
    expect([found, coverage.vacuous, coverage.warnings]).toEqual([undefined, undefined, []]);
    for (const nodes of [1, 2])
      expect((await campaign({ ...system, nodes, graceMs: 3000 }, { runs: 50 })).found).toBeUndefined();
  });
}

for (const mutant of MUTANTS.filter(({ isDeep }) => !isDeep)) {
  test(`search finds ${mutant.protocol} ${mutant.name}`, async () => {
    const { found } = await campaign(systemOf(mutant), { runs: 20_000 });
    expect(found?.failure.check).toMatch(mutant.breaks === 'safety' ? /^invariant:/ : /^eventually:/);
  });
}

test('the protocols take any value that can travel', async () => {
  const value = fc.oneof(
    fc.uint8Array({ maxLength: 1 }),
    fc.anything({
      maxDepth: 2,
      withBigInt: true,
      withDate: true,
      withMap: true,
      withSet: true,
      withNullPrototype: true,
    }),
  );
  for (const [name, system] of Object.entries(SYSTEMS)) {
    const write = fc.record({ type: fc.constant('write'), value });
    const requests = name === 'abd' ? fc.oneof(fc.constant({ type: 'read' }), write) : value;
    expect((await campaign({ ...system, requests }, { runs: 60 })).found?.failure).toBeUndefined();
  }
});

test('one list of invariants serves many runs', async () => {
  expect((await campaign({ ...SYSTEMS.raft, invariants: raftInvariants() }, { runs: 30 })).found).toBeUndefined();
});

/** The names of the invariants that fail when the nodes go through these states. */
function brokenBy(invariants, ...moments) {
  const world = { time: 0, step: 0, nodes: [], history: [] };
  return moments.flatMap((states) => {
    Object.assign(world, {
      step: world.step + 1,
      nodes: states.map((state, index) => ({ id: index + 1, crashed: false, state })),
    });
    return invariants.filter((invariant) => invariant.check(world) !== null).map(({ name }) => name);
  });
}

test('the invariants that no mutant reaches first fire too', () => {
  const follower = (command) => ({ role: 'follower', log: [{ term: 1, command }], commitIndex: 0, applied: [] });
  expect(brokenBy(raftInvariants(), [follower('a'), follower('b')])).toEqual(['logMatching']);
  expect(brokenBy(paxosInvariants(), [{ wanted: { value: 1 }, accepted: null, decided: { value: 2 } }])).toEqual([
    'validity',
  ]);
});

test('a change in the middle of a long Raft log is noticed', () => {
  class Tampering extends Raft {
    onRequest(ctx, command) {
      if (command === 'tamper') ctx.state.log[100] = { ...ctx.state.log[100], command };
      else super.onRequest(ctx, command);
    }
  }
  const requests = Array.from({ length: 200 }, (_, request) => ({ node: 1, at: 400 + request, request }));
  requests.push({ node: 1, at: 1000, request: 'tamper' });
  const options = { seed: 1, nodes: 3, until: { simTime: 2000 }, requests, invariants: raftInvariants, trace: false };
  expect(simulate({ ...options, process: Tampering }).violation?.time).toBeGreaterThanOrEqual(1000);
});

test('countsStaleAck breaks Raft in a scripted run', () => {
  const cut = (group, start, end) => ({ groups: [group], start, end });
  const requests = [
    [1, 410],
    [1, 410],
    [3, 800],
    [1, 1900],
  ].map(([node, at], request) => ({ node, at, request }));
  // Node 2 acknowledges two entries that node 1 then loses. That arrives once node 1 leads again.
  const script = {
    nodes: 5,
    until: { simTime: 2000 },
    network: { partitions: [cut([1, 2], 400, 900), cut([3], 1100, 2000), cut([5], 1700, 2000)] },
    faults: { freezes: [{ node: 2, start: 900, end: 2000 }] },
    steps: [{ kind: 'latency', at: 470, from: 2, to: 1, type: 'Appended', byMs: 1300 }],
    requests,
    invariants: raftInvariants,
    trace: false,
  };
  // Who wins each election is up to the seed.
  const broken = (process) =>
    new Set(Array.from({ length: 200 }, (_, seed) => simulate({ ...script, seed, process }).violation?.invariant));
  expect(broken(Raft)).toEqual(new Set([undefined]));
  expect(broken(systemOf(MUTANTS.find(({ name }) => name === 'countsStaleAck')).process)).toContain('commitIsDurable');
});
