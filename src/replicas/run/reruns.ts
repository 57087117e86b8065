// Runs that answer a question about another run, whose facts are given, before the app is blamed.
import type { Fault, FaultName } from '../faults/index.js';
import { type Edit, hasChangedState, leftItsAuthor } from '../history/edit.js';
import { isKnownToRemove } from '../history/effects.js';
import { JOINER_LANE } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { habitsOf } from '../history/habits.js';
import type { ActionHabits, Undelivered } from '../history/learned.js';
import { failedWriteOf, howUndelivered } from '../history/owed.js';
import { addsOwnItem } from '../history/reach.js';
import { removerOf } from '../history/removals.js';
import type { ActionStep, ReplicasPlan } from '../plan/plan.js';
import { fireRound } from './catch-up.js';
import type { Client } from './client.js';
import { BACK_OFF_MS, EFFECT_MS, PATIENCE_MS, READ_PAUSE_MS, ROUNDS, TIMER_SLACK } from './limits.js';
import type { LiveRun } from './live-run.js';
import { checkpoint, doAction, startFault } from './moves.js';
import { tryRead } from './read.js';
import { followPlan, openClients } from './run-plan.js';

function stepOf({ client, action, args, targetIndex }: Edit, at: number): ActionStep {
  return { kind: 'action', at, client, action, args: args === undefined ? undefined : { value: args }, targetIndex };
}

/** Makes these edits again with no fault, one settled step at a time. */
async function repeat(run: LiveRun, edits: readonly Edit[], clients: readonly number[]): Promise<void> {
  const steps = edits.map(stepOf);
  const checkpoints = steps.slice(1).map(({ at }) => at);
  const plan: ReplicasPlan = {
    clients: [...new Set([0, ...clients])],
    steps,
    checkpoints,
    joins: [],
    learned: run.learned,
  };
  await openClients(run, plan);
  const { isChecked } = await followPlan(run, plan);
  if (!isChecked) await checkpoint(run);
}

/** What the actions of a run do by the app's own rules. */
export async function habitsWithoutFaults(run: LiveRun, other: Facts): Promise<Record<string, ActionHabits>> {
  const edits = other.edits.filter(({ lane }) => lane !== JOINER_LANE);
  await repeat(
    run,
    edits,
    edits.map(({ client }) => client),
  );
  const names = new Set(run.facts.edits.map(({ action }) => action));
  const refused = run.facts.edits.filter(
    (edit) => edit.refusable && leftItsAuthor(edit) && !removerOf(run.facts, edit),
  );
  const isRefused = (name: string): true | undefined => refused.some(({ action }) => action === name) || undefined;
  return Object.fromEntries(
    [...names].map((name) => [name, { ...habitsOf(run.facts, name), isRefused: isRefused(name) }]),
  );
}

/** The fault that puts a client where an edit's author was when it could not send it. */
export function cutOffAs({ faults }: Facts, { lane, began, client }: Edit): Fault {
  const wasOn = (kind: FaultName): boolean =>
    faults.some(
      (fault) =>
        fault.kind === kind &&
        fault.disturbs.includes(lane) &&
        fault.began.index < began.index &&
        (fault.healed?.index ?? Infinity) > began.index,
    );
  if (wasOn('offline')) return { kind: 'offline', client };
  return wasOn('outage') ? { kind: 'outage', client, forMs: 0 } : { kind: 'cut', client };
}

/** What to do before an edit is made again, in the order in which to try it. */
export function leadUpsTo({ facts, spec }: LiveRun, suspect: Edit): Edit[][] {
  if (addsOwnItem(facts, suspect) && suspect.target === undefined && !spec.actions.get(suspect.action)!.when)
    return [[]];
  const earlier = facts.edits.slice(0, facts.edits.indexOf(suspect));
  // With no fault to keep them back, the removals may leave it nothing to work on.
  const keeping = earlier.filter((edit) => addsOwnItem(facts, edit) || !isKnownToRemove(facts, edit));
  return keeping.length < earlier.length ? [earlier, keeping] : [earlier];
}

/** Whether an edit also goes when nothing reaches its author, or for good when its write fails. Undefined if its page did not even show it. */
export async function goesByItself(
  run: LiveRun,
  other: Facts,
  earlier: readonly Edit[],
  suspect: Edit,
  how: Undelivered,
): Promise<boolean | undefined> {
  const { client: index } = suspect;
  await repeat(run, earlier, [index, ...earlier.map(({ client }) => client)]);

  const client = run.client(index)!;
  const lastedMs = (leftItsAuthor(suspect)?.read.t ?? other.reads[0]!.t) - suspect.began.t;
  if (how === 'failed') {
    await startFault(run, { kind: 'outage', client: index, forMs: 0 });
    const edit = await doAction(run, { ...stepOf(suspect, earlier.length), pace: 'synced' });
    await checkpoint(run);
    const hasFailedWrite = (): boolean => !!failedWriteOf(run.facts, edit!);
    // It may be given up only once a refetch has got through, after a back-off of its own.
    return (
      edit?.shown &&
      hasFailedWrite() &&
      (await goes(run, client, edit, Math.max(lastedMs, BACK_OFF_MS))) &&
      hasFailedWrite()
    );
  }

  await startFault(run, { kind: 'hold', client: index, direction: 'down' }, 'now');
  if (how === 'unsent') await startFault(run, cutOffAs(other, suspect), EFFECT_MS);
  const edit = await doAction(run, stepOf(suspect, earlier.length));
  if (!edit?.after[0] || !hasChangedState(edit)) return undefined;
  const { setbacks } = other.lane(suspect.lane).traffic;
  if (how !== howUndelivered(other, suspect) || setbacks.some((setback) => setback.index > suspect.began.index))
    await startFault(run, { kind: 'cut', client: index });

  return goes(run, client, edit, lastedMs);
}

/** Whether an edit leaves its author's page, given its timers. It lasted so long in the other run. */
async function goes(run: LiveRun, client: Client, edit: Edit, lastedMs: number): Promise<boolean> {
  async function isGone(afterMs: number): Promise<boolean> {
    await run.clock.sleep(afterMs);
    const read = await tryRead(run, client);
    return edit.shown ? !!leftItsAuthor(edit) : !!read && read.state.text !== edit.after[0]!.state.text;
  }
  for (let round = 0; round < ROUNDS.waiting; round++) {
    if (await isGone(round === 0 ? EFFECT_MS : READ_PAUSE_MS.first)) return true;
    await fireRound(run, [client], PATIENCE_MS * TIMER_SLACK);
  }
  // A timer that cannot be fired gets that long.
  const isIdle = (await client.device.pendingWork(PATIENCE_MS)) === 'nothing';
  return isGone(isIdle ? 0 : Math.min(PATIENCE_MS, lastedMs * TIMER_SLACK));
}
