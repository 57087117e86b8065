import type { Host } from './host.js';
import type { Queued } from './queue.js';
import type { LastingStep, RequestStep } from './steps.js';
import type { Alarm } from './timers.js';
import type { Message } from './types.js';

/** Every kind has the same fields in the same order, which keeps the loop that reads them fast. */
interface Shape<Kind, Target, Payload> extends Queued {
  kind: Kind;
  host: Target;
  payload: Payload;
  /** A message's sender. */
  from: number;
  /** A message's or a fault's id in the trace. */
  id: number;
}

export type Delivery = Shape<'message' | 'duplicate', Host, Message>;
export type Timer = Shape<'timer', Host, Alarm>;
export type NodeEvent = Delivery | Timer | Shape<'request', Host, RequestStep>;
export type FaultEvent = Shape<'fault' | 'heal', undefined, LastingStep>;
export type SimEvent = NodeEvent | FaultEvent;

/**
 * Where sequence numbers start. Within one instant, faults heal, then steps begin, then thawed nodes catch up, and
 * then come messages and timers. So a step acts the same whether it was planned ahead or chosen during the run.
 */
export const FIRST_SEQUENCE = { heal: -1_000_000_000, step: -700_000_000, thawed: -400_000_000 };
