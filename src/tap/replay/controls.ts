import { SetupError } from '../../format/errors.js';
import { aNumber, fields } from '../../format/options.js';
import { seconds } from '../../format/words.js';
import type { TapeLibrary } from './library.js';
import type { Player } from './player.js';

/** How a test steps through a replay, and waits for it. */
export interface Controls {
  /** With `speed: 'manual'`: sends the next chunks (default 1), and waits until they have arrived. False past the end. */
  next(chunks?: number): Promise<boolean>;
  /** Waits for a request (up to `timeoutMs`, default 10,000) and the end of every response. Throws after a miss. */
  done(options?: { timeoutMs?: number }): Promise<void>;
}

const REQUEST_TIMEOUT_MS = 10_000;
// The request that a click has just caused may not have left the page yet.
const NEXT_REQUEST_MS = 500;

/** `unasked` says what was expected, for when no request comes. */
export function controlsOf(player: Player, library: TapeLibrary, unasked: () => string): Controls {
  const { changed, misses, steps } = player;
  const isActive = (): boolean => player.has('playing') || player.has('listening');
  let requestsWhenDone = 0;

  async function until(condition: () => boolean, timeoutMs?: number): Promise<boolean> {
    const isMet = await changed.until(() => misses.length > 0 || condition(), timeoutMs);
    if (misses.length > 0) throw misses.splice(0)[0]!;
    return isMet;
  }

  async function firstRequest(timeoutMs: number): Promise<void> {
    if (await until(() => player.requests > 0, timeoutMs)) return;
    throw new SetupError(`${unasked()}, within ${seconds(timeoutMs)}.`);
  }

  /** Waits while responses play, until `isEnough`. */
  async function playing(isEnough: () => boolean, timeoutMs: number): Promise<void> {
    while (isActive() && !isEnough()) {
      await until(() => isEnough() || !player.has('playing') || player.isHeld);
      if (!(await until(() => isEnough() || !player.isHeld, timeoutMs))) {
        throw new SetupError(
          `The stream has chunks left, and with speed: 'manual' only next() sends them. None was asked for within ${seconds(timeoutMs)}. Call next(Infinity) before done() to send the rest.`,
        );
      }
      if (await until(() => isEnough() || player.has('playing') || !isActive(), timeoutMs)) continue;
      throw new SetupError(`The client did not send the tape's next WebSocket message within ${seconds(timeoutMs)}.`);
    }
  }

  return {
    async next(chunks = 1) {
      if (player.speed !== 'manual') throw new SetupError("next() needs the option speed: 'manual'.");
      aNumber(1)(chunks, 'The argument of next()');
      await firstRequest(REQUEST_TIMEOUT_MS);
      await until(isActive, NEXT_REQUEST_MS);
      const [before, target] = [steps.arrived, steps.arrived + steps.allowed + chunks];
      steps.allowed += chunks;
      changed.notify();
      await playing(() => steps.arrived >= target, REQUEST_TIMEOUT_MS);
      if (!isActive()) steps.allowed = 0;
      return steps.arrived > before;
    },
    async done(options = {}) {
      fields({ timeoutMs: aNumber(0) })(options, 'done');
      const { timeoutMs = REQUEST_TIMEOUT_MS } = options;
      await firstRequest(timeoutMs);
      let news = { unplayed: Infinity, at: 0 };
      for (let mayGoOn = true; mayGoOn;) {
        await playing(() => false, timeoutMs);
        const unplayed = library.unplayedCount;
        if (unplayed < news.unplayed) news = { unplayed, at: performance.now() };
        // A page that polls always has a next request, and may never ask for the rest of the tape.
        const expectsMore = unplayed > 0 && performance.now() - news.at <= timeoutMs;
        mayGoOn = (expectsMore || player.requests === requestsWhenDone) && (await until(isActive, NEXT_REQUEST_MS));
      }
      requestsWhenDone = player.requests;
    },
  };
}
