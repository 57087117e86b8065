import { count } from '../../base/words.js';
import type { Json } from '../../format/codec.js';
import { type Trace, lanesNamedBy } from '../../format/trace-reader.js';
import type { TraceEvent, TraceHeader } from '../../format/trace.js';
import { momentsOf } from './moments.js';
import { StateHistory } from './states.js';
import { isRecord } from './values.js';

/** The trace's events, and one more for the end of each operation. Everything refers to them by index. */
export type Moment = TraceEvent | { t: number; type: 'return'; operation: EventOf<'operation'> };
export type EventOf<Type> = Extract<TraceEvent, { type: Type }>;

export interface Message {
  send: EventOf<'send'>;
  sentAt: number;
  heldAt?: number;
  /** Its deliveries and drops: more than one if it was duplicated. */
  ends: number[];
}

/** A fault or an operation. With no `end`, it lasts to the end of the run. */
export interface Span {
  event: EventOf<'fault' | 'operation'>;
  start: number;
  end?: number;
}

/** A stretch of a lane with one role and term. */
export interface Phase {
  start: number;
  role?: string;
  term?: string;
  isNewRole: boolean;
}

export interface TimelineLane {
  id: string;
  label: string;
  column: number;
  states: StateHistory;
  phases: Phase[];
}

/** A trace with its events tied together: messages, spans, and each lane's states. */
export class Timeline {
  readonly header: TraceHeader;
  readonly warnings: string[];
  readonly lanes: TimelineLane[];
  readonly events: Moment[] = [];
  readonly messages: Message[] = [];
  readonly spans: Span[] = [];
  /** By the index of any event that belongs to it. */
  readonly messageAt: (Message | undefined)[] = [];
  readonly spanAt = new Map<number, Span>();
  readonly phaseAt = new Map<number, Phase>();
  readonly roles = new Set<string>();
  /** The first one. */
  violation?: EventOf<'violation'> & { index: number };

  private readonly lanesById: Map<string, TimelineLane>;
  private readonly messagesById = new Map<number, Message>();
  private readonly openSpans = new Map<number | TraceEvent, Span>();
  private readonly misfits = new Map<string, Moment[]>();

  constructor({ header, events, warnings }: Trace) {
    this.header = header;
    this.lanes = header.lanes.map(({ id, label }, column) => ({
      id,
      label,
      column,
      states: new StateHistory(),
      phases: [],
    }));
    this.lanesById = new Map(this.lanes.map((lane) => [lane.id, lane]));
    for (const event of momentsOf(events)) this.add(event);
    this.warnings = [
      ...warnings,
      ...[...this.misfits].map(
        ([problem, all]) => `${problem}: ${count(all.length, 'event')}, the first at ${all[0]!.t} ms.`,
      ),
    ];
  }

  lane(id: string): TimelineLane {
    return this.lanesById.get(id)!;
  }

  /** The lanes that the event at `index` concerns. */
  lanesAt(index: number): string[] {
    const event = this.messageAt[index]?.send ?? this.spanAt.get(index)?.event ?? this.events[index]!;
    return lanesNamedBy(event as TraceEvent)!;
  }

  private add(event: Moment): void {
    const index = this.events.length;
    let message: Message | undefined;
    if (event.type === 'send') {
      message = { send: event, sentAt: index, ends: [] };
      this.messages.push(message);
      this.messagesById.set(event.id, message);
    } else if (event.type === 'hold' || event.type === 'deliver' || event.type === 'drop') {
      message = this.messagesById.get(event.id);
      if (!message) return this.misfit('Left out, because the message was never sent', event);
      if (event.type === 'hold') message.heldAt ??= index;
      else message.ends.push(index);
    } else if (event.type === 'operation' || (event.type === 'fault' && event.id !== undefined)) {
      const span = { event, start: index };
      this.spans.push(span);
      this.spanAt.set(index, span);
      this.openSpans.set(event.type === 'fault' ? event.id! : event, span);
    } else if (event.type === 'heal' || event.type === 'return') {
      const key = event.type === 'heal' ? event.id : event.operation;
      const span = this.openSpans.get(key);
      if (!span) return this.misfit('Left out, because the fault to heal is not on', event);
      this.openSpans.delete(key);
      span.end = index;
      this.spanAt.set(index, span);
    } else if (event.type === 'state' || event.type === 'patch') {
      this.changeState(event, index);
    } else if (event.type === 'violation') {
      this.violation ??= { ...event, index };
    }
    this.events.push(event);
    this.messageAt.push(message);
  }

  private changeState(event: EventOf<'state' | 'patch'>, index: number): void {
    const { states, phases } = this.lane(event.lane);
    const patch = event.type === 'patch' ? event.patch : [{ op: 'add' as const, path: '', value: event.value }];
    if (!states.change(index, patch)) this.misfit('States may be wrong, because a patch does not fit its state', event);
    const fields = isRecord(states.latest) ? states.latest : {};
    const [role, term] = [wordOf(fields.role), wordOf(fields.term ?? fields.currentTerm)];
    if (role === phases.at(-1)?.role && term === phases.at(-1)?.term) return;
    const phase = { start: index, role, term, isNewRole: role !== phases.at(-1)?.role };
    phases.push(phase);
    this.phaseAt.set(index, phase);
    if (role !== undefined) this.roles.add(role);
  }

  private misfit(problem: string, event: Moment): void {
    if (!this.misfits.has(problem)) this.misfits.set(problem, []);
    this.misfits.get(problem)!.push(event);
  }
}

function wordOf(value: Json | undefined): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** Whether a message has ended, and no copy of it has arrived. */
export function isLost({ events }: Timeline, { ends }: Message): boolean {
  return ends.length > 0 && ends.every((end) => events[end]!.type === 'drop');
}

/** The indexes of all that happens to a message. */
export function eventsOfMessage({ sentAt, heldAt, ends }: Message): number[] {
  return heldAt === undefined ? [sentAt, ...ends] : [sentAt, heldAt, ...ends];
}
