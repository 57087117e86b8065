import type { Draft, FaultName } from './draft.js';
import { ENDS_CONNECTIONS, type FaultStep, type Pace, TRAPS } from './plan.js';

/** A short pattern of steps that has broken real apps. Uniform noise rarely hits these. */
export interface Motif {
  /** It needs one fault from each of these lists. */
  needs: FaultName[][];
  weight: number;
  /** `faults` has one from each list in `needs`. A motif that races with the app's timers takes a `pace` to do it at. */
  write(draft: Draft, faults: FaultName[], pace?: Pace): void;
}

const APART: FaultName[] = ['hold', 'offline', 'halfOpen', 'latency'];
const AWAY: FaultName[] = ['offline', 'crash', 'freeze', 'halfOpen', 'hide'];
const ENDS_PAGE: FaultName[] = ['reload', 'crash'];

/** Two clients act, and neither has seen the other's edit. Gives the fault that keeps them apart. */
function actApart(draft: Draft, apart: FaultName, one: number, other: number): FaultStep {
  const fault = draft.start(apart, one);
  // A hold leaves one direction open, so whoever could be heard through it goes last.
  const order =
    fault.kind !== 'hold' ? draft.dice.shuffled([one, other]) : fault.direction === 'up' ? [one, other] : [other, one];
  for (const client of order) draft.act(client);
  // Drawn apart, two edits would rarely be of the same item.
  if (draft.dice.chance(0.5)) draft.repeatArgs();
  return fault;
}

/** What is held on its way dies with its connection. `author` says whose edit it comes from. */
function heldThenLost(direction: 'up' | 'down', author: 'self' | 'other'): Motif {
  return {
    needs: [['hold'], ENDS_CONNECTIONS],
    weight: 1.5,
    write(draft, [, ending]) {
      const client = draft.writer();
      const other = draft.otherThan(client);
      const hold = draft.start('hold', client, { direction });
      draft.act(author === 'self' ? client : other, 'synced');
      // News that comes in meanwhile may be taken for the acknowledgement.
      if (direction === 'up' && (draft.isBeforeChecks || draft.dice.chance(0.5))) draft.act(other, 'synced');
      draft.followUp(() => draft.dice.pick([client, other, other]), 3);
      const end = draft.start(ending!, client);
      draft.heal(hold);
      draft.heal(end);
      draft.followUp(() => client, 1);
    },
  };
}

function paceBeforeLeaving(draft: Draft): Pace | undefined {
  return draft.swarm.tempo === 'racy' ? draft.racingPace() : draft.dice.pick([undefined, 'now'] as const);
}

export const MOTIFS = {
  plainActions: { needs: [], weight: 1, write: (draft) => draft.actSome(() => draft.writer(), 1, 6) },

  concurrentOnce: {
    needs: [APART],
    weight: 1,
    write(draft, [apart]) {
      const one = draft.writer();
      draft.heal(actApart(draft, apart!, one, draft.otherThan(one)));
    },
  },

  /** After concurrent edits, either client may act again before or after it sees the other's. */
  concurrentEdits: {
    needs: [APART],
    weight: 4,
    write(draft, [apart]) {
      const one = draft.writer();
      const other = draft.otherThan(one);
      const fault = actApart(draft, apart!, one, other);
      draft.actSome(() => draft.dice.pick([one, other]), 0, 4);
      draft.heal(fault);
      draft.followUp(() => draft.dice.pick([one, other]), 2);
    },
  },

  /** A merge leaves shapes that the next edit tidies up. Here two clients do that at once. */
  concurrentTwice: {
    needs: [APART],
    weight: 2,
    write(draft, [apart]) {
      const one = draft.writer();
      const other = draft.otherThan(one);
      draft.heal(actApart(draft, apart!, one, other));
      if (draft.isBeforeChecks) draft.checkpoint();
      draft.heal(actApart(draft, apart!, one, other));
    },
  },

  editLost: heldThenLost('up', 'self'),
  acknowledgementLost: heldThenLost('down', 'self'),
  updateLost: heldThenLost('down', 'other'),

  /** A client cannot know whether its edit arrived, and makes another. It may merge the two, or send only one. */
  editBehindUnanswered: {
    needs: [['hold'], ['offline']],
    weight: 1.5,
    write(draft) {
      const client = draft.writer();
      const hold = draft.start('hold', client, draft.isBeforeChecks ? { direction: 'down' } : {});
      draft.act(client, 'synced');
      const offline = draft.start('offline', client);
      draft.heal(hold);
      draft.actSome(() => client, 1, 2);
      draft.heal(offline);
    },
  },

  /** A client has connected again and has yet to catch up, when it and another edit. It may be cut off once more. */
  editWhileCatchingUp: {
    needs: [['hold'], ['cut', 'offline', 'reload']],
    weight: 2,
    write(draft, [, ending]) {
      const { dice } = draft;
      const client = draft.writer();
      const authors = [client, draft.otherThan(client)];
      const direction = draft.isBeforeChecks ? 'down' : dice.pick(['up', 'down'] as const);
      const hold = draft.start('hold', client, { direction, letsOpen: true });
      const end = draft.start(ending!, client);
      if (ending === 'offline') draft.act(dice.pick(authors));
      draft.heal(end);
      for (const author of dice.shuffled(authors)) draft.act(author, draft.isBeforeChecks ? 'synced' : undefined);
      if (ending === 'cut' && dice.chance(0.4)) draft.start('cut', client);
      draft.heal(hold);
    },
  },

  /** The answer to a client's edit arrives after news of a later one, which came by another connection. */
  answerOvertaken: {
    needs: [['hold']],
    weight: 1,
    write(draft) {
      const client = draft.writer();
      const hold = draft.start('hold', client, { direction: 'down', release: 'newestFirst' });
      for (const author of [client, draft.otherThan(client)]) draft.act(author, 'synced');
      draft.heal(hold);
    },
  },

  /** A client misses edits, maybe builds up its own, comes back, and writes. */
  missThenWrite: {
    needs: [AWAY],
    weight: 3,
    write(draft, [away]) {
      const client = draft.writer();
      const fault = draft.start(away!, client);
      const canAct = away !== 'crash' && away !== 'freeze';
      draft.actSome(
        () => (canAct && draft.dice.chance(0.5) ? client : draft.otherThan(client)),
        1,
        draft.dice.pick([3, 3, 30]),
      );
      draft.heal(fault);
      draft.followUp(() => client, 2);
    },
  },

  /** The page goes while its last edits are being saved. */
  leaveAfterEditing: {
    needs: [ENDS_PAGE],
    weight: 2,
    write(draft, [ending], pace) {
      const client = draft.writer();
      draft.actSome(() => client, 0, 2);
      draft.act(client, pace ?? paceBeforeLeaving(draft));
      draft.heal(draft.start(ending!, client));
      draft.followUp(() => client, 2);
    },
  },

  /** The only client that is connected edits and leaves as the others return: a server saves, unloads and loads at once. */
  handOver: {
    needs: [['offline'], ENDS_PAGE],
    weight: 0.5,
    write(draft, [, ending], pace) {
      const client = draft.writer();
      const away = draft.clients.filter((other) => other !== client).map((other) => draft.start('offline', other));
      draft.actSome(() => client, 0, 1);
      draft.act(client, pace ?? paceBeforeLeaving(draft));
      const end = draft.start(ending!, client);
      end.pace = 'now';
      for (const fault of [...away, end]) draft.heal(fault);
    },
  },

  /** Edits made offline have to outlive their page. */
  leaveWhileOffline: {
    needs: [['offline'], ENDS_PAGE],
    weight: 1,
    write(draft, [, ending]) {
      const client = draft.writer();
      const offline = draft.start('offline', client);
      draft.actSome(() => client, 1, 3);
      draft.heal(draft.start(ending!, client));
      draft.heal(offline);
      draft.followUp(() => client, 2);
    },
  },

  allOffline: {
    needs: [['offline']],
    weight: 1,
    write(draft) {
      const faults = draft.clients.map((client) => draft.start('offline', client));
      draft.actSome(() => draft.writer(), 2, 12);
      for (const fault of draft.dice.shuffled(faults)) {
        draft.heal(fault);
        draft.followUp(() => draft.writer(), 1);
      }
    },
  },

  trappedWrite: {
    needs: [TRAPS],
    weight: 4,
    write(draft, [trap]) {
      const client = draft.writer();
      const fault = draft.start(trap!, client);
      draft.act(client, draft.dice.chance(0.5) ? 'synced' : undefined);
      draft.actSome(() => draft.writer(), 0, 3);
      draft.heal(fault, 1);
    },
  },

  /** Connections end right behind an edit, or once it has been stored. */
  editThenLose: {
    needs: [['cut', 'serverRestart']],
    weight: 2,
    write(draft, [ending], pace) {
      const client = draft.writer();
      draft.act(client, pace ?? draft.dice.pick([undefined, 'now', 'synced'] as const));
      draft.start(ending!, draft.dice.pick([client, draft.dice.pick(draft.clients)]));
      draft.followUp(() => draft.writer(), 2);
    },
  },

  /** Any fault, across whatever comes next. */
  background: {
    needs: [[...APART, ...AWAY, ...ENDS_CONNECTIONS, ...TRAPS, 'clockSkew', 'newTab']],
    weight: 2,
    write(draft, [any]) {
      const client = draft.dice.pick(draft.clients);
      const fault = draft.start(any!, client);
      draft.heal(fault, draft.dice.int(1, 8));
      draft.act(
        draft.writers.includes(client) && any !== 'crash' && any !== 'freeze' ? client : draft.otherThan(client),
      );
    },
  },
} satisfies Record<string, Motif>;

export function isPossible(draft: Draft, { needs }: Motif): boolean {
  return needs.every((names) => draft.enabled(...names).length > 0);
}
