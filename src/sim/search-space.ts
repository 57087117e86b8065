import { SetupError } from '../base/errors.js';
import { aFunction, aRecordOf, anArbitrary, fields } from '../base/options.js';
import { type Arbitrary, draw } from '../search/drawn.js';
import { type FaultChoice, aFaultChoice, chosenFaults } from '../search/fault-choice.js';
import { CAMPAIGN_RULES, type Campaign } from '../search/settings.js';
import { ChangeCounter } from './changes.js';
import { copyOf } from './engine/copy.js';
import { Simulation } from './engine/simulation.js';
import type { Step } from './engine/steps.js';
import type { Conditions } from './engine/types.js';
import { runSynchronous } from './escapes.js';
import { SIM_FAULTS, type SimFaultTunings } from './faults.js';
import { type Latency, SYSTEM_RULES, type SystemOptions, aLatency, processesOf, scenarioOf } from './options.js';
import type { SearchSpace } from './strategy.js';

export interface SimOptions<S, R = unknown> extends SystemOptions<S, R>, Campaign {
  network?: { latency?: Latency };
  /** Default: all but `clockSkew`. */
  faults?: FaultChoice<SimFaultTunings>;
  /** Sent to `onRequest` of nodes that the search picks. */
  requests?: Arbitrary<NoInfer<R>>;
  /** Each must be true at some step of some run, or the campaign fails as one that proved nothing. */
  sometimes?: Conditions<NoInfer<S>>;
}

const checkOptions = fields(
  {
    ...SYSTEM_RULES,
    ...CAMPAIGN_RULES,
    network: fields({ latency: aLatency }),
    faults: aFaultChoice(SIM_FAULTS),
    requests: anArbitrary,
    sometimes: aRecordOf(aFunction),
  },
  ['nodes', 'process', 'until'],
);

const MIN_HORIZON_MS = 1000;
const REQUESTS_IN_PROBE = 4;

/** Checks the options, and learns from a run without faults how long the system works and what changes in it. */
export async function searchSpaceOf(options: SimOptions<unknown>): Promise<SearchSpace> {
  checkOptions(options, 'sim');
  // The codec would flatten an instance of a class, which `copyOf` refuses by its path.
  const requests = options.requests?.map((request) => copyOf(request, 'request'));
  const servers = requests
    ? processesOf(options).flatMap((Class, index) => ('onRequest' in new Class() ? [index + 1] : []))
    : [];
  if (requests && servers.length === 0)
    throw new SetupError('sim has "requests", but no node has an onRequest method.');

  const scenario = scenarioOf({ ...options, invariants: [], eventually: undefined }, 0);
  const steps = await calmRequests({ requests, servers }, REQUESTS_IN_PROBE);
  const counter = new ChangeCounter();
  const { world } = runSynchronous(new Simulation({ ...scenario, steps }, counter));
  const { simTime, steps: maxSteps } = scenario.until;
  return {
    faults: chosenFaults(SIM_FAULTS, options.faults),
    requests,
    servers,
    horizonMs: Math.max(
      1,
      world.step === maxSteps ? world.time : (simTime ?? Math.max(2 * world.time, MIN_HORIZON_MS)),
    ),
    maxLatencyMs: Math.max(1, Math.ceil(scenario.network.latency[1])),
    changes: [...counter.counts],
  };
}

/** The requests of a run without faults. */
export async function calmRequests(
  { requests, servers }: Pick<SearchSpace, 'requests' | 'servers'>,
  amount: number,
): Promise<Step[]> {
  const steps: Step[] = [];
  for (let index = 0; requests && index < amount; index++) {
    const request = await draw(requests, index, 'A request');
    steps.push({ kind: 'request', at: 100 * index, node: servers[index % servers.length]!, request });
  }
  return steps;
}
