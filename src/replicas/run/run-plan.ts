import { tokenAt } from '../../base/tokens.js';
import { firstLine } from '../../base/words.js';
import { decode } from '../../format/codec.js';
import type { Failed, Outcome } from '../../search/driver.js';
import { redactJson, redactText } from '../../secrets/redact.js';
import type { Violation } from '../checks/check.js';
import { CHECKS, failureOf } from '../checks/index.js';
import { hasFiredAtStake } from '../coverage/goals.js';
import { hasChangedState } from '../history/edit.js';
import type { Learned } from '../history/learned.js';
import { describeStep } from '../plan/describe.js';
import { type Move, type ReplicasPlan, type Step, movesOf, planBefore } from '../plan/plan.js';
import { targetInWords } from './act.js';
import { evidenceOf } from './evidence.js';
import { hintFor } from './hints.js';
import { lastChecks } from './last-checks.js';
import { STATE_LENGTH } from './limits.js';
import type { LiveRun } from './live-run.js';
import { checkpoint, doAction, finishAction, healFaults, join, startFault } from './moves.js';
import { suspectsOf } from './suspects.js';
import { checksAt, verdictNow } from './verdict.js';

const MIN_STEPS_TO_PREPARE_EARLY = 31;

export interface Followed {
  /** The position before which it stopped. */
  end: number;
  violation?: Violation;
  /** The last move was a checkpoint. */
  isChecked: boolean;
  /** The id of the event of each step that was carried out. */
  ids: Map<Step, number>;
}

export interface Ran {
  outcome: Outcome<ReplicasPlan>;
  violation?: Violation;
  skippedSteps: number;
  /** The position before which it stopped. Infinity if it got to the plan's end. */
  end: number;
}

export function openClients(run: LiveRun, { clients, joins }: ReplicasPlan): Promise<void> {
  return run.step('The clients open', () =>
    run.start(
      clients,
      joins.map(({ client }) => client),
    ),
  );
}

/** Carries out a plan in a run that has started, and judges the result. */
export async function runPlan(run: LiveRun, plan: ReplicasPlan): Promise<Ran> {
  const followed = await followPlan(run, plan);
  const { end, ids, isChecked } = followed;
  const undecided = undecidedOf(run);
  expectNextClients(run, plan);
  const atCheckpoint = isChecked
    ? followed.violation
    : await run.step('All faults heal, and the checks run', () => checkpoint(run));
  const reason = undecided ?? undecidedOf(run) ?? brokenActions(run);
  const violation = await lastChecks(run, atCheckpoint);
  const ran = planBefore(plan, end);
  const skippedSteps = ran.steps.length - ids.size;
  if (violation) {
    // A step that was skipped has done nothing, so it takes no run to know that the failure can do without.
    const steps = ran.steps.filter((step) => ids.has(step));
    const suspects = run.options.purpose === 'search' ? suspectsOf(run.facts, violation, ids) : undefined;
    return { outcome: await failedOf(run, violation, { ...ran, steps, suspects }), violation, skippedSteps, end };
  }
  if (reason) return { outcome: { verdict: 'inconclusive', reason, ...workOf(run) }, skippedSteps, end };
  const hasFired = (step: Step): boolean =>
    ids.has(step) && (step.kind === 'action' || run.faults.hasFired({ id: ids.get(step)! }));
  const unfired = plan.steps.flatMap((step, index) => (hasFired(step) ? [] : index));
  return { outcome: { verdict: 'pass', ...workOf(run), unfired }, skippedSteps, end };
}

/** Makes a plan's moves, up to the first violation or the end of the budget. */
export async function followPlan(run: LiveRun, plan: ReplicasPlan): Promise<Followed> {
  const followed: Followed = { end: 0, violation: await checkpoint(run), isChecked: true, ids: new Map() };
  if (followed.violation) return followed;
  // Making pages would upset the timing of a short plan, which is all steps that matter.
  if (plan.steps.length >= MIN_STEPS_TO_PREPARE_EARLY) expectNextClients(run, plan);

  let position = -1;
  for (const move of movesOf(plan)) {
    if (move.at > position) {
      followed.end = position = move.at;

      if (mustStop(run) || (await verdictNow(run, checksAt(run, 'step')))) return followed;
    }
    await makeMove(run, plan, move, followed);
    if (followed.violation || undecidedOf(run)) return followed;
  }
  return { ...followed, end: Infinity };
}

function mustStop({ options, story, facts, history }: LiveRun): boolean {
  const { deadline = Infinity, lastDeadline = deadline } = options;
  const now = performance.now();
  if (story.length === 0) return false;
  if (options.purpose === 'search' && history.stateLength > STATE_LENGTH.inRun) return true;
  if (now <= deadline) return false;
  return now > lastDeadline || facts.faults.some((fault) => hasFiredAtStake(facts, fault));
}

async function makeMove(run: LiveRun, plan: ReplicasPlan, move: Move, followed: Followed): Promise<void> {
  followed.isChecked = move.does === 'checkpoint';
  if (move.does === 'checkpoint')
    followed.violation = await run.step('All faults heal, and the clients sync', () => checkpoint(run));
  else if (move.does === 'join') await join(run, run.client(move.client));
  else if (move.does === 'finish') {
    const client = run.client(move.step.client);
    if (client && client.unfinished?.id === followed.ids.get(move.step)) await finishAction(run, client);
  } else if (move.does === 'heal') {
    const healing = run.faults.all.filter(({ id }) => id === followed.ids.get(move.step));
    if (healing.length > 0) await healFaults(run, healing);
  } else {
    const { step } = move;
    const words = describeStep(step, plan);
    const id = await run.step(words, async () =>
      step.kind === 'action' ? (await doAction(run, step))?.id : startFault(run, step, step.pace),
    );
    if (id === undefined) return;
    followed.ids.set(step, id);
    run.story.push(words);
  }
}

export async function failedOf(run: LiveRun, violation: Violation, ran: ReplicasPlan): Promise<Failed<ReplicasPlan>> {
  const { facts, learned, clients, options } = run;
  const { signature } = violation;
  const evidence = await evidenceOf(run, violation, options.stage !== undefined);
  const failure = failureOf(facts, violation);
  const hint = await hintFor(run, violation);
  const recoveryMs = Math.round(
    Math.max(learned.recoveryMs, ...clients.map(({ traffic }) => traffic.slowestRecoveryMs)),
  );
  const steps = ran.steps.map((step) => {
    if (step.kind !== 'action') return step;
    const { target, targetIndex } = facts.edits.find(({ givenToken }) => givenToken === tokenAt(step.at)) ?? {};
    const { targetName: _, targetOf, ...plain } = step;
    if (target === undefined) return plain;
    return {
      ...plain,
      ...(targetOf !== undefined && { targetIndex }),
      targetName: redactText(targetInWords(decode(target))),
    };
  });
  const plan = { ...ran, steps, learned: { ...learned, actions: withoutSecrets(learned.actions), recoveryMs } };
  return { verdict: 'fail', ...workOf(run), failure, plan, signature, hint, ...evidence };
}

/** A stored plan is not redacted, but paths and keys come from the app. */
function withoutSecrets(actions: Learned['actions']): Learned['actions'] {
  return Object.fromEntries(Object.entries(actions).map(([name, habits]) => [name, redactJson(habits, redactText)]));
}

export function workOf({ story, facts }: LiveRun): { steps: number; actions: number } {
  return { steps: story.length, actions: facts.edits.filter((edit) => !edit.isFinal && hasChangedState(edit)).length };
}

/** Why a check could not tell at the last checkpoint, if so. */
export function undecidedOf({ spec, facts }: LiveRun): string | undefined {
  return spec.checks.map((name) => CHECKS[name].undecided?.(facts)).find(Boolean);
}

/** A replay has no run without faults to notice that a locator has broken. */
function brokenActions({ facts }: LiveRun): string | undefined {
  if (facts.edits.some(({ completed }) => completed)) return undefined;
  const error = facts.edits.find((edit) => edit.error && !facts.isDisturbed(edit.lane, edit.segment))?.error;
  return error && `no action completed. ${firstLine(error)}`;
}

/** Has the late joiner made, and the clients of the next run. */
function expectNextClients({ world, spec, options }: LiveRun, plan: ReplicasPlan): void {
  if (options.stage) return;
  const isSearch = options.purpose === 'search';
  const needsJoiner = spec.checks.includes('lateJoiner') && (isSearch || options.hunting === 'lateJoiner');
  world.expect([...(needsJoiner ? [spec.clients.length] : []), ...(isSearch ? spec.clients.keys() : plan.clients)]);
}
