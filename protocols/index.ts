export { abdInvariants } from './abd-invariants.js';
export { Abd, type AbdRequest, type AbdState } from './abd.js';
export { paxosInvariants } from './paxos-invariants.js';
export { Paxos, type PaxosState } from './paxos.js';
export { raftInvariants } from './raft-invariants.js';
export { Raft, type RaftState } from './raft.js';
