// Whether a token that is gone was removed.
import { type Edit, countIn } from './edit.js';
import { effectOf } from './effects.js';
import type { Facts } from './facts.js';
import { habitsOf } from './habits.js';
import { comesBefore, race } from './order.js';
import { type Place, covers, isItem, lengthAt } from './places.js';
import { addsOwnItem, mayRemove, meet, placesOfAction, placesOfToken, reaches } from './reach.js';

/** Why a removing action cannot have taken a token. */
export type WhyNot = 'cameBefore' | 'elsewhere' | 'keptIt' | 'listNotFull';

/** The removing actions that ran, the latest first. */
export function removalsBesides(facts: Facts, token: Edit): Edit[] {
  return facts.edits.filter((edit) => edit !== token && mayRemove(facts, edit)).reverse();
}

export function removerOf(facts: Facts, token: Edit): Edit | undefined {
  return removalsBesides(facts, token).find((edit) => !whyNotRemovedBy(facts, edit, token));
}

/** Undefined if it may have taken it. */
export function whyNotRemovedBy(facts: Facts, removal: Edit, token: Edit): WhyNot | undefined {
  if (comesBefore(facts, removal, token)) return 'cameBefore';
  const effect = effectOf(facts, removal);
  if (removal.removes === 'anywhere' || effect?.took.includes(token)) return undefined;
  if (!reaches(facts, removal, token) && !mayHaveBeenDrawnIn(facts, removal, token)) return 'elsewhere';
  const { window } = habitsOf(facts, removal.action);
  if (window !== undefined && !removal.removes) return hasBeenFull(facts, token, window) ? undefined : 'listNotFull';
  if (!effect || countIn(removal.before!.state, token) === 0 || countIn(effect.read.state, token) === 0)
    return undefined;

  // What it does elsewhere in its other runs may yet follow.
  const places = placesOfToken(facts, token);
  const isSeenThere = effect.changes.some(({ place }) => places.some((own) => covers(place.slice(0, -1), own)));
  const hasRaced = facts.edits.some((other) => mayRemove(facts, other) && race(facts, removal, other));
  return isSeenThere && !hasRaced ? 'keptIt' : undefined;
}

/** An action may pick items by what is in them, as "clear completed" does, and a racing edit may have changed that. */
function mayHaveBeenDrawnIn(facts: Facts, removal: Edit, token: Edit): boolean {
  const items = placesOfToken(facts, token).flatMap((place) => {
    const item = place.findLastIndex(isItem);
    return item >= 0 && item < place.length - 1 ? [place.slice(0, item + 1)] : [];
  });
  const { only, places = [] } = habitsOf(facts, removal.action);
  if (
    removal.target !== undefined ||
    only !== 'removes' ||
    !items.some((item) => places.some((place) => covers(place, item)))
  )
    return false;
  return facts.edits.some(
    (other) =>
      other !== token &&
      other.action !== removal.action &&
      !addsOwnItem(facts, other) &&
      race(facts, removal, other) &&
      placesOfAction(facts, other).some((place) => items.some((item) => covers(item, place))),
  );
}

/** Whether the list that held a token has had so many items since. */
function hasBeenFull(facts: Facts, token: Edit, size: number): boolean {
  const lists = placesOfToken(facts, token).flatMap((place) =>
    place.flatMap((step, index) => (isItem(step) ? [place.slice(0, index)] : [])),
  );
  return [...facts.lanes.values()].some(({ reads }) =>
    reads.findLast(
      ({ index, state }) => index > token.began.index && lists.some((list) => lengthAt(state.json, list) >= size),
    ),
  );
}

/** The edits that made the items which a token is in, and whose own tokens are gone as well. */
export function goneParentsOf(facts: Facts, token: Edit): Edit[] {
  const own = placesOfToken(facts, token);
  const holdsToken = (place: Place): boolean => {
    const depth = place.findLastIndex(isItem) + 1 || place.length - 1;
    const isOwnItem = (each: Place): boolean => addsOwnItem(facts, token) && each.findLastIndex(isItem) < depth;
    return own.some((each) => covers(place.slice(0, depth), each) && !isOwnItem(each));
  };
  return facts.edits.filter(
    (edit) =>
      edit.began.index < token.began.index &&
      addsOwnItem(facts, edit) &&
      facts.reads.every(({ state }) => countIn(state, edit) === 0) &&
      placesOfToken(facts, edit).some(holdsToken),
  );
}

/** Those that raced with an edit at its place. */
export function racersOf(facts: Facts, edit: Edit): Edit[] {
  return facts.edits.filter((other) => race(facts, edit, other) && meet(facts, edit, other));
}
