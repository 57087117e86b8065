import type { Rule } from '../../base/options.js';
import type { Dice } from '../../search/dice.js';
import type { Client } from '../run/client.js';
import type { StopSignal } from '../types.js';

export type Heal = () => unknown;

/** What a fault acts on. One of the server's has no `client`, and must not ask for it. */
export interface Scene {
  client: Client;
  /** Waits for quiet links. */
  quiet(): Promise<void>;
  restartServer(signal: StopSignal): Promise<void>;
  /** Moves the clocks of the server and all clients ahead. */
  advanceClocks(ms: number): Promise<void>;
}

/** A `stream` is a WebSocket or an event stream, and a `write` goes to the app's own site. */
export type TrafficKind = 'request' | 'write' | 'stream';

export type Trait =
  /** It strikes the server, and so all clients. */
  | 'ofServer'
  /** It is over as soon as it has happened, and has nothing to heal. */
  | 'instant'
  /** It waits for the next request or message that it fits. */
  | 'trap'
  /** It has an effect whether or not a message is on its way. */
  | 'firesAtOnce'
  | 'endsConnections'
  /** The client has to connect again by itself. A page that opens anew does so anyway. */
  | 'needsReconnect'
  /** With `cut` turned off, it waits until nothing is in flight. */
  | 'startsDrained'
  | 'endsPage'
  /** After it, nobody may show an edit that is owed. */
  | 'mayEraseEdits'
  /** The client cannot act while it lasts. */
  | 'stopsActions'
  /** Two clients can act without seeing each other's edits. */
  | 'keepsApart'
  /** The client misses what others do. */
  | 'keepsAway';

/**
 * All about one kind of fault. `Fields` are what a step of that kind has besides its kind and its client. One with the
 * field `forMs` heals no sooner, unless it is a trap that has sprung.
 */
export interface FaultDefinition<Fields, Tuning> {
  byDefault: boolean;
  /** What the option `faults` can set, with its defaults and rules. */
  tuning: Tuning;
  rules?: Record<keyof Tuning, Rule>;
  traits: readonly Trait[];
  /** Without such traffic it has nothing to act on. */
  needs?: TrafficKind;
  draw?(dice: Dice, tuning: Tuning): Fields;
  /** Why it cannot start now, if so. */
  obstacle?(client: Client): string | undefined;
  start(fault: Fields, scene: Scene): Heal | undefined | Promise<Heal | undefined>;
  /** In words that follow "client 1: ". */
  describe(fault: Fields): string;
  script?: {
    /** The method of a scripted client, or of its group, that starts it. Default: the fault's name. */
    method?: string;
    /** Its first parameter. Without that, it starts one fault for each of the `defaults`. */
    parameter?: { field: keyof Fields; name: string; rule: Rule; defaults?: readonly unknown[] };
    /** The fields that its options give. */
    options?: { [Field in keyof Fields]?: Rule };
    /** The method that heals it, with words for the story. Without one, `heal` does. */
    healer?: { method: string; words: string };
  };
}

type None = Record<never, never>;

export function defineFault<Fields = None, Tuning = None>(
  definition: Omit<FaultDefinition<Fields, Tuning>, 'tuning'> & { tuning?: Tuning },
): FaultDefinition<Fields, Tuning> {
  return { tuning: {} as Tuning, ...definition };
}
