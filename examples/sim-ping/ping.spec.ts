import { expect, test } from 'playwright-faults';
import { Ping } from './ping.js';

test.sim('ping survives faults', async ({ sim }) => {
  await sim.fuzz({
    nodes: 3,
    process: Ping,
    until: { simTime: 1000 },
    invariants: {
      neverAnswersItself: ({ nodes }) => nodes.every(({ id, state }) => !state?.answered.includes(id)),
    },
    eventually: { allAdvance: ({ nodes }) => nodes.every(({ state }) => state !== null && state.round > 3) },
    sometimes: { oneIsDown: ({ nodes }) => nodes.some((node) => node.crashed) },
    runs: 300,
  });
});

test('ping goes on after a partition and a crash', async ({ sim }) => {
  const { nodes } = await sim.run({
    seed: 1,
    nodes: 3,
    process: Ping,
    until: { simTime: 600 },
    network: { latency: [10, 30], partitions: [{ groups: [[1], [2, 3]], start: 0, end: 200 }] },
    faults: { crashes: [{ node: 2, at: 300, restartAt: 350 }] },
  });
  for (const { state } of nodes) expect(state?.round).toBeGreaterThan(2);
});
