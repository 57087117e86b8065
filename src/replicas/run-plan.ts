import { setTimeout as sleep } from 'node:timers/promises';
import type { Outcome } from '../search/driver.js';
import type { Breach } from './checks.js';
import type { Client } from './client.js';
import { describeStep } from './describe.js';
import { type ActionStep, type FaultStep, type Pace, type ReplicasPlan, type Step, TRAPS, planBefore } from './plan.js';
import { untilRipe } from './ripeness.js';
import type { Session } from './session.js';

// A stream that takes longer comes back in its own time, while the plan goes on.
const RETURN_LIMIT_MS = 1200;
const MIN_STEPS_TO_STOCK_EARLY = 31;
// After these, nobody may show an edit that is owed.
const MAY_ERASE_EDITS = ['reload', 'crash', 'newTab', 'serverRestart'];

/** Carries out a plan in a session that has started, and judges the result. */
export async function runPlan(session: Session, plan: ReplicasPlan): Promise<Outcome<ReplicasPlan>> {
  const { deadline = Infinity } = session.options;
  const marks = [
    ...plan.checkpoints,
    ...plan.joins.map(({ at }) => at),
    ...plan.steps.flatMap((step) => [step.at, untilOf(step) ?? step.at]),
  ];
  let end = 0;
  let breach = await session.checkpoint();
  let isChecked = true;
  const carriedOut = new Set<Step>();
  // Making pages would upset the timing of a short plan, which is all steps that matter.
  if (plan.steps.length >= MIN_STEPS_TO_STOCK_EARLY) stockUp(session, plan);

  for (const position of breach ? [] : [...new Set(marks)].sort((one, other) => one - other)) {
    end = position;
    if ((await session.pageError()) || (performance.now() > deadline && session.story.length > 0)) break;
    if (plan.checkpoints.includes(position) && !isChecked) {
      isChecked = true;
      breach = await session.step('All faults heal, and the clients sync', () => checkpoint(session));
      if (breach || session.model?.isUndecided) break;
    }
    await healDue(session, position);
    for (const { client } of plan.joins.filter(({ at }) => at === position)) {
      isChecked = false;
      await join(session, session.cluster.client(client));
    }
    for (const step of plan.steps.filter(({ at }) => at === position)) {
      isChecked = false;
      const words = describeStep(step, plan);
      if (await session.step(words, () => carryOut(session, step))) {
        carriedOut.add(step);
        session.story.push(words);
      } else session.cluster.tally.skippedSteps++;
    }
    end = Infinity;
  }
  if (marks.length === 0 && !breach) end = Infinity;
  stockUp(session, plan);

  if (!isChecked) breach = await session.step('All faults heal, and the checks run', () => checkpoint(session));
  const isUndecided = session.model?.isUndecided;
  breach = await session.finale(breach);
  if (breach) return { ...(await session.failed(breach, planBefore(plan, end))), isAfterLastStep: end === Infinity };
  const reason = isUndecided ? 'the search for an order that fits the model ran out of time' : brokenActions(session);
  if (reason) return { verdict: 'inconclusive', reason, ...session.work };
  const unfired = plan.steps.flatMap((step, index) => (carriedOut.has(step) && hasFired(session, step) ? [] : index));
  return { verdict: 'pass', ...session.work, unfired };
}

function hasFired({ cluster }: Session, step: Step): boolean {
  return step.kind === 'action' || cluster.tally.fired.has(step.kind);
}

/** A replay has no run without faults to notice that a locator has broken. */
function brokenActions({ plannedEdits: edits }: Session): string | undefined {
  if (edits.some(({ isComplete }) => isComplete)) return undefined;
  const error = edits.find((edit) => edit.error && !edit.closed?.hadFault)?.error;
  return error && `no action completed. ${error.message.split('\n')[0]}`;
}

/** Has the late joiner made, and the clients of the next run. */
function stockUp({ cluster, spec, options }: Session, plan: ReplicasPlan): void {
  if (options.stage) return;
  const isSearch = options.purpose === 'search';
  const joiner = spec.checks.lateJoiner && (isSearch || options.hunting === 'lateJoiner') ? [spec.clients.length] : [];
  cluster.pool.stock([...joiner, ...(isSearch ? spec.clients.keys() : plan.clients)]);
}

function untilOf(step: Step): number | undefined {
  return step.kind === 'action' ? undefined : step.until;
}

async function checkpoint(session: Session): Promise<Breach | undefined> {
  const { nemesis, cluster, learned } = session;
  // An app that debounces has yet to send what such a fault is waiting for.
  const isWaiting = nemesis.active.some(
    ({ fault }) =>
      TRAPS.includes(fault.kind) &&
      nemesis.clientsOf(fault).some(({ lane }) => cluster.unfired.has(`${fault.kind} ${lane}`)),
  );
  if (isWaiting) await sleep(learned.syncMs);
  return session.checkpoint();
}

async function healDue(session: Session, position: number): Promise<void> {
  const { nemesis } = session;
  for (const active of nemesis.active.filter(({ fault }) => ((fault as FaultStep).until ?? Infinity) <= position)) {
    if (active.fault.kind === 'newTab') await session.actor.glanceAtAll();
    await nemesis.heal(active);
    await keepPace(session, nemesis.clientsOf(active.fault), undefined);
  }
}

/** Its page opens while the others go on: joins race with syncing. */
async function join(session: Session, client: Client | undefined): Promise<void> {
  if (client?.status !== 'unopened') return;
  session.cluster.trace.add({ type: 'action', lane: client.lane, text: 'opens the document' });
  client.status = 'closed';
  client.isDisturbed = true;
  client.resume();
  await session.cluster.caughtUp([client], 0);
}

/** False if the step cannot apply. */
async function carryOut(session: Session, step: Step): Promise<boolean> {
  session.cluster.assertRunning();
  return step.kind === 'action' ? act(session, step) : inject(session, step);
}

async function act(session: Session, step: ActionStep): Promise<boolean> {
  const acted = await session.actor.act(step, { isHasty: true });
  if (!acted) return false;
  await keepPace(session, [], step.pace);
  const { edit, before } = acted;
  // An app that waits for its server shows the edit only now.
  if (step.pace !== 'now' && !edit.hasToken && !edit.hasChangedState && !edit.client.acting) {
    const now = await session.actor.glance(edit.client);
    edit.hasChangedState = before && now && now.text !== before.text;
  }
  return true;
}

async function inject(session: Session, step: FaultStep): Promise<boolean> {
  const { nemesis } = session;
  if (nemesis.obstacle(step)) return false;
  await untilRipe(session, step);
  if (MAY_ERASE_EDITS.includes(step.kind)) await session.actor.glanceAtAll();
  await nemesis.start(step);
  await keepPace(session, nemesis.clientsOf(step), step.pace);
  return true;
}

async function keepPace(
  { cluster, nemesis, learned }: Session,
  affected: readonly Client[],
  pace: Pace | undefined,
): Promise<void> {
  if (pace === 'now') return;
  if (typeof pace === 'number') return sleep(pace);
  if (affected.length > 0) await nemesis.reconnect();
  await cluster.caughtUp(affected, RETURN_LIMIT_MS);
  if (pace !== 'synced') return;
  await sleep(learned.syncMs);
  await cluster.quiet();
}
