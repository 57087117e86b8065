import type { TraceEvent } from '../../format/trace.js';
import type { EventOf, Moment } from './timeline.js';

/** A trace's events in the order in which they are told. */
export function momentsOf(events: readonly TraceEvent[]): readonly Moment[] {
  return withReturns(withPatchesFirst(events.map(withoutColours)));
}

/** The errors of `expect` are coloured for a terminal. */
function withoutColours(event: TraceEvent): TraceEvent {
  const plain = (text: string): string => text.replace(/\p{Cc}\[[\d;]*m/gu, '');
  if (event.type === 'violation') return { ...event, message: plain(event.message) };
  return event.type === 'log' ? { ...event, text: plain(event.text) } : event;
}

/** A handler's patch is written after its sends, but "becomes leader" explains them only if it is told first. */
function withPatchesFirst(events: readonly TraceEvent[]): TraceEvent[] {
  const told: TraceEvent[] = [];
  for (const event of events) {
    if (event.type === 'patch') told.splice(firstSendOfHandler(told, event), 0, event);
    else told.push(event);
  }
  return told;
}

function firstSendOfHandler(told: readonly TraceEvent[], { lane, t }: EventOf<'patch'>): number {
  let first = told.length;
  for (let place = told.length - 1; told[place]?.t === t; place--) {
    const event = told[place]!;
    if (event.type === 'send' && event.from === lane) first = place;
    else if (!['hold', 'drop', 'log'].includes(event.type)) break;
  }
  return first;
}

/** Equal times are concurrent, so an operation ends after all else at that time, but for a violation. */
function withReturns(events: readonly TraceEvent[]): readonly Moment[] {
  const returns = events.flatMap((operation): Moment[] =>
    operation.type === 'operation' && operation.end !== undefined
      ? [{ t: Math.max(operation.t, operation.end), type: 'return', operation }]
      : [],
  );
  if (returns.length === 0) return events;
  const isLast = ({ type }: Moment): number => Number(type === 'violation');
  return [...events, ...returns].sort((one, other) => one.t - other.t || isLast(one) - isLast(other));
}
