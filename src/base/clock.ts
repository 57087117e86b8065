import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

/** The time of a run, in milliseconds: real with browsers, and virtual in memory. */
export interface Clock {
  now(): number;
  sleep(ms: number): Promise<void>;
  /** Calls back after `ms`, unless the result is called first. */
  after(ms: number, callback: () => void): () => void;
  /** Resolves once what is due now has been handled. */
  nextTurn(): Promise<void>;
}

export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  sleep,
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
  nextTurn: () => setImmediate(),
};
