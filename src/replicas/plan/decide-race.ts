import type { Spec } from '../options.js';
import type { Pace, ReplicasPlan, Step } from './plan.js';

const PAUSES: Pace[] = [70, 150, 30, 300, 'now'];

/** A plan that fails only at times has a race in it, most likely at its last edit. Each of these decides that race. */
export function* withRaceDecided(plan: ReplicasPlan, spec: Spec): Iterable<ReplicasPlan> {
  yield* withOtherPauses(plan);
  if (spec.faults.hold) yield* withAnswersInOrder(plan);
}

/** For a race between a fault and a timer that the edit before it has started. */
export function* withOtherPauses(plan: ReplicasPlan): Iterable<ReplicasPlan> {
  const { steps } = plan;
  const index = steps.findLastIndex((step, at) => isAction(step) && steps[at + 1] && !isAction(steps[at + 1]!));
  const edit = steps[index];
  for (const pace of edit ? PAUSES.filter((pause) => pause !== edit.pace) : [])
    yield { ...plan, steps: steps.with(index, { ...edit!, pace }) };
}

/** For a race between two connections, such as a response and the event about the same edit. */
function* withAnswersInOrder(plan: ReplicasPlan): Iterable<ReplicasPlan> {
  const { steps } = plan;
  const index = steps.findLastIndex(isAction);
  const edit = steps[index];
  if (edit?.kind !== 'action') return;
  const { client, at } = edit;
  for (const release of ['each', 'newestFirst'] as const) {
    const hold: Step = { kind: 'hold', client, direction: 'down', release, at, until: at + 1 };
    yield { ...plan, steps: steps.toSpliced(index, 1, hold, { ...edit, pace: 'synced' }) };
  }
}

function isAction({ kind }: Step): boolean {
  return kind === 'action';
}
