import { tokenAt } from '../../base/tokens.js';
import { decode } from '../../format/codec.js';
import { briefly } from '../../viewer/state-diff.js';
import { describeFault, hasTrait } from '../faults/index.js';
import { type Learned, learnedOf } from '../history/learned.js';
import type { ActionStep, ReplicasPlan, Step } from './plan.js';

export function describeAction(
  { action, at, args, targetName }: ActionStep,
  learned: Learned,
  token = tokenAt(at),
): string {
  const shown = learnedOf(learned, action).showsToken && JSON.stringify(token);
  return [action, shown, args && briefly(decode(args.value), 80), targetName && `on ${targetName}`]
    .filter(Boolean)
    .join(' ');
}

export function subjectOfStep({ client }: Pick<Step, 'client'>): string {
  return client === undefined ? 'server' : `client ${client}`;
}

/** A step, with when it heals and what comes between it and the next. */
export function describeStep(step: Step, plan: ReplicasPlan): string {
  const next = plan.steps[plan.steps.indexOf(step) + 1]?.at ?? Infinity;
  const isBeforeNext = (position: number): boolean => position > step.at && position <= next;
  const what =
    step.kind === 'action'
      ? describeAction(step, plan.learned) +
        (step.until === undefined ? '' : `, left unfinished${duration(step, plan)}`)
      : describeFault(step) + duration(step, plan);
  const afterwards = [
    step.pace === 'now' && 'at once',
    step.pace === 'synced' && 'after a pause long enough to sync',
    typeof step.pace === 'number' && `after ${step.pace} ms`,
  ].find(Boolean);
  const then = [
    afterwards && `what follows comes ${afterwards}`,
    next < Infinity && plan.checkpoints.some(isBeforeNext) && 'then all heal and sync',
    ...plan.joins.filter(({ at }) => isBeforeNext(at)).map(({ client }) => `then client ${client} first opens`),
  ].filter(Boolean);
  return `${subjectOfStep(step)}: ${what}${then.length > 0 ? ` (${then.join('; ')})` : ''}`;
}

function duration(step: Step, plan: ReplicasPlan): string {
  if (hasTrait(step.kind, 'instant') || hasTrait(step.kind, 'trap')) return '';
  const end = Math.min(step.until ?? Infinity, ...plan.checkpoints.filter((at) => at > step.at));
  const last = plan.steps.findLastIndex(({ at }) => at < end);
  const release =
    step.kind === 'hold' && step.release
      ? { each: ', then let through one by one', newestFirst: ', then let through newest connection first' }[
          step.release
        ]
      : '';
  if (plan.steps[last] === step) return 'forMs' in step ? '' : ` for a moment${release}`;
  return `${'forMs' in step ? ',' : ''}${last === plan.steps.length - 1 ? ' until the end' : ` until after step ${last + 1}`}${release}`;
}
