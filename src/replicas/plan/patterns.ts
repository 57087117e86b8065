import { FAULT_NAMES, type FaultName, faultsThat, hasTrait } from '../faults/index.js';
import type { PlanWriter } from './plan-writer.js';
import type { FaultStep, Pace } from './plan.js';

/** A short row of steps that has broken real apps. Uniform noise rarely hits these. */
export interface Pattern {
  /** It needs one fault from each of these lists. */
  needs: FaultName[][];
  weight: number;
  /** `faults` has one from each list in `needs`. A pattern that races with the app's timers takes a `pace` to do it at. */
  write(plan: PlanWriter, faults: FaultName[], pace?: Pace): void;
}

const APART = faultsThat('keepsApart');
const AWAY = faultsThat('keepsAway');
const ENDS_PAGE = faultsThat('endsPage');
const ENDS_CONNECTIONS = faultsThat('endsConnections');

/** Two clients act, and neither has seen the other's edit. Gives the fault that keeps them apart. */
function actApart(plan: PlanWriter, apart: FaultName, one: number, other: number): FaultStep {
  const fault = plan.start(apart, one);
  // A hold leaves one direction open, so whoever could be heard through it goes last.
  const order =
    fault.kind !== 'hold' ? plan.dice.shuffled([one, other]) : fault.direction === 'up' ? [one, other] : [other, one];
  for (const client of order) plan.act(client);
  // Drawn apart, two edits would rarely be of the same item.
  if (plan.dice.chance(0.5)) plan.repeatArgs();
  return fault;
}

/** What is held on its way dies with its connection. `author` says whose edit it comes from. */
function heldThenLost(direction: 'up' | 'down', author: 'self' | 'other'): Pattern {
  return {
    needs: [['hold'], ENDS_CONNECTIONS],
    weight: 1.5,
    write(plan, [, ending]) {
      const client = plan.writer();
      const other = plan.otherThan(client);
      const hold = plan.start('hold', client, { direction });
      plan.act(author === 'self' ? client : other, 'synced');
      // News that comes in meanwhile may be taken for the acknowledgement.
      if (direction === 'up' && (plan.isBeforeChecks || plan.dice.chance(0.5))) plan.act(other, 'synced');
      plan.followUp(() => plan.dice.pick([client, other, other]), 3);
      const end = plan.start(ending!, client);
      plan.heal(hold);
      plan.heal(end);
      plan.followUp(() => client, 1);
    },
  };
}

/** A page loads, and its stream has yet to open. Gives the fault that keeps it so. */
export function openSlowly(plan: PlanWriter, client: number): FaultStep {
  const slow = plan.start('slowConnect', client, { forMs: 0 });
  slow.pace = 'now';
  plan.start('reload', client);
  return slow;
}

function paceBeforeLeaving(plan: PlanWriter): Pace | undefined {
  return plan.features.tempo === 'racy' ? plan.racingPace() : plan.dice.pick([undefined, 'now'] as const);
}

export const PATTERNS = {
  plainActions: { needs: [], weight: 1, write: (plan) => plan.actSome(() => plan.writer(), 1, 6) },

  concurrentOnce: {
    needs: [APART],
    weight: 1,
    write(plan, [apart]) {
      const one = plan.writer();
      plan.heal(actApart(plan, apart!, one, plan.otherThan(one)));
    },
  },

  /** After concurrent edits, either client may act again before or after it sees the other's. */
  concurrentEdits: {
    needs: [APART],
    weight: 4,
    write(plan, [apart]) {
      const one = plan.writer();
      const other = plan.otherThan(one);
      const fault = actApart(plan, apart!, one, other);
      plan.actSome(() => plan.dice.pick([one, other]), 0, 4);
      plan.heal(fault);
      plan.followUp(() => plan.dice.pick([one, other]), 2);
    },
  },

  /** A merge leaves shapes that the next edit tidies up. Here two clients do that at once. */
  concurrentTwice: {
    needs: [APART],
    weight: 2,
    write(plan, [apart]) {
      const one = plan.writer();
      const other = plan.otherThan(one);
      plan.heal(actApart(plan, apart!, one, other));
      if (plan.isBeforeChecks) plan.checkpoint();
      plan.heal(actApart(plan, apart!, one, other));
    },
  },

  editLost: heldThenLost('up', 'self'),
  acknowledgementLost: heldThenLost('down', 'self'),
  updateLost: heldThenLost('down', 'other'),

  /** A client cannot know whether its edit arrived, and makes another. It may merge the two, or send only one. */
  editBehindUnanswered: {
    needs: [['hold'], ['offline']],
    weight: 1.5,
    write(plan) {
      const client = plan.writer();
      const hold = plan.start('hold', client, plan.isBeforeChecks ? { direction: 'down' } : {});
      plan.act(client, 'synced');
      const offline = plan.start('offline', client);
      plan.heal(hold);
      plan.actSome(() => client, 1, 2);
      plan.heal(offline);
    },
  },

  /** An app that shows its edits at once has to keep the first on the page as it adds the second. */
  editBehindUnsent: {
    needs: [['hold']],
    weight: 1,
    write(plan) {
      const client = plan.writer();
      const hold = plan.start('hold', client, { direction: 'up' });
      plan.actSome(() => client, 2, 3);
      plan.heal(hold);
    },
  },

  /** The server has to know an edit again that it took before it restarted. */
  restartBeforeRetry: {
    needs: [['hold'], ['offline'], ['serverRestart']],
    weight: 0.5,
    write(plan) {
      const client = plan.writer();
      const hold = plan.start('hold', client, { direction: 'down' });
      plan.act(client, 'synced');
      const offline = plan.start('offline', client);
      plan.heal(hold);
      plan.start('serverRestart', client);
      plan.heal(offline);
    },
  },

  /** A client has connected again and has yet to catch up, when it and another edit. It may be cut off once more. */
  editWhileCatchingUp: {
    needs: [['hold'], ['cut', 'offline', 'reload']],
    weight: 2,
    write(plan, [, ending]) {
      const { dice } = plan;
      const client = plan.writer();
      const authors = [client, plan.otherThan(client)];
      const direction = plan.isBeforeChecks ? 'down' : dice.pick(['up', 'down'] as const);
      const hold = plan.start('hold', client, { direction, letsOpen: true });
      const end = plan.start(ending!, client);
      if (ending === 'offline') plan.act(dice.pick(authors));
      plan.heal(end);
      for (const author of dice.shuffled(authors)) plan.act(author, plan.isBeforeChecks ? 'synced' : undefined);
      if (ending === 'cut' && dice.chance(0.4)) plan.start('cut', client);
      plan.heal(hold);
    },
  },

  /** A page has loaded its data, and does not listen for news yet. */
  updateWhileOpening: {
    needs: [['slowConnect'], ['reload']],
    weight: 0.5,
    write(plan) {
      const client = plan.writer();
      const slow = openSlowly(plan, client);
      plan.act(plan.otherThan(client), 'synced');
      plan.heal(slow);
    },
  },

  /** The answer to a client's edit arrives after news of a later one, which came by another connection. */
  answerOvertaken: {
    needs: [['hold']],
    weight: 1,
    write(plan) {
      const client = plan.writer();
      const hold = plan.start('hold', client, { direction: 'down', release: 'newestFirst' });
      for (const author of [client, plan.otherThan(client)]) plan.act(author, 'synced');
      plan.heal(hold);
    },
  },

  /** A client misses edits, maybe builds up its own, comes back, and writes. */
  missThenWrite: {
    needs: [AWAY],
    weight: 3,
    write(plan, [away], pace) {
      const client = plan.writer();
      const fault = plan.start(away!, client);
      if (pace) fault.pace = pace;
      const canAct = !hasTrait(away!, 'stopsActions');
      plan.actSome(
        () => (canAct && plan.dice.chance(0.5) ? client : plan.otherThan(client)),
        1,
        plan.dice.pick([3, 3, 30]),
      );
      plan.heal(fault);
      plan.followUp(() => client, 2);
    },
  },

  /** The page goes while its last edits are being saved. */
  leaveAfterEditing: {
    needs: [ENDS_PAGE],
    weight: 2,
    write(plan, [ending], pace) {
      const client = plan.writer();
      plan.actSome(() => client, 0, 2);
      plan.act(client, pace ?? paceBeforeLeaving(plan));
      plan.heal(plan.start(ending!, client));
      plan.followUp(() => client, 2);
    },
  },

  /** The only client that is connected edits and leaves as the others return: a server saves, unloads and loads at once. */
  handOver: {
    needs: [['offline'], ENDS_PAGE],
    weight: 0.5,
    write(plan, [, ending], pace) {
      const client = plan.writer();
      const away = plan.clients.filter((other) => other !== client).map((other) => plan.start('offline', other));
      plan.actSome(() => client, 0, 1);
      plan.act(client, pace ?? paceBeforeLeaving(plan));
      const end = plan.start(ending!, client);
      end.pace = 'now';
      for (const fault of [...away, end]) plan.heal(fault);
    },
  },

  /** Edits made offline have to outlive their page. */
  leaveWhileOffline: {
    needs: [['offline'], ENDS_PAGE],
    weight: 1,
    write(plan, [, ending]) {
      const client = plan.writer();
      const offline = plan.start('offline', client);
      plan.actSome(() => client, 1, 3);
      plan.heal(plan.start(ending!, client));
      plan.heal(offline);
      plan.followUp(() => client, 2);
    },
  },

  allOffline: {
    needs: [['offline']],
    weight: 1,
    write(plan) {
      const faults = plan.clients.map((client) => plan.start('offline', client));
      plan.actSome(() => plan.writer(), 2, 12);
      for (const fault of plan.dice.shuffled(faults)) {
        plan.heal(fault);
        plan.followUp(() => plan.writer(), 1);
      }
    },
  },

  trappedWrite: {
    needs: [faultsThat('trap')],
    weight: 4,
    write(plan, [trap]) {
      const client = plan.writer();
      const fault = plan.start(trap!, client);
      plan.act(client, plan.dice.chance(0.5) ? 'synced' : undefined);
      plan.actSome(() => plan.writer(), 0, 3);
      plan.heal(fault, 1);
    },
  },

  /** A client is told that there is news, and its request for it fails. */
  trappedRead: {
    needs: [['loseResponse', 'httpError']],
    weight: 1,
    write(plan, [trap]) {
      const client = plan.writer();
      const fault = plan.start(trap!, client, { reads: true });
      plan.act(plan.otherThan(client), 'synced');
      plan.heal(fault);
    },
  },

  /** Connections end right behind an edit, or once it has been stored. */
  editThenLose: {
    needs: [['cut', 'serverRestart']],
    weight: 2,
    write(plan, [ending], pace) {
      const client = plan.writer();
      plan.act(client, pace ?? plan.dice.pick([undefined, 'now', 'synced'] as const));
      plan.start(ending!, plan.dice.pick([client, plan.dice.pick(plan.clients)]));
      plan.followUp(() => plan.writer(), 2);
    },
  },

  /** A session, a token or a cursor has expired by the time that a client connects again. */
  reconnectMuchLater: {
    needs: [['timePasses'], ['cut', 'offline']],
    weight: 1.5,
    write(plan, [, ending]) {
      const client = plan.writer();
      plan.start('timePasses', client);
      const end = plan.start(ending!, client);
      plan.heal(end);
      for (const author of [client, plan.otherThan(client)]) plan.act(author);
    },
  },

  /** A client is away for long, with edits on both sides. */
  awayForLong: {
    needs: [['timePasses'], ['offline']],
    weight: 1,
    write(plan) {
      const client = plan.writer();
      const offline = plan.start('offline', client);
      for (const author of [client, plan.otherThan(client)]) plan.act(author);
      plan.start('timePasses', client);
      plan.heal(offline);
    },
  },

  /** Any fault, with an edit on each side of it. */
  underFault: {
    needs: [FAULT_NAMES],
    weight: 1,
    write(plan, [any]) {
      const client = plan.writer();
      if (hasTrait(any!, 'instant')) plan.act(client, 'now');
      const fault = plan.start(any!, client);
      for (const author of [client, plan.otherThan(client)]) plan.act(author, 'synced');
      plan.heal(fault);
    },
  },

  /** Any fault, across whatever comes next. */
  background: {
    needs: [FAULT_NAMES],
    weight: 2,
    write(plan, [any]) {
      const client = plan.dice.pick(plan.clients);
      const fault = plan.start(any!, client);
      plan.heal(fault, plan.dice.int(1, 8));
      plan.act(plan.writers.includes(client) && !hasTrait(any!, 'stopsActions') ? client : plan.otherThan(client));
    },
  },
} satisfies Record<string, Pattern>;

export function isPossible(plan: PlanWriter, { needs }: Pattern): boolean {
  return needs.every((names) => plan.enabled(...names).length > 0);
}

/** Writes a pattern and the checks after it, if its faults are on. It takes the first of the `preferred` ones that fits. */
export function writeChecked(plan: PlanWriter, pattern: Pattern, preferred: FaultName[], pace?: Pace): void {
  if (!isPossible(plan, pattern)) return;
  const faults = pattern.needs.map(
    (names) =>
      plan.enabled(...preferred).find((name) => names.includes(name)) ?? plan.dice.pick(plan.enabled(...names)),
  );
  plan.isBeforeChecks = true;
  pattern.write(plan, faults, pace);
  plan.checkpoint();
}
