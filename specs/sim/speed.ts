// Prints events per second of CPU for each workload of the systems that its arguments name.
// It runs in a process of its own, untouched by the test runner.
import { Raft, raftInvariants } from 'playwright-faults/protocols';
import { simulate } from 'playwright-faults/sim';
import { Ping } from '../../examples/sim-ping/ping.js';
import { bareLoop } from './bare-loop.mjs';
import { cpuMs } from './cpu.js';

const ROUNDS = 7;
const MS_PER_SAMPLE = 200;

const invariants = { fewAnswers: ({ nodes }) => nodes.every(({ state }) => state.answered.length < 2) };
const ping = (simTime, trace) => ({ seed: 1, nodes: 3, process: Ping, until: { simTime }, invariants, trace });
// Ten commands a second, so the log grows with the run.
const raft = (simTime, trace) => ({
  seed: 1,
  nodes: 5,
  process: Raft,
  until: { simTime },
  invariants: raftInvariants,
  requests: Array.from({ length: simTime / 100 }, (_, request) => ({
    node: 1 + (request % 5),
    at: 100 * request,
    request,
  })),
  trace,
});

const workloads = { 'bare loop': () => ({ steps: bareLoop(), jsonl: '' }) };
for (const [name, optionsFor] of Object.entries({ ping, raft })) {
  if (!process.argv.includes(name)) continue;
  for (const trace of [false, true]) {
    for (const [suffix, simTime] of Object.entries({ '': 10_000, ' x10': 100_000 })) {
      const options = optionsFor(simTime, trace);
      workloads[`${trace ? 'traced' : 'untraced'} ${name}${suffix}`] = () => simulate(options);
    }
  }
}

const results = {};
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, workload] of Object.entries(workloads)) {
    const result = (results[name] ??= { rates: [] });
    let events = 0;
    const start = cpuMs();
    while (cpuMs() - start < MS_PER_SAMPLE) {
      const { steps, jsonl, violation } = workload();
      if (violation) throw new Error(violation.detail);
      events += steps;
      result.bytesPerEvent = jsonl.length / steps;
    }
    result.rates.push((1000 * events) / (cpuMs() - start));
  }
}
console.log(JSON.stringify(results));
