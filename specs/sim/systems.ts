// The shipped protocols, set up as a campaign would have them. Mutants swap the process and nothing else.
import * as fc from 'fast-check';
import { Abd, Paxos, Raft, abdInvariants, paxosInvariants, raftInvariants } from 'playwright-faults/protocols';

const some = (holds) => (world) => world.nodes.some(({ state }) => state !== null && holds(state));
const all = (holds) => (world) => world.nodes.every(({ state }) => holds(state));

function allFollowOneLeader(world) {
  const leader = world.nodes.find((node) => node.state.role === 'leader');
  return (
    !!leader && all((state) => state.leaderId === leader.id && state.currentTerm === leader.state.currentTerm)(world)
  );
}

export const SYSTEMS = {
  raft: {
    nodes: 5,
    process: Raft,
    until: { simTime: 3000 },
    requests: fc.nat(),
    invariants: raftInvariants,
    eventually: { allFollowOneLeader },
    graceMs: 1000,
    sometimes: {
      // A leader whose log has an entry of an earlier term took over from another.
      leaderChanged: some((state) => state.role === 'leader' && state.log[0]?.term < state.currentTerm),
      entryCommitted: some((state) => state.commitIndex > 0),
    },
  },
  paxos: {
    nodes: 3,
    process: Paxos,
    until: { simTime: 2000 },
    requests: fc.nat(),
    invariants: paxosInvariants,
    eventually: { proposersLearn: all((state) => !state.wanted || state.decided) },
    sometimes: {
      valueChosen: some((state) => state.decided),
      valueAdopted: some((state) => state.highest && state.highest.value !== state.wanted.value),
    },
  },
  abd: {
    nodes: 3,
    process: Abd,
    until: { simTime: 1000 },
    requests: fc.oneof(fc.constant({ type: 'read' }), fc.record({ type: fc.constant('write'), value: fc.nat() })),
    invariants: abdInvariants,
    eventually: { operationsEnd: all((state) => state.running.size === 0) },
    sometimes: { readSeesWrite: (world) => world.history.some(({ output }) => typeof output === 'number') },
  },
};
