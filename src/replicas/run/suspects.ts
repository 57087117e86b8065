import type { Violation } from '../checks/check.js';
import { startOfLastSteps } from '../checks/index.js';
import type { Edit } from '../history/edit.js';
import type { Facts } from '../history/facts.js';
import { mayRemove } from '../history/reach.js';
import { goneParentsOf, racersOf } from '../history/removals.js';
import type { Step } from '../plan/plan.js';

/**
 * The positions of the steps that a failure most likely needs: the harmed edits, what they were made in, what came
 * near them, and the faults that fired on their clients. `ids` has the event of each step that was carried out.
 */
export function suspectsOf(facts: Facts, violation: Violation, ids: ReadonlyMap<Step, number>): number[] {
  const since = startOfLastSteps(facts);
  const recent = facts.edits.filter(({ began, isFinal }) => began.index > since && !isFinal);
  const harmed = facts.edits.filter(
    (edit) => violation.edits?.includes(edit) || violation.tokens?.includes(edit.token),
  );
  const near = harmed.flatMap((edit) => [edit, ...racersOf(facts, edit), ...goneParentsOf(facts, edit)]);
  const tied = harmed.length > 0 ? [...near, ...recent.filter((edit) => mayRemove(facts, edit))] : [];
  // The checks passed before the recent ones, so one of those or a fault is to blame.
  const edits = tied.some((edit) => recent.includes(edit)) ? tied : [...tied, ...recent];
  const makerOf = ({ target, began }: Edit): Edit | Edit[] =>
    (target !== undefined &&
      facts.edits.findLast((edit) => edit.began.index < began.index && edit.shown && edit.target === undefined)) ||
    [];
  const lanes = [...violation.lanes, ...edits.map(({ lane }) => lane)];
  const faults = facts.faults.filter(
    ({ began, hasFired, disturbs }) => began.index > since && hasFired && disturbs.some((lane) => lanes.includes(lane)),
  );
  // Only a late joiner shows what the server has forgotten, and that may be many checkpoints later.
  const erasing = (violation.check === 'lateJoiner' ? harmed : []).flatMap(
    (edit) => facts.faults.find(({ kind, began }) => kind === 'serverRestart' && began.index > edit.began.index) ?? [],
  );
  const wanted = new Set([...edits, ...edits.flatMap(makerOf), ...faults, ...erasing].map(({ id }) => id));
  return [...ids].flatMap(([{ at }, id]) => (wanted.has(id) ? at : []));
}
