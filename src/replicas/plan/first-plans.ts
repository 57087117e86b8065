import { faultsThat } from '../faults/index.js';
import { PATTERNS, writeChecked } from './patterns.js';
import type { Chosen, PlanWriter } from './plan-writer.js';
import { LAST_TARGET } from './plan.js';

/** The app's actions, by what they do. */
export interface Actions {
  /** Those that remove come last. */
  all: string[];
  removing: string[];
  /** Those that work on what is there already: on a target, or on a field. */
  editing: string[];
  /** Those that can be left unfinished. */
  inHalves: string[];
  hasToken: (action: string) => boolean;
  undoes: (action: string) => boolean;
  /** The one that the user has listed before it. */
  before: (action: string) => string | undefined;
}

type FirstPlan = (plan: PlanWriter, actions: Actions) => void;

/**
 * Most bugs need few steps, and a short plan is quick to shrink. So the first plans go through the patterns, each in
 * its plainest form and with the checks right after it.
 */
export function firstPlansFor({ removing }: Actions): FirstPlan[] {
  return [concurrency, lostMessages, ...(removing.length > 0 ? [removals] : []), comingAndGoing];
}

const MAX_PAIRS = 8;
// Enough for two clients to work on different items, and leave one over.
const ITEMS = 3;
const MAX_MORE_ACTIONS = 5;
// An outbox may still be backing off after the fault before. The wait is in the plan, so that its script has it too.
const WRITE_WAIT_MS = 5000;

/** It starts on the new document, which no later step can bring back. */
function concurrency(plan: PlanWriter, { all: actions, editing, inHalves, hasToken }: Actions): void {
  const { dice, features } = plan;
  writeChecked(plan, PATTERNS.concurrentTwice, ['hold']);
  writeChecked(plan, PATTERNS.concurrentEdits, ['offline']);

  // Another's edit lands in the middle of an action.
  for (const action of inHalves) {
    const one = plan.writer();
    plan.act(one, 'synced', { action, until: plan.steps.length + 2 });
    plan.act(plan.otherThan(one), 'synced');
    plan.checkpoint();
  }

  // Then those that edit meet each other on one item, where a save of the whole record would undo the other's.
  const pairs = editing.flatMap((one, index) => editing.slice(index + 1).map((other) => [one, other]));
  const tokens = (pair: string[]): number => pair.filter(hasToken).length;
  for (const pair of dice
    .shuffled(pairs)
    .sort((one, other) => tokens(other) - tokens(one))
    .slice(0, MAX_PAIRS)) {
    const [first, last] = pair.sort((one, other) => Number(hasToken(other)) - Number(hasToken(one)));
    race(plan, { action: first, targetIndex: 0 }, { action: last, targetIndex: 0 });
  }

  // And all the others meet themselves.
  const more = moreActions(plan, actions);
  for (const action of more) {
    features.actions = [action];
    writeChecked(plan, PATTERNS.concurrentOnce, ['offline']);
  }
  features.actions = actions;
  if (more.length > 0) writeChecked(plan, PATTERNS.concurrentEdits, ['hold']);
}

/** No page ends here, since a reload would mend a client before the last checks see it. */
function lostMessages(plan: PlanWriter, { all }: Actions): void {
  // First to a client that has had no update yet, and so has no place to resume from. Then to one that has.
  for (const pattern of [PATTERNS.updateLost, PATTERNS.updateLost, PATTERNS.editLost, PATTERNS.acknowledgementLost])
    writeChecked(plan, pattern, ['cut', 'offline']);
  for (const pattern of [PATTERNS.editBehindUnanswered, PATTERNS.editWhileCatchingUp])
    writeChecked(plan, pattern, ['offline']);
  for (const trap of plan.enabled('loseResponse', 'resend')) writeChecked(plan, PATTERNS.trappedWrite, [trap]);
  writeChecked(plan, PATTERNS.trappedRead, ['loseResponse']);
  for (const pattern of [PATTERNS.answerOvertaken, PATTERNS.editBehindUnsent]) writeChecked(plan, pattern, ['hold']);
  for (const ending of plan.enabled('serverRestart')) writeChecked(plan, PATTERNS.editThenLose, [ending], 'synced');
  writeChecked(plan, PATTERNS.restartBeforeRetry, []);
  writeChecked(plan, PATTERNS.missThenWrite, ['offline'], 'synced');

  // A server may know a repeat of one kind of write, and apply another twice.
  for (const action of moreActions(plan, all)) {
    for (const trap of plan.enabled('resend', 'loseResponse')) {
      const client = plan.writer();
      plan.start(trap, client, { forMs: WRITE_WAIT_MS });
      plan.act(client, 'synced', { action });
      plan.checkpoint();
    }
  }
}

/** A few of the actions that the plan's patterns leave out, in their given order. */
function moreActions({ dice, features }: PlanWriter, all: string[]): string[] {
  const drawn = dice.shuffled(all.filter((name) => !features.actions.includes(name))).slice(0, MAX_MORE_ACTIONS);
  return all.filter((name) => drawn.includes(name));
}

/** What has been deleted or overwritten must stay so, and what has not must stay too. */
function removals(plan: PlanWriter, { removing, editing, hasToken }: Actions): void {
  const { dice } = plan;
  const [one, other] = [plan.writers[0]!, plan.writers.at(-1)!];
  const isNewest = { targetIndex: LAST_TARGET };
  for (let made = 0; made < ITEMS; made++) plan.act(one);
  for (const action of dice.shuffled(removing).slice(0, MAX_MORE_ACTIONS)) {
    const chosen = { action, targetIndex: 0 };
    // It meets itself, and an edit of the next item, whose position it changes.
    race(plan, chosen, chosen);
    if (!hasToken(action) && editing.some(hasToken))
      race(plan, chosen, { action: dice.pick(editing.filter(hasToken)), targetIndex: 1 });

    // Another client misses it. Then its author makes it twice on something that the server has yet to hear of.
    for (const away of plan.enabled('offline')) {
      plan.act(one);
      plan.checkpoint();
      plan.start(away, other);
      plan.act(one, 'synced', chosen);
      plan.checkpoint();
      plan.start(away, one);
      plan.act(one);
      plan.act(one, undefined, { action, ...isNewest });
      if (hasToken(action)) plan.act(one, undefined, { action, ...isNewest });
      if (hasToken(action)) plan.repeatArgs();
      plan.checkpoint();
    }

    // It is made again while the first is waiting for its retry.
    for (const away of hasToken(action) ? plan.enabled('offline') : []) {
      const offline = plan.start(away, one);
      plan.act(one, undefined, chosen);
      plan.heal(offline);
      plan.act(one, undefined, chosen);
      plan.repeatArgs();
      plan.checkpoint();
    }

    // The server, or the author of what it replaces, starts again from what it has stored.
    plan.act(one, 'synced', hasToken(action) ? chosen : {});
    plan.checkpoint();
    plan.act(other, 'synced', chosen);
    plan.repeatArgs();
    for (const ending of plan.enabled('serverRestart', 'reload')) plan.start(ending, one);
    plan.checkpoint();
  }
}

/** Two clients act without seeing each other's edit, and the `last` reaches the server last. */
function race(plan: PlanWriter, first: Chosen, last: Chosen): void {
  const [apart] = [...plan.enabled('offline'), ...plan.enabled(...faultsThat('keepsApart'))];
  if (!apart) return;
  const one = plan.writer();
  // It makes up for an item that the race may delete.
  plan.act(one, 'synced');
  plan.checkpoint();
  plan.start(apart, one, apart === 'hold' ? { direction: 'down' } : {});
  plan.act(plan.otherThan(one), undefined, first);
  plan.act(one, undefined, last);
  plan.repeatArgs();
  plan.checkpoint();
}

/** One writer starts alone, so that the server has nobody when it leaves. */
function comingAndGoing(plan: PlanWriter): void {
  const { dice } = plan;
  const late = plan.clients.filter((client) => client !== 0 && client !== plan.writers[0]);
  for (const client of late) plan.absent.add(client);
  writeChecked(plan, PATTERNS.leaveAfterEditing, ['reload'], dice.pick([30, 70, 120]));
  for (const ending of plan.enabled('reload', 'crash')) writeChecked(plan, PATTERNS.leaveWhileOffline, [ending]);
  for (const client of late) plan.join(client);
  writeChecked(plan, PATTERNS.leaveAfterEditing, ['reload'], 'now');
  writeChecked(plan, PATTERNS.editWhileCatchingUp, ['reload']);
  writeChecked(plan, PATTERNS.updateWhileOpening, []);
  writeChecked(plan, PATTERNS.handOver, ['crash'], dice.pick([70, 120]));
}
