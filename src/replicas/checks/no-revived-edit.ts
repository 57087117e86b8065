import { indented } from '../../base/words.js';
import { decode } from '../../format/codec.js';
import { briefly } from '../../viewer/state-diff.js';
import { type Edit, type Read, countIn } from '../history/edit.js';
import { effectOf } from '../history/effects.js';
import { nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { habitsOf } from '../history/habits.js';
import { comesBefore, hasShownBefore, race } from '../history/order.js';
import { type TakingBack, takenBack, tokenTakenBack, whyOwed } from '../history/owed.js';
import { overlaps } from '../history/places.js';
import { addsOwnItem, meet, reaches } from '../history/reach.js';
import { removalsBesides, whyNotRemovedBy } from '../history/removals.js';
import { type ReturnedItem, returnedItems } from '../history/returned-items.js';
import { type Check, type Violation, isIgnored } from './check.js';
import { inWords, statesOf } from './states.js';

export const noRevivedEdit: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  *violations(facts) {
    const reads = facts.readsWithoutJoiner;
    for (const token of facts.edits) {
      const left = token.sightings.findLast(({ isShown }) => !isShown)?.read;
      if (!left || isIgnored(facts, token) || wasKeptSince(token, left)) continue;
      const having = reads.filter(({ state }) => countIn(state, token) > 0);
      const violation = having.length > 0 && revival(facts, token, having);
      if (violation) yield violation;
    }
    for (const item of returnedItems(facts)) {
      const violation = returnOf(facts, item);
      if (violation) yield violation;
    }
  },
};

/** A checkpoint has passed with it back. */
function wasKeptSince({ atCheckpoint }: Edit, left: Read): boolean {
  return !!atCheckpoint?.isKept && atCheckpoint.index > left.index;
}

function revival(facts: Facts, token: Edit, having: Read[]): Violation | undefined {
  const since = token.atCheckpoint?.isKept ? token.atCheckpoint.index : 0;
  const removals = removalsBesides(facts, token).filter(({ began }) => began.index > since);
  const wasGoneForAll = token.atCheckpoint?.isKept === false && !token.atCheckpoint.isAlone && !!token.shownByOther;
  const removal =
    removals.find((edit) => hasTaken(facts, edit, token)) ??
    (wasGoneForAll ? removals.findLast((edit) => !whyNotRemovedBy(facts, edit, token)) : undefined);
  // What a full list has pushed out comes back when there is room. An id may be given out again.
  if (!removal || habitsOf(facts, removal.action).window !== undefined) return undefined;
  if (
    facts.edits.some((edit) => edit !== token && edit.token === token.token && edit.began.index > removal.began.index)
  )
    return undefined;

  const shown = effectOf(facts, removal)?.read ?? token.sightings.findLast(({ isShown }) => !isShown)!.read;
  const isShownByOther =
    wasGoneForAll ||
    token.sightings.some(
      ({ read, isShown }) =>
        !isShown && read.lane !== removal.lane && hasShownBefore(facts, removal, read.lane, read.index + 1),
    );
  const owed = whyOwed(facts, removal, { shown, isShownByOther });
  const taken = owed ? removalTakenBack(facts, removal, token, isShownByOther) : undefined;
  if (!taken || taken.excuse || mayBeTestsDoing(facts, removal)) return undefined;
  if (facts.edits.some((edit) => mayBringBack(facts, edit, removal, token))) return undefined;

  return { ...violationOf(JSON.stringify(token.token), removal, owed!, taken, having), tokens: [token.token] };
}

function returnOf(facts: Facts, { removal, change, isIn }: ReturnedItem): Violation | undefined {
  const shown = effectOf(facts, removal)!.read;
  const reads = facts.lane(removal.lane).reads.filter(({ index, page }) => index >= shown.index && page === shown.page);
  const undoings = reads
    .slice(1)
    .flatMap((read, index) => (isIn(read) && !isIn(reads[index]!) ? { previous: reads[index]!, read } : []));
  const isShownByOther = [...facts.lanes.values()].some(
    ({ id, reads: all }) =>
      id !== removal.lane &&
      all.some(
        (read, index) =>
          read.index > removal.began.index &&
          !isIn(read) &&
          all[index - 1]?.page === read.page &&
          isIn(all[index - 1]!),
      ),
  );
  const owed = whyOwed(facts, removal, { shown, isShownByOther });
  const taken = isShownByOther ? { whyNot: hadReached(removal) } : takenBack(facts, removal, undoings, false);
  // With no token to tell one item from its like, any action that puts something of its own there may have made it.
  const mayHaveMadeIt = (edit: Edit): boolean => {
    const { only, places, window } = habitsOf(facts, edit.action);
    if (edit.removes === 'anywhere' || window || !places) return true;
    return only !== 'removes' && places.some((place) => overlaps(place, change.place));
  };
  if (!owed || taken.excuse || mayBeTestsDoing(facts, removal)) return undefined;
  if (facts.edits.some((edit) => !comesBefore(facts, edit, removal) && mayHaveMadeIt(edit))) return undefined;
  return violationOf(briefly(decode(change.before!), 80), removal, owed, taken, facts.readsWithoutJoiner.filter(isIn));
}

/** With no fault or action to blame, a scripted test has most likely clicked on "Undo" itself. */
function mayBeTestsDoing({ premises, faults, edits }: Facts, removal: Edit): boolean {
  const wasCalm = faults.every(({ healed }) => healed && healed.index < removal.began.index);
  return !!premises.isScripted && wasCalm && edits.at(-1) === removal;
}

function hadReached(removal: Edit): string {
  return `${inWords(removal)} had reached the server, so it was not taken back.`;
}

function violationOf(what: string, removal: Edit, owed: string, taken: TakingBack, having: Read[]): Violation {
  const reasons = ['No action brought it back, or raced with the removal at its place.', taken.whyNot];
  return {
    check: 'noRevivedEdit',
    message: `${what} is back: ${nameOf(removal.lane)} took it out with "${removal.action}" ${owed.replace('showed it', 'showed that')}`,
    detail: `${statesOf(having)}\n\nWhy nothing excuses it:\n${indented(reasons.join('\n'))}`,
    lanes: having.map(({ lane }) => lane),
    edits: [removal],
    mayBeTakenBack: taken.isUnsure ? [removal] : undefined,
    mayBeByRule: true,
  };
}

function hasTaken(facts: Facts, removal: Edit, token: Edit): boolean {
  const effect = effectOf(facts, removal);
  return !!effect?.took.includes(token) && countIn(effect.read.state, token) === 0;
}

function removalTakenBack(facts: Facts, removal: Edit, token: Edit, isShownByOther: boolean): TakingBack {
  if (removal.shown) return tokenTakenBack(facts, removal);
  if (isShownByOther) return { whyNot: hadReached(removal) };
  const back = token.sightings.filter(
    ({ read, previous, isShown }) =>
      isShown && previous?.page === read.page && read.page === removal.page && read.index > removal.began.index,
  );
  return takenBack(
    facts,
    removal,
    back.map(({ read, previous }) => ({ read, previous: previous! })),
    false,
  );
}

function mayBringBack(facts: Facts, edit: Edit, removal: Edit, token: Edit): boolean {
  if (edit === removal || comesBefore(facts, edit, removal)) return false;
  if (edit === token || edit.removes === 'anywhere') return true;
  if (addsOwnItem(facts, edit) && edit.sightings.length > 0) return false;
  const effect = effectOf(facts, edit);
  if (effect && countIn(effect.read.state, token) > countIn(edit.before!.state, token)) return true;
  const { only, showsToken } = habitsOf(facts, edit.action);
  // Two deletes of one item leave it gone. But a delete of what overwrote a token may uncover that.
  if (only === 'removes' && !removal.shown) return false;
  if (race(facts, edit, removal)) return meet(facts, edit, removal) || reaches(facts, edit, token);
  return !effect && !showsToken && reaches(facts, edit, token);
}
