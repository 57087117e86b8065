import type { CDPSession, Page } from '@playwright/test';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { type PageError, watchPageErrors } from '../../browser/page-errors.js';
import { HarnessError } from '../../format/errors.js';
import type { Tape, TapeStream } from '../../format/tape.js';
import { listed } from '../../format/words.js';
import { Feed } from '../feed.js';
import { noop } from '../noop.js';
import { Interception } from '../replay/intercept.js';
import type { Address, Answer, Library, StreamRequest, TapeLibrary } from '../replay/library.js';
import { Player } from '../replay/player.js';
import { libraryOf, pageLibrary, unaskedMessage } from '../replay/replay.js';
import { servePlayer } from '../replay/serve.js';
import { nonAnswerOf } from '../tape/answers.js';
import { watchRequests } from './detours.js';
import type { TapOptions } from './options.js';
import { trackTimers } from './timers.js';

// A back end's reads cannot be watched, so chunks are kept apart by time: this long, or less on a long stream.
const SERVED_GAP_MS = { least: 2, most: 15, inAll: 400 };
const PACED_STREAM_MS = 1200;
const FROZEN_MS = 1000;

/** A page, wired to a tape: directly, or through the app's back end. */
export class Rig implements Library {
  readonly player: Player;
  readonly hasWebSockets: boolean;
  onError: (error: PageError) => void = () => {};
  /** Told of each request that went to the network. */
  onDetour: (endpoint: string, hasFailed: boolean) => void = () => {};
  /** The endpoints off the tape that the page retries without faults too. */
  readonly habits = new Set<string>();
  /** Each stream takes a while, as a real one does. */
  isPaced = false;
  /** While this is pending, no request gets its answer. */
  withholding: Promise<void> | undefined;
  /** Called when a stream that the last run's document took is given to this run's own. */
  onStartOver: () => void = () => {};
  /** Says so if a request of this run went past the tape, to the network. */
  escape: string | undefined;
  readonly tape: TapeLibrary;
  /** All of the tape's, also those that `from` leaves out. */
  readonly streams: TapeStream[];
  /** The streams of the tape that are errors or empty, unless the campaign is about those. */
  readonly nonAnswers: Set<TapeStream | undefined>;
  private session: CDPSession | undefined;
  private readonly closers: (() => Promise<unknown>)[] = [];
  private readonly ended = new Set<number | undefined>();
  /** The streams that were given out in this run; and those of them that went to the document before its own. */
  private given = new Set<number | undefined>();
  private stolen = new Set<number | undefined>();
  private requestsAtLoad: number | undefined;
  private passedOver = new Set<string>();
  private isKilled = false;
  private readonly gapMs: number;

  constructor(
    readonly page: Page,
    tape: Tape,
    readonly name: string,
    readonly options: TapOptions<unknown>,
    baseURL: string | undefined,
  ) {
    this.tape = options.serve ? libraryOf(tape, name, options) : pageLibrary(tape, name, options, baseURL);
    this.streams = tape.streams;
    this.hasWebSockets = this.tape.hasWebSockets;
    this.nonAnswers = new Set(options.expectError ? [] : this.tape.streams.filter(nonAnswerOf));
    this.player = new Player(this, { speed: Infinity });
    const events = Math.max(...tape.streams.map(({ chunks }) => chunks.length));
    this.gapMs = Math.max(SERVED_GAP_MS.least, Math.min(SERVED_GAP_MS.most, SERVED_GAP_MS.inAll / events));
  }

  async open(): Promise<void> {
    const { page, player, options } = this;
    if (options.serve) {
      const listener = await servePlayer(player, { port: options.serve.port, gapMs: () => this.gapMs });
      this.closers.push(() => listener.close());
    } else {
      const interception = await Interception.start(page, player, { warn: (message) => this.noteEscape(message) });
      this.passedOver = interception.passedOver;
      const stopWatching = this.tape.nearMisses.watch(page);
      this.closers.push(() => (stopWatching(), interception.stop()));
    }
    const stopWatching = watchRequests(page, (endpoint, hasFailed) => {
      const isOffTape = options.serve || endpoint.startsWith('WS ') || this.passedOver.has(endpoint);
      if (isOffTape) this.onDetour(endpoint, hasFailed);
    });
    this.closers.push(async () => stopWatching());
    const session = (this.session = await page.context().newCDPSession(page));
    this.closers.push(() => within(1000, session.detach().catch(noop)));
    session.on('Page.frameNavigated', ({ frame }) => frame.parentId || this.noteLoad());
    const onCrash = (): void => void (this.isKilled = true);
    page.on('crash', onCrash);
    this.closers.push(async () => page.off('crash', onCrash));
    await session.send('Page.enable');
    await watchPageErrors(session, (error) => this.onError(error));
    await trackTimers(session);
  }

  async close(): Promise<void> {
    await Promise.all(this.closers.splice(0).map((close) => close()));
  }

  /** Ends a script that is caught in a loop, and would keep the page even from navigating. */
  async thaw(): Promise<void> {
    const isFrozen = (await within(FROZEN_MS, this.page.evaluate('0').catch(noop))) === TIMED_OUT;
    if (isFrozen) await within(FROZEN_MS, this.session!.send('Runtime.terminateExecution').catch(noop));
  }

  checkPage(): void {
    if (this.isKilled) throw new HarnessError('The browser killed the page. It may have run out of memory.');
    if (this.page.context().browser()?.isConnected() === false)
      throw new HarnessError('The browser died. It may have run out of memory.');
    if (this.page.isClosed()) throw new HarnessError('The page was closed in the middle of the campaign.');
  }

  /** This run has a document of its own. */
  get hasNavigated(): boolean {
    return this.requestsAtLoad !== undefined;
  }

  /** How many requests have come since the first new document of this run, if it has one. */
  get requestsSinceLoad(): number | undefined {
    return this.requestsAtLoad === undefined ? undefined : this.player.requests - this.requestsAtLoad;
  }

  /** Starts a run. */
  rewind(): void {
    this.tape.rewind();
    for (const streams of [this.ended, this.given, this.stolen]) streams.clear();
    this.requestsAtLoad = this.escape = undefined;
    this.player.misses.length = 0;
  }

  /** Tells that a stream was delivered to its end. */
  noteEnded(stream: number | undefined): void {
    this.ended.add(stream);
  }

  unaskedMessage(): string {
    const { serve, url } = this.options;
    return serve
      ? `Nothing asked http://127.0.0.1:${serve.port} for ${listed(this.tape.endpoints)}`
      : unaskedMessage(this.tape, url, this.passedOver);
  }

  claims(request: Address): boolean {
    return this.tape.claims(request);
  }

  catchesStray(request: Address): boolean {
    return this.tape.catchesStray(request);
  }

  async answer(request: StreamRequest, gone: AbortSignal): Promise<Answer> {
    // An error is let through, so that a page which shows nothing but that error is found out.
    if (this.nonAnswers.size === 0 || !this.nonAnswers.has(this.tape.peek(request))) await this.withholding;
    // Nobody is left to hear an answer, and no stream should be spent on it.
    if (gone.aborted) return new Promise(() => {});
    const answer = this.tape.answer(request);
    this.given.add(answer.stream);
    if (this.stolen.delete(answer.stream)) this.startOver(answer.stream);
    const isRepeat = !answer.giveBack && this.ended.has(answer.stream);
    if (!isRepeat || !(request.kind === 'websocket' || isEventSource(request)))
      return this.isPaced ? paced(answer) : answer;
    // These reconnect by themselves after a clean end. They find a server with nothing more to say.
    return { feed: Feed.of({ ...answer.feed.stream, chunks: [], end: { ms: 0, how: 'open' } }) };
  }

  /** The document before may have reconnected, or polled, while `run` was on its way to the first of its own. */
  private noteLoad(): void {
    if (this.requestsAtLoad !== undefined) return;
    this.requestsAtLoad = this.player.requests;
    this.escape = undefined;
    [this.stolen, this.given] = [this.given, new Set()];
    this.tape.rewind();
    this.ended.clear();
  }

  private noteEscape(message: string): void {
    this.escape = message;
    this.player.changed.notify();
  }

  private startOver(stream: number | undefined): void {
    const { fired } = this.player;
    for (const fault of fired.keys()) if (fault.stream === stream) fired.delete(fault);
    this.onStartOver();
  }
}

function paced(answer: Answer): Answer {
  const { stream } = answer.feed;
  const gapMs = PACED_STREAM_MS / (stream.chunks.length + 1);
  const chunks = stream.chunks.map((chunk, index) => ({ ...chunk, ms: (index + 1) * gapMs }));
  const end = { ...stream.end, ms: PACED_STREAM_MS };
  return { ...answer, speed: 1, feed: Feed.of({ ...stream, headersMs: 0, chunks, end }) };
}

export function isEventSource({ method, headers }: StreamRequest): boolean {
  return method === 'GET' && headers.accept === 'text/event-stream';
}
