import { type Edit, countIn } from '../history/edit.js';
import { nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { comesBefore, race } from '../history/order.js';
import { reaches } from '../history/reach.js';
import { removalsBesides } from '../history/removals.js';
import { type Check, isIgnored } from './check.js';
import { statesOf } from './states.js';

export const noDuplicateEdit: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  *violations(facts) {
    for (const edit of doubled(facts)) {
      if (isIgnored(facts, edit) || mayBeDoubled(facts, edit)) continue;
      const having = facts.readsWithoutJoiner.filter(({ state }) => countIn(state, edit) > edit.copies);
      const amount = countIn(having[0]!.state, edit);
      const wasSoAtOnce =
        !!edit.shown && countIn(edit.shown.state, edit) === amount && !facts.isDisturbed(edit.lane, edit.segment);
      const why =
        removalsBesides(facts, edit).length > 0 &&
        'No two removing actions raced at its place, which could have doubled it.';
      yield {
        check: 'noDuplicateEdit',
        message: `${nameOf(edit.lane)} put ${JSON.stringify(edit.token)} in ${times(edit.copies)}, but it is there ${times(amount)}`,
        detail: [statesOf(having), why].filter(Boolean).join('\n\n'),
        lanes: having.map(({ lane }) => lane),
        edits: [edit],
        tokens: [edit.token],
        hint: wasSoAtOnce
          ? `Its author showed it ${times(amount)} from the start. If "${edit.action}" is meant to do that, give it \`copies: ${amount}\`.`
          : undefined,
      };
    }
  },
  waived: (facts) =>
    doubled(facts).flatMap((edit) => (mayBeDoubled(facts, edit) ? 'tokens doubled by racing removing actions' : [])),
};

function times(amount: number): string {
  return ['once', 'twice'][amount - 1] ?? `${amount} times`;
}

function doubled(facts: Facts): Edit[] {
  const reads = facts.readsWithoutJoiner;
  // An app may give two actions the same id, as when one edits what the other made.
  const allowed = ({ token }: Edit): number =>
    facts.edits.reduce((sum, edit) => sum + (edit.token === token ? edit.copies : 0), 0);
  return facts.edits.filter(
    (edit) =>
      edit.sightings.length > 0 &&
      reads.some(({ state }) => countIn(state, edit) > edit.copies && countIn(state, edit) > allowed(edit)),
  );
}

/** Stock Yjs doubles what two clients move at once, or what both bring back by undo. */
function mayBeDoubled(facts: Facts, token: Edit): boolean {
  const removals = removalsBesides(facts, token).filter((edit) => !comesBefore(facts, edit, token));
  // An undo puts back what its own removal took, whatever the other client has done since.
  const areApart = (one: Edit, other: Edit): boolean =>
    race(facts, one, other) || (one.removes === 'anywhere' && one.page !== other.page && one.segment === other.segment);
  return removals.some((one) => reaches(facts, one, token) && removals.some((other) => areApart(one, other)));
}
