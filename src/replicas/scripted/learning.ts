// A scripted test has no run without faults before it. It learns what it needs to know only when a verdict hangs on it.
import { isDeepStrictEqual } from 'node:util';
import type { Violation } from '../checks/check.js';
import type { Facts } from '../history/facts.js';
import { habitsOf } from '../history/habits.js';
import { type Learned, nothingLearned } from '../history/learned.js';
import { race } from '../history/order.js';
import type { Spec } from '../options.js';
import { ASSUMED_SYNC_MS } from '../run/limits.js';
import type { LiveRun } from '../run/live-run.js';
import { checkpoint } from '../run/moves.js';
import type { SecondOpinion } from '../run/second-opinion.js';

// Each follows something that was learned, and an app has only so many rules.
const MAX_LESSONS = 4;

export function assumed({ actions, clients, prepare }: Spec): Learned {
  const habits = [...actions.keys()].map(
    (name) => [name, { changesState: true, showsToken: false, removes: false }] as const,
  );
  // The late joiner has client 0's login, so what it can do, others with that login could.
  const canAct = clients.map((options, index) => index === 0 || (!prepare && isDeepStrictEqual(options, clients[0])));
  return { ...nothingLearned(), actions: Object.fromEntries(habits), syncMs: ASSUMED_SYNC_MS, canAct };
}

/** A checkpoint, with a second opinion on what fails there. */
export async function checkpointAndLearn(run: LiveRun, secondOpinion: SecondOpinion): Promise<Violation | undefined> {
  const { learned, facts } = run;
  if (!hasOwnDocument(run)) return checkpoint(run);
  if (mayExcuseTooMuch(facts)) learned.actions = { ...learned.actions, ...(await secondOpinion.habitsIn(run)) };
  for (let lessons = 0; ; lessons++) {
    const violation = await checkpoint(run);
    const excusing = violation && lessons < MAX_LESSONS && (await secondOpinion.excusing(run, violation, true));
    if (!excusing) return violation;
    learned.actions = excusing.actions;
  }
}

/** Otherwise a second run would write into the test's document, or reset it. */
function hasOwnDocument({ spec, history }: LiveRun): boolean {
  return !spec.setup && !spec.teardown && (!!spec.create || history.hasSentRunId);
}

/** A failed write may be only a report of a click, and an action that emptied a list of one may take only one. */
function mayExcuseTooMuch(facts: Facts): boolean {
  return facts.edits.some((edit) => {
    if (edit.segment < facts.checkpoints.length || !facts.isDisturbed(edit.lane)) return false;
    const { sent, exchanges } = facts.lane(edit.lane).traffic;
    const hasFailedWrite = sent
      .get(edit.givenToken)
      ?.some(({ exchange }) => exchange.kind === 'write' && exchange.failed);
    if (hasFailedWrite && exchanges.some(({ kind }) => kind === 'socket') && !habitsOf(facts, edit.action).sendsToken)
      return true;
    return facts.edits.some((other) => {
      const { only, takes } = habitsOf(facts, other.action);
      return !!edit.shown && only === 'removes' && !takes && other.target === undefined && race(facts, edit, other);
    });
  });
}
