// What a user would write to test each design.
import * as fc from 'fast-check';
import { COLUMNS, QUOTA, flatThread } from './app/data.js';
import type { Design } from './design.js';

interface Declared {
  args?: fc.Arbitrary<unknown>;
  targets?(state: any): unknown[];
  removes?: boolean | 'anywhere';
  refusable?: boolean;
  weight?: number;
  /** It takes no token out of the state, so `removes` cannot be learned. */
  onlyMoves?: boolean;
}

/** Calls a method of the app object, through whatever stands for the page in a World. */
export type Call = (page: any, method: string, ...args: unknown[]) => any;

const itself = (items: string[]) => items;
const ids = (records: { id: unknown }[]) => records.map(({ id }) => id);
const commentIds = (thread: unknown[]) => ids(flatThread(thread));
const cardIds = (board: Record<string, { id: string }[]>) => ids(Object.values(board).flat());

const deletes = { add: { weight: 2 }, remove: { targets: itself, removes: true } };
const fields = { setTitle: { removes: true }, setOwner: { removes: true }, setNotes: { removes: true } };
const cells = { setCell: { args: fc.constantFrom('A1', 'B1', 'A2', 'B2'), removes: true } };
const text = {
  type: { args: fc.nat(20), weight: 2 },
  deleteWord: { targets: (shown: string) => shown.split(' ').filter(Boolean), removes: true },
};
const records = (targets: Declared['targets']) => ({
  add: { weight: 2 },
  rename: { targets, removes: true },
  setOwner: { targets, removes: true },
  toggle: { targets },
  remove: { targets, removes: true },
});

const ACTIONS: Record<Design['data'], Record<string, Declared>> = {
  list: { add: {} },
  deletes,
  clearAll: { add: { weight: 4 }, clear: { removes: true } },
  quota: { ...deletes, add: { weight: 2, refusable: true } },
  seats: {
    book: { args: fc.integer({ min: 1, max: 4 }), weight: 2, refusable: true },
    cancel: { targets: (bookings: { guest: string }[]) => bookings.map(({ guest }) => guest), removes: true },
  },
  chat20: { say: {} },
  chat5: { say: {} },
  fields,
  cells,
  grid: cells,
  records: records(ids),
  hiddenIds: records((shown: { title: string }[]) => shown.map(({ title }) => title)),
  recordMap: records((shown) => Object.keys(shown)),
  serverIds: records(ids),
  rows: {
    addRow: { weight: 2 },
    setQuantity: { args: fc.integer({ min: 1, max: 5 }), targets: ids },
    remove: { targets: ids, removes: true },
  },
  undoable: { ...records(ids), undo: { removes: 'anywhere' } },
  comments: {
    comment: {},
    reply: { targets: commentIds, weight: 2 },
    edit: { targets: commentIds, removes: true },
    remove: { targets: commentIds, removes: true },
  },
  board: {
    add: { weight: 2 },
    rename: { targets: cardIds, removes: true },
    move: { args: fc.constantFrom(...COLUMNS), targets: cardIds, removes: true, onlyMoves: true },
    moveToTop: { targets: cardIds, removes: true, onlyMoves: true },
    remove: { targets: cardIds, removes: true },
  },
  text,
  counter: { increase: { args: fc.integer({ min: 1, max: 9 }) } },
  yText: text,
  yRecords: records(ids),
  yMap: fields,
  orSet: deletes,
  lwwMap: fields,
};

const ALWAYS: Partial<Record<Design['data'], object>> = {
  list: { neverShrinks: (items: string[], previous: string[] = []) => items.length >= previous.length },
  quota: { withinQuota: (items: string[]) => items.length <= QUOTA },
};

const COUNTER_MODEL = { initial: 0, apply: (count: number, { args }: { args: number }) => count + args };

/** The options of `replicas` for a design, but for `open` and `server`, which differ between the Worlds. */
export function optionsOf(design: Design, call: Call) {
  function actionOf(name: string, { onlyMoves, removes, ...declared }: Declared) {
    const isLearned = design.learnsRemoves && removes === true && !onlyMoves;
    return {
      ...declared,
      ...(removes && !isLearned && { removes }),
      ...(design.lock === 'when' && { when: (page: unknown) => call(page, 'isEnabled') }),
      run: (page: unknown, { token, args, target, client }: any) =>
        call(page, 'do', name, { token, args, target, client }),
    };
  }
  const actions = Object.entries(ACTIONS[design.data]).map(([name, declared]) => [name, actionOf(name, declared)]);
  return {
    read: (page: unknown) => call(page, 'read'),
    actions: Object.fromEntries(actions),
    ...(design.settled && { settled: (page: unknown) => call(page, 'isSaved') }),
    ...(design.transport === 'manual' && { refresh: (page: unknown) => call(page, 'refresh') }),
    ...(design.writes === 'stored' && { durable: true }),
    ...(design.lastWriteWins && { lastWriteWins: true }),
    ...(design.always && { always: ALWAYS[design.data] }),
    ...(design.noFlicker && { checks: { noFlicker: true } }),
    ...(design.data === 'counter' && { model: COUNTER_MODEL }),
  };
}

/** Laid over the default faults. Every correct design holds under these too. */
export const MORE_FAULTS = { httpError: true, latency: true, halfOpen: true };
