import { clipped, count } from '../../base/words.js';
import type { PatchOperation } from '../../format/trace.js';
import { keysOf } from './states.js';
import {
  type EventOf,
  type Message,
  type Moment,
  type Phase,
  type Timeline,
  type TimelineLane,
  isLost,
} from './timeline.js';
import { inline, inlineFromChange } from './values.js';

const VALUE_LENGTH = 70;
const CHANGES_TOLD = 5;
const RECOVERIES = new Map([
  ['crash', 'restarts'],
  ['offline', 'is back online'],
  ['freeze', 'runs again'],
]);

export function timeText(ms: number): string {
  const size = Math.abs(ms);
  return size < 10_000 ? `${Number(ms.toFixed(size < 10 ? 2 : 0))} ms` : `${Number((ms / 1000).toFixed(2))} s`;
}

export function phaseText({ role, term }: Phase): string {
  return [role, term === undefined ? undefined : `term ${term}`].filter((part) => part !== undefined).join(', ');
}

export function sideText(side: number): string {
  return `side ${String.fromCharCode(65 + (side % 26))}`;
}

/** A crash takes the state with it. A trace tells that only after the crash, or not at all. */
export function isCrashed({ events, spans }: Timeline, lane: TimelineLane, index: number): boolean {
  const isCrash = (event: Moment | undefined): boolean =>
    event?.type === 'fault' && event.fault === 'crash' && event.lanes.includes(lane.id);
  return (
    isCrash(events[index]) ||
    spans.some(({ event, start, end = Infinity }) => start <= index && index < end && isCrash(event))
  );
}

/** A lane's role, and the faults that are on it, once the event at `index` has happened. */
export function statusOf(timeline: Timeline, lane: TimelineLane, index: number): string {
  const phase = isCrashed(timeline, lane, index) ? undefined : lane.phases.findLast(({ start }) => start <= index);
  const faults = timeline.spans.flatMap(({ event, start, end = Infinity }) => {
    if (event.type !== 'fault' || index < start || index >= end || !event.lanes.includes(lane.id)) return [];
    const side = event.groups?.findIndex((group) => group.includes(lane.id)) ?? -1;
    return side < 0 ? event.fault : sideText(side);
  });
  return [phase && phaseText(phase), ...new Set(faults)].filter(Boolean).join(' · ');
}

export function titleOf({ header }: Timeline): string {
  return header.title ?? `A ${header.kind} run`;
}

export function factsOf({ header, events }: Timeline): string {
  const seed = header.seed === undefined ? [] : [`seed ${header.seed}`];
  return [header.kind, ...seed, timeText(events.at(-1)?.t ?? 0)].join(' · ');
}

/** The event at `index`, as a sentence. */
export function caption(timeline: Timeline, index: number): string {
  const event = timeline.events[index]!;
  const name = (lane: string): string => timeline.lane(lane).label;
  const about = (lane: string, text: string, joint = ': '): string =>
    text.includes(name(lane)) ? text : name(lane) + joint + text;
  const message = timeline.messageAt[index];
  const subject = ({ send }: Message): string => `“${send.label}” from ${name(send.from)} to ${name(send.to)}`;
  const since = (start: number): string => timeText(event.t - timeline.events[start]!.t);

  switch (event.type) {
    case 'action':
      return about(event.lane, actionText(event));
    case 'send':
      return `${name(event.from)} sends “${event.label}” to ${name(event.to)}.${fateOf(timeline, message!)}`;
    case 'hold':
      return `${subject(message!)} is held, and waits.`;
    case 'deliver': {
      const how = message!.heldAt === undefined ? 'after' : 'after being held for';
      return `${subject(message!)} arrives${event.duplicate ? ' again, as a duplicate,' : ''} ${how} ${since(message!.sentAt)}.`;
    }
    case 'drop':
      return `${subject(message!)} is lost: ${event.reason}.`;
    case 'fault':
      // "crashes" needs its lane before it. "A chunk ends at…" is a sentence already.
      return `Fault: ${event.lanes.length === 1 && !/^\p{Lu}/u.test(event.text) ? about(event.lanes[0]!, event.text, ' ') : event.text}`;
    case 'heal':
      return `After ${since(timeline.spanAt.get(index)!.start)}, ${healText(timeline, index)}`;
    case 'state':
      return `${name(event.lane)} now has ${stateText(timeline, index)}`;
    case 'patch':
      return `${name(event.lane)} changes its state: ${stateText(timeline, index)}`;
    case 'timer':
      return `The timer “${event.name}” fires on ${name(event.lane)}.`;
    case 'log':
      if (event.lane === undefined) return event.text;
      return event.level === 'error' ? `Error on ${name(event.lane)}: ${event.text}` : about(event.lane, event.text);
    case 'screenshot':
      return `A screenshot of ${name(event.lane)} is taken.`;
    case 'operation':
      return `${name(event.lane)} starts ${operationText(event)}`;
    case 'return':
      return `${name(event.operation.lane)} finishes ${operationText(event.operation)}`;
    case 'violation':
      return `${event.check} fails: ${event.message}`;
  }
}

function fateOf(timeline: Timeline, message: Message): string {
  const { heldAt, ends } = message;
  if (isLost(timeline, message)) return heldAt === undefined ? ' It will be lost.' : ' It will be held, and then lost.';
  if (heldAt !== undefined) return ends.length > 0 ? ' It will be held.' : ' It will be held to the end.';
  return ends.length > 0 ? '' : ' It is still on its way at the end.';
}

export function healText(timeline: Timeline, index: number): string {
  const { fault, lanes } = timeline.spanAt.get(index)!.event as EventOf<'fault'>;
  const subject = lanes.length === 1 ? timeline.lane(lanes[0]!).label : undefined;
  const recovery = subject !== undefined && RECOVERIES.has(fault) ? `${subject} ${RECOVERIES.get(fault)}` : undefined;
  return (timeline.events[index] as EventOf<'heal'>).text ?? recovery ?? `${fault} ends`;
}

/** What to know of an action that may have had no effect. */
export function effectText({ effect }: EventOf<'action'>): string | undefined {
  return effect === 'unshown' ? 'never showed' : effect === 'failed' ? 'did not complete' : undefined;
}

function actionText(event: EventOf<'action'>): string {
  const effect = effectText(event);
  return effect ? `${event.text} (${effect})` : event.text;
}

export function operationText({ text, end, order, unplaceable }: EventOf<'operation'>): string {
  if (unplaceable) return `${text} — fits no valid order`;
  return `${text}${end === undefined ? ' (never returns)' : ''}${order === undefined ? '' : ` — place ${order + 1}`}`;
}

/** What a `state` or `patch` event changed. */
export function stateText(timeline: Timeline, index: number, maxLength = VALUE_LENGTH): string {
  const event = timeline.events[index] as EventOf<'state' | 'patch'>;
  if (event.type === 'state') {
    return inlineFromChange(event.value, timeline.lane(event.lane).states.at(index - 1), maxLength);
  }
  const rest = event.patch.length - CHANGES_TOLD;
  const told = event.patch.slice(0, CHANGES_TOLD).map(changeText);
  return [...told, ...(rest > 0 ? [count(rest, 'more change')] : [])].join(', ') || 'nothing';
}

function changeText(operation: PatchOperation): string {
  const keys = keysOf(operation.path).map((key, at) => (/^(\d+|-)$/.test(key) ? `[${key}]` : at ? `.${key}` : key));
  const field = clipped(keys.join('').replace('[-]', '[last]'), VALUE_LENGTH) || 'state';
  return operation.op === 'remove' ? `${field} is removed` : `${field} = ${inline(operation.value, VALUE_LENGTH)}`;
}
