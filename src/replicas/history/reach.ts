// Which tokens an action can have touched.
import { type Edit, countIn, placesIn } from './edit.js';
import { effectOf } from './effects.js';
import type { Facts } from './facts.js';
import { habitsOf } from './habits.js';
import {
  ANY_ITEM,
  type Place,
  type SameStep,
  covers,
  general,
  isItem,
  isSamePlace,
  overlaps,
  withSiblings,
} from './places.js';

const EVERYWHERE: Place[] = [[]];

const seen = new WeakMap<Edit, { reads: Map<string, number>; places: Map<string, Place> }>();

/** All the places where anyone has shown the token. */
export function placesOfToken(facts: Facts, edit: Edit): Place[] {
  if (edit.sightings.length === 0) return [];
  if (!seen.has(edit)) seen.set(edit, { reads: new Map(), places: new Map() });
  const { reads: counts, places } = seen.get(edit)!;
  for (const { id, reads } of facts.lanes.values()) {
    for (let index = counts.get(id) ?? 0; index < reads.length; index++) {
      const { state } = reads[index]!;
      if (state === reads[index - 1]?.state || reads[index]!.index < edit.began.index) continue;
      for (const place of placesIn(state, edit)) places.set(place.join(), place);
    }
    counts.set(id, reads.length);
  }
  return [...places.values()];
}

export function mayRemove(facts: Facts, edit: Edit): boolean {
  return !!edit.removes || habitsOf(facts, edit.action).removes;
}

/** The places that an action changed. Where its effect was not seen, those of its other runs stand for them. */
export function placesOfAction(facts: Facts, edit: Edit): Place[] {
  if (edit.removes === 'anywhere') return EVERYWHERE;
  const habits = habitsOf(facts, edit.action);
  const effect = effectOf(facts, edit);
  const own = placesOfToken(facts, edit);
  if (!habits.places) return own.length > 0 ? own.map(general) : EVERYWHERE;

  const changed = (effect?.changes ?? []).map(({ kind, place, among }) => {
    // An action that has only ever emptied a list may do that to a longer one.
    const isSingle = habits.takes === 'one' || (habits.takes !== 'many' && (edit.target !== undefined || among !== 1));
    return kind === 'removed' && (!isSingle || habits.window) ? withSiblings(place) : place;
  });
  const removed = changed.filter((_, index) => effect!.changes[index]!.kind !== 'added');
  const target = habits.staysOnTarget ? edit.targetPlace : undefined;
  // Its arguments may choose a field that none of its other runs chose.
  const mayBeOtherField =
    !effect && own.length === 0 && (edit.args !== undefined || (edit.target !== undefined && !target));
  const usual = habits.places
    .filter((place) => !removed.some((each) => covers(place, each)))
    .map((place) => (mayBeOtherField ? withSiblings(place) : place))
    .map((place) =>
      target && covers(place.slice(0, target.length), target) ? [...target, ...place.slice(target.length)] : place,
    );
  return [...changed, ...usual, ...(own.length > 0 ? own : (habits.tokenPlaces ?? []))];
}

/** Whether an action's places hold one of the token's. */
export function reaches(facts: Facts, action: Edit, token: Edit): boolean {
  const outer = placesOfAction(facts, action).filter((place) => !isOtherItem(facts, action, place, token));
  const inner = placesOfToken(facts, token);
  const holds = (isSame?: SameStep): boolean => outer.some((one) => inner.some((other) => covers(one, other, isSame)));
  return holds() || holds(renamedSteps(facts));
}

/** Whether two actions change the same place, or one a part of the other's. */
export function meet(facts: Facts, one: Edit, other: Edit): boolean {
  if ([one, other].some((edit) => addsOwnItem(facts, edit) && edit.sightings.length > 0))
    return mayRemove(facts, one) ? reaches(facts, one, other) : mayRemove(facts, other) && reaches(facts, other, one);
  const places = placesOfAction(facts, other);
  const isSame = renamedSteps(facts);
  return placesOfAction(facts, one).some((place) => places.some((each) => overlaps(place, each, isSame)));
}

export function addsOwnItem(facts: Facts, edit: Edit): boolean {
  return habitsOf(facts, edit.action).only === 'adds' && !mayRemove(facts, edit);
}

/** Items with no id all have the place `[*]`. But an action that was seen to work on one has left a new one alone. */
function isOtherItem(facts: Facts, action: Edit, place: Place, token: Edit): boolean {
  const effect = effectOf(facts, action);
  const { takes, window } = habitsOf(facts, action.action);
  if (!effect || window || !addsOwnItem(facts, token) || effect.took.includes(token)) return false;
  const change = effect.changes.find((each) => isSamePlace(each.place, place));
  // An item that was edited has neither an id nor its content to go by.
  if (change?.kind !== 'removed' && (change?.kind !== 'changed' || action.target === undefined)) return false;
  if (
    change.kind === 'removed' &&
    (takes === 'many' || (change.among === 1 && takes !== 'one' && action.target === undefined))
  )
    return false;
  const item = place.findLastIndex(isItem);
  const isInSameList = (own: Place): boolean => own.findLastIndex(isItem) === item;
  return (
    place[item] === ANY_ITEM &&
    placesOfToken(facts, token).every(isInSameList) &&
    countIn(effect.read.state, token) === countIn(action.before!.state, token)
  );
}

const renamed = new WeakMap<Facts, { length: number; isSame: SameStep }>();

/** An item may change its id, as when the server replaces a temporary one. A token in it shows under both. */
function renamedSteps(facts: Facts): SameStep {
  if (renamed.get(facts)?.length === facts.length) return renamed.get(facts)!.isSame;
  const pairs = new Set<string>();
  for (const places of facts.edits.map((edit) => placesOfToken(facts, edit))) {
    for (const one of places) {
      for (const other of places.filter(({ length }) => length === one.length))
        one.forEach((step, index) => pairs.add(`${step}\n${other[index]}`));
    }
  }
  const isSame: SameStep = (one, other) => pairs.has(`${one}\n${other}`);
  renamed.set(facts, { length: facts.length, isSame });
  return isSame;
}
