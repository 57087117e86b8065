import { inspect, stripVTControlCharacters } from 'node:util';
import { clipped, count } from '../base/words.js';
import type { Failure } from '../format/counterexample.js';
import type { Simulation } from './engine/simulation.js';
import { checkOf } from './engine/tracer.js';
import { msOf } from './plan.js';

const MAX_NODES_SHOWN = 9;
const MAX_FRAMES_SHOWN = 4;

export function failureOf({ failure, script }: Simulation): Failure {
  const faults = [...new Set(script.fired.map(({ kind }) => kind))].filter((kind) => kind !== 'request');
  return { check: checkOf(failure!), message: stripVTControlCharacters(failure!.detail), actions: [], faults };
}

/** Tells two errors apart, but not one error on two nodes or with two numbers in it. */
export function signatureOf({ failure }: Simulation): string | undefined {
  return failure!.name === 'noHandlerError' ? failure!.detail.replace(/-?\d+(\.\d+)?/g, '#') : undefined;
}

/** When the run failed, each node's state then, and where an error was thrown. */
export function detailOf({ failure, world }: Simulation): string {
  const states = world.nodes.slice(0, MAX_NODES_SHOWN).map(({ id, crashed, state }) => {
    const text = inspect(state, { breakLength: Infinity, compact: true, depth: 2, maxArrayLength: 6 });
    return `node ${id}: ${crashed ? 'crashed' : clipped(text, 240)}`;
  });
  const stack = failure!.error instanceof Error ? (failure!.error.stack ?? '') : '';
  const frames = stack.split('\n').filter((line) => /^\s+at /.test(line));
  const isOurs = (line: string): boolean => /[\\/]sim[\\/]engine[\\/]/.test(line);
  const first = frames.findIndex((line) => !isOurs(line));
  const last = frames.findIndex((line, index) => index > first && isOurs(line));
  const theirs = frames.slice(first, last < 0 ? undefined : last).slice(0, MAX_FRAMES_SHOWN);
  const thrown = theirs.length > 0 ? ['The error was thrown', ...theirs] : [];
  return [`It fails at ${msOf(world.time)}, after ${count(world.step, 'event')}:`, ...states, ...thrown].join('\n');
}

export function hintOf({ failure, world, hosts }: Simulation): string | undefined {
  // A field that some node has is optional, and not misspelt.
  const stray = hosts
    .map(({ missingField }) => missingField)
    .find((field) => field && !world.nodes.some(({ state }) => field in Object(state)));
  if (stray) return `"persistent" lists "${stray}", but no node has such a field in its state.`;
  if (failure!.kind === 'eventually') return 'If the system only needs more time, raise graceMs.';
  const readsCrashedNode =
    failure!.kind === 'invariant' && failure!.error instanceof TypeError && world.nodes.some((node) => node.crashed);
  return readsCrashedNode ? "The invariant threw while a node was down. A crashed node's state is null." : undefined;
}

/** For a campaign whose runs share their invariants. What one remembers of another run needs no fault to break it. */
export function sharedHistoryHintOf({ failure, script }: Simulation): string | undefined {
  if (failure!.kind !== 'invariant' || script.fired.some(({ kind }) => kind !== 'request')) return undefined;
  return (
    'This run has no fault. An invariant that keeps history in a variable also remembers earlier runs. If this one ' +
    'does, make it anew for each run: invariants: () => { const seen = new Map(); return [...]; }'
  );
}
