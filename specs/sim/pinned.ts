// Runs whose traces must never change, on any Node: a stored plan replays only while they stay the same.
import { createHash } from 'node:crypto';
import { Abd, Paxos } from 'playwright-faults/protocols';
import { simulate } from 'playwright-faults/sim';
import { Ping } from '../../examples/sim-ping/ping.js';
import { scenario } from '../../examples/sim-raft/scenario.js';
import { Peer } from '../../examples/sim-yjs/peer.js';

const stormy = {
  seed: 7,
  nodes: 3,
  until: { simTime: 1500 },
  network: {
    latency: [0.5, 20.25],
    dropRate: 0.1,
    duplicateRate: 0.1,
    partitions: [{ from: [1], to: [2], start: 50, end: 300 }],
  },
  faults: {
    crashes: [{ node: 2, at: 100, restartAt: 400, afterSends: 1 }],
    freezes: [{ node: 3, start: 200, end: 500 }],
    clockSkews: [{ node: 1, at: 10, byMs: -5 }],
  },
};
const asking = (...requests) => requests.map((request, index) => ({ node: index + 1, at: 60 * index, request }));

const RUNS = {
  ping: { ...stormy, process: Ping },
  raft: scenario,
  paxos: { ...stormy, process: Paxos, requests: asking('a', 'b', 'c') },
  abd: { ...stormy, process: Abd, requests: asking({ type: 'write', value: 1 }, { type: 'read' }, { type: 'read' }) },
  yjs: { ...stormy, process: Peer, requests: asking(...['a', 'b', 'c'].map((text) => ({ share: 0, text }))) },
};

export const PINNED_HASHES = {
  ping: '9dd481dbed5fdc4b',
  raft: '167bb13dc4b633f6',
  paxos: '9b4dd83793291c7e',
  abd: '36c20b903d21e1c5',
  yjs: 'a1b5d0fd378015c4',
};

export function traceHashes() {
  const hashOf = (options) => createHash('sha256').update(simulate(options).jsonl).digest('hex').slice(0, 16);
  return Object.fromEntries(Object.entries(RUNS).map(([name, options]) => [name, hashOf(options)]));
}
