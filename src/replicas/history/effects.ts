// What an action did to its author's state, told apart from what came in from others meanwhile.
import { tokenCounter } from '../../base/tokens.js';
import type { Json } from '../../format/codec.js';
import { type Edit, type Read, countIn, firstShownOn, placesIn, wasShownBy } from './edit.js';
import type { Facts } from './facts.js';
import { learnedOf } from './learned.js';
import { type Change, changesBetween, covers, general, isItem, isSamePlace, withSiblings } from './places.js';

export interface Effect {
  /** The read that shows it. */
  read: Read;
  changes: Change[];
  /** The edits whose tokens it took out. */
  took: Edit[];
  /** The length of a list that it added to at one end, and that lost an item elsewhere. */
  window?: number;
}

// A page may render a message this long after it has arrived.
export const RENDER_DELAY_MS = 150;

const known = new WeakMap<Edit, { reads: number; actions: object; effect?: Effect }>();

/** Undefined if it was not seen, or cannot be told from others' effects. */
export function effectOf(facts: Facts, edit: Edit): Effect | undefined {
  const reads = edit.after.length;
  const { actions } = facts.premises.learned;
  const last = known.get(edit);
  if (last?.reads !== reads || last.actions !== actions)
    known.set(edit, { reads, actions, effect: findEffect(facts, edit) });
  return known.get(edit)!.effect;
}

/** The user says that it removes, or a run without faults has shown that. */
export function isKnownToRemove({ premises }: Facts, edit: Edit): boolean {
  return !!edit.removes || learnedOf(premises.learned, edit.action).removes;
}

function findEffect(facts: Facts, edit: Edit): Effect | undefined {
  const { before } = edit;
  if (!before || edit.sharesReads) return undefined;
  const changed = edit.after.filter(({ state }) => state.text !== before.state.text);
  const first = changed.find(({ state }) => countIn(state, edit) > 0) ?? changed[0];
  if (!first) return undefined;

  const last = changed.findLast((read) => isAlone(facts, edit, read));
  if (last && last.index >= first.index) {
    const whole = effectIn(facts, edit, last, changesBetween(before.state.json, last.state.json));
    // What goes only later, and elsewhere, may be a bug of the server's, unless the user has said that it removes.
    if (whole && (edit.removes || last === first || whole.took.every((other) => isBeside(edit, other, last))))
      return whole;
    return effectIn(facts, edit, first, changesBetween(before.state.json, first.state.json));
  }

  const changes = changesBetween(before.state.json, first.state.json);
  const { traffic } = facts.lane(edit.lane);
  // What arrived before the last checkpoint has been rendered.
  const since = { index: facts.startOf(edit.segment), t: before.t - RENDER_DELAY_MS };
  const isUntouched = !traffic.hasArrivalBetween(since, first);
  const own = changes.filter((change) => {
    if (holds(change.after, edit) && !holds(change.before, edit)) return true;
    if (isRollback(facts, edit, change, first)) return false;
    if (first === edit.after[0] && (isUntouched || isLoneRemoval(facts, edit, changes, first))) return true;
    return isOwnRemoval(facts, edit, change, first);
  });
  return effectIn(facts, edit, first, own);
}

function effectIn(facts: Facts, edit: Edit, read: Read, changes: Change[]): Effect | undefined {
  if (changes.length === 0) return undefined;
  const took = goneIn(facts, edit, read).filter((other) => changes.some((change) => held(edit, change, other)));
  // An action that has only ever added may overwrite because of a fault, as when ids start again after a restart.
  // If that is the app's own rule, a run without faults will show it.
  const isAfterFault = (facts.faults[0]?.began.index ?? Infinity) < read.index;
  const onlyAdds = learnedOf(facts.premises.learned, edit.action).only === 'adds' && !isKnownToRemove(facts, edit);
  if (took.length > 0 && onlyAdds && isAfterFault) return undefined;
  const added = changes.find(({ kind, place }) => kind === 'added' && isItem(place.at(-1)!));
  const pushedOut =
    added &&
    changes.find(
      ({ kind, place }) => kind === 'removed' && isSamePlace(withSiblings(place), withSiblings(added.place)),
    );
  return { read, changes, took, window: countIn(read.state, edit) > 0 ? pushedOut?.among : undefined };
}

function goneIn({ edits }: Facts, { before }: Edit, read: Read): Edit[] {
  return edits.filter(
    (other) => other.sightings.length > 0 && countIn(read.state, other) < countIn(before!.state, other),
  );
}

/** Whether a change replaced or removed a value with the other edit's token in it, or a key with it. */
function held({ before }: Edit, change: Change, other: Edit): boolean {
  if (holds(change.before, other)) return true;
  return (
    change.kind === 'removed' &&
    placesIn(before!.state, other).some((place) => isSamePlace(place, change.place)) &&
    !isItem(change.place.at(-1)!)
  );
}

function holds(json: Json | undefined, { token }: Edit): boolean {
  const text = JSON.stringify(json) ?? '';
  return text.includes(token) && tokenCounter(text)(token) > 0;
}

/** No fault has come, and its author had seen all that others did: nothing else can have changed the state. */
function isAlone(facts: Facts, edit: Edit, read: Read): boolean {
  const start = facts.startOf(edit.segment);
  if (facts.faults.some(({ began }) => began.index > start && began.index < read.index)) return false;
  return rivalsOf(facts, edit, read).every(
    (other) => (firstShownOn(edit.lane, other)?.index ?? Infinity) <= edit.before!.index,
  );
}

/** The other edits that may have reached its author by the time of a read. */
function rivalsOf({ edits }: Facts, edit: Edit, read: Read): Edit[] {
  return edits.filter(
    (other) =>
      other !== edit && other.began.index < read.index && (other.segment === edit.segment || other.mayArriveLate),
  );
}

function isBeside(edit: Edit, other: Edit, read: Read): boolean {
  const own = placesIn(read.state, edit).map(general);
  return placesIn(edit.before!.state, other).some((place) => own.some((each) => covers(each, place)));
}

/** Its author may just then have taken back an earlier edit, which it could not send. */
function isRollback(facts: Facts, edit: Edit, change: Change, read: Read): boolean {
  if (!facts.isDisturbed(edit.lane, edit.segment)) return false;
  return rivalsOf(facts, edit, read).some(
    (other) =>
      other.lane === edit.lane &&
      (other.shownByOther?.index ?? Infinity) > read.index &&
      (held(edit, change, other) ? !holds(change.after, other) : change.kind !== 'removed' && !wasShownBy(read, other)),
  );
}

/** Items only went, and its author can have heard of no other action that takes any. */
function isLoneRemoval(facts: Facts, edit: Edit, changes: readonly Change[], read: Read): boolean {
  if (!isKnownToRemove(facts, edit) || !changes.every(({ kind }) => kind === 'removed')) return false;
  return rivalsOf(facts, edit, read).every(
    (other) => !!other.shownByOther && other.shownByOther.index < read.index && !isKnownToRemove(facts, other),
  );
}

/** With messages coming in, a change is its own only if it takes a token that no other action can have taken. */
function isOwnRemoval(facts: Facts, edit: Edit, change: Change, read: Read): boolean {
  const took = goneIn(facts, edit, read).filter((other) => held(edit, change, other));
  const isAtOnce =
    read === edit.after[0] && !wasShownBy(read, edit) && !learnedOf(facts.premises.learned, edit.action).showsToken;
  if (took.length === 0 || !(isAtOnce || isKnownToRemove(facts, edit))) return false;
  const { traffic } = facts.lane(edit.lane);
  return rivalsOf(facts, edit, read).every((other) => {
    if (other.lane !== edit.lane && !traffic.hasArrivalBetween({ index: other.began.index }, read)) return true;
    const shownAt = firstShownOn(edit.lane, other)?.index;
    if (wasShownBy(read, other) && shownAt !== read.index) return true;
    if (shownAt === read.index) return !holds(change.after, other) && !isKnownToRemove(facts, other);
    const effect = other.began.index < edit.began.index ? effectOf(facts, other) : undefined;
    if (!effect && !isKnownToRemove(facts, other)) return true;
    return !!effect && !effect.took.some((each) => took.includes(each));
  });
}
