// Items with no token, such as those that a document starts with, can come back too.
import { tokensIn } from '../../base/tokens.js';
import type { Edit, Read } from './edit.js';
import { effectOf } from './effects.js';
import type { Facts } from './facts.js';
import { type Change, countOfItem, isItem } from './places.js';

export interface ReturnedItem {
  removal: Edit;
  /** How it was removed. */
  change: Change;
  isIn: (read: Read) => boolean;
}

/** Those that an action took out, and that some client shows now, though the last checkpoint had passed without. */
export function returnedItems(facts: Facts): ReturnedItem[] {
  const atCheckpoint = facts.checkpoints.at(-1)?.reads ?? [];
  return facts.edits.flatMap((removal) => {
    const effect =
      removal.removes || facts.premises.learned.actions[removal.action]?.only === 'removes'
        ? effectOf(facts, removal)
        : undefined;
    return (effect?.changes ?? []).flatMap((change) => {
      const { kind, place, before } = change;
      if (kind !== 'removed' || !isItem(place.at(-1)!) || holdsToken(facts, JSON.stringify(before))) return [];
      const isIn = ({ state }: Read): boolean => countOfItem(state.json, place, before!) > 0;
      const wasKept = removal.segment < facts.checkpoints.length && atCheckpoint.some(isIn);
      // One that is still there has moved, or has a twin.
      return isIn(effect!.read) || wasKept || !facts.readsWithoutJoiner.some(isIn) ? [] : { removal, change, isIn };
    });
  });
}

function holdsToken({ edits }: Facts, text: string): boolean {
  return (
    tokensIn(text).length > 0 || edits.some(({ token, sightings }) => sightings.length > 0 && text.includes(token))
  );
}
