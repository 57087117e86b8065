import type { Dice } from '../../src/search/dice.js';

const LISTS = ['list', 'deletes', 'clearAll', 'quota', 'seats', 'chat20', 'chat5'] as const;
const FORMS = ['fields', 'cells', 'grid'] as const;
const RECORDS = ['records', 'hiddenIds', 'recordMap', 'serverIds', 'rows', 'undoable', 'comments', 'board'] as const;
const YJS = ['yText', 'yRecords', 'yMap'] as const;
const HAND_MADE_CRDTS = ['orSet', 'lwwMap'] as const;
export const DATA = [...LISTS, ...FORMS, ...RECORDS, 'text', 'counter', ...YJS, ...HAND_MADE_CRDTS] as const;
const TRANSPORTS = ['socket', 'sse', 'poke', 'poll', 'longPoll', 'manual'] as const;

/** A small sync app, as a choice of the parts in app/. */
export interface Design {
  data: (typeof DATA)[number];
  /** `poke` is a socket that says "changed", and `manual` fetches only on `refresh`. All but `socket` write by HTTP. */
  transport: (typeof TRANSPORTS)[number];
  /** For `poll`. Beside a transport that pushes, it is a poll to fall back on. */
  pollMs?: number;
  /** Reads and writes are POSTs to one address, as is the query for a badge. */
  graphql?: 'badgeOnTimer' | 'badgeOnWrite';
  base64?: boolean;
  /** The server sends the ops after a cursor, and not whole snapshots. */
  log?: boolean;
  /** An edit shows only once the server has it. */
  pessimistic?: boolean;
  /** By default, a failed write waits in memory for a retry. `stored` waits in localStorage; the others give it up. */
  writes?: 'stored' | 'rollback' | 'refetch';
  /** By default, HTTP writes go one at a time. `put` has no op id, so the server cannot tell a retry. */
  sends?: 'batch' | 'parallel' | 'put';
  /** How the author learns the result of an HTTP write, if not as the others do. */
  afterWrite?: 'reply' | 'refetch';
  debounceMs?: number;
  /** How long a request or an ack may take. */
  timeoutMs?: number;
  /** How long a failed edit stays before it is rolled back. */
  toastMs?: number;
  /** While disconnected, an action is skipped by `when`, throws, or does nothing. */
  lock?: 'when' | 'disabled' | 'readOnly';
  /** By default, a fixed pause. */
  retry?: 'backOff' | 'gated';
  retriesWhenOnline?: boolean;
  heartbeatMs?: number;
  /** It closes a connection whose heartbeats stop. */
  watchdog?: boolean;
  analytics?: { via: 'beacon' | 'fetch'; site: 'own' | 'third'; status: 204 | 401; hasText: boolean };
  uncaughtFetch?: boolean;
  /** The most that the server takes for a request or a message. */
  slowMs?: number;

  // What its test declares, besides what follows from the parts.
  settled?: boolean;
  lastWriteWins?: boolean;
  always?: boolean;
  noFlicker?: boolean;
  /** It leaves out `removes` wherever that can be learned. */
  learnsRemoves?: boolean;

  /** The name of a branch or an override in app/. */
  mistake?: string;
}

const isIn = (value: unknown, ...values: unknown[]) => values.includes(value);
const isCrdt = ({ data }: Design) => isIn(data, ...YJS, ...HAND_MADE_CRDTS);
const isForm = ({ data }: Design) => isIn(data, ...FORMS);
const pushes = ({ transport }: Design) => isIn(transport, 'socket', 'sse', 'poke');
const writesByHttp = (design: Design) => design.transport !== 'socket' && !isCrdt(design);
const givesUp = ({ writes }: Design) => isIn(writes, 'rollback', 'refetch');

type Part = Exclude<keyof Design, 'data' | 'mistake'>;
type Choices<P extends Part> = { chance: number; of(design: Design): readonly NonNullable<Design[P]>[] };

const only = <const T>(condition: unknown, ...values: T[]) => (condition ? values : []);

const ANALYTICS = (['beacon', 'fetch'] as const).flatMap((via) =>
  (['own', 'third'] as const).flatMap((site) =>
    ([204, 401] as const).flatMap((status) => [false, true].map((hasText) => ({ via, site, status, hasText }))),
  ),
);

/** The values of each part that make a correct app with the parts before it, and how often a random design has one. */
const PARTS: { [P in Part]: Choices<P> } = {
  transport: {
    chance: 1,
    of: (design) =>
      isCrdt(design) ? ['socket', ...only(isIn(design.data, ...HAND_MADE_CRDTS), 'poll')] : ['socket', ...TRANSPORTS],
  },
  pollMs: {
    chance: 0.2,
    of: (design) =>
      design.transport === 'poll' ? [300, 5000, 60_000] : only(pushes(design) && !isCrdt(design), 30_000),
  },
  graphql: {
    chance: 0.25,
    of: (design) => only(writesByHttp(design) && design.transport !== 'longPoll', 'badgeOnTimer', 'badgeOnWrite'),
  },
  base64: { chance: 0.15, of: (design) => only(!isCrdt(design), true) },
  log: { chance: 0.4, of: (design) => only(!isCrdt(design), true) },
  pessimistic: { chance: 0.25, of: (design) => only(!isCrdt(design), true) },
  writes: {
    chance: 0.6,
    of: (design) => ['stored', ...only(!isCrdt(design), 'rollback'), ...only(writesByHttp(design), 'refetch')],
  },
  sends: {
    chance: 0.4,
    of: (design) => [
      ...only(writesByHttp(design), 'batch'),
      ...only(writesByHttp(design) && isIn(design.data, 'list', 'counter'), 'parallel'),
      ...only(writesByHttp(design) && isForm(design) && !design.graphql, 'put'),
    ],
  },
  afterWrite: { chance: 0.4, of: (design) => only(writesByHttp(design), 'reply', 'refetch') },
  debounceMs: { chance: 0.2, of: (design) => only(!isCrdt(design) && !design.pessimistic, 300, 1000, 2000) },
  // A PUT that was given up may still arrive, and overwrite the next.
  timeoutMs: { chance: 0.25, of: (design) => only(!isCrdt(design) && design.sends !== 'put', 2000, 5000, 10_000) },
  toastMs: { chance: 0.4, of: (design) => only(design.writes === 'rollback', 1000) },
  lock: { chance: 0.2, of: () => ['when', 'disabled', 'readOnly'] },
  retry: { chance: 0.5, of: () => ['backOff', 'gated'] },
  retriesWhenOnline: { chance: 0.3, of: () => [true] },
  heartbeatMs: { chance: 0.35, of: (design) => only(pushes(design), 1000, 5000, 15_000) },
  watchdog: { chance: 0.6, of: (design) => only(design.heartbeatMs, true) },
  analytics: { chance: 0.25, of: () => ANALYTICS },
  uncaughtFetch: { chance: 0.1, of: () => [true] },
  slowMs: { chance: 0.2, of: () => [50, 200] },
  settled: { chance: 0.5, of: () => [true] },
  lastWriteWins: { chance: 0.5, of: (design) => only(isForm(design) && design.sends !== 'put', true) },
  always: { chance: 0.5, of: (design) => only(design.pessimistic && isIn(design.data, 'list', 'quota'), true) },
  noFlicker: {
    chance: 0.3,
    of: (design) =>
      only(
        isIn(design.data, 'list', 'deletes', 'fields', 'records') && !givesUp(design) && design.sends !== 'put',
        true,
      ),
  },
  learnsRemoves: { chance: 0.25, of: (design) => only(!design.pessimistic, true) },
};

/** Whether the parts before it make no ordinary app without this one. */
function needs(design: Design, part: Part) {
  if (part === 'pollMs') return design.transport === 'poll';
  if (part === 'pessimistic') return design.data === 'rows';
  return part === 'afterWrite' && !!design.pessimistic && isIn(design.transport, 'poll', 'manual');
}

export const PART_NAMES = Object.keys(PARTS) as Part[];

/** The parts of a design that do not go with the others, or are missing. */
export function misfits(design: Design) {
  return PART_NAMES.filter((part) =>
    design[part] === undefined
      ? needs(design, part)
      : !PARTS[part].of(design).some((value) => JSON.stringify(value) === JSON.stringify(design[part])),
  );
}

/** A correct design. */
export function randomDesign(dice: Dice): Design {
  const design = { data: dice.pick(DATA) } as Design;
  for (const part of PART_NAMES) {
    const values: readonly unknown[] = PARTS[part].of(design);
    if (values.length > 0 && (needs(design, part) || dice.chance(PARTS[part].chance)))
      Object.assign(design, { [part]: dice.pick(values) });
  }
  return design;
}
