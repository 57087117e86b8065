import { setTimeout as sleep } from 'node:timers/promises';
import { HarnessError, SetupError } from '../../base/errors.js';
import { seconds } from '../../base/words.js';
import { CallbackError, TIMED_OUT, callUser, within } from '../../browser/callback.js';
import type { PageError } from '../../browser/page-errors.js';
import type { PendingTimer } from '../../browser/timers-script.js';
import { briefly } from '../../viewer/state-diff.js';
import { noop } from '../noop.js';
import { type Pause, endsEarly } from '../replay/faults.js';
import type { Play } from '../replay/play.js';
import { Activity } from './activity.js';
import type { Guesses } from './guesses.js';
import { OffTapeRetries } from './off-tape.js';
import { keepsMeaning } from './options.js';
import type { Patience } from './patience.js';
import type { Step } from './plan.js';
import { type Reading, readPage, setupError } from './reading.js';
import { type Pacing, RunPacer } from './run-pacer.js';
import { type WiredPage, isEventSource } from './wired-page.js';

const RUN_LIMIT_MS = 60_000;
const REQUEST_LIMIT_MS = 10_000;
const SETTLE_LIMIT_MS = 30_000;
const BUSY_LIMIT_MS = 30_000;
const CONNECT_LIMIT_MS = 5000;
const LOOP_REQUESTS = 10;
const RETRY_LAG_MS = 150;
const ARRIVED_QUIET_MS = 100;
const SAMPLE_INTERVAL_MS = 20;

/** One run: calls `run`, plays the tape under some steps, and watches the page until it stops changing. */
export class Run {
  /** The streams of the tape that were asked for. */
  readonly streams = new Set<number>();
  readonly startedAt = performance.now();
  readonly activity = new Activity();
  readonly offTape: OffTapeRetries;
  readonly pacer: RunPacer;
  /** How many requests a run without faults makes. Any more count as activity. */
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
    private readonly wired: WiredPage,
    readonly pacing: Pacing = { steps: [], bulk: wired.bulk },
  ) {
    const { steps, tracer, beforeEnd = () => within(wired.runTailMs, this.running) } = pacing;
    const { player, page, options } = wired;
    this.requestsBefore = player.requests;
    this.expectsLoad = !!wired.requestsSinceLoad;
    wired.rewind();
    wired.onStartOver = () => (this.thrown.length = 0);
    wired.onError = (error) => (this.thrown.push(error), tracer?.error(error));
    this.offTape = new OffTapeRetries(wired.habits);
    wired.onOffTape = (endpoint, hasFailed) =>
      this.offTape.note(endpoint, { hasFailed, isHarmed: this.isHarmed }, performance.now());
    player.faults = steps;
    // Once `run` has had its time, nothing waits for it again.
    let waited: Promise<unknown> | undefined;
    player.pacer = this.pacer = new RunPacer(wired, pacing, {
      awaitEnd: () => (waited ??= beforeEnd()),
      isStarting: async () => wired.runTailMs > 0 && (await within(wired.runTailMs, this.running)) === TIMED_OUT,
    });
    player.onEvent = (play, event) => {
      const { stream, giveBack: isFirstTime } = play.answered ?? {};
      if (event.type === 'request' && this.requests > this.usualRequests) this.activity.noteRequest(performance.now());
      if (stream !== undefined) this.streams.add(stream);
      if (event.type === 'end' && event.how === 'complete') wired.noteEnded(stream);
      if (event.type === 'end' && play.isAborted) wired.guesses.noteHangUp();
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

  /** In the order in which they did. */
  get fired(): Step[] {
    return [...this.wired.player.fired.keys()] as Step[];
  }

  get hasActed(): boolean {
    return this.fired.some(({ kind }) => kind === 'action');
  }

  get guesses(): Guesses {
    return this.wired.guesses;
  }

  /** A step has fired that may change what the page shows. */
  get isHarmed(): boolean {
    return !this.fired.every(keepsMeaning);
  }

  /** When the page last did what a page at rest does not. */
  get activeAt(): number {
    return Math.max(this.activity.lastAt, this.offTape.lastAt);
  }

  private get hasRun(): boolean {
    return this.ranAt < Infinity;
  }

  get requests(): number {
    return this.wired.player.requests - this.requestsBefore;
  }

  /** Throws a SetupError if `run` does not start the stream. */
  async requested(limitMs = Infinity): Promise<void> {
    const { wired } = this;
    const { changed } = wired.player;
    await changed.until(() => this.requests > 0 || this.hasRun, limitMs);
    const error = this.hasRun && this.requests === 0 ? await this.running : undefined;
    wired.checkPage();
    if (error) throw setupError(error);
    await changed.until(() => this.requests > 0 || wired.escape, Math.min(limitMs, REQUEST_LIMIT_MS));
    if (this.requests === 0) {
      throw new SetupError(
        wired.escape ?? `${wired.unaskedMessage()}. \`run\` has to start the stream each time that it is called.`,
      );
    }
    // That may have been the last run's document reconnecting, with `run` still on its way to a new one.
    if (this.expectsLoad) await changed.until(() => wired.requestsSinceLoad ?? this.hasRun, REQUEST_LIMIT_MS);
  }

  /** Does now what a step would do in mid-stream. */
  async perform(pause: Pause): Promise<void> {
    if (pause.kind === 'action') return this.pacer.act(pause, noop);
    for (const isHidden of [true, false]) await this.pacer.setHidden(isHidden);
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
      await this.wired.player.changed.until(() => this.hasRetried, 50);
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
        if (isSame && performance.now() - this.changedAt >= stillMs && !this.wired.player.has('playing'))
          return reading;
      }
      if ((this.isStillChanging = givesUp())) return reading;
      const untilQuiet = quietMs - (now - this.changedAt);
      const interval = Math.min(100, 5 + (now - this.changedAt) / 4);
      await sleep(untilQuiet > 0 ? Math.min(untilQuiet + 1, interval) : interval);
    }
  }

  /** For a run without faults. */
  checkSettled(): void {
    const { isStillChanging, reading } = this;
    if (!isStillChanging || !reading || reading.error) return;
    throw new SetupError(
      `What \`read\` gives never stopped changing after the stream had ended. Leave clocks and animations out of it. It was last ${briefly(reading.state)}.`,
    );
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
    const reading = await readPage(this.wired, limitMs);
    // A slow sample must not overwrite what was read after it.
    if (wasOver !== this.isOver) return reading;
    if (!reading.error && reading.key !== this.reading?.key) this.pacing.tracer?.state(reading.state);
    const before = this.isReadingLate && this.reading?.key;
    if (before && before !== reading.key) this.activity.noteChange(before, reading.key, performance.now());
    this.isReadingLate = wasOver;
    return (this.reading = reading);
  }

  /** Resets what is still open. What the page makes of that belongs to no run. */
  async end(): Promise<void> {
    const { player } = this.wired;
    this.isOver = true;
    this.wired.onError = this.wired.onOffTape = player.onEvent = () => {};
    player.faults = [];
    const isOpen = [...player.plays].some(({ isGone, ending }) => !isGone && ending !== 'complete');
    await player.reset();
    if (isOpen) await sleep(30);
  }

  /** Those that this run has started. */
  timers(maxDelayMs: number): Promise<PendingTimer[]> {
    return this.wired.work.timers(this.startedAt, maxDelayMs);
  }

  async hasTimer(maxDelayMs: number): Promise<boolean> {
    return (await this.timers(maxDelayMs)).some(({ repeats }) => !repeats);
  }

  /** A page that is busy, as with all events in one chunk, is slow to read and not broken. */
  private async failsWhenIdle(limitMs: number, busyMs = BUSY_LIMIT_MS): Promise<boolean> {
    const { frames } = this.wired.work;
    await within(busyMs, Promise.all(frames.map((frame) => frame.evaluate('0').catch(noop))));
    return !!(await this.read(limitMs)).error;
  }

  /** Waits until no response plays, or the page asks so fast that there is no such moment. */
  async streamsOver(): Promise<void> {
    const { player } = this.wired;
    const loopsAt = this.activity.requests + LOOP_REQUESTS;
    const isOver = (): boolean => !player.has('playing') || this.activity.requests >= loopsAt;
    for (const until = performance.now() + 3 * RUN_LIMIT_MS; performance.now() < until;) {
      const waiting = [...player.plays].filter(({ state }) => state === 'playing');
      if (await player.changed.until(isOver, CONNECT_LIMIT_MS)) return;
      // A document that leaves as it asks never connects, and the browser tells of no end to its request.
      for (const play of waiting) if (!play.answered) play.abort();
    }
    throw new HarnessError(`The stream was still playing after ${seconds(3 * RUN_LIMIT_MS)}. Use a shorter tape.`);
  }
}
