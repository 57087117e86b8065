// The steps that bring about what a campaign has yet to see.
import type { Goal } from '../coverage/goals.js';
import type { Pair } from '../coverage/pairs.js';
import { type FaultName, definitionOf, faultsThat } from '../faults/index.js';
import type { Moment, Situation, Underway } from '../history/situations.js';
import type { Actions } from './first-plans.js';
import { PATTERNS, type Pattern, isPossible, openSlowly, writeChecked } from './patterns.js';
import type { Chosen, PlanWriter } from './plan-writer.js';
import type { FaultStep } from './plan.js';

const REQUEST_WAIT_MS = 30_000;

/** Writes nothing if the faults that are on cannot bring it about. */
export function aimAt(plan: PlanWriter, goal: Goal, actions: Actions): void {
  if ('fault' in goal) aimAtFault(plan, goal.fault, goal.tries);
  else if ('pair' in goal) aimAtPair(plan, goal.pair, goal.tries, actions);
  else aimAtSituation(plan, goal.situation, actions);
}

function aimAtFault(plan: PlanWriter, fault: FaultName, tries: number): void {
  const fitting = Object.values<Pattern>(PATTERNS).filter(
    (pattern) => isPossible(plan, pattern) && pattern.needs.some((names) => names.includes(fault)),
  );
  const ofItsOwn = fitting.filter(({ needs }) => needs[0]!.join() === fault);

  const start = plan.steps.length;
  if (definitionOf(fault).needs === 'request' || definitionOf(fault).needs === 'write')
    trapAnyRequest(plan, fault, tries);
  else writeChecked(plan, PATTERNS.underFault, [fault]);
  for (const pattern of tries === 0 ? ofItsOwn : plan.dice.shuffled(fitting).slice(0, tries > 1 ? 3 : 0))
    writeChecked(plan, pattern, [fault]);
  // Its first time may be its only one.
  for (const step of tries === 0 ? plan.steps.slice(start) : []) plan.lengthen(step);
}

/** If edits make no request, a timer may, or else a page's load. */
function trapAnyRequest(plan: PlanWriter, trap: FaultName, tries: number): void {
  const client = plan.writer();
  plan.start(trap, client, { forMs: REQUEST_WAIT_MS, ...(trap !== 'resend' && { reads: true }) });
  plan.act(client, 'synced');
  for (const ending of tries > 0 ? plan.enabled('reload') : []) plan.start(ending, client);
  plan.checkpoint();
}

function aimAtPair(plan: PlanWriter, { actions: names }: Pair, tries: number, actions: Actions): void {
  const { dice } = plan;
  const one = plan.writer();
  const authors = [plan.otherThan(one), one];
  const pair = dice.shuffled(names);
  // All that follows has these arguments, so that there is a token at the place of the race.
  plan.act(one, 'synced');
  pair.forEach((action, side) => {
    // It may need what its author did before, as an undo does. That is how it got to run without faults.
    if (!actions.undoes(action) && tries % 2 === 0) return;
    const before = actions.before(action);
    const isNeeded = before && (actions.undoes(before) || tries % 2 === 1);
    for (const chosen of [{}, ...(isNeeded ? [{ action: before }] : [])]) plan.again(authors[side]!, 'synced', chosen);
  });
  plan.checkpoint();

  // An app may take no input while it is offline, and may send nothing new before an answer.
  const ways = [...plan.enabled('hold', 'offline'), ...plan.enabled(...faultsThat('keepsApart'))];
  const apart = ways[Math.min(ways.length - 1, (tries >> 1) % 2)];
  if (apart) plan.start(apart, one, apart === 'hold' ? { direction: 'down' } : {});
  pair.forEach((action, side) => plan.again(authors[side]!, apart ? undefined : 'now', { action }));
  plan.checkpoint();
}

function aimAtSituation(plan: PlanWriter, { moment, deed }: Situation, { editing }: Actions): void {
  const { dice } = plan;
  const client = plan.writer();
  const other = plan.otherThan(client);
  const endings =
    deed === 'isCut' ? plan.enabled('cut', 'offline') : deed === 'leaves' ? plan.enabled('reload', 'crash') : [];
  if (deed === 'otherActs' ? other === client : deed !== 'acts' && endings.length === 0) return;
  if (!canStopAt(plan, moment)) return;

  // Two edits of one field or item depend on their order, and two new items do not.
  const chosen: Chosen = editing.length > 0 && dice.chance(0.6) ? { action: dice.pick(editing) } : {};
  if (chosen.action) {
    plan.act(other, 'synced');
    plan.checkpoint();
  }
  const act = (author: number): void => plan.again(author, 'synced', chosen);
  const stop = stopAt(plan, moment, client, (isOwn) => act(isOwn ? client : other));
  if (endings.length > 0) {
    const end = plan.start(dice.pick(endings), client);
    if (stop) plan.heal(stop);
    plan.heal(end);
  } else {
    act(deed === 'acts' ? client : other);
    if (stop) plan.heal(stop);
  }
  plan.checkpoint();
}

function canStopAt(plan: PlanWriter, moment: Moment): boolean {
  const has = (...names: FaultName[]): boolean => plan.enabled(...names).length > 0;
  if (moment.is === 'opening' && moment.isFirst) return has('slowConnect') && has('reload');
  if (moment.is === 'opening') return has('slowConnect') || (has('hold') && has('cut'));
  if (moment.is === 'retry') return has('offline', 'outage');
  return (
    has('hold') && (moment.cause === 'load' ? has('reload') : moment.cause !== 'reconnect' || has('offline', 'cut'))
  );
}

/** Brings a client to the moment. Gives the fault that keeps it there. */
function stopAt(
  plan: PlanWriter,
  moment: Moment,
  client: number,
  edit: (isOwn: boolean) => void,
): FaultStep | undefined {
  if (moment.is === 'underway') return stopMessage(plan, moment, client, edit);
  if (moment.is === 'retry') {
    const away = plan.start(plan.dice.pick(plan.enabled('offline', 'outage')), client);
    edit(true);
    plan.heal(away);
    return undefined;
  }
  if (moment.isFirst) return openSlowly(plan, client);
  edit(true);
  if (plan.enabled('slowConnect').length > 0) return plan.start('slowConnect', client);
  const hold = plan.start('hold', client);
  plan.start('cut', client);
  return hold;
}

function stopMessage(plan: PlanWriter, moment: Underway, client: number, edit: (isOwn: boolean) => void): FaultStep {
  const { cause, endpoint, direction, passing } = moment;
  // There has to be something to catch up on, in both directions.
  const [away] = cause === 'reconnect' ? plan.enabled('offline').map((name) => plan.start(name, client)) : [];
  if (cause === 'reconnect' || cause === 'load') for (const isOwn of [true, false]) edit(isOwn);
  const hold = plan.start('hold', client, {
    direction,
    endpoint,
    // A second request of the same kind is then answered first.
    ...(passing === undefined ? { release: 'newestFirst' } : { letsOpen: true }),
    ...(passing && { passing }),
  });
  if (away) plan.heal(away);
  else if (cause === 'reconnect' || cause === 'load') plan.start(cause === 'load' ? 'reload' : 'cut', client);
  else edit(cause === 'ownEdit');
  return hold;
}
