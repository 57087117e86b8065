import type { Page } from '@playwright/test';
import { SetupError, messageOf } from '../../base/errors.js';
import { aListOf, aUrlPattern, fields, rule } from '../../base/options.js';
import { type UrlPattern, urlMatcher } from '../../base/url-pattern.js';
import { listed } from '../../base/words.js';
import type { Tape } from '../../format/tape.js';
import { aMatch, aPort, withNoArguments } from '../options.js';
import { type TapeSource, loadTape } from '../tape/store.js';
import { warnOnConsole } from '../warn.js';
import { type Controls, controlsOf } from './controls.js';
import { type PlacedFault, aPlacedFault, aStreamFault, isPause } from './faults.js';
import { Interception } from './intercept.js';
import { Layout } from './layout.js';
import { type Match, type Matching, TapeLibrary } from './library.js';
import { scriptedPacer } from './pacer.js';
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
  const controls = controlsOf(player, library, () => unaskedMessage(library, options.url, interception.passedOver));
  const thrown: unknown[] = [];
  const pacer = options.faults?.some(isPause)
    ? await scriptedPacer(page, (error) => (thrown.push(error), player.fail(error)))
    : undefined;
  player.pacer = pacer;
  const interception: Interception = await Interception.start(page, player);
  const { nearMisses } = library;
  const stopWatching = nearMisses.watch(page);
  let isStopped = false;
  let hasComplained = false;
  return {
    ...controls,
    async done(...args) {
      try {
        await controls.done(...args);
        const complaint = nearMisses.complaint();
        if (complaint) throw new SetupError(complaint);
      } catch (error) {
        hasComplained = true;
        throw error;
      }
    },
    stop: withNoArguments('stop', async () => {
      if (!isStopped) for (const line of nearMisses.lines()) warnOnConsole(line);
      // A test need not play its whole tape. But one that got a real stream in place of the tape's has not tested the tape.
      const complaint = !isStopped && !hasComplained && nearMisses.complaint(({ isStreamed }) => !!isStreamed);
      isStopped = true;
      stopWatching();
      await interception.stop();
      await pacer?.stop();
      // What an action threw fails the test also if nobody called `done`.
      const untold = thrown.splice(0).find((error) => player.misses.includes(error as Error));
      if (untold) throw untold;
      if (complaint) throw new SetupError(complaint);
    }),
  };
}

export async function serve(source: TapeSource, options: ServeOptions): Promise<TapeServer> {
  fields({ ...REPLAY_RULES, faults: aListOf(aStreamFault), port: aPort })(options, 'tap.serve');
  const { tape, name } = loadTape(source);
  const library = libraryOf(tape, name, options);
  const player = playerOf(tape, library, options);
  const unasked = (): string => `Nothing asked ${listener.origin} for ${listed(library.endpoints)}`;
  const controls = controlsOf(player, library, unasked);
  const listener = await servePlayer(player, { port: options.port });
  return { ...controls, url: listener.origin, close: withNoArguments('close', () => listener.close()) };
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
    if (!fits) warnOnConsole(`faults[${index}] (${kind}) is placed past the end of the tape, and will not fire.`);
  }
  const player = new Player(library, options);
  player.onMiss = (error) => warnOnConsole(messageOf(error));
  return player;
}
