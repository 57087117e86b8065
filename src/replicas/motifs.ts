import type { Draft, FaultName } from './draft.js';

/** A short pattern of steps that has broken real apps. Uniform noise rarely hits these. */
export interface Motif {
  /** It needs one fault from each of these lists. */
  needs: FaultName[][];
  weight: number;
  /** `faults` has one from each list in `needs`. */
  write(draft: Draft, faults: FaultName[]): void;
}

const APART: FaultName[] = ['hold', 'offline', 'halfOpen', 'latency'];
const AWAY: FaultName[] = ['offline', 'crash', 'freeze', 'halfOpen', 'hide'];
const ENDS_CONNECTIONS: FaultName[] = ['cut', 'offline', 'crash', 'reload', 'serverRestart'];
const ENDS_PAGE: FaultName[] = ['reload', 'crash'];
const TRAPS: FaultName[] = ['loseResponse', 'resend', 'httpError', 'drop', 'duplicate', 'reorder'];

export const MOTIFS = {
  plainActions: { needs: [], weight: 1, write: (draft) => draft.actSome(() => draft.writer(), 1, 6) },

  /** Two clients act without seeing each other's edit, and one may act again before or after it does. */
  concurrentEdits: {
    needs: [APART],
    weight: 5,
    write(draft, [apart]) {
      const one = draft.writer();
      const other = draft.otherThan(one);
      const fault = draft.start(apart!, one);
      for (const client of draft.dice.shuffled([one, other])) draft.act(client);
      draft.actSome(() => draft.dice.pick([one, other]), 0, 4);
      draft.heal(fault);
      draft.actSome(() => draft.dice.pick([one, other]), 0, 2);
    },
  },

  /** An edit, or its acknowledgement, dies in flight. */
  heldThenLost: {
    needs: [['hold'], ENDS_CONNECTIONS],
    weight: 4,
    write(draft, [, ending]) {
      const client = draft.writer();
      const direction = draft.dice.pick(['up', 'down'] as const);
      const hold = draft.start('hold', client, { direction });
      const other = draft.otherThan(client);
      draft.act(direction === 'up' || draft.dice.chance(0.5) ? client : other, 'synced');
      draft.actSome(() => draft.dice.pick([client, other, other]), 0, 3);
      const end = draft.start(ending!, client);
      draft.heal(hold);
      draft.heal(end);
      draft.actSome(() => client, 0, 1);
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
      draft.actSome(() => client, 0, 2);
    },
  },

  /** The page goes while its last edits are being saved. */
  leaveAfterEditing: {
    needs: [ENDS_PAGE],
    weight: 2,
    write(draft, [ending]) {
      const client = draft.writer();
      draft.actSome(() => client, 0, 2);
      draft.act(
        client,
        draft.swarm.tempo === 'racy' ? draft.racingPace() : draft.dice.pick([undefined, 'now'] as const),
      );
      draft.heal(draft.start(ending!, client));
      draft.actSome(() => client, 0, 2);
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
      draft.actSome(() => client, 0, 2);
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
        draft.actSome(() => draft.writer(), 0, 1);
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
    write(draft, [ending]) {
      const client = draft.writer();
      draft.act(client, draft.dice.pick([undefined, 'now', 'synced'] as const));
      draft.start(ending!, draft.dice.pick([client, draft.dice.pick(draft.clients)]));
      draft.actSome(() => draft.writer(), 0, 2);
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
