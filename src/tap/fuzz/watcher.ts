import { endsEarly } from '../replay/faults.js';
import { type Baseline, learnHabit, polls } from './baseline.js';
import { type Trial, verdictsOn } from './judge.js';
import { keepsMeaning } from './options.js';
import { type Patience, TIMERS_MS, quietFor, readLimitsFor } from './patience.js';
import type { TapPlan } from './plan.js';
import type { Reading } from './reading.js';
import { awaitRest } from './rest.js';
import type { WiredPage } from './wired-page.js';
import type { Run } from './run.js';

export interface WatchOptions {
  matters: (check: string) => boolean;
  /** With the short waits of the shrinker. */
  isShort: boolean;
  /** This plan has already kept the page from resting for the full wait. */
  isSeenAgain: boolean;
}

/** Requests that a run without faults has to show first not to be the page's polling. */
export interface Doubt {
  gapMs: number;
  /** Default: the tape's. */
  endpoint?: string;
}

// An EventSource reconnects after three seconds.
const RETRY_MS = 3500;
const SHORT_GRACE_MS = 120;
const SHORT_BUSY_MS = 2000;
// Long enough for the slowest loop that is blamed to show.
const WATCH_LIMIT_MS = 45_000;
// So many requests that nothing calls for may be the page's own polling.
const POLL_SIGN = 2;
const POLL_JITTER_MS = 100;
/** The checks that a page may come to fail after it has looked right. */
const LATE_CHECKS = ['settles', 'readable', 'notBlank', 'runFinishes', 'noPageError'];
/** What has happened does not go away by waiting, and `run` is waited for apart. */
const LASTING_CHECKS = /^(noPageError|responsive|runFinishes|always:.*)$/s;

/** Decides how long each run is watched, by what earlier ones have shown of the app. */
export class Watcher {
  /** The page keeps asking for its streams without faults too. */
  polls: boolean;
  /** The slowest pace at which it was seen not to. */
  private checkedGapMs: number | undefined;
  private readonly checkedEndpoints = new Set<string>();
  private readonly idleTimers: Set<string>;
  /** Whether the app asks again after each kind of early end in each stream, once that is known. */
  private readonly retries = new Map<string, boolean>();

  constructor(
    private readonly wired: WiredPage,
    private readonly baseline: Baseline,
  ) {
    this.polls = baseline.polls;
    this.idleTimers = new Set(baseline.timers);
  }

  /** Watches the page from the stream's start until it can be judged, and gives the reading to judge. */
  async watch(trial: Trial, { steps }: TapPlan, { matters, isShort, isSeenAgain }: WatchOptions): Promise<Reading> {
    const { baseline, idleTimers } = this;
    const { run } = trial;
    const { graceMs, readMs } = this.patience(trial, isShort);
    const runLimitMs = graceMs + 3 * baseline.runMs;
    await run.played(
      runLimitMs,
      steps.every(keepsMeaning) && baseline.isStable ? baseline.key : undefined,
      2 * runLimitMs,
    );

    const until = performance.now() + WATCH_LIMIT_MS + graceMs + 3 * baseline.renderMs;
    const limits = (isShort || isSeenAgain) && matters('settles') ? 'short' : 'full';
    const givesUp = (): boolean => {
      const activity = this.polls ? undefined : run.activity.verdict(limits, baseline.renderMs);
      trial.loop = activity ? undefined : run.offTape.loop(limits);
      trial.endless = trial.loop ? 'requests' : activity;
      const mayPoll = !!this.doubtOf(trial);
      return (run.isStillChanging = !!trial.endless || mayPoll || performance.now() > until);
    };
    const mayPass = (check: string): boolean => !LASTING_CHECKS.test(check) && matters(check);
    // After an action such as Stop, the page need not ask for the rest.
    const usualStreams = (): Iterable<number> =>
      (trial.expected() ?? (run.hasActed ? undefined : baseline))?.streams ?? [];
    const hasAllStreams = (): boolean => [...usualStreams()].every((stream) => run.streams.has(stream));
    const isRight = async (now: Reading): Promise<boolean> =>
      !now.error && hasAllStreams() && !!(await verdictsOn(trial, now, mayPass).next()).done;
    let reading = await this.settled(trial, isShort, isRight, givesUp);

    const isDecided =
      run.isStillChanging || !!reading.error || (isShort && run.errors.length > 0 && !matters('settles'));
    // What an action has set going, such as text that types on after Stop, may fail any check later.
    if (!this.polls && !isDecided && (run.hasActed || LATE_CHECKS.some(matters))) {
      const { activeAt, isHarmed } = run;
      const errors = run.errors.length;
      const awaited = await awaitRest(run, {
        idleTimers,
        retries: run.fired.filter(endsEarly).length,
        readMs,
        givesUp,
      });
      // A notice of lost data that was right stays so once it has faded, as long as the app is there.
      const stands = async (): Promise<boolean> => isHarmed && !run.hasActed && !run.reading?.error && isRight(reading);
      if (run.activeAt !== activeAt && !run.isStillChanging && !(await stands()))
        reading = await this.settled(trial, isShort, isRight, givesUp);
      if (awaited.length > 0 && run.errors.length === errors && (await isRight(reading)))
        for (const signature of awaited) idleTimers.add(signature);
    }
    if (run.runError) await run.finished(run.activeAt + runLimitMs - performance.now());
    return reading;
  }

  doubtOf(trial: Trial): Doubt | undefined {
    // Asking early spares the full wait. A page that `run` does not load anew would need a reload for it.
    const loop = trial.loop ?? (this.wired.hasNavigated ? trial.run.offTape.loop('short') : undefined);
    if (loop && !this.checkedEndpoints.has(loop.endpoint))
      return { gapMs: loop.activity.meanGapMs, endpoint: loop.endpoint };
    const gapMs = trial.loop ? undefined : this.uncheckedGapMs(trial);
    return gapMs === undefined ? undefined : { gapMs };
  }

  async resolve({ gapMs, endpoint }: Doubt): Promise<void> {
    if (endpoint) {
      this.checkedEndpoints.add(endpoint);
      return learnHabit(this.wired, endpoint, gapMs);
    }
    this.checkedGapMs = gapMs;
    this.polls = await polls(this.wired, this.baseline, gapMs);
  }

  private uncheckedGapMs({ run: { activity, fired }, endless }: Trial): number | undefined {
    if (this.polls || activity.requests < POLL_SIGN + fired.filter(endsEarly).length) return undefined;
    const { meanGapMs } = activity;
    if (this.checkedGapMs === undefined) return endless || this.wired.hasNavigated ? meanGapMs : undefined;
    return endless === 'requests' && meanGapMs > 1.25 * this.checkedGapMs + POLL_JITTER_MS ? meanGapMs : undefined;
  }

  /** What to wait for depends on the faults that fired, and one in a later request may fire while the page is watched. */
  private async settled(
    trial: Trial,
    isShort: boolean,
    isRight: (now: Reading) => Promise<boolean>,
    givesUp: () => boolean,
  ): Promise<Reading> {
    const { run } = trial;
    const harms = (): number => run.fired.filter((fault) => !keepsMeaning(fault)).length;
    for (;;) {
      const known = harms();
      await this.awaitRetry(run);
      const reading = await run.settle(
        { ...this.patience(trial, isShort), givesUp },
        (now) => harms() > known || isRight(now),
      );
      if (harms() <= known) return reading;
    }
  }

  private patience({ run, expected }: Trial, isShort: boolean): Patience {
    const { baseline } = this;
    const { graceMs } = this.wired;
    const quietMs = quietFor(baseline) + (this.wired.options.serve ? 20 : 0);
    const readLimits = readLimitsFor(baseline, isShort ? 0 : graceMs);
    const finalKey = expected()?.key;
    if (isShort)
      return {
        quietMs,
        finalKey,
        ...readLimits,
        graceMs: Math.min(graceMs, SHORT_GRACE_MS) + 3 * baseline.pauseMs,
        timersMs: 0,
        busyMs: SHORT_BUSY_MS,
      };
    const isRetryUnseen = this.hidesTimers(run) && run.fired.some(endsEarly);
    const waitMs = Math.max(graceMs, isRetryUnseen ? RETRY_MS : 0);
    return { quietMs, finalKey, ...readLimits, graceMs: waitMs + 3 * baseline.pauseMs, timersMs: TIMERS_MS };
  }

  /** The timer of a retry may be in the browser itself, in a worker or in the back end. */
  private hidesTimers(run: Run): boolean {
    return run.hasEventSource || !!this.wired.options.serve || this.wired.page.workers().length > 0;
  }

  /** What an app does with the stream the second time is part of the run. One that never asks again is not waited for. */
  private async awaitRetry(run: Run): Promise<void> {
    const fault = run.fired.find(endsEarly);
    const key = fault && `${fault.kind} ${fault.stream}`;
    if (!key || this.retries.get(key) === false) return;
    const hasRetried = await run.retried(RETRY_MS, this.hidesTimers(run));
    this.retries.set(key, hasRetried || this.retries.has(key));
  }
}
