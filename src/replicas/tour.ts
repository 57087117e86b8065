import type { Draft, FaultName } from './draft.js';
import { MOTIFS, type Motif, isPossible } from './motifs.js';
import type { Pace } from './plan.js';

// Most bugs need few steps, and a short plan is quick to shrink. So the first plans are a tour of the motifs, each in
// its plainest form and with the checks right after it.
export const TOUR: Tour[] = [concurrency, lostMessages, comingAndGoing];

/** `actions` are all of the app's, with those that remove last. */
type Tour = (draft: Draft, actions: string[]) => void;

const MAX_MORE_ACTIONS = 5;

/** It starts on the new document, which no later step can bring back. */
function concurrency(draft: Draft, actions: string[]): void {
  const { dice, swarm } = draft;
  visit(draft, MOTIFS.concurrentTwice, ['hold']);
  visit(draft, MOTIFS.concurrentEdits, ['offline']);

  // Then the other actions meet themselves, and each other. A removal waives no check that has passed by then.
  const more = dice.shuffled(actions.filter((name) => !swarm.actions.includes(name))).slice(0, MAX_MORE_ACTIONS);
  for (const action of actions.filter((name) => more.includes(name))) {
    swarm.actions = [action];
    visit(draft, MOTIFS.concurrentOnce, ['offline']);
  }
  swarm.actions = actions;
  if (more.length > 0) visit(draft, MOTIFS.concurrentEdits, ['hold']);
}

/** No page ends here, since a reload would mend a client before the last checks see it. */
function lostMessages(draft: Draft): void {
  // First to a client that has had no update yet, and so has no place to resume from. Then to one that has.
  for (const motif of [MOTIFS.updateLost, MOTIFS.updateLost, MOTIFS.editLost, MOTIFS.acknowledgementLost])
    visit(draft, motif, ['cut', 'offline']);
  for (const motif of [MOTIFS.editBehindUnanswered, MOTIFS.editWhileCatchingUp]) visit(draft, motif, ['offline']);
  for (const trap of draft.enabled('loseResponse', 'resend')) visit(draft, MOTIFS.trappedWrite, [trap]);
  visit(draft, MOTIFS.answerOvertaken, ['hold']);
  for (const ending of draft.enabled('serverRestart')) visit(draft, MOTIFS.editThenLose, [ending], 'synced');
  visit(draft, MOTIFS.missThenWrite, ['offline']);
}

/** One writer starts alone, so that the server has nobody when it leaves. */
function comingAndGoing(draft: Draft): void {
  const { dice } = draft;
  const late = draft.clients.filter((client) => client !== 0 && client !== draft.writers[0]);
  for (const client of late) draft.absent.add(client);
  visit(draft, MOTIFS.leaveAfterEditing, ['reload'], dice.pick([30, 70, 120]));
  for (const ending of draft.enabled('reload', 'crash')) visit(draft, MOTIFS.leaveWhileOffline, [ending]);
  for (const client of late) draft.join(client);
  visit(draft, MOTIFS.leaveAfterEditing, ['reload'], 'now');
  visit(draft, MOTIFS.editWhileCatchingUp, ['reload']);
  visit(draft, MOTIFS.handOver, ['crash'], dice.pick([70, 120]));
}

/** Writes a motif if its faults are on, with the first of the `preferred` ones that fits. */
function visit(draft: Draft, motif: Motif, preferred: FaultName[], pace?: Pace): void {
  if (!isPossible(draft, motif)) return;
  const faults = motif.needs.map(
    (names) =>
      draft.enabled(...preferred).find((name) => names.includes(name)) ?? draft.dice.pick(draft.enabled(...names)),
  );
  draft.isBeforeChecks = true;
  motif.write(draft, faults, pace);
  draft.checkpoint();
}
