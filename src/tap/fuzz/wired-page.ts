import type { CDPSession, Page, Request, Response } from '@playwright/test';
import { HarnessError } from '../../base/errors.js';
import { listed } from '../../base/words.js';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { type PageError, watchPageErrors } from '../../browser/page-errors.js';
import { type Tape, type TapeStream, isLeftOpen } from '../../format/tape.js';
import type { UpstreamOptions } from '../../wire/upstream.js';
import { Feed } from '../feed.js';
import { noop } from '../noop.js';
import { Interception } from '../replay/intercept.js';
import type { Address, Answer, Library, StreamRequest, TapeLibrary } from '../replay/library.js';
import { PageWork } from '../replay/page-work.js';
import { Player } from '../replay/player.js';
import { libraryOf, pageLibrary, unaskedMessage } from '../replay/replay.js';
import { servePlayer } from '../replay/serve.js';
import { Signal } from '../signal.js';
import { nonAnswerOf } from '../tape/answers.js';
import type { Bulk } from './bulk.js';
import { Guesses } from './guesses.js';
import { LiveServer } from './live-server.js';
import { watchRequests } from './off-tape.js';
import type { TapOptions } from './options.js';
import { DEFAULT_GRACE_MS } from './patience.js';

// A back end's reads cannot be watched, so chunks are kept apart by time: this long, or less on a long stream.
const SERVED_GAP_MS = { least: 2, most: 15, inAll: 400 };
const PACED_STREAM_MS = 1200;
const FROZEN_MS = 1000;
// A long poll has no answer for as long as it likes.
const ANSWER_LIMIT_MS = 1500;
// A live server that is silent for so long has no more to say: on a stream that ended when it was recorded, and on any other.
const SILENCE_MS = { finite: 60_000, unknown: 3000, endless: 300 };

/** What a campaign takes from the test's project. */
export interface Project extends UpstreamOptions {
  baseURL?: string;
}

/** A page, wired to a tape: directly, or through the app's back end. With `live`, the tape only names the streams. */
export class WiredPage implements Library {
  readonly player: Player;
  readonly work: PageWork;
  readonly live: LiveServer | undefined;
  readonly hasWebSockets: boolean;
  /** The one with most events, which is the answer that a user watches. */
  readonly longestStream: number;
  /** Set once it is known that the page ends the same if long streams come in bulk. */
  bulk: Bulk | undefined;
  /** How long a stream's end waits for `run`, if that can finish without it. */
  runTailMs = 0;
  /** How many documents the page has loaded. */
  loads = 0;
  /** Of this run. */
  guesses = new Guesses();
  onError: (error: PageError) => void = () => {};
  /** Told of each request that went to the network. */
  onOffTape: (endpoint: string, hasFailed: boolean) => void = () => {};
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
  private user: 'idle' | 'acting' | 'hasActed' = 'idle';
  private readonly gapMs: number;

  constructor(
    readonly page: Page,
    tape: Tape,
    readonly name: string,
    readonly options: TapOptions<unknown>,
    { baseURL, ...network }: Project,
    isLive = false,
  ) {
    this.work = new PageWork(page);
    this.live = isLive ? new LiveServer(page.context(), network) : undefined;
    this.tape = options.serve ? libraryOf(tape, name, options) : pageLibrary(tape, name, options, baseURL);
    this.streams = tape.streams;
    this.hasWebSockets = this.tape.hasWebSockets;
    this.nonAnswers = new Set(options.expectError ? [] : this.tape.streams.filter(nonAnswerOf));
    this.player = new Player(this, { speed: Infinity });
    const events = Math.max(...this.tape.streams.map(({ chunks }) => chunks.length));
    this.longestStream = tape.streams.indexOf(this.tape.streams.findLast(({ chunks }) => chunks.length === events)!);
    this.gapMs = Math.max(SERVED_GAP_MS.least, Math.min(SERVED_GAP_MS.most, SERVED_GAP_MS.inAll / events));
  }

  get graceMs(): number {
    return this.options.graceMs ?? DEFAULT_GRACE_MS;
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
    const stopWatching = watchRequests(page, (endpoint, hasFailed, request) => {
      const isOffTape = options.serve || endpoint.startsWith('WS ') || this.passedOver.has(endpoint);
      if (!isOffTape) return;
      this.guesses.noteOffTape(endpoint, request);
      this.onOffTape(endpoint, hasFailed);
    });
    this.closers.push(async () => stopWatching());
    const session = (this.session = await page.context().newCDPSession(page));
    this.closers.push(() => within(1000, session.detach().catch(noop)));
    session.on('Page.frameNavigated', ({ frame }) => frame.parentId || this.noteLoad());
    const onCrash = (): void => void (this.isKilled = true);
    page.on('crash', onCrash);
    this.closers.push(async () => page.off('crash', onCrash));
    await watchPageErrors(session, (error) => this.onError(error));
    await this.work.install(session);
  }

  async close(): Promise<void> {
    await Promise.all(this.closers.splice(0).map((close) => close()));
    this.live?.close();
  }

  /** Does something as the user, and waits for the answers to the requests that it leads to. */
  async asUser<T>(work: () => Promise<T>, mayAskAgain: boolean): Promise<T> {
    const { page } = this;
    const [unanswered, changed] = [new Set<Request>(), new Signal()];
    const onRequest = (request: Request): unknown => unanswered.add(request);
    const onFailure = (request: Request): void => (unanswered.delete(request), changed.notify());
    const onResponse = (response: Response): void => onFailure(response.request());
    page.on('request', onRequest).on('requestfailed', onFailure).on('response', onResponse);
    this.user = mayAskAgain ? 'acting' : 'hasActed';
    this.guesses.notePause();
    try {
      const result = await work();
      const until = performance.now() + ANSWER_LIMIT_MS;
      do await this.work.idle();
      while (unanswered.size > 0 && (await changed.until(() => unanswered.size === 0, until - performance.now())));
      return result;
    } finally {
      this.user = 'hasActed';
      page.off('request', onRequest).off('requestfailed', onFailure).off('response', onResponse);
    }
  }

  /** Says whether it did. A page that was filled by `setContent` would be wiped. */
  async reload(): Promise<boolean> {
    if (this.page.url() === 'about:blank') return false;
    await this.page.reload().catch(noop);
    return true;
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
    this.live?.rewind();
    [this.user, this.guesses] = ['idle', new Guesses()];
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
    return !this.live && this.tape.catchesStray(request);
  }

  async answer(request: StreamRequest, gone: AbortSignal): Promise<Answer> {
    // An error is let through, so that a page which shows nothing but that error is found out.
    if (this.nonAnswers.size === 0 || !this.nonAnswers.has(this.tape.peek(request))) await this.withholding;
    // Nobody is left to hear an answer, and no stream should be spent on it.
    if (gone.aborted) return new Promise(() => {});
    if (this.live) return this.liveAnswer(this.live, request, gone);
    const answer = this.tape.answer(request);
    this.given.add(answer.stream);
    if (this.stolen.delete(answer.stream)) this.startOver(answer.stream);
    const isRepeat = !answer.giveBack && this.ended.has(answer.stream) && this.user !== 'acting';
    if (!isRepeat || !(request.kind === 'websocket' || isEventSource(request))) {
      this.guesses.noteOnTape(request, answer.feed.stream);
      return this.isPaced ? paced(answer) : answer;
    }
    // These reconnect by themselves after a clean end. They find a server with nothing more to say.
    return { feed: Feed.of({ ...answer.feed.stream, chunks: [], end: { ms: 0, how: 'open' } }) };
  }

  /** A request that the recorded run did not make, such as one to resume, is no stream of the tape and gets no fault. */
  private liveAnswer(live: LiveServer, request: StreamRequest, gone: AbortSignal): Answer {
    const recorded = this.tape.peek(request) && this.tape.answer(request);
    const { stream, giveBack = noop } = recorded ?? {};
    if (this.stolen.delete(stream)) this.startOver(stream);
    this.given.add(stream);
    return { ...live.answer(request, gone), stream, giveBack, silenceMs: silenceOf(recorded?.feed.stream) };
  }

  /** The document before may have reconnected, or polled, while `run` was on its way to the first of its own. */
  private noteLoad(): void {
    this.loads++;
    if (this.requestsAtLoad !== undefined || this.user !== 'idle') return;
    this.requestsAtLoad = this.player.requests;
    this.escape = undefined;
    [this.stolen, this.given] = [this.given, new Set()];
    this.tape.rewind();
    this.ended.clear();
    this.player.responses.clear();
    this.guesses = new Guesses();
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

function silenceOf(recorded: TapeStream | undefined): number {
  if (!recorded) return SILENCE_MS.unknown;
  if (!isLeftOpen(recorded.end)) return SILENCE_MS.finite;
  const gaps = recorded.chunks.map(({ ms }, index) => ms - (recorded.chunks[index - 1]?.ms ?? 0));
  return SILENCE_MS.endless + 3 * gaps.reduce((one, other) => Math.max(one, other), 0);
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
