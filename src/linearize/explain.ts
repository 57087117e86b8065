import { inspect } from 'node:util';
import { clipped, count } from '../base/words.js';
import { type TraceEvent, traceText } from '../format/trace.js';
import type { Searched } from './search.js';
import type { Linearization, Operation } from './types.js';

type History = readonly Operation<unknown, unknown>[];

const LAST_PLACED_SHOWN = 5;
const NEIGHBOURS_DRAWN = 100;

/** Says why the operations at `indices`, which share `key`, have no valid order. */
export function refutation(
  history: History,
  indices: number[],
  key: string | undefined,
  { order, state, stuckAt }: Required<Searched<unknown>>,
): Linearization {
  const line = (index: number): string => {
    const { start, end } = history[index]!;
    return `#${index} ${textOf(history[index]!)} (${end === undefined ? `pending from ${start}` : `${start} to ${end}`})`;
  };
  const headline = `Operation ${line(stuckAt)} cannot be placed${key === undefined ? '' : ` on the key ${shown(key)}`}.`;
  const explanation = [
    headline,
    `The order that gets furthest has ${count(order.length, 'operation')} and leaves the state ${shown(state)}.`,
    ...(order.length > 0 ? ['It ends with:'] : []),
    ...order.slice(-LAST_PLACED_SHOWN).map((index) => `  ${line(index)}`),
  ].join('\n');
  const jsonl = traceOf(history, indices, order, stuckAt, headline);
  return { verdict: 'not-linearizable', explanation, order, unplaceable: stuckAt, jsonl };
}

function traceOf(history: History, indices: number[], order: number[], stuckAt: number, message: string): string {
  const byStart = indices.toSorted((a, b) => history[a]!.start - history[b]!.start);
  const middle = byStart.indexOf(stuckAt);
  const places = new Map(order.map((index, place) => [index, place]));
  // JSON has no Infinity, so such a time is drawn at the edge of the others.
  const times = byStart
    .flatMap((index) => [history[index]!.start, history[index]!.end ?? NaN])
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const drawn = (time: number): number => Math.min(Math.max(time, times[0] ?? 0), times.at(-1) ?? 0);
  // A history names no clients, so each operation takes the first lane that is free.
  const busyUntil: number[] = [];
  const events = byStart
    .slice(Math.max(0, middle - NEIGHBOURS_DRAWN), middle + NEIGHBOURS_DRAWN)
    .map((index): TraceEvent => {
      const { start, end = Infinity } = history[index]!;
      const free = busyUntil.findIndex((time) => time < start);
      const lane = free < 0 ? busyUntil.length : free;
      busyUntil[lane] = end;
      const text = `#${index} ${textOf(history[index]!)}`;
      const unplaceable = index === stuckAt || undefined;
      return {
        t: drawn(start),
        type: 'operation',
        lane: String(lane + 1),
        text,
        end: end < Infinity ? drawn(end) : undefined,
        order: places.get(index),
        unplaceable,
      };
    });
  events.push({ t: drawn(history[stuckAt]!.end!), type: 'violation', check: 'linearizable', message });
  const lanes = busyUntil.map((_, lane) => ({ id: String(lane + 1), label: `lane ${lane + 1}` }));
  return traceText(
    { kind: 'history', title: 'A history that is not linearizable', lanes },
    events.sort((a, b) => a.t - b.t),
  );
}

function textOf({ input, output }: Operation<unknown, unknown>): string {
  return output === undefined ? shown(input) : `${shown(input)} → ${shown(output)}`;
}

function shown(value: unknown): string {
  return clipped(inspect(value, { breakLength: Infinity, depth: 4, compact: true }), 160);
}
