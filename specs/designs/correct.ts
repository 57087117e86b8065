import { Dice, seedFor } from '../../src/search/dice.js';
import { type Design, randomDesign } from './design.js';

export const ANALYTICS = {
  beacon: { via: 'beacon', site: 'own', status: 204, hasText: false },
  thirdParty: { via: 'fetch', site: 'third', status: 204, hasText: false },
  refused: { via: 'fetch', site: 'own', status: 401, hasText: false },
  withText: { via: 'fetch', site: 'own', status: 204, hasText: true },
  refusedWithText: { via: 'beacon', site: 'third', status: 401, hasText: true },
} as const;

/** Apps that lose nothing they owe, under the default faults and `MORE_FAULTS`. */
export const CORRECT = {
  'list-socket': { data: 'list', transport: 'socket' },
  'list-socket-log': { data: 'list', transport: 'socket', log: true, retry: 'backOff', noFlicker: true },
  'list-stored': { data: 'list', transport: 'socket', writes: 'stored', settled: true },
  'list-sse-log': { data: 'list', transport: 'sse', log: true },
  'list-sse-reply': { data: 'list', transport: 'sse', afterWrite: 'reply' },
  'list-poke': { data: 'list', transport: 'poke' },
  'list-poke-pessimistic': { data: 'list', transport: 'poke', pessimistic: true, pollMs: 30_000, always: true },
  'list-poll-log': { data: 'list', transport: 'poll', pollMs: 300, log: true },
  'list-poll-5s': { data: 'list', transport: 'poll', pollMs: 5000, settled: true, noFlicker: true },
  'list-poll-60s': { data: 'list', transport: 'poll', pollMs: 60_000, pessimistic: true, afterWrite: 'reply' },
  'list-parallel': { data: 'list', transport: 'longPoll', sends: 'parallel', slowMs: 200, retry: 'backOff' },
  'list-rollback-fetch': { data: 'list', transport: 'sse', log: true, writes: 'rollback' },
  'list-rollback-closed': { data: 'list', transport: 'socket', writes: 'rollback', toastMs: 1000 },
  'list-rollback-timeout': { data: 'list', transport: 'socket', writes: 'rollback', timeoutMs: 5000, settled: true },
  'list-rollback-base64': { data: 'list', transport: 'poke', writes: 'rollback', base64: true },
  'list-locked-when': { data: 'list', transport: 'socket', lock: 'when' },
  'list-locked-disabled': { data: 'list', transport: 'socket', lock: 'disabled', retry: 'backOff' },
  'list-watchdog': { data: 'list', transport: 'socket', heartbeatMs: 1000, watchdog: true, retry: 'backOff' },
  'list-gated': { data: 'list', transport: 'socket', retry: 'gated', uncaughtFetch: true },
  'list-beacon': { data: 'list', transport: 'socket', analytics: ANALYTICS.beacon },
  'list-third-party': { data: 'list', transport: 'socket', analytics: ANALYTICS.thirdParty },
  'list-analytics-401': { data: 'list', transport: 'socket', analytics: ANALYTICS.refused },
  'list-analytics-text': { data: 'list', transport: 'socket', analytics: ANALYTICS.withText },
  'list-analytics-401-text': { data: 'list', transport: 'socket', analytics: ANALYTICS.refusedWithText },

  'deletes-socket': { data: 'deletes', transport: 'socket' },
  'deletes-sse': { data: 'deletes', transport: 'sse', learnsRemoves: true, heartbeatMs: 5000, watchdog: true },
  'deletes-refetch': { data: 'deletes', transport: 'poll', pollMs: 5000, writes: 'refetch', afterWrite: 'refetch' },
  'deletes-rollback': { data: 'deletes', transport: 'socket', writes: 'rollback', settled: true },
  'deletes-manual': { data: 'deletes', transport: 'manual', afterWrite: 'reply' },
  'clear-all': { data: 'clearAll', transport: 'longPoll', log: true, sends: 'batch', timeoutMs: 5000 },

  'fields-socket': { data: 'fields', transport: 'socket' },
  'fields-sse': { data: 'fields', transport: 'sse', analytics: ANALYTICS.thirdParty },
  'fields-debounced': { data: 'fields', transport: 'poke', debounceMs: 1000, sends: 'batch', settled: true },
  'fields-last-write-wins': { data: 'fields', transport: 'socket', settled: true, lastWriteWins: true },
  'fields-put': { data: 'fields', transport: 'sse', sends: 'put' },
  'fields-put-stored': { data: 'fields', transport: 'sse', sends: 'put', writes: 'stored' },
  'fields-put-rollback': { data: 'fields', transport: 'poll', pollMs: 5000, sends: 'put', writes: 'rollback' },
  'fields-poll': { data: 'fields', transport: 'poll', pollMs: 5000, settled: true },
  'fields-read-only': { data: 'fields', transport: 'sse', lock: 'readOnly', pessimistic: true, slowMs: 200 },
  'cells-socket': { data: 'cells', transport: 'socket', learnsRemoves: true },
  'grid-stored': { data: 'grid', transport: 'poke', writes: 'stored', debounceMs: 300, lastWriteWins: true },

  'records-socket': { data: 'records', transport: 'socket' },
  'records-graphql': { data: 'records', transport: 'poll', pollMs: 5000, graphql: 'badgeOnTimer', settled: true },
  'records-graphql-rollback': { data: 'records', transport: 'poke', graphql: 'badgeOnWrite', writes: 'rollback' },
  'records-fallback-poll': { data: 'records', transport: 'poke', pollMs: 30_000, uncaughtFetch: true },
  'records-hidden-ids': { data: 'hiddenIds', transport: 'sse', log: true, learnsRemoves: true },
  'records-in-map': { data: 'recordMap', transport: 'socket', base64: true, writes: 'stored' },
  'records-server-ids': { data: 'serverIds', transport: 'sse', retry: 'backOff', retriesWhenOnline: true },
  'records-undo': { data: 'undoable', transport: 'socket', log: true, settled: true },
  'rows-numeric-ids': { data: 'rows', transport: 'sse', pessimistic: true, writes: 'rollback', afterWrite: 'reply' },
  'comments-sse': { data: 'comments', transport: 'sse' },
  'board-socket': { data: 'board', transport: 'socket', log: true, heartbeatMs: 15_000, timeoutMs: 10_000 },
  'board-manual': { data: 'board', transport: 'manual', pessimistic: true, afterWrite: 'refetch', settled: true },

  'counter-socket': { data: 'counter', transport: 'socket', settled: true },
  'counter-rollback': { data: 'counter', transport: 'poll', pollMs: 300, writes: 'rollback', sends: 'parallel' },
  'chat-last-20': { data: 'chat20', transport: 'socket' },
  'chat-last-5': { data: 'chat5', transport: 'longPoll', log: true, pessimistic: true },
  'quota-optimistic': { data: 'quota', transport: 'socket', settled: true },
  'quota-pessimistic': { data: 'quota', transport: 'sse', pessimistic: true, always: true },
  'seats-unique': { data: 'seats', transport: 'poke', writes: 'stored' },
  'text-socket': { data: 'text', transport: 'socket', log: true, debounceMs: 300 },

  'yjs-text': { data: 'yText', transport: 'socket', retry: 'backOff', heartbeatMs: 15_000, watchdog: true },
  'yjs-records-stored': { data: 'yRecords', transport: 'socket', writes: 'stored', settled: true },
  'yjs-map': { data: 'yMap', transport: 'socket', settled: true },
  'or-set': { data: 'orSet', transport: 'socket' },
  'or-set-poll': { data: 'orSet', transport: 'poll', pollMs: 5000, writes: 'stored', settled: true },
  'lww-map': { data: 'lwwMap', transport: 'socket' },
} satisfies Record<string, Design>;

/** A correct design by its name. `random-7` is the seventh of the random ones. */
export async function correctDesign(name: string): Promise<Design> {
  if (/^random-\d+$/.test(name)) return randomDesign(await Dice.from(seedFor(name)));
  if (!(name in CORRECT)) throw new Error(`There is no correct design named ${name}.`);
  return CORRECT[name as keyof typeof CORRECT];
}

export const randomNames = (count: number) => Array.from({ length: count }, (_, index) => `random-${index + 1}`);
