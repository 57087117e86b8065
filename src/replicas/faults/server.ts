import { aBoolean, aNumber, oneOf } from '../../base/options.js';
import { count } from '../../base/words.js';
import type { StopSignal } from '../types.js';
import { defineFault } from './definition.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const aSpanMs = aNumber(1000, 365 * 24 * HOUR_MS);

export const SERVER_FAULTS = {
  serverRestart: defineFault<{ signal?: StopSignal }, { kill: boolean }>({
    byDefault: true,
    tuning: { kill: true },
    rules: { kill: aBoolean },
    traits: ['ofServer', 'instant', 'firesAtOnce', 'endsConnections', 'needsReconnect', 'mayEraseEdits'],
    draw: (dice, { kill }) => (kill && dice.pick([true, false]) ? { signal: 'SIGKILL' } : {}),
    start: ({ signal = 'SIGTERM' }, scene) => scene.restartServer(signal).then(() => undefined),
    describe: ({ signal }) => (signal === 'SIGKILL' ? 'is killed with SIGKILL, and restarts' : 'restarts'),
    script: { method: 'restartServer', options: { signal: oneOf(['SIGTERM', 'SIGKILL']) } },
  }),

  timePasses: defineFault<{ byMs: number }, { maxMs: number }>({
    byDefault: true,
    tuning: { maxMs: 2 * HOUR_MS },
    rules: { maxMs: aSpanMs },
    traits: ['ofServer', 'instant', 'firesAtOnce'],
    draw: (dice, { maxMs }) => ({ byMs: Math.max(1000, Math.ceil(maxMs / dice.pick([1, 1, 6, 60]))) }),
    // Its timers could not be fired, and it would be blamed for missing them.
    obstacle: ({ isFrozen, status, name }) =>
      isFrozen || status === 'opening' ? `the page of ${name} is frozen or still opening` : undefined,
    start: ({ byMs }, scene) => scene.advanceClocks(byMs).then(() => undefined),
    describe: ({ byMs }) => `time passes, also for all clients: ${spanInWords(byMs)}`,
    script: { parameter: { field: 'byMs', name: 'byMs', rule: aSpanMs } },
  }),
};

function spanInWords(ms: number): string {
  if (ms >= 2 * HOUR_MS) return count(Math.round(ms / HOUR_MS), 'hour');
  return ms >= 2 * MINUTE_MS ? count(Math.round(ms / MINUTE_MS), 'minute') : count(Math.round(ms / 1000), 'second');
}
