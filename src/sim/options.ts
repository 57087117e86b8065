import { SetupError } from '../base/errors.js';
import {
  type Rule,
  aFunction,
  aListOf,
  aNumber,
  aRecordOf,
  aString,
  anInteger,
  fields,
  isRecord,
  rule,
} from '../base/options.js';
import { count } from '../base/words.js';
import type { Scenario } from './engine/simulation.js';
import type { Conditions, Invariant, ProcessClass, Until, World } from './engine/types.js';

type InvariantSet<S> = readonly Invariant<S>[] | Record<string, (world: World<S>) => unknown>;

/** A list, a record, or a function that makes either for each run, for invariants that keep history. */
export type Invariants<S> = InvariantSet<S> | (() => InvariantSet<S>);

/** What `simulate` and a campaign have in common. */
export interface SystemOptions<S, R> {
  nodes: number;
  /** A class, or one for each node. */
  process: ProcessClass<S, R> | readonly ProcessClass<S, R>[];
  until: Until;
  invariants?: Invariants<NoInfer<S>>;
  /** Each must come true after the last fault has healed and the last request is in. */
  eventually?: Conditions<NoInfer<S>>;
  /** How long that may take, in simulated time. Default: `until.simTime`, and without that 100,000 events or more. */
  graceMs?: number;
}

export type Latency = readonly [min: number, max: number];

const MAX_NODES = 1000;
const DEFAULT_LATENCY: Latency = [1, 10];

export const aTime = aNumber(0, Number.MAX_SAFE_INTEGER);

export const aLatency: Rule = (value, name) => {
  aListOf(aTime)(value, name);
  const [min, max, ...rest] = value as number[];
  rule('[min, max]', () => min! <= max! && rest.length === 0)(value, name);
};

const aClass = rule('a class', (value) => typeof value === 'function' && value.prototype !== undefined);
const anInvariant = fields({ name: aString, every: anInteger(1), check: aFunction }, ['name', 'check']);
const anInvariantSet: Rule = (value, name) => {
  if (!Array.isArray(value)) return aRecordOf(aFunction)(value, name);
  aListOf((each, path) => {
    // An invariant may keep fields of its own.
    const { name, every, check } = (isRecord(each) ? each : {}) as Partial<Invariant<unknown>>;
    anInvariant(isRecord(each) ? { name, every, check } : each, path);
  })(value, name);
};

export const SYSTEM_RULES: Record<keyof SystemOptions<unknown, unknown>, Rule> = {
  nodes: anInteger(1, MAX_NODES),
  process: (value, name) => (Array.isArray(value) ? aListOf(aClass) : aClass)(value, name),
  until: fields({ simTime: aNumber(0), steps: anInteger(0) }),
  invariants: (value, name) => (typeof value === 'function' ? undefined : anInvariantSet(value, name)),
  eventually: aRecordOf(aFunction),
  graceMs: aTime,
};

export function processesOf({ nodes, process }: SystemOptions<unknown, unknown>): readonly ProcessClass<unknown>[] {
  if (typeof process === 'function') return Array.from({ length: nodes }, () => process);
  if (process.length === nodes) return process;
  throw new SetupError(
    `"process" lists ${count(process.length, 'class', 'classes')} for ${count(nodes, 'node')}. Give one class, or one for each node.`,
  );
}

/** A run of this system with no faults and no trace. It calls an `invariants` function, so it serves one run only. */
export function scenarioOf(
  options: SystemOptions<unknown, unknown> & { network?: Partial<Scenario['network']> },
  seed: number,
): Scenario {
  const { latency = DEFAULT_LATENCY, dropRate = 0, duplicateRate = 0 } = options.network ?? {};
  const simTime = options.until.simTime === Infinity ? undefined : options.until.simTime;
  return {
    seed,
    processes: processesOf(options),
    until: { simTime, steps: options.until.steps },
    network: { latency, dropRate, duplicateRate },
    steps: [],
    invariants: invariantsOf(options.invariants ?? []),
    eventually: options.eventually,
    graceMs: options.graceMs ?? simTime ?? Infinity,
    trace: false,
  };
}

function invariantsOf(given: Invariants<unknown>): Scenario['invariants'] {
  const set = typeof given === 'function' ? given() : given;
  if (typeof given === 'function') anInvariantSet(set, 'invariants()');
  if (isRecord(set)) return Object.entries(set).map(([name, check]) => ({ name, every: 1, check }));
  return set.map((each) => ({ name: each.name, every: each.every ?? 1, check: each.check.bind(each) }));
}
