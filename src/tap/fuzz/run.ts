import { setTimeout as sleep } from 'node:timers/promises';
import { CallbackError, TIMED_OUT, callUser, within } from '../../browser/callback.js';
import type { PageError } from '../../browser/page-errors.js';
import { HarnessError, SetupError } from '../../format/errors.js';
import { seconds } from '../../format/words.js';
import { noop } from '../noop.js';
import { type PlacedFault, endsEarly } from '../replay/faults.js';
import type { Play } from '../replay/play.js';
import { Detours } from './detours.js';
import { keepsMeaning } from './options.js';
import { type Reading, readPage, setupError } from './reading.js';
import { type Rig, isEventSource } from './rig.js';
import { type PendingTimer, pendingTimers } from './timers.js';
import type { Tracer } from './tracer.js';
import { Unrest } from './unrest.js';

export interface Patience {
  /** An acceptable state has to last this long. */
  quietMs: number;
  /** The state in which a run without faults ends. A page that is seen to arrive at it need not be quiet for as long. */
  finalKey?: string;
  /** Any other has to last this long. */
  graceMs: number;
  /** And for up to this long, it is not final while the page has a timeout pending. */
  timersMs: number;
  /** The limit of one `read`. */
  readMs: number;
  /** The limit of one more `read`, before one that failed is final. Default: there is none. */
  slowReadMs?: number;
  /** How long a page may be too busy to answer. Default: 30 s. */
  busyMs?: number;
  /** Whether a page that does not settle has been watched for long enough. Default: after 30 s. */
  givesUp?: () => boolean;
}

const RUN_LIMIT_MS = 60_000;
const REQUEST_LIMIT_MS = 10_000;
const SETTLE_LIMIT_MS = 30_000;
const BUSY_LIMIT_MS = 30_000;
const CONNECT_LIMIT_MS = 5000;
const LOOP_REQUESTS = 10;
const RETRY_LAG_MS = 150;
const ARRIVED_QUIET_MS = 100;
const SAMPLE_INTERVAL_MS = 20;

/** One run: calls `run`, plays the tape under some faults, and watches the page until it stops changing. */
export class Run {
  /** The streams of the tape that were asked for. */
  readonly streams = new Set<number>();
  readonly startedAt = performance.now();
  readonly unrest = new Unrest();
  readonly detours: Detours;
  /** How many requests a run without faults makes. Any more are unrest. */
  usualRequests = Infinity;
  reading: Reading | undefined;
  /** Why `run` failed, once the stream had been asked for. */
  runError: CallbackError | undefined;
  /** When `run` ended. */
  ranAt = Infinity;
  /** The longest that the page stood still after the stream's end, and then changed after all. */
  longestPauseMs = 0;
  longestReadMs = 0;
  /** The longest that the page took to take a chunk. */
  longestChunkMs = 0;
  isStillChanging = false;
  hasEventSource = false;
  private readonly thrown: PageError[] = [];
  private readonly requestsBefore: number;
  /** The last run asked for its stream from a new document, so this one is expected to. */
  private readonly expectsLoad: boolean;
  /** The response of each stream that a fault ended early. */
  private readonly broken = new Map<number | undefined, Play>();
  private hasRetried = false;
  private readonly running: Promise<CallbackError | undefined>;
  private isOver = false;
  /** The last reading is from after the stream's end. */
  private isReadingLate = false;
  private changedAt = 0;

  constructor(
    private readonly rig: Rig,
    faults: readonly PlacedFault[],
    private readonly tracer?: Tracer,
  ) {
    const { player, page, options } = rig;
    this.requestsBefore = player.requests;
    this.expectsLoad = !!rig.requestsSinceLoad;
    rig.rewind();
    rig.onStartOver = () => (this.thrown.length = 0);
    rig.onError = (error) => (this.thrown.push(error), tracer?.error(error));
    this.detours = new Detours(rig.habits);
    rig.onDetour = (endpoint, hasFailed) =>
      this.detours.note(endpoint, { hasFailed, isHarmed: this.isHarmed }, performance.now());
    player.faults = faults;
    player.onEvent = (play, event) => {
      const { stream, giveBack: isFirstTime } = play.answered ?? {};
      if (event.type === 'request' && this.requests > this.usualRequests) this.unrest.noteRequest(performance.now());
      if (stream !== undefined) this.streams.add(stream);
      if (event.type === 'end' && event.how === 'complete') rig.noteEnded(stream);
      if (event.type === 'chunk') this.longestChunkMs = Math.max(this.longestChunkMs, performance.now() - event.since);
      this.hasRetried ||= (this.broken.get(stream) ?? play) !== play;
      if (event.type === 'fault' && endsEarly(event.fault)) this.broken.set(stream, play);
      // An app that polls would otherwise never count as quiet.
      if (isFirstTime) this.changedAt = performance.now();
      this.hasEventSource ||= isEventSource(play.request);
      tracer?.played(play, event);
    };
    this.running = callUser('`run`', RUN_LIMIT_MS, () => options.run(page))
      .then(
        () => undefined,
        (error: CallbackError) => error,
      )
      .finally(() => ((this.ranAt = performance.now()), player.changed.notify()));
  }

  get errors(): PageError[] {
    return this.thrown.filter(({ isRevoked }) => !isRevoked);
  }

  get fired(): PlacedFault[] {
    return [...this.rig.player.fired.keys()];
  }

  /** A fault has fired that may change what the page shows. */
  get isHarmed(): boolean {
    return !this.fired.every(keepsMeaning);
  }

  /** When the page last did what a page at rest does not. */
  get stirredAt(): number {
    return Math.max(this.unrest.lastAt, this.detours.lastAt);
  }

  private get hasRun(): boolean {
    return this.ranAt < Infinity;
  }

  get requests(): number {
    return this.rig.player.requests - this.requestsBefore;
  }

  /** Throws a SetupError if `run` does not start the stream. */
  async requested(limitMs = Infinity): Promise<void> {
    const { rig } = this;
    const { changed } = rig.player;
    await changed.until(() => this.requests > 0 || this.hasRun, limitMs);
    const error = this.hasRun && this.requests === 0 ? await this.running : undefined;
    rig.checkPage();
    if (error) throw setupError(error);
    await changed.until(() => this.requests > 0 || rig.escape, Math.min(limitMs, REQUEST_LIMIT_MS));
    if (this.requests === 0) {
      throw new SetupError(
        rig.escape ?? `${rig.unaskedMessage()}. \`run\` has to start the stream each time that it is called.`,
      );
    }
    // That may have been the last run's document reconnecting, with `run` still on its way to a new one.
    if (this.expectsLoad) await changed.until(() => rig.requestsSinceLoad ?? this.hasRun, REQUEST_LIMIT_MS);
  }

  /** Whether `run` succeeds within this time. */
  async runs(limitMs: number): Promise<boolean> {
    return (await within(limitMs, this.running)) === undefined;
  }

  /**
   * Waits for the stream's end, and then for `run`, which may itself be waiting for the page. With `finalKey`, it is
   * slow, and not stuck, while the page changes, and for `finalMs` while the page shows what it should.
   */
  async played(runLimitMs: number, finalKey?: string, finalMs = SETTLE_LIMIT_MS): Promise<void> {
    await this.streamsOver();
    const start = performance.now();
    let result = await within(runLimitMs, this.running);
    for (let before; result === TIMED_OUT && finalKey && performance.now() - start < SETTLE_LIMIT_MS;) {
      const { key } = await this.read(runLimitMs);
      if (key === before && (key !== finalKey || performance.now() - start > finalMs)) break;
      before = key;
      result = await within(runLimitMs / 2, this.running);
    }
    const late = `\`run\` had not finished ${seconds(performance.now() - start)} after the stream's end.`;
    this.runError = result === TIMED_OUT ? new CallbackError(late) : result;
  }

  /** A `run` that was late may have waited for a retry. */
  async finished(limitMs: number): Promise<void> {
    const result = await within(Math.max(0, limitMs), this.running);
    if (result !== TIMED_OUT) this.runError = result;
  }

  /** Gives an app that reconnects the time to do so. True if it did. */
  async retried(limitMs: number, isWorthWaiting: boolean): Promise<boolean> {
    const until = performance.now() + limitMs;
    // The page may not have set its timer yet, or the timer may have fired with the request still on its way.
    for (
      let hopeAt = performance.now();
      !this.hasRetried && performance.now() < Math.min(until, hopeAt + RETRY_LAG_MS);
    ) {
      await this.rig.player.changed.until(() => this.hasRetried, 50);
      if (!this.hasRetried && (isWorthWaiting || (await this.hasTimer(limitMs)))) hopeAt = performance.now();
    }
    return this.hasRetried;
  }

  /** Reads until the state is acceptable and quiet, or has stayed otherwise for good. */
  async settle(patience: Patience, isAcceptable: (reading: Reading) => boolean | Promise<boolean>): Promise<Reading> {
    const start = performance.now();
    let { quietMs, readMs } = patience;
    const { givesUp = () => performance.now() - start > SETTLE_LIMIT_MS + patience.graceMs } = patience;
    this.isOver = true;
    for (let before: string | undefined; ;) {
      await this.streamsOver();
      const askedAt = performance.now();
      const reading = await this.read(readMs);
      const now = performance.now();
      this.longestReadMs = Math.max(this.longestReadMs, now - askedAt);
      if (reading.key !== before) {
        if (before !== undefined) this.longestPauseMs = Math.max(this.longestPauseMs, askedAt - this.changedAt);
        const hasArrived = before !== undefined && reading.key === patience.finalKey;
        quietMs = Math.min(patience.quietMs, hasArrived ? ARRIVED_QUIET_MS : Infinity);
        this.changedAt = reading.error ? askedAt : now;
      }
      before = reading.key;
      // Only a read that began after the wait proves that the state outlasted it.
      const stillMs = (reading.error ? now : askedAt) - this.changedAt;
      if (stillMs >= quietMs && (await isAcceptable(reading))) return reading;
      const mayChange = async (): Promise<boolean> => stillMs < patience.timersMs && this.hasTimer(patience.timersMs);
      if (stillMs >= Math.max(patience.quietMs, patience.graceMs) && !(await mayChange())) {
        if (reading.error) readMs = patience.slowReadMs ?? readMs;
        // A timeout may have fired since the read.
        const isSame = reading.error
          ? !patience.slowReadMs || (await this.failsWhenIdle(readMs, patience.busyMs))
          : patience.timersMs === 0 || (await this.read(readMs)).key === before;
        if (isSame && performance.now() - this.changedAt >= stillMs && !this.rig.player.has('playing')) return reading;
      }
      if ((this.isStillChanging = givesUp())) return reading;
      const untilQuiet = quietMs - (now - this.changedAt);
      const interval = Math.min(100, 5 + (now - this.changedAt) / 4);
      await sleep(untilQuiet > 0 ? Math.min(untilQuiet + 1, interval) : interval);
    }
  }

  /** Reads the page while the stream plays, for the trace. */
  async sample(): Promise<void> {
    while (!this.isOver) {
      await this.read(500).catch(() => {});
      await sleep(SAMPLE_INTERVAL_MS);
    }
  }

  async read(limitMs: number): Promise<Reading> {
    const wasOver = this.isOver;
    const reading = await readPage(this.rig, limitMs);
    // A slow sample must not overwrite what was read after it.
    if (wasOver !== this.isOver) return reading;
    if (!reading.error && reading.key !== this.reading?.key) this.tracer?.state(reading.state);
    const before = this.isReadingLate && this.reading?.key;
    if (before && before !== reading.key) this.unrest.noteChange(before, reading.key, performance.now());
    this.isReadingLate = wasOver;
    return (this.reading = reading);
  }

  /** Resets what is still open. What the page makes of that belongs to no run. */
  async end(): Promise<void> {
    const { player } = this.rig;
    this.isOver = true;
    this.rig.onError = this.rig.onDetour = player.onEvent = () => {};
    player.faults = [];
    const isOpen = [...player.plays].some(({ isGone, ending }) => !isGone && ending !== 'complete');
    await player.reset();
    if (isOpen) await sleep(30);
  }

  /** Those that this run has started. */
  timers(maxDelayMs: number): Promise<PendingTimer[]> {
    return pendingTimers(this.rig.page, performance.now() - this.startedAt, maxDelayMs);
  }

  async hasTimer(maxDelayMs: number): Promise<boolean> {
    return (await this.timers(maxDelayMs)).some(({ repeats }) => !repeats);
  }

  /** A page that is busy, as with all events in one chunk, is slow to read and not broken. */
  private async failsWhenIdle(limitMs: number, busyMs = BUSY_LIMIT_MS): Promise<boolean> {
    // A lazy frame that has not loaded has no address, and would never answer.
    const frames = this.rig.page.frames().filter((frame) => frame.url());
    await within(busyMs, Promise.all(frames.map((frame) => frame.evaluate('0').catch(noop))));
    return !!(await this.read(limitMs)).error;
  }

  /** Waits until no response plays, or the page asks so fast that there is no such moment. */
  async streamsOver(): Promise<void> {
    const { player } = this.rig;
    const loopsAt = this.unrest.requests + LOOP_REQUESTS;
    const isOver = (): boolean => !player.has('playing') || this.unrest.requests >= loopsAt;
    for (const until = performance.now() + 3 * RUN_LIMIT_MS; performance.now() < until;) {
      const waiting = [...player.plays].filter(({ state }) => state === 'playing');
      if (await player.changed.until(isOver, CONNECT_LIMIT_MS)) return;
      // A document that leaves as it asks never connects, and the browser tells of no end to its request.
      for (const play of waiting) if (!play.answered) play.abort();
    }
    throw new HarnessError(`The stream was still playing after ${seconds(3 * RUN_LIMIT_MS)}. Use a shorter tape.`);
  }
}
