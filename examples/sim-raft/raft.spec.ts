import * as fc from 'fast-check';
import { expect, test } from 'playwright-faults';
import { Raft, raftInvariants } from 'playwright-faults/protocols';
import { scenario } from './scenario.js';
import { storyOf } from './story.js';

test('Raft through a partition and a crash', async ({ sim }, testInfo) => {
  const { jsonl, nodes } = await sim.run(scenario);
  const [applied, ...others] = nodes.map((node) => node.state?.applied);
  for (const other of others) expect(other).toEqual(applied);

  console.log(storyOf(jsonl).join('\n'));
  console.log(`\nAll five nodes applied ${applied?.join(', ')}. What only a minority took was never committed.`);
  for (const { name, path } of testInfo.attachments) console.log(`${name}: ${path}`);
});

test.sim('Raft under random faults', async ({ sim }) => {
  await sim.fuzz({
    nodes: 5,
    process: Raft,
    until: { simTime: 3000 },
    requests: fc.nat(),
    invariants: raftInvariants,
    eventually: { hasLeader: ({ nodes }) => nodes.some(({ state }) => state?.role === 'leader') },
    sometimes: {
      leaderChanged: ({ nodes }) =>
        nodes.some(
          ({ state }) => state?.role === 'leader' && state.log.some((entry) => entry.term < state.currentTerm),
        ),
      entryCommitted: ({ nodes }) => nodes.some(({ state }) => state !== null && state.commitIndex > 0),
    },
    runs: 1000,
  });
});
