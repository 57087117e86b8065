import { type Edit, type Sighting, firstShownOn } from './edit.js';
import { effectOf, isKnownToRemove } from './effects.js';
import type { Facts } from './facts.js';
import { habitsOf } from './habits.js';
import { type Place, covers, isItem } from './places.js';
import { addsOwnItem, placesOfAction } from './reach.js';

/** Whether `first` must have taken effect before `second`. If neither comes before the other, they race. */
export function comesBefore(facts: Facts, first: Edit, second: Edit): boolean {
  const { index } = second.began;
  if (!first.completed || first.completed.index > index) return false;
  if (first.segment < second.segment && !first.mayArriveLate) return !hasYetToLoad(facts, first, second);
  if (first.page === second.page) return true;
  const hasShown = hasShownBefore(facts, first, second.lane, index) && !hasYetToLoad(facts, first, second);
  if (!facts.premises.lastWriteWins) return hasShown && !mayComeAgain(facts, first, index);
  const wasSaved = [first.settledWhileShown, first.shownByOther].some((read) => read && read.index < index);
  return hasShown || (wasSaved && !editsWhatWasDeleted(facts, first, second));
}

/** The last write wins a field. Whether it also brings back a deleted record is for the app to choose. */
function editsWhatWasDeleted(facts: Facts, removal: Edit, edit: Edit): boolean {
  const seen = (effectOf(facts, removal)?.changes ?? []).flatMap(({ kind, place }) =>
    kind === 'removed' ? [place] : [],
  );
  const deleted = habitsOf(facts, removal.action).only === 'removes' ? placesOfAction(facts, removal) : seen;
  // A new item is no part of one that was there before.
  const parentOf = (place: Place): Place =>
    place.slice(0, addsOwnItem(facts, edit) ? Math.max(0, place.findLastIndex(isItem)) : -1);
  const parents = placesOfAction(facts, edit).map(parentOf);
  return deleted.some((place) => parents.some((parent) => covers(place, parent)));
}

export function race(facts: Facts, one: Edit, other: Edit): boolean {
  return one !== other && !comesBefore(facts, one, other) && !comesBefore(facts, other, one);
}

/** Whether a client had shown an edit by then: its token, or the absence of one that it took out. */
export function hasShownBefore(facts: Facts, edit: Edit, lane: string, index: number): boolean {
  if (edit.sightings.length > 0) return (firstShownOn(lane, edit)?.index ?? Infinity) < index;
  const { took = [] } = effectOf(facts, edit) ?? {};
  const lastOn = ({ sightings }: Edit): Sighting | undefined =>
    sightings.findLast(({ read }) => read.lane === lane && read.index < index);
  const isOnlyItsDoing = (token: Edit): boolean =>
    facts.edits.every((other) => {
      if (other === edit || other.began.index > index) return true;
      // The client may have removed it by itself, in a read that showed more than that.
      const mayHave =
        other.lane === lane &&
        other.began.index > token.began.index &&
        other.segment === edit.segment &&
        isKnownToRemove(facts, other);
      return !(effectOf(facts, other)?.took.includes(token) ?? mayHave);
    });
  // A new page may lack a token only because it has yet to load it.
  const wentFromPage = (sighting?: Sighting): boolean =>
    !!sighting && sighting.read.index > edit.began.index && sighting.previous?.page === sighting.read.page;
  return (
    took.every((token) => !lastOn(token)?.isShown) &&
    took.some((token) => wentFromPage(lastOn(token)) && isOnlyItsDoing(token))
  );
}

/** A page that has just opened may take an edit before it has what its client knew. To a CRDT, the two are concurrent. */
function hasYetToLoad(facts: Facts, first: Edit, { lane, page, began }: Edit): boolean {
  if (facts.premises.lastWriteWins) return false;
  const own = first.sightings.filter(({ read }) => read.lane === lane && read.index < began.index);
  return (
    own.findLast(({ read }) => read.page !== page)?.isShown === true &&
    !own.some(({ read, isShown }) => read.page === page && isShown) &&
    !facts.checkpoints.some(({ index, reads }) => index < began.index && reads.some((read) => read.page === page))
  );
}

/** An author that never got its answer sends its edit again, and so may write over a later one. */
function mayComeAgain(facts: Facts, edit: Edit, after: number): boolean {
  const { traffic } = facts.lane(edit.lane);
  const closed = Math.min(
    edit.settled?.index ?? Infinity,
    edit.mayArriveLate ? Infinity : facts.startOf(edit.segment + 1),
  );
  if (closed < after || !facts.isDisturbed(edit.lane, edit.segment)) return false;
  const delivered = traffic.lastDelivered.get(edit.givenToken);
  return !delivered || delivered.index > after;
}
