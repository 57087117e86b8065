import type { Page } from '@playwright/test';
import { SetupError } from '../../format/errors.js';
import { aListOf, aNumber, aUrlPattern, fields, rule } from '../../format/options.js';
import type { Tape } from '../../format/tape.js';
import { type UrlPattern, urlMatcher } from '../../format/url-pattern.js';
import { listed, seconds } from '../../format/words.js';
import { aMatch, aPort } from '../options.js';
import { type TapeSource, loadTape } from '../tape/store.js';
import { type PlacedFault, aPlacedFault } from './faults.js';
import { Interception } from './intercept.js';
import { Layout } from './layout.js';
import { type Match, type Matching, TapeLibrary } from './library.js';
import { Player, type Speed } from './player.js';
import { servePlayer } from './serve.js';

export interface MatchOptions {
  /** The app's own URL for the recorded endpoint. Default: the recorded method and path, on any origin. */
  url?: UrlPattern;
  /** Which recorded streams to use, by their URL. Default: all. */
  from?: UrlPattern;
  /** What else has to be as recorded, besides method and path. */
  match?: readonly Match[];
}

export interface ReplayOptions extends MatchOptions {
  /** 1 (the default) is the recorded timing, Infinity has no waits, and `manual` waits for `next()`. */
  speed?: Speed;
  faults?: readonly PlacedFault[];
}

export interface ServeOptions extends ReplayOptions {
  /** Default: any free one. */
  port?: number;
}

type LibraryOptions = MatchOptions & Pick<Matching, 'redact'>;

interface Controls {
  /** With `speed: 'manual'`: sends the next chunks (default 1), and waits until they have arrived. False past the end. */
  next(chunks?: number): Promise<boolean>;
  /** Waits for a request (up to `timeoutMs`, default 10,000) and the end of every response. Throws after a miss. */
  done(options?: { timeoutMs?: number }): Promise<void>;
}

export interface Replay extends Controls {
  /** Resets open responses. Later requests go to the network. */
  stop(): Promise<void>;
}

export interface TapeServer extends Controls {
  /** An origin, such as `http://127.0.0.1:4010`. */
  url: string;
  close(): Promise<void>;
}

export const MATCH_RULES = { url: aUrlPattern, from: aUrlPattern, match: aMatch };
const aSpeed = rule(
  "a number above 0, Infinity or 'manual'",
  (speed) => speed === 'manual' || (typeof speed === 'number' && speed > 0),
);
const REPLAY_RULES = { ...MATCH_RULES, speed: aSpeed, faults: aListOf(aPlacedFault) };
const REQUEST_TIMEOUT_MS = 10_000;
// The request that a click has just caused may not have left the page yet.
const NEXT_REQUEST_MS = 500;

export async function replay(
  page: Page,
  source: TapeSource,
  options: ReplayOptions,
  baseURL?: string,
): Promise<Replay> {
  fields(REPLAY_RULES)(options, 'tap.replay');
  const { tape, name } = loadTape(source);
  const library = pageLibrary(tape, name, options, baseURL);
  const player = playerOf(tape, library, options);
  const interception = await Interception.start(page, player);
  const unasked = (): string => unaskedMessage(library, options.url, interception.passedOver);
  return { ...controlsOf(player, library, unasked), stop: () => interception.stop() };
}

export async function serve(source: TapeSource, options: ServeOptions): Promise<TapeServer> {
  fields({ ...REPLAY_RULES, port: aPort })(options, 'tap.serve');
  const { tape, name } = loadTape(source);
  const library = libraryOf(tape, name, options);
  const player = playerOf(tape, library, options);
  const listener = await servePlayer(player, { port: options.port });
  const controls = controlsOf(
    player,
    library,
    () => `Nothing asked ${listener.origin} for ${listed(library.endpoints)}`,
  );
  return { ...controls, url: listener.origin, close: () => listener.close() };
}

export function libraryOf(tape: Tape, name: string, options: LibraryOptions, baseURL?: string): TapeLibrary {
  const { url, from, match, redact } = options;
  return new TapeLibrary(tape, name, {
    url: url === undefined ? undefined : urlMatcher(url, baseURL),
    from: from === undefined ? undefined : urlMatcher(from),
    match,
    redact,
  });
}

export function pageLibrary(tape: Tape, name: string, options: LibraryOptions, baseURL?: string): TapeLibrary {
  if (options.url === undefined && tape.streams.some(({ url }) => url === undefined)) {
    throw new SetupError(`A stream on ${name} has no URL. Say which request it answers, with the option "url".`);
  }
  return libraryOf(tape, name, options, baseURL);
}

export function unaskedMessage(library: TapeLibrary, url: UrlPattern | undefined, passedOver: Set<string>): string {
  const wanted = url === undefined ? listed(library.endpoints) : String(url);
  const others = passedOver.size > 0 ? `, only for ${listed([...passedOver].slice(0, 8))}` : '';
  return `The page did not ask for ${wanted}${others}`;
}

function playerOf(tape: Tape, library: TapeLibrary, options: ReplayOptions): Player {
  const { faults = [] } = options;
  const layouts = faults.length > 0 ? tape.streams.map((stream) => Layout.under(stream, faults)) : [];
  for (const [index, { kind, at, stream }] of faults.entries()) {
    const fits = layouts.some((layout, each) => (stream ?? each) === each && layout.offsetOf(at) < Infinity);
    if (!fits) console.warn(`tap: faults[${index}] (${kind}) is placed past the end of the tape, and will not fire.`);
  }
  const player = new Player(library, options);
  player.onMiss = ({ message }) => console.warn(`tap: ${message}`);
  return player;
}

function controlsOf(player: Player, library: TapeLibrary, unasked: () => string): Controls {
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
      do await playing(() => false, timeoutMs);
      while ((library.hasUnplayed || player.requests === requestsWhenDone) && (await until(isActive, NEXT_REQUEST_MS)));
      requestsWhenDone = player.requests;
    },
  };
}
