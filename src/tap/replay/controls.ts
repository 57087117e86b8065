import { SetupError } from '../../base/errors.js';
import { aNumber, anInteger } from '../../base/options.js';
import { count, seconds } from '../../base/words.js';
import { noMoreArguments, timeoutIn } from '../options.js';
import type { TapeLibrary } from './library.js';
import type { Play, Steps } from './play.js';
import type { Player } from './player.js';

interface Timeout {
  timeoutMs?: number;
}

/** How a test steps through a replay, and waits for it. */
export interface Controls {
  /** With `speed: 'manual'`: sends the next chunks (default 1), and waits until they have arrived. False past the end. */
  next(chunks?: number): Promise<boolean>;
  /** Waits for a request (up to `timeoutMs`, default 10,000) and the end of every response. Throws after a miss. */
  done(options?: Timeout): Promise<void>;
  /** One response alone, from 0 in the order of the requests. Waits up to `timeoutMs` (default 10,000) for its request. */
  response(index: number, options?: Timeout): Promise<ResponseControls>;
}

/** The same for one response, while the others stay as they are. */
export interface ResponseControls {
  next(chunks?: number): Promise<boolean>;
  /** Waits for its end, or until the client has hung up. */
  done(options?: Timeout): Promise<void>;
  /** Whether the client has hung up before the end. While it is open, this waits up to `timeoutMs` (default 1,000) for that. */
  aborted(options?: Timeout): Promise<boolean>;
}

/** The responses that a call is about. */
interface Scope {
  plays: Iterable<Play>;
  steps: Steps;
}

const REQUEST_TIMEOUT_MS = 10_000;
const ABORT_TIMEOUT_MS = 1000;
// The request that a click has just caused may not have left the page yet.
const NEXT_REQUEST_MS = 500;
const ONE_RESPONSE = 'To step through one response, call next() on `await replay.response(index)`.';

/** Comes before the player's first request. `unasked` says what was expected, for when no request comes. */
export function controlsOf(player: Player, library: TapeLibrary, unasked: () => string): Controls {
  const { changed, misses } = player;
  const asked: Play[] = [];
  player.onEvent = (play, { type }) => type === 'request' && asked.push(play);
  let requestsWhenDone = 0;

  async function until(condition: () => boolean, timeoutMs?: number): Promise<boolean> {
    const isMet = await changed.until(() => misses.length > 0 || condition(), timeoutMs);
    if (misses.length > 0) throw misses.splice(0)[0]!;
    return isMet;
  }

  async function request(index: number, timeoutMs: number): Promise<Play> {
    if (await until(() => index in asked, timeoutMs)) return asked[index]!;
    const came = `Only ${count(asked.length, 'request')} came, so there is no response ${index} (they count from 0)`;
    throw new SetupError(`${asked.length === 0 ? unasked() : came}, within ${seconds(timeoutMs)}.`);
  }

  /** Waits while responses play, until `isEnough`. */
  async function playing(scope: Scope, isEnough: () => boolean, timeoutMs: number): Promise<void> {
    const isPlaying = (): boolean => has(scope, ({ state }) => state === 'playing');
    const isHeld = (): boolean => has(scope, (play) => player.holds(play));
    while (isActive(scope) && !isEnough()) {
      await until(() => isEnough() || !isPlaying() || isHeld());
      if (!(await until(() => isEnough() || !isHeld(), timeoutMs))) {
        throw new SetupError(
          `The stream has chunks left, and with speed: 'manual' only next() sends them. None was asked for within ${seconds(timeoutMs)}. Call next(Infinity) before done() to send the rest.`,
        );
      }
      if (await until(() => isEnough() || isPlaying() || !isActive(scope), timeoutMs)) continue;
      throw new SetupError(`The client did not send the tape's next WebSocket message within ${seconds(timeoutMs)}.`);
    }
  }

  function checkNext(chunks: unknown, more: unknown[]): void {
    noMoreArguments(more, 'next() takes only the number of chunks', ONE_RESPONSE);
    if (player.speed !== 'manual') throw new SetupError("next() needs the option speed: 'manual'.");
    aNumber(1)(chunks, 'The argument of next()');
  }

  async function next(scope: Scope, chunks: number): Promise<boolean> {
    const { steps } = scope;
    const [before, target] = [steps.arrived, steps.arrived + steps.allowed + chunks];
    steps.allowed += chunks;
    changed.notify();
    await playing(scope, () => steps.arrived >= target, REQUEST_TIMEOUT_MS);
    if (!isActive(scope)) steps.allowed = 0;
    return steps.arrived > before;
  }

  function controlsOfOne(play: Play): ResponseControls {
    const scope = { plays: [play], steps: play.steps };
    return {
      next: async (chunks = 1, ...more: unknown[]) => (checkNext(chunks, more), next(scope, chunks)),
      done: async (...args) => playing(scope, () => false, timeoutIn(args, 'done', REQUEST_TIMEOUT_MS)),
      async aborted(...args) {
        const isKnown = (): boolean => play.state === 'over' && (play.isGone || play.ending !== 'open');
        await until(isKnown, timeoutIn(args, 'aborted', ABORT_TIMEOUT_MS));
        return play.isAborted;
      },
    };
  }

  return {
    async next(chunks = 1, ...more: unknown[]) {
      checkNext(chunks, more);
      await request(0, REQUEST_TIMEOUT_MS);
      await until(() => isActive(player), NEXT_REQUEST_MS);
      return next(player, chunks);
    },
    async done(...args) {
      const timeoutMs = timeoutIn(args, 'done', REQUEST_TIMEOUT_MS);
      await request(0, timeoutMs);
      let news = { unplayed: Infinity, at: 0 };
      for (let mayGoOn = true; mayGoOn;) {
        await playing(player, () => false, timeoutMs);
        const unplayed = library.unplayedCount;
        if (unplayed < news.unplayed) news = { unplayed, at: performance.now() };
        // A page that polls always has a next request, and may never ask for the rest of the tape.
        const expectsMore = unplayed > 0 && performance.now() - news.at <= timeoutMs;
        mayGoOn =
          (expectsMore || player.requests === requestsWhenDone) &&
          (await until(() => isActive(player), NEXT_REQUEST_MS));
      }
      requestsWhenDone = player.requests;
    },
    async response(index, ...args) {
      anInteger(0)(index, 'The argument of response()');
      return controlsOfOne(await request(index, timeoutIn(args, 'response', REQUEST_TIMEOUT_MS)));
    },
  };
}

function has({ plays }: Scope, fits: (play: Play) => boolean): boolean {
  return [...plays].some(fits);
}

function isActive(scope: Scope): boolean {
  return has(scope, ({ state }) => state !== 'over');
}
