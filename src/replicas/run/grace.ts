// How patient a run is, by its purpose and by what is known of the app.
import {
  BACK_OFF_MS,
  FIRE_AFTER_MS,
  GRACES_TO_LEARN,
  LONGEST_POLL_MS,
  READ_PAUSE_MS,
  SHRINK_GRACE_MS,
  SHRINK_PATIENCE_MS,
  TIMER_SLACK,
} from './limits.js';
import type { LiveRun } from './live-run.js';
import type { Limits } from './patience.js';
import { patienceOf } from './waits.js';

export function graceOf({ spec, learned, options }: LiveRun): number {
  const isBrief = options.purpose === 'shrink' && !spec.isSimulated;
  const graceMs = isBrief ? Math.min(spec.graceMs, SHRINK_GRACE_MS + 2 * learned.syncMs) : spec.graceMs;
  return options.isScripted ? graceMs : Math.max(graceMs, 2 * learned.syncMs);
}

/** Any timer within this time may be what the app syncs by. */
export function timersWithinMs({ options, facts }: LiveRun): number {
  return options.isLearning || options.isScripted ? LONGEST_POLL_MS : patienceOf(facts) * TIMER_SLACK;
}

export function limitsOf(run: LiveRun, leastMs: number): Limits {
  const { spec, learned, options } = run;
  const graceMs = graceOf(run);
  // The replay for the report keeps its grace, since its states are shown.
  const isBrief = !spec.isSimulated && (options.purpose === 'shrink' || options.stage || options.isBrief);
  return {
    graceMs,
    leastMs,
    soonestMs: options.isLearning ? GRACES_TO_LEARN * spec.graceMs : 0,
    timersOverMs: spec.isSimulated ? timersWithinMs(run) : 0,
    longestMs: isBrief ? SHRINK_PATIENCE_MS + 2 * (learned.syncMs + learned.recoveryMs) : Infinity,
    effectMs: Math.min(graceMs, READ_PAUSE_MS.first + learned.syncMs),
    fireAfterMs(wait) {
      if (wait.for === 'poll') return learned.pollMs ? FIRE_AFTER_MS.known : FIRE_AFTER_MS.other;
      return options.isLearning ? FIRE_AFTER_MS.other : FIRE_AFTER_MS[wait.for === 'retry' ? 'retry' : 'stream'];
    },
    mayFire: (wait) => options.fires === 'all' && (wait.for === 'poll' || !learned.waitsOutBackOff),
    unknownWorkMs: () => (options.hasRerun && run.wasHurried ? BACK_OFF_MS : Infinity),
    passLimitMs(wait) {
      if (wait.for === 'poll') return Math.max(graceMs, learned.pollMs! * TIMER_SLACK);
      // What a client sends as it reconnects may be the bug, and its back-off may be longer than the grace.
      return wait.for === 'stream' && options.fires === 'none' && !spec.reconnect
        ? Math.max(graceMs, BACK_OFF_MS)
        : graceMs;
    },
  };
}
