import { SetupError } from '../base/errors.js';
import { type Rule, aBoolean, aListOf, aNumber, anInteger, anything, fields, isRecord } from '../base/options.js';
import { encode } from '../format/codec.js';
import { copyOf } from './engine/copy.js';
import { Simulation } from './engine/simulation.js';
import type { Step } from './engine/steps.js';
import type { NodeView, RecordedOperation, Violation } from './engine/types.js';
import { runWatched } from './escapes.js';
import { type Latency, SYSTEM_RULES, type SystemOptions, aLatency, aTime, scenarioOf } from './options.js';
import { checkedPlan } from './plan.js';

type Ids = readonly number[];
type Partition = { start: number; end: number } & ({ groups: readonly Ids[] } | { from: Ids; to: Ids });

export interface SimulateOptions<S, R = unknown> extends SystemOptions<S, R> {
  seed: number;
  network?: {
    /** Default: 1 to 10 ms. */
    latency?: Latency;
    dropRate?: number;
    duplicateRate?: number;
    /** With `from` and `to`, a partition is one-way. */
    partitions?: readonly Partition[];
  };
  faults?: {
    /** With `afterSends`, the crash waits for a handler that has sent so many messages and is about to send another. */
    crashes?: readonly { node: number; at: number; restartAt?: number; afterSends?: number }[];
    freezes?: readonly { node: number; start: number; end: number }[];
    clockSkews?: readonly { node: number; at: number; byMs: number }[];
  };
  requests?: readonly { node: number; at: number; request: NoInfer<R> }[];
  /** More faults and requests, as a counterexample's plan or a trace's `setup` has them. */
  steps?: readonly Step[];
  /** Default: true. */
  trace?: boolean;
}

export interface SimulateResult<S> {
  violation: Violation | null;
  /** Events processed. */
  steps: number;
  /** The time of the last of them. */
  time: number;
  /** The trace; empty with `trace: false`. */
  jsonl: string;
  /** The nodes as the run left them. */
  nodes: readonly NodeView<S>[];
  /** What nodes recorded with `invoke` and `complete`, for `checkLinearizable`. */
  history: RecordedOperation[];
}

/** Runs a system in simulated time. The same options give the same run, byte for byte. */
export function simulate<S, R = unknown>(options: SimulateOptions<S, R>): SimulateResult<S> {
  return resultOf(runOnce(options, 'simulate'));
}

/** `name` is what the user called, for errors. */
export function runOnce<S, R>(typed: SimulateOptions<S, R>, name: string): Simulation {
  const options = typed as SimulateOptions<unknown>;
  rulesFor(options)(options, name);
  const steps = stepsOf(options).sort((a, b) => a.at - b.at);
  return runWatched(new Simulation({ ...scenarioOf(options, options.seed), steps, trace: options.trace ?? true }));
}

export function resultOf<S>({ failure, world, tracer }: Simulation): SimulateResult<S> {
  const { step, time, history } = world;
  const violation = failure ? { invariant: failure.name, detail: failure.detail, step, time } : null;
  return { violation, steps: step, time, jsonl: tracer?.text() ?? '', nodes: world.nodes as NodeView<S>[], history };
}

function stepsOf({ seed, nodes, network = {}, faults = {}, requests = [], steps }: SimulateOptions<unknown>): Step[] {
  const span = (at: number, end?: number): { at: number; until?: number } =>
    end === undefined || end === Infinity ? { at } : { at, until: end };
  return [
    ...(network.partitions ?? []).map(({ start, end, ...sides }) => ({
      kind: 'partition',
      ...span(start, end),
      ...sides,
    })),
    ...(faults.crashes ?? []).map(({ at, restartAt, ...rest }) => ({ kind: 'crash', ...span(at, restartAt), ...rest })),
    ...(faults.freezes ?? []).map(({ node, start, end }) => ({ kind: 'freeze', ...span(start, end), node })),
    ...(faults.clockSkews ?? []).map(({ node, at, byMs }) => ({ kind: 'clockSkew', at, node, byMs })),
    ...requests.map(({ node, at, request }, index) => {
      const value = encode(copyOf(request, `requests[${index}].request`));
      return { kind: 'request', at, node, request: { value } };
    }),
    ...(steps ? checkedPlan({ seed, steps }, nodes, 'The option "steps"').steps : []),
  ] as Step[];
}

function rulesFor(options: unknown): Rule {
  // `nodes` is checked before any rule that uses it.
  const node = anInteger(1, isRecord(options) ? Number(options.nodes) : 1);
  const period = { start: aTime, end: aNumber(0) };
  const split = inOrder('start', 'end', fields({ groups: aSplit(node), ...period }, ['groups', 'start', 'end']));
  const oneWay = inOrder(
    'start',
    'end',
    fields({ from: aListOf(node), to: aListOf(node), ...period }, ['from', 'to', 'start', 'end']),
  );
  const crash = fields({ node, at: aTime, restartAt: aNumber(0), afterSends: anInteger(1) }, ['node', 'at']);
  const byMs = aNumber(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  return fields(
    {
      ...SYSTEM_RULES,
      seed: anInteger(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
      network: fields({
        latency: aLatency,
        dropRate: aNumber(0, 1),
        duplicateRate: aNumber(0, 1),
        partitions: aListOf((value, name) =>
          (isRecord(value) && ('from' in value || 'to' in value) ? oneWay : split)(value, name),
        ),
      }),
      faults: fields({
        crashes: aListOf(inOrder('at', 'restartAt', crash)),
        freezes: aListOf(inOrder('start', 'end', fields({ node, ...period }, ['node', 'start', 'end']))),
        clockSkews: aListOf(fields({ node, at: aTime, byMs }, ['node', 'at', 'byMs'])),
      }),
      requests: aListOf(fields({ node, at: aTime, request: anything }, ['node', 'at'])),
      steps: aListOf(aStep),
      trace: aBoolean,
    },
    ['seed', 'nodes', 'process', 'until'],
  );
}

/** A plan's schema lets unknown keys pass, and a fault with one of these would never heal. */
function aStep(value: unknown, name: string): void {
  const stray = ['restartAt', 'end'].find((key) => isRecord(value) && key in value);
  if (stray) throw new SetupError(`${name} has no option "${stray}". A step heals at "until".`);
}

function inOrder(first: string, second: string, shape: Rule): Rule {
  return (value, name) => {
    shape(value, name);
    const { [first]: start = 0, [second]: end = Infinity } = value as Record<string, number>;
    if (end < start) throw new SetupError(`${name}.${second} is ${end}, which is before its "${first}" of ${start}.`);
  };
}

function aSplit(node: Rule): Rule {
  return (value, name) => {
    aListOf(aListOf(node))(value, name);
    const twice = (value as number[][]).flat().find((id, index, all) => all.indexOf(id) !== index);
    if (twice) throw new SetupError(`${name} has node ${twice} twice. For an overlap, give two partitions.`);
  };
}
