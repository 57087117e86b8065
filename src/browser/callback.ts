import { stripVTControlCharacters } from 'node:util';
import { type Clock, REAL_CLOCK } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { seconds } from '../base/words.js';

export const TIMED_OUT = Symbol('timed out');

/** The promise's value, or TIMED_OUT. The work itself goes on, and its later failure is no unhandled rejection. */
export async function within<T>(
  ms: number,
  work: Promise<T>,
  clock: Clock = REAL_CLOCK,
): Promise<T | typeof TIMED_OUT> {
  let cancel!: () => void;
  const timeout = new Promise<typeof TIMED_OUT>((resolve) => (cancel = clock.after(ms, () => resolve(TIMED_OUT))));
  try {
    return await Promise.race([work, timeout]);
  } finally {
    cancel();
  }
}

/** A user's callback threw or hung. The caller knows whether that is a mistake in the set-up, or a finding. */
export class CallbackError extends Error {
  override name = 'CallbackError';
}

/** Calls a user's callback with a time limit. `what` names it in the error, as in "`open` on client 1". */
export async function callUser<T>(
  what: string,
  limitMs: number,
  callback: () => T,
  clock: Clock = REAL_CLOCK,
): Promise<Awaited<T>> {
  // Playwright maps every frame of the stack in each of its calls, so the callback gets a stack of its own.
  const result = await within(limitMs, Promise.resolve().then(callback) as Promise<Awaited<T>>, clock).catch(
    (cause: unknown) => {
      throw new CallbackError(`${what} threw: ${stripVTControlCharacters(messageOf(cause)).trimEnd()}`, { cause });
    },
  );
  if (result === TIMED_OUT) throw new CallbackError(`${what} did not finish within ${seconds(limitMs)}.`);
  return result;
}
