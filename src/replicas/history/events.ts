import type { Json } from '../../format/codec.js';
import type { Closer, Opening } from '../../wire/observer.js';

export const SERVER_LANE = 'server';
export const JOINER_LANE = 'joiner';

export function nameOf(lane: string): string {
  if (lane === SERVER_LANE) return 'the server';
  return lane === JOINER_LANE ? 'the late joiner' : lane.replace('client', 'client ');
}

export interface ActionBegan {
  type: 'action';
  id: number;
  lane: string;
  client: number;
  /** Each load of each page has a number of its own. */
  page: number;
  action: string;
  text: string;
  token: string;
  args?: Json;
  target?: Json;
  /** Its place among the action's `targets`. */
  targetIndex?: number;
  copies: number;
  removes?: boolean | 'anywhere';
  refusable?: boolean;
  /** Other steps may come before its end. */
  isInHalves?: boolean;
  /** It is one of those that follow the plan, for `stillSyncs`. */
  isFinal?: boolean;
}

export interface ConnectionBegan extends Pick<Opening, 'kind' | 'isOwn'> {
  type: 'connect';
  id: number;
  lane: string;
  endpoint: string;
  /** Equal for requests that ask the same thing, such as two of one GraphQL query. */
  shape: number;
  tokens: string[];
  /** Its body could hold a token in a form that we cannot read. */
  isOpaque?: boolean;
}

export interface PageThrew {
  type: 'error';
  id: number;
  lane: string;
  text: string;
  signature: string;
  frames: string;
  isRejection: boolean;
}

export type EventBody =
  | ActionBegan
  /** `token` is one that the app chose. */
  | { type: 'actionEnd'; id: number; token?: string; error?: string }
  /** At the end, none of a client's actions changed anything. */
  | { type: 'stuck'; lane: string; error?: string }
  /** The state of the reads that follow. */
  | { type: 'state'; lane: string; value: Json }
  /** It began when the history had `began` events. `settled` was asked first, if at all. */
  | { type: 'read'; lane: string; page: number; began: number; settled?: boolean; error?: string }
  /** The client first opens. One that `isLate` does so while the others are at work. */
  | { type: 'join'; lane: string; isLate?: boolean }
  /** A page is over, and the client goes on with so many `tabs`. `bySelf`: no step asked for that. */
  | { type: 'unload'; lane: string; page: number; tabs: number; bySelf?: boolean }
  /** `disturbs` are the clients whose pages or connections it can touch. One that does not last is over at once. */
  | { type: 'fault'; id: number; fault: string; lanes: string[]; disturbs: string[]; text: string; lasts: boolean }
  /** The fault with this id has had an effect. */
  | { type: 'fired'; id: number; endpoint?: string }
  | { type: 'heal'; id: number }
  | ConnectionBegan
  | { type: 'answer'; id: number; status: number; isStream: boolean }
  | { type: 'close'; id: number; by: Closer }
  | {
      type: 'send';
      id: number;
      connection: number;
      from: string;
      to: string;
      label: string;
      bytes?: number;
      /** It is short, and its stream has brought the same before. */
      isHeartbeat?: boolean;
      tokens?: string[];
    }
  | { type: 'hold'; id: number }
  | { type: 'deliver'; id: number; duplicate?: boolean }
  | { type: 'drop'; id: number; reason: string }
  | PageThrew
  | { type: 'errorHandled'; id: number }
  /** `source` is set for what the page itself said. */
  | { type: 'log'; lane?: string; text: string; level?: 'info' | 'error'; source?: 'console' | 'dialog' }
  /** A timer of the page's was fired before its time. */
  | { type: 'timer'; lane: string; name: string }
  /** All faults had healed, and the checks passed. */
  | { type: 'checkpoint' }
  /** The plan is over, and the last checks begin. */
  | { type: 'end' }
  /** `ignore` knew this failure. `subject` tells it from others of its check. */
  | { type: 'ignored'; check: string; subject: string; tokens?: string[] }
  | { type: 'screenshot'; lane: string; mediaType: 'image/jpeg'; base64: string }
  | { type: 'violation'; check: string; message: string; lanes?: string[]; tokens?: string[] };

/** Plain JSON. `t` is in milliseconds from the start of the run. */
export type Event = { t: number } & EventBody;

/** When something happened: `index` is its event's place in the history, which orders those of one millisecond. */
export interface Instant {
  index: number;
  t: number;
}
