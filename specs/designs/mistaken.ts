import { CORRECT } from './correct.js';
import type { Design } from './design.js';

export interface Mistaken {
  name: string;
  design: Design;
  /** The checks that may find it under the default faults. */
  checks: string[];
  /** The option without which it is no bug, or cannot be seen. */
  needs?: 'settled' | 'durable' | 'lastWriteWins' | 'always' | 'model' | 'noFlicker';
  /** Set for the kinds of app that must need no `model`. */
  about?: 'fields' | 'deletes' | 'analytics';
}

const LOST = ['noLostEdit'];
const REVIVED = ['noRevivedEdit'];
// An overwrite that does not hold both loses its own value and brings back the old one.
const UNDONE = [...LOST, ...REVIVED];
const DOUBLED = ['noDuplicateEdit'];
const APART = ['convergence'];
const DEAD = ['convergence', 'stillSyncs'];
// Clients that keep to the newest version that they saw may agree with each other, and not with the server.
const FORGOTTEN = [...UNDONE, ...DEAD, 'lateJoiner'];

function mistaken(base: keyof typeof CORRECT, mistake: string, checks: string[], rest?: Partial<Mistaken>): Mistaken {
  return { name: `${base}/${mistake}`, design: { ...CORRECT[base], mistake }, checks, ...rest };
}

const fields = { about: 'fields' } as const;
const deletes = { about: 'deletes' } as const;
const analytics = { about: 'analytics' } as const;

/** Each is a correct design with one ordinary mistake. */
export const MISTAKEN: Mistaken[] = [
  mistaken('list-socket', 'neverResends', APART),
  mistaken('list-socket', 'resyncWipesEdits', LOST),
  mistaken('list-socket', 'appliesRetriesAgain', DOUBLED),
  mistaken('list-sse-log', 'appliesRetriesAgain', DOUBLED),
  mistaken('list-socket', 'forgetsOpIdsOnRestart', DOUBLED),
  mistaken('list-socket', 'reusesOpIds', [...LOST, 'stillSyncs']),
  mistaken('list-socket', 'savesWholeDocument', LOST),
  mistaken('list-socket', 'acksBeforeStoring', FORGOTTEN),
  mistaken('list-socket', 'neverReconnects', DEAD),
  mistaken('list-socket', 'triesToReconnectOnce', DEAD),
  mistaken('list-socket', 'reconnectsTwice', ['noConnectionLeak']),
  mistaken('list-sse-log', 'reconnectsTwice', ['noConnectionLeak']),
  mistaken('list-socket', 'throwsOnReconnect', ['noPageError']),
  mistaken('list-gated', 'throwsOnReconnect', ['noPageError']),
  mistaken('list-socket-log', 'cursorRepeats', [...APART, ...DOUBLED, 'lateJoiner']),
  mistaken('list-poll-log', 'cursorSkips', APART),
  mistaken('list-poll-log', 'stopsPollingOnError', DEAD),
  mistaken('list-sse-log', 'staysBusyAfterError', DEAD),
  mistaken('list-sse-reply', 'takesStaleResponses', APART),
  mistaken('list-poke', 'neverCatchesUp', APART),
  mistaken('list-poke', 'givesUpRefetch', APART),
  mistaken('list-poke', 'takesStaleResponses', APART),
  mistaken('list-poke', 'loadsBeforeListening', [...APART, 'lateJoiner']),
  mistaken('list-sse-log', 'givesUpWhileOnline', APART),
  mistaken('list-rollback-fetch', 'neverRollsBack', APART),
  mistaken('list-rollback-fetch', 'rollsBackToOldState', [...APART, ...LOST, 'lateJoiner']),
  mistaken('list-locked-when', 'staysLocked', ['stillSyncs']),
  mistaken('list-locked-disabled', 'staysLocked', ['stillSyncs']),
  mistaken('yjs-text', 'neverResends', APART),
  mistaken('chat-last-20', 'appliesRetriesAgain', DOUBLED),

  mistaken('list-stored', 'storesOnUnload', LOST, { needs: 'durable' }),
  mistaken('list-poll-5s', 'dropsEditOnAck', ['noFlicker'], { needs: 'noFlicker' }),
  mistaken('quota-pessimistic', 'checksRuleOnClientOnly', ['always:withinQuota'], { needs: 'always' }),
  mistaken('counter-socket', 'appliesRetriesAgain', ['model'], { needs: 'model' }),
  mistaken('counter-socket', 'savesWholeDocument', ['model'], { needs: 'model' }),
  mistaken('fields-poll', 'saysSavedAfterError', [...UNDONE, ...APART], { needs: 'settled' }),
  mistaken('fields-last-write-wins', 'dropsWritesOnOldVersions', UNDONE, { needs: 'lastWriteWins' }),

  mistaken('list-beacon', 'resyncWipesEdits', LOST, analytics),
  mistaken('list-third-party', 'resyncWipesEdits', LOST, analytics),
  mistaken('list-analytics-401', 'resyncWipesEdits', LOST, analytics),
  mistaken('list-analytics-text', 'resyncWipesEdits', LOST, analytics),
  mistaken('list-analytics-401-text', 'resyncWipesEdits', LOST, analytics),

  mistaken('fields-socket', 'resyncWipesEdits', UNDONE, fields),
  mistaken('fields-socket', 'resendsNewestFirst', UNDONE, fields),
  mistaken('fields-socket', 'comparesClientCounters', [...UNDONE, 'stillSyncs'], fields),
  mistaken('fields-sse', 'savesWholeDocument', UNDONE, fields),
  mistaken('fields-debounced', 'debouncesAllFieldsAsOne', UNDONE, fields),
  mistaken('fields-put', 'retriesOutOfOrder', UNDONE, fields),
  mistaken('fields-put-stored', 'neverEmptiesStoredOutbox', UNDONE, fields),
  mistaken('cells-socket', 'savesWholeDocument', UNDONE, fields),
  mistaken('records-socket', 'savesWholeRecord', UNDONE, fields),
  mistaken('records-graphql', 'savesWholeRecord', UNDONE, fields),
  mistaken('records-socket', 'updatesByIndex', UNDONE, fields),
  mistaken('records-server-ids', 'forgetsTempIds', UNDONE, fields),
  mistaken('comments-sse', 'savesWholeRecord', UNDONE, fields),
  mistaken('lww-map', 'breaksNoTies', APART, fields),

  mistaken('deletes-socket', 'resyncWipesEdits', UNDONE, deletes),
  mistaken('deletes-socket', 'deletesByIndex', UNDONE, deletes),
  mistaken('deletes-socket', 'uploadsWhatServerLacks', [...REVIVED, ...DOUBLED], deletes),
  mistaken('deletes-socket', 'announcesNoDeletes', [...APART, 'lateJoiner'], deletes),
  mistaken('deletes-socket', 'cacheOutlivesDeletes', [...APART, 'lateJoiner'], deletes),
  mistaken('deletes-socket', 'storesNoDeletes', FORGOTTEN, deletes),
  mistaken('deletes-sse', 'savesWholeDocument', UNDONE, deletes),
  mistaken('records-socket', 'deletesByIndex', UNDONE, deletes),
  mistaken('or-set', 'keepsNoTombstones', [...REVIVED, ...APART], deletes),
];
