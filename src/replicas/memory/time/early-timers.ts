import type { TimerChoice } from '../../../browser/timers-script.js';
import type { Timer } from './timers.js';

// One that is due sooner is simply waited for.
const MIN_REMAINING_MS = 50;
// A poll with jitter has another delay each time, and would keep a round from ending.
const MAX_ALIKE_IN_ROUND = 8;

/** Fires the timers of one device's pages ahead of their time. */
export class EarlyTimers {
  private readonly firedInRound = new Set<Timer>();
  private setBeforeRound = new Set<Timer>();

  /** Gives the delay of the one that it fires. */
  fire(timers: readonly Timer[], choice: TimerChoice): number | undefined {
    if (this.firedInRound.size === 0) this.setBeforeRound = new Set(timers);
    const [first] = timers
      .filter((timer) => (choice === 'any' ? this.isLeftInRound(timer) : isBackOff(timer)))
      .sort((one, other) => one.simulatedDueAt - other.simulatedDueAt);
    if (choice === 'any' && first) this.firedInRound.add(first);
    else if (choice === 'any') this.firedInRound.clear();
    first?.fireEarly();
    return first?.delayMs;
  }

  private isLeftInRound(timer: Timer): boolean {
    const { remainingMs, cause } = timer;
    if (remainingMs < MIN_REMAINING_MS || cause?.kind === 'data' || this.firedInRound.has(timer)) return false;
    if (this.setBeforeRound.has(timer)) return true;
    // A timeout that sets itself again has had its turn.
    const alike = [...this.firedInRound].filter(({ handler }) => String(handler) === String(timer.handler));
    return alike.length < MAX_ALIKE_IN_ROUND && alike.every(({ delayMs }) => delayMs !== timer.delayMs);
  }
}

/** A second timer of the same close may be the one that gives up. */
function isBackOff({ kind, cause }: Timer): boolean {
  return kind === 'timeout' && cause?.kind === 'close' && !cause.isSpent;
}
