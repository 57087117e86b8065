import { Raft, type RaftState, raftInvariants } from 'playwright-faults/protocols';
import type { SimulateOptions } from 'playwright-faults/sim';

/** With this seed, the partition cuts off the first leader, and the crash hits the second. */
export const scenario: SimulateOptions<RaftState, string> = {
  seed: 2,
  nodes: 5,
  process: Raft,
  invariants: raftInvariants,
  until: { simTime: 2200 },
  network: {
    latency: [5, 15],
    partitions: [
      {
        groups: [
          [1, 2],
          [3, 4, 5],
        ],
        start: 400,
        end: 1100,
      },
    ],
  },
  faults: { crashes: [{ node: 3, at: 1300, restartAt: 1900 }] },
  requests: [
    { node: 1, at: 300, request: 'x=1' },
    { node: 1, at: 500, request: 'x=2' },
    { node: 4, at: 900, request: 'x=3' },
    { node: 5, at: 1750, request: 'x=4' },
  ],
};
