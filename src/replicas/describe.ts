import { decode } from '../format/codec.js';
import { briefly } from '../format/state-diff.js';
import { tokenAt } from '../format/tokens.js';
import { seconds } from '../format/words.js';
import {
  type ActionStep,
  type Fault,
  type FaultStep,
  INSTANT,
  type Learned,
  type ReplicasPlan,
  type Step,
  TRAPS,
  factsOf,
} from './plan.js';

const TRAFFIC = { up: 'what it sends', down: 'what it receives' };
const NEXT_MESSAGE = { up: 'the next message that it sends', down: 'the next message that it receives' };

export function describeAction({ action, at, args }: ActionStep, learned: Learned): string {
  const token = factsOf(learned, action).showsToken && JSON.stringify(tokenAt(at));
  return [action, token, args && briefly(decode(args.value), 80)].filter(Boolean).join(' ');
}

export function describeFault(fault: Fault): string {
  switch (fault.kind) {
    case 'hold':
      return `${fault.letsOpen ? 'it can connect, but ' : ''}${TRAFFIC[fault.direction]} is held back`;
    case 'cut':
      return 'its connections are cut';
    case 'offline':
      return 'goes offline';
    case 'reload':
      return 'reloads';
    case 'crash':
      return 'crashes, and is gone';
    case 'loseResponse':
      return `the response to its next ${fault.reads ? 'request' : 'write'} is lost`;
    case 'resend':
      return 'its next write reaches the server twice';
    case 'httpError':
      return `its next ${fault.reads ? 'request' : 'write'} gets a ${fault.status}`;
    case 'serverRestart':
      return 'restarts';
    case 'latency':
      return `its messages take up to ${fault.maxMs} ms`;
    case 'halfOpen':
      return 'its connections go silent';
    case 'clockSkew':
      return `its clock is ${seconds(Math.abs(fault.byMs))} ${fault.byMs < 0 ? 'behind' : 'ahead'}`;
    case 'freeze':
      return 'is frozen';
    case 'hide':
      return 'its tab is hidden';
    case 'newTab':
      return 'works in a second tab';
    case 'drop':
      return `${NEXT_MESSAGE[fault.direction]} is dropped`;
    case 'duplicate':
      return `${NEXT_MESSAGE[fault.direction]} arrives twice`;
    case 'reorder':
      return `${NEXT_MESSAGE[fault.direction]} is overtaken`;
  }
}

/** A step, with when it heals and what comes between it and the next. */
export function describeStep(step: Step, plan: ReplicasPlan): string {
  const next = plan.steps[plan.steps.indexOf(step) + 1]?.at ?? Infinity;
  const isBeforeNext = (position: number): boolean => position > step.at && position <= next;
  const what = step.kind === 'action' ? describeAction(step, plan.learned) : describeFault(step) + duration(step, plan);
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
  return `${'client' in step ? `client ${step.client}` : 'server'}: ${what}${then.length > 0 ? ` (${then.join('; ')})` : ''}`;
}

function duration(step: FaultStep, plan: ReplicasPlan): string {
  if (INSTANT.includes(step.kind) || TRAPS.includes(step.kind)) return '';
  const end = Math.min(step.until ?? Infinity, ...plan.checkpoints.filter((at) => at > step.at));
  const last = plan.steps.findLastIndex(({ at }) => at < end);
  const release =
    step.kind === 'hold' && step.release
      ? { each: ', then let through one by one', newestFirst: ', then let through newest connection first' }[
          step.release
        ]
      : '';
  if (plan.steps[last] === step) return ` for a moment${release}`;
  return `${last === plan.steps.length - 1 ? ' until the end' : ` until after step ${last + 1}`}${release}`;
}
