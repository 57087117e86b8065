import type { Place } from './places.js';

/** When an app takes an edit back: if it could not be sent, if it was sent and got no answer, or if its write failed. */
export type Undelivered = 'unsent' | 'unanswered' | 'failed';

/** What an action has been seen to do. A plan from an older release has only the first three. */
export interface ActionHabits {
  changesState: boolean;
  showsToken: boolean;
  removes: boolean;
  /** Where it changes the state, apart from where it puts its token. Missing if its effect was never seen. */
  places?: Place[];
  tokenPlaces?: Place[];
  /** All that it ever did to items was to add them, or to remove them. */
  only?: 'adds' | 'removes';
  /** It takes `one` item and leaves the others, or `many` at once. */
  takes?: 'one' | 'many';
  /** It changes nothing outside the item that is its target. */
  staysOnTarget?: boolean;
  /** It pushes an item out of a list that has this many, as a chat that shows its last 20 does. */
  window?: number;
  /** The endpoints that it writes to. */
  writes?: string[];
  /** How its token goes to the server, if it can be read on the way. */
  sendsToken?: 'http' | 'socket';
  /** Its edits go to the app's own site, or over a socket. */
  staysOnSite?: boolean;
  takesBack?: Undelivered[];
  /** The server has refused it where nothing else can have gone wrong. */
  isRefused?: boolean;
}

/** What runs without faults have found out. A plan carries it, so that it can be replayed alone. */
export interface Learned {
  /** An action that never got to run is missing. */
  actions: Record<string, ActionHabits>;
  /** How long the slowest action takes. */
  actionMs: number;
  /** How long an edit takes to reach everyone, apart from `pollMs`. */
  syncMs: number;
  /** The longest timer that an edit has to wait for: a poll, or a long debounce. */
  pollMs?: number;
  /** The longest that a client took to connect again, or to send a write again, in the run that failed. */
  recoveryMs: number;
  /** The WebSockets and event streams of a page that is open. */
  streams: number;
  /** Whether each client could change its state at the end, by its number. */
  canAct?: boolean[];
  /** No timer is fired early: that once made a run fail. */
  waitsOutBackOff?: boolean;
}

export function nothingLearned(): Learned {
  return { actions: {}, actionMs: 0, syncMs: 0, recoveryMs: 0, streams: 0 };
}

export function learnedOf({ actions }: Learned, action: string): ActionHabits {
  return Object.hasOwn(actions, action) ? actions[action]! : { changesState: false, showsToken: false, removes: true };
}
