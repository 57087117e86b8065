// The one interpreter: what each move of a plan or of a scripted test does.
import { within } from '../../browser/callback.js';
import type { Violation } from '../checks/check.js';
import type { CheckName } from '../checks/index.js';
import { type Fault, hasTrait } from '../faults/index.js';
import { type Edit, hasChangedState } from '../history/edit.js';
import { isKnownToRemove } from '../history/effects.js';
import { canRestart } from '../options.js';
import type { ActionStep, Pace } from '../plan/plan.js';
import { type ActOptions, act } from './act.js';
import type { ActiveFault } from './active-faults.js';
import { catchUp, reconnectHealed, timeToSync } from './catch-up.js';
import type { Client } from './client.js';
import { untilFaultIsDue } from './fault-timing.js';
import { CALLBACK_MS, STREAM_RETURN_MS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { sitOut } from './passing-time.js';
import { tryRead, tryReadSettled } from './read.js';
import { checksAt, verdictOnceSettled } from './verdict.js';

/** Undefined if the step cannot apply. */
export async function doAction(run: LiveRun, step: ActionStep, options?: ActOptions): Promise<Edit | undefined> {
  run.world.assertRunning();
  // What is saved by now must not win over this edit.
  if (run.spec.lastWriteWins && step.pace !== 'now') await tryReadSettled(run);
  const edit = await act(run, step, options);
  if (!edit) return undefined;
  await keepPace(run, [], step.pace);
  const client = run.client(step.client)!;
  // An app that waits for its server shows the edit only now.
  const mayShowMore = !edit.shown && (!hasChangedState(edit) || isKnownToRemove(run.facts, edit));
  if (step.pace !== 'now' && (mayShowMore || options?.isStrict) && !client.acting) await tryRead(run, client);
  return edit;
}

/** Does the second half of the action that a client has begun, if any. */
export async function finishAction(run: LiveRun, client: Client): Promise<void> {
  if (!client.unfinished) return;
  await client.unfinished.finish();
  await keepPace(run, []);
}

/** Gives the id of its event, or undefined if the step cannot apply. `returnMs` is how long lost streams are waited for. */
export async function startFault(
  run: LiveRun,
  fault: Fault,
  pace?: Pace,
  returnMs?: number,
): Promise<number | undefined> {
  const { faults, spec } = run;
  run.world.assertRunning();
  if (faults.obstacle(fault) || (fault.kind === 'serverRestart' && !canRestart(spec))) return undefined;
  await untilFaultIsDue(run, fault);
  if (hasTrait(fault.kind, 'mayEraseEdits')) await tryReadSettled(run);
  else if (hasTrait(fault.kind, 'endsConnections')) await askUnsettled(run, faults.clientsOf(fault));
  const id = await faults.start(fault);
  await keepPace(run, faults.clientsOf(fault), pace, returnMs);
  return id;
}

export async function healFaults(run: LiveRun, healing: readonly ActiveFault[], returnMs?: number): Promise<void> {
  const { faults } = run;
  await readBeforeHealing(run, healing);
  for (const active of healing) await faults.heal(active);
  await keepPace(
    run,
    healing.flatMap(({ fault }) => faults.clientsOf(fault)),
    undefined,
    returnMs,
  );
}

/** Its page opens while the others go on: joins race with syncing. */
export async function join(run: LiveRun, client: Client | undefined): Promise<void> {
  if (client?.status !== 'unopened') return;
  run.history.add({ type: 'join', lane: client.lane, isLate: true });
  client.status = 'closed';
  client.link.isDisturbed = true;
  client.resume();
  await catchUp(run, [client], 0);
}

/** Heals all faults, and waits for the checks on states to hold. */
export async function checkpoint(
  run: LiveRun,
  checks: readonly CheckName[] = checksAt(run, 'checkpoint'),
): Promise<Violation | undefined> {
  const { faults, learned } = run;
  for (const client of run.clients) await finishAction(run, client);
  // An app that debounces has yet to send what such a fault is waiting for.
  if (faults.all.some((active) => hasTrait(active.fault.kind, 'trap') && !faults.hasFired(active)))
    await timeToSync(run);
  await healAll(run);
  const leastMs = !run.options.isLearning && mayHideEdits(run) ? learned.syncMs : 0;
  const violation = await verdictOnceSettled(run, checks, { leastMs });
  if (violation) return violation;
  run.history.add({ type: 'checkpoint' });
  for (const client of run.clients) client.link.isDisturbed = client.isDisturbed;
  return undefined;
}

/** Heals every fault, and lets pages open and actions end. An `open` that failed under a fault gets another try. */
export async function healAll(run: LiveRun): Promise<void> {
  await readBeforeHealing(run, run.faults.all);
  await run.faults.healAll();
  await Promise.all(
    run.present.map(async (client) => {
      await client.opening;
      if (client.openError) await client.unload();
      client.resume();
      while (client.status === 'opening') await client.opening;
      if (client.acting) await within(CALLBACK_MS.usual, client.acting, run.clock);
      await finishAction(run, client);
    }),
  );
  await reconnectHealed(run);
}

/** What an author shows and says while it is still cut off tells a lost edit from one that it took back. */
async function readBeforeHealing(run: LiveRun, healing: readonly ActiveFault[]): Promise<void> {
  const { facts, faults } = run;
  await sitOut(run, healing);
  if (healing.some(({ fault }) => fault.kind === 'newTab')) return tryReadSettled(run);
  const isAtStake = ({ lane }: Client): boolean =>
    facts.edits.some((edit) => edit.lane === lane && edit.segment === facts.checkpoints.length && !edit.shownByOther);
  const clients = new Set(healing.flatMap(({ fault }) => faults.clientsOf(fault)));
  await tryReadSettled(run, [...clients].filter(isAtStake));
}

/** Asks `settled` of those clients with an edit that neither they nor another client have vouched for. */
async function askUnsettled(run: LiveRun, clients: readonly Client[]): Promise<void> {
  const { facts, spec } = run;
  if (!spec.settled) return;
  const open = facts.edits.filter(
    (edit) => edit.segment === facts.checkpoints.length && !edit.settled && !edit.shownByOther,
  );
  await tryReadSettled(
    run,
    clients.filter(({ lane }) => open.some((edit) => edit.lane === lane)),
  );
}

/** An edit may be on its way that no check would miss yet. */
function mayHideEdits({ facts, clients, options }: LiveRun): boolean {
  const hasUnshown = facts.edits.some(({ segment, shown }) => segment === facts.checkpoints.length && !shown);
  return (
    hasUnshown || facts.ignored.length > 0 || !!options.isScripted || clients.some(({ isDisturbed }) => isDisturbed)
  );
}

async function keepPace(
  run: LiveRun,
  affected: readonly Client[],
  pace?: Pace,
  returnMs = STREAM_RETURN_MS[run.spec.isSimulated ? 'inSimulation' : 'inPlan'],
): Promise<void> {
  if (pace === 'now') return;
  if (typeof pace === 'number') await run.clock.sleep(pace);
  else {
    if (affected.length > 0) await reconnectHealed(run);
    await catchUp(run, affected, returnMs);
    if (pace === 'synced') await timeToSync(run);
  }
  // These go by what pages show on the way.
  if (run.spec.always || run.spec.checks.includes('noFlicker')) await tryReadSettled(run);
}
