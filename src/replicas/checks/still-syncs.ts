import { type Edit, type Read, countIn, hasChangedState } from '../history/edit.js';
import { JOINER_LANE, nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { mayBeRefused, tokenTakenBack } from '../history/owed.js';
import { removerOf } from '../history/removals.js';
import type { Check, Violation } from './check.js';
import { diffOf, namesOf, statesOf } from './states.js';

export const stillSyncs: Check = {
  byDefault: true,
  stages: ['end'],
  *violations(facts) {
    yield* deadClients(facts);
    const edit = facts.edits.findLast((each) => each.isFinal && hasChangedState(each));
    const violation = edit && !isTakenBack(facts, edit) && unsynced(facts, edit);
    if (violation) yield violation;
  },
  waived: (facts) => stuckLanes(facts).map(() => 'clients that could not change their state at the end'),
};

function isTakenBack(facts: Facts, edit: Edit): boolean {
  if (!edit.shown || facts.reads.some(({ state }) => countIn(state, edit) > 0)) return false;
  return !!tokenTakenBack(facts, edit).excuse || !!removerOf(facts, edit);
}

/** Whether a client has made one more change since the plan's end, and kept it. */
export function hasActed(facts: Facts, lane: string): boolean {
  return facts.edits.some(
    (edit) => edit.isFinal && edit.lane === lane && hasChangedState(edit) && !wasUndone(facts, edit),
  );
}

function wasUndone(facts: Facts, edit: Edit): boolean {
  return (
    !!edit.shown &&
    !edit.shownByOther &&
    !!tokenTakenBack(facts, edit).excuse &&
    countIn(facts.lane(edit.lane).reads.at(-1)!.state, edit) === 0
  );
}

function stuckLanes(facts: Facts): string[] {
  return [...facts.lanes.values()].filter(({ id, stuck }) => stuck && !hasActed(facts, id)).map(({ id }) => id);
}

/** Stuck clients that could act before a fault. If a new client can act, they are dead. */
export function mayBeDead(facts: Facts): string[] {
  const { canAct } = facts.premises.learned;
  return stuckLanes(facts).filter((lane) => {
    const own = facts.edits.filter((edit) => edit.lane === lane);
    const couldAct =
      canAct?.[Number(lane.replace('client', ''))] || own.some((edit) => !edit.isFinal && hasChangedState(edit));
    // A server that refuses a client is in touch with it.
    const isRefused = facts
      .lane(lane)
      .traffic.exchanges.some(
        ({ kind, status = 0, began, isOwn }) =>
          kind === 'write' && isOwn && status >= 400 && status < 500 && began.index > facts.end!.index,
      );
    const isRefusable = own.some(
      (edit) => edit.isFinal && edit.refusable && edit.completed && mayBeRefused(facts, edit),
    );
    return (
      (couldAct || (!canAct && lane === 'client0')) &&
      !isRefused &&
      !isRefusable &&
      facts.lane(lane).disturbances.length > 0
    );
  });
}

function* deadClients(facts: Facts): Iterable<Violation> {
  if (!hasActed(facts, JOINER_LANE)) return;
  for (const lane of mayBeDead(facts)) {
    const { error = 'Its actions were skipped, changed nothing, or were taken back.' } = facts.lane(lane).stuck!;
    yield {
      check: 'stillSyncs',
      message: `after the steps, ${nameOf(lane)} can no longer act, though a newly opened client can`,
      detail: error,
      lanes: [lane],
      edits: facts.edits.filter((edit) => edit.isFinal && edit.lane === lane).slice(0, 1),
    };
  }
}

function hintFor(facts: Facts, edit: Edit, reached: readonly Read[]): string | undefined {
  if (facts.lane(edit.lane).disturbances.length > 0 || edit.shownByOther) return undefined;
  const hasReachedOthers = facts.edits.some((other) => other.lane === edit.lane && other.shownByOther);
  if (!hasReachedOthers && facts.edits.some(({ shownByOther }) => shownByOther))
    return `No edit of ${nameOf(edit.lane)} has reached another client. If it may only watch, list it in \`readOnly\`.`;
  return reached.length === 0
    ? `If the server refused it by a rule of the app, mark "${edit.action}" as \`refusable\`.`
    : undefined;
}

function unsynced(facts: Facts, edit: Edit): Violation | undefined {
  const { reads } = facts;
  const own = reads.find(({ lane }) => lane === edit.lane);
  const stateBefore = (lane: string): string | undefined =>
    facts.lane(lane).reads.findLast(({ index }) => index < edit.began.index)?.state.text;
  function isBehind({ lane, state }: Read): boolean {
    if (edit.shown) return countIn(state, edit) === 0;
    // One that differed before, with `convergence` off or ignored, only has to change.
    return state.text !== own?.state.text && [stateBefore(edit.lane), state.text].includes(stateBefore(lane));
  }
  const behind = reads.filter(isBehind);
  if (behind.length === 0) return undefined;
  const reached = reads.filter((read) => !behind.includes(read));
  const what = `"${edit.action}"${edit.shown ? ` with ${JSON.stringify(edit.token)}` : ''}`;
  const outcome = reached.length > 0 ? `never reached ${namesOf(behind)}` : 'it showed and then lost';
  return {
    check: 'stillSyncs',
    message: `after the steps, ${nameOf(edit.lane)} did ${what}, which ${outcome}`,
    get detail() {
      return reached.length > 0 ? diffOf(reached, behind) : statesOf(reads);
    },
    lanes: behind.map(({ lane }) => lane),
    edits: [edit],
    tokens: edit.shown ? [edit.token] : undefined,
    mayBeByRule: reached.length === 0,
    hint: hintFor(facts, edit, reached),
  };
}
