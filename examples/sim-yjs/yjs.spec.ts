import * as fc from 'fast-check';
import { type SimOptions, expect, test } from 'playwright-faults';
import { type Edit, Peer, type PeerState } from './peer.js';

const system: SimOptions<PeerState, Edit> = {
  nodes: 3,
  process: Peer,
  until: { simTime: 1000 },
  requests: fc.record({ share: fc.constantFrom(0, 0.5, 1), text: fc.stringMatching(/^[a-z]{1,4}$/) }),
  eventually: { converges: ({ nodes }) => new Set(nodes.map(({ state }) => state?.text)).size === 1 },
  runs: 200,
};

test.sim('Yjs documents converge', async ({ sim }) => {
  await sim.fuzz(system);
});

test('peers that never ask what they missed do not', async ({ sim }) => {
  class TrustingPeer extends Peer {
    override onTimer(): void {}
  }
  const { counterexample } = await sim.search({ ...system, process: TrustingPeer });
  expect(counterexample?.failure.check).toBe('eventually:converges');
  // One edit, and one fault that keeps it from a peer.
  expect(counterexample?.plan.steps).toHaveLength(2);
});
