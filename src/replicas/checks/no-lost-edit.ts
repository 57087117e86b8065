import { count, indented, listed } from '../../base/words.js';
import { type Edit, countIn } from '../history/edit.js';
import { type Instant, nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { habitsOf } from '../history/habits.js';
import { comesBefore, race } from '../history/order.js';
import { type TakingBack, tokenTakenBack, whyOwed } from '../history/owed.js';
import { type Place, changesBetween, placeInWords } from '../history/places.js';
import { placesOfAction, placesOfToken } from '../history/reach.js';
import { type WhyNot, goneParentsOf, removalsBesides, removerOf, whyNotRemovedBy } from '../history/removals.js';
import { type Check, type Violation, isIgnored } from './check.js';
import { inWords, statesOf } from './states.js';

const MAX_NAMED = 3;

const WAIVED = {
  refused: 'tokens that the server refused',
  failedWrite: 'tokens taken back after a failed write',
  byItself: 'tokens taken back because they could not be sent',
};

export const noLostEdit: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  *violations(facts) {
    const lost = gone(facts).filter(
      (edit) => !wasExcused(facts, edit) && !isIgnored(facts, edit) && !excuseFor(facts, edit),
    );
    for (const edit of lost) yield violationOf(facts, edit, lost);
  },
  waived: (facts) => gone(facts).flatMap((edit) => excuseFor(facts, edit) ?? []),
};

function gone(facts: Facts): Edit[] {
  const reads = facts.readsWithoutJoiner;
  return facts.edits.filter((edit) => edit.shown && reads.some(({ state }) => countIn(state, edit) === 0));
}

/** A checkpoint has passed without it, and nobody has shown it since. */
function wasExcused(facts: Facts, edit: Edit): boolean {
  const { atCheckpoint, sightings } = edit;
  if (atCheckpoint?.isKept !== false || sightings.at(-1)!.read.index >= atCheckpoint.index) return false;
  // One that could only have been in storage then is still to come.
  return !(facts.premises.durable && !edit.shownByOther && facts.awaitsLoad(edit, atCheckpoint.index));
}

function excuseFor(facts: Facts, edit: Edit): string | undefined {
  if (!whyOwed(facts, edit)) return 'unsaved tokens lost with their page';
  if (removerOf(facts, edit)) return 'tokens gone after a removing action';
  // What was written into an item goes with that item.
  const excuseOf = (each: Edit): TakingBack['excuse'] => tokenTakenBack(facts, each).excuse;
  const excuse = excuseOf(edit) ?? goneParentsOf(facts, edit).map(excuseOf).find(Boolean);
  return excuse && WAIVED[excuse];
}

function violationOf(facts: Facts, edit: Edit, lost: readonly Edit[]): Violation {
  const lacking = facts.readsWithoutJoiner.filter(({ state }) => countIn(state, edit) === 0);
  const token = JSON.stringify(edit.token);
  const { whyNot } = tokenTakenBack(facts, edit);
  const removals = removalsBesides(facts, edit).map((removal) => ({
    removal,
    why: whyNotRemovedBy(facts, removal, edit)!,
  }));
  const later = removals.filter(({ why }) => why !== 'cameBefore');
  const reasons = [
    ...later
      .slice(0, MAX_NAMED)
      .map(({ removal, why }) => `${inWords(removal)} ${notRemoved(facts, removal, edit, why)}.`),
    later.length > MAX_NAMED && `Nor can ${count(later.length - MAX_NAMED, 'more removing action')} have taken it.`,
    later.length === 0 && (removals.length > 0 ? 'Every removing action came before it.' : 'No removing action ran.'),
    whyNot,
  ];
  const others = lost.filter((other) => other !== edit).map((other) => JSON.stringify(other.token));
  const named =
    others.length > MAX_NAMED ? [...others.slice(0, MAX_NAMED), `${others.length - MAX_NAMED} more`] : others;
  const refusal = `. If the server refused it by a rule of the app, mark "${edit.action}" as \`refusable\``;
  const elsewhere = later.find(({ why }) => why !== 'listNotFull')?.removal;
  const limit = elsewhere ? `, and "${elsewhere.action}" is no excuse without \`removes: 'anywhere'\`` : '';
  return {
    check: 'noLostEdit',
    message: `${token} is lost: ${nameOf(edit.lane)} showed ${token} ${whyOwed(facts, edit)}${looksRefused(facts, edit) ? refusal : limit}`,
    lanes: lacking.map(({ lane }) => lane),
    edits: [edit],
    tokens: [edit.token],
    detail: [
      statesOf(lacking),
      others.length > 0 && `Also lost: ${listed(named)}.`,
      `Why nothing excuses it:\n${indented(reasons.filter(Boolean).join('\n'))}`,
    ]
      .filter(Boolean)
      .join('\n\n'),
    hint: elsewhere
      ? `If "${elsewhere.action}" is meant to remove more than it changes on its author's page, as an undo or a save of the whole record does, give it \`removes: 'anywhere'\`.`
      : hintAtRemoves(facts, edit),
    mayBeTakenBack: [edit, ...goneParentsOf(facts, edit)].filter((each) => tokenTakenBack(facts, each).isUnsure),
    mayBeByRule: !edit.shownByOther || facts.edits.some((other) => other !== edit && !comesBefore(facts, other, edit)),
  };
}

/** It went with no fault, no race and no other client ever showing it. */
function looksRefused(facts: Facts, edit: Edit): boolean {
  const hasRaced = facts.edits.some((other) => race(facts, edit, other));
  return (
    !hasRaced &&
    !hintAtRemoves(facts, edit) &&
    !edit.refusable &&
    !edit.shownByOther &&
    !facts.isDisturbed(edit.lane, edit.segment)
  );
}

/** Another action's token has taken its place, or all had it and then came one action and no fault. */
function hintAtRemoves(facts: Facts, edit: Edit): string | undefined {
  const { atCheckpoint } = edit;
  const heir = facts.edits.findLast(
    (other) =>
      race(facts, edit, other) &&
      facts.reads.some(({ state }) =>
        changesBetween(edit.shown!.state.json, state.json).some(
          ({ before, after }) => before === edit.token && after === other.token,
        ),
      ),
  );
  if (heir && habitsOf(facts, heir.action).only !== 'adds')
    return `"${heir.action}" wrote in its place. If that is meant to overwrite other edits, give it \`removes: true\`.`;
  const since = ({ began }: { began: Instant }): boolean => began.index > atCheckpoint!.index;
  const [only, ...more] = atCheckpoint?.isKept && !facts.faults.some(since) ? facts.edits.filter(since) : [];
  return only && more.length === 0
    ? `It went after "${only.action}". If that is meant to delete or overwrite other edits, give it \`removes: true\`.`
    : undefined;
}

function notRemoved(facts: Facts, removal: Edit, token: Edit, why: WhyNot): string {
  if (why === 'keptIt') return 'left it on its own page, and raced with no other removal';
  if (why === 'listNotFull') return 'pushes items only out of a full list';
  const inWordsOf = (places: readonly Place[]): string =>
    listed([...new Set(places.map(placeInWords))].slice(0, MAX_NAMED));
  const [changed, own] = [inWordsOf(placesOfAction(facts, removal)), inWordsOf(placesOfToken(facts, token))];
  return changed === own
    ? `changed only another item of ${own}`
    : `changed only ${changed}, and the token was at ${own}`;
}
