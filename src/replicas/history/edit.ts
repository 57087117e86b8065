import { isRecord } from '../../base/options.js';
import { isOwnToken } from '../../base/tokens.js';
import type { ActionBegan, Instant } from './events.js';
import { type Place, general, isSamePlace, textsIn } from './places.js';
import type { State } from './state.js';

/** What a client, or the server, showed at one moment. */
export interface Read extends Instant {
  lane: string;
  page: number;
  /** The length of the history when it began: it may not show what happened since. */
  began: number;
  state: State;
  /** What `settled` said just before, if it was asked. */
  settled?: boolean;
}

/** A read in which a token had come or gone since that lane's last, which is `previous`. */
export interface Sighting {
  read: Read;
  previous?: Read;
  isShown: boolean;
}

/** One action that was started, and what has been seen of it. */
export interface Edit extends Omit<ActionBegan, 'type'> {
  began: Instant;
  /** How many checkpoints had passed before it. */
  segment: number;
  /** Which of its client's tabs it was made in. */
  tab: number;
  /** The token that it was given. `token` differs if the app chose another. */
  givenToken: string;
  /** Set once the action has returned, and did not throw. */
  completed?: Instant;
  error?: string;
  /** Its author's last read before it. */
  before?: Read;
  /** Where its target was in that read. */
  targetPlace?: Place;
  /** Its author's reads with a new state, and always the first, from its end up to that page's next action. */
  after: Read[];
  /** Another action lies between `before` and `after`, as in a burst. */
  sharesReads: boolean;
  sightings: Sighting[];
  /** The first read in which its author showed its token, and the first in which another client did. */
  shown?: Read;
  shownByOther?: Read;
  /** Its author's `settled` was true afterwards, on the same page load. */
  settled?: Read;
  /** And at that time the page still showed the edit. */
  settledWhileShown?: Read;
  /** At the last checkpoint, its token was on every client, or on none. A client that is alone agrees with itself. */
  atCheckpoint?: { isKept: boolean; isAlone: boolean; index: number };
  /** Its checkpoint passed while its author was alone, or might still have been about to send it. */
  mayArriveLate?: boolean;
  /** For an id that the app chose: the last step of the place where it first appeared, and where it does not count. */
  home?: { step?: string; except: readonly Place[] };
}

function isAmong(places: readonly Place[], place: Place): boolean {
  return places.some((each) => isSamePlace(place, each));
}

export function placesIn(state: State, { token, home }: Edit): readonly Place[] {
  const places = state.placesOf(token);
  if (!home) return places;
  const counts = (place: Place): boolean => place.at(-1) === home.step && !isAmong(home.except, place);
  return places.filter((place) => counts(general(place)));
}

export function countIn(state: State, edit: Edit): number {
  return edit.home ? placesIn(state, edit).length : state.countOf(edit.token);
}

/** An id such as 1 may stand elsewhere by chance, as a quantity or another list's id. */
export function needsHome({ token }: Edit): boolean {
  return !isOwnToken(token) && !/[a-z].*\d|\d.*[a-z]/i.test(token);
}

/**
 * `usual` is where its action's ids have stood before. Undefined if this one stands only in other fields, as when its
 * item was removed before its author saw it.
 */
export function homeIn(state: State, { token, before }: Edit, usual: readonly Place[]): Edit['home'] {
  const old = (before?.state.placesOf(token) ?? []).map(general);
  const all = state.placesOf(token).map(general);
  const fitting = all.filter((place) => usual.length === 0 || usual.some((each) => each.at(-1) === place.at(-1)));
  const fresh = fitting.filter((place) => !isAmong(old, place));
  const choices = fresh.length > 0 ? fresh : fitting;
  const place =
    choices.find((each) => isAmong(usual, each)) ??
    choices.find((each) => /^\.(?:_?id|.*Id|uuid|key)$/.test(each.at(-1) ?? '')) ??
    choices[0];
  return place && { step: place.at(-1), except: all.filter((other) => !isSamePlace(other, place)) };
}

/** The item that its target names by its id or its key, in its author's state. */
export function placeOfTarget({ target, before }: Edit): Place | undefined {
  const id = isRecord(target) ? target.id : target;
  if (!before || (typeof id !== 'string' && typeof id !== 'number')) return undefined;
  const isTarget = (step: string): boolean => step === `[${id}]` || step === `.${id}`;
  const place = textsIn(before.state.json).find(([, each]) => each.some(isTarget))?.[1];
  return place?.slice(0, place.findIndex(isTarget) + 1);
}

/** Its author's state differed after it, for whatever reason. */
export function hasChangedState({ shown, before, after }: Edit): boolean {
  return !!shown || (!!before && after.some(({ state }) => state.text !== before.state.text));
}

/** Whether any client had shown its token by then. */
export function wasShownBy({ index }: Instant, { sightings }: Edit): boolean {
  return (sightings[0]?.read.index ?? Infinity) <= index;
}

/** The first read in which a lane showed the token. */
export function firstShownOn(lane: string, { sightings }: Edit): Read | undefined {
  return sightings.find(({ read }) => read.lane === lane)?.read;
}

/** The page that first showed the token was last seen without it. */
export function leftItsAuthor({ sightings, shown }: Edit): Sighting | undefined {
  const last = sightings.findLast(({ read }) => read.page === shown?.page);
  return last?.isShown === false ? last : undefined;
}
