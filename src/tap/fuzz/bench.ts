import { SetupError } from '../../format/errors.js';
import { indented } from '../../format/words.js';
import type { Failed, Outcome, RunOptions } from '../../search/driver.js';
import { noop } from '../noop.js';
import { endsEarly } from '../replay/faults.js';
import { type Baseline, DEFAULT_GRACE_MS, TIMERS_MS, givesBaseline, quietFor, readLimitsFor } from './baseline.js';
import { firstUnknown, verdictsOn } from './judge.js';
import { keepsMeaning } from './options.js';
import type { Step, TapPlan } from './plan.js';
import type { Reading } from './reading.js';
import type { Rig } from './rig.js';
import { type Patience, Run } from './run.js';
import { Tracer } from './tracer.js';

// An EventSource reconnects after three seconds.
const RETRY_MS = 3500;
const SHORT_GRACE_MS = 120;

/** Runs plans on a rig whose baseline is known, and keeps one run from spoiling the next. */
export class Bench {
  /** The steps that fired in the last run. */
  fired: Step[] = [];
  reloads = 0;
  /** The last run may have left the app broken. */
  private isSuspect = false;
  /** Whether the app asks again after each kind of early end in each stream, once that is known. */
  private readonly retries = new Map<string, boolean>();
  /** Plans whose failure has outlasted the full wait. */
  private readonly outlasted = new Set<string>();

  constructor(
    readonly rig: Rig,
    readonly baseline: Baseline,
    private readonly storyOf: (plan: TapPlan) => string[],
  ) {}

  async run(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    if (this.isSuspect) await this.restore();
    const outcome = await this.attempt(plan, options);
    if (outcome.verdict !== 'fail' || options.purpose !== 'search') return outcome;
    // The plan is only to blame if the page was sound before it. What an earlier run left may have shown just once.
    const { fired } = this;
    await this.restore(outcome);
    const again = await this.attempt(plan, options);
    this.fired = fired;
    if (again.verdict === 'fail') return again;
    return { ...again, verdict: 'inconclusive', reason: 'the page went wrong, but not again after a fresh start' };
  }

  private async attempt(plan: TapPlan, { purpose, hunting, ignore }: RunOptions): Promise<Outcome<TapPlan>> {
    const { rig, baseline } = this;
    let story: string[] | undefined;
    const describe = (fault: object): string => (story ??= this.storyOf(plan))[plan.steps.indexOf(fault as Step)]!;
    const tracer = purpose === 'shrink' ? undefined : new Tracer(rig.options.serve ? 'backEnd' : 'page', describe);
    const id = JSON.stringify([plan.steps, hunting]);
    const isShort = purpose === 'shrink' || this.outlasted.has(id);
    // A parser that throws stops reading, and each run would wait for it in vain.
    rig.player.readTimeoutMs = Math.min(1000, (purpose === 'shrink' ? 80 : 250) + 3 * baseline.chunkMs);
    const run = new Run(rig, plan.steps, tracer);
    try {
      await run.requested();
      if (purpose === 'confirm') void run.sample();
      const runLimitMs = this.patience(run, isShort).graceMs + 3 * baseline.runMs;
      await run.played(runLimitMs, plan.steps.every(keepsMeaning) ? baseline.key : undefined, 2 * runLimitMs);

      const matters = (check: string): boolean => (hunting ?? check) === check;
      // An uncaught error does not go away, so there is no point in waiting for that.
      const mayPass = (check: string): boolean => check !== 'noPageError' && matters(check);
      const hasAllStreams = (): boolean => [...baseline.streams].every((stream) => run.streams.has(stream));
      const { invariants } = rig.options;
      const isRight = async (now: Reading): Promise<boolean> =>
        !now.error && hasAllStreams() && !!(await verdictsOn(run, now, baseline, invariants, mayPass).next()).done;
      const reading = await this.settled(run, isShort, isRight);
      rig.checkPage();
      const verdict = await firstUnknown(verdictsOn(run, reading, baseline, invariants, matters), ignore);
      this.fired = plan.steps.filter((step) => run.fired.includes(step));
      const isHarmless = this.fired.every(keepsMeaning);
      // A navigation does not help: storage outlives it, and so does a `run` that is stuck.
      this.isSuspect = !isHarmless || !!verdict || !!run.runError || reading.key !== baseline.key;
      const work = { steps: this.fired.length, actions: 0 };
      if (rig.escape) return { ...work, verdict: 'inconclusive', reason: rig.escape };
      if (run.isStillChanging) return { ...work, verdict: 'inconclusive', reason: 'the page never stopped changing' };
      // `run` may have waited for a passing state, such as a Stop button, that a fast delivery skips.
      const doubt = reading.error ?? (isHarmless ? run.runError : undefined);
      if (!verdict && doubt) return { ...work, verdict: 'inconclusive', reason: doubt.message.split('\n')[0]! };
      if (!verdict) return { ...work, verdict: 'pass' };
      // An app may recover from a fault by a request that the tape does not have. The 404 is ours.
      const [miss] = isHarmless ? [] : rig.player.misses;
      if (miss) return { ...work, verdict: 'inconclusive', reason: miss.message.split('\n')[0]! };
      if (!isShort) this.outlasted.add(JSON.stringify([plan.steps, verdict.failure.check]));
      const trace = await tracer?.finish(rig.page, verdict.failure, baseline.state);
      return { ...work, ...verdict, verdict: 'fail', plan: { ...plan, steps: this.fired }, trace };
    } catch (error) {
      if (!rig.escape || !(error instanceof SetupError)) throw error;
      this.fired = [];
      this.isSuspect = true;
      return { steps: 0, actions: 0, verdict: 'inconclusive', reason: rig.escape };
    } finally {
      await run.end();
    }
  }

  /** What to wait for depends on the faults that fired, and one in a later request may fire while the page is watched. */
  private async settled(run: Run, isShort: boolean, isRight: (now: Reading) => Promise<boolean>): Promise<Reading> {
    const harms = (): number => run.fired.filter((fault) => !keepsMeaning(fault)).length;
    for (;;) {
      const known = harms();
      await this.awaitRetry(run);
      const reading = await run.settle(this.patience(run, isShort), (now) => harms() > known || isRight(now));
      if (harms() <= known) return reading;
    }
  }

  private patience(run: Run, isShort: boolean): Patience {
    const { baseline } = this;
    const { graceMs = DEFAULT_GRACE_MS } = this.rig.options;
    const quietMs = quietFor(baseline) + (this.rig.options.serve ? 20 : 0);
    const readLimits = readLimitsFor(baseline, isShort ? 0 : graceMs);
    const finalKey = run.fired.every(keepsMeaning) ? baseline.key : undefined;
    if (isShort)
      return {
        quietMs,
        finalKey,
        ...readLimits,
        graceMs: Math.min(graceMs, SHORT_GRACE_MS) + 3 * baseline.pauseMs,
        timersMs: 0,
      };
    const isRetryUnseen = this.hidesTimers(run) && run.fired.some(endsEarly);
    const waitMs = Math.max(graceMs, isRetryUnseen ? RETRY_MS : 0);
    return { quietMs, finalKey, ...readLimits, graceMs: waitMs + 3 * baseline.pauseMs, timersMs: TIMERS_MS };
  }

  /** The timer of a retry may be in the browser itself, in a worker or in the back end. */
  private hidesTimers(run: Run): boolean {
    return run.hasEventSource || !!this.rig.options.serve || this.rig.page.workers().length > 0;
  }

  /** What an app does with the stream the second time is part of the run. One that never asks again is not waited for. */
  private async awaitRetry(run: Run): Promise<void> {
    const fault = run.fired.find(endsEarly);
    const key = fault && `${fault.kind} ${fault.stream}`;
    if (!key || this.retries.get(key) === false) return;
    const hasRetried = await run.retried(RETRY_MS, this.hidesTimers(run));
    this.retries.set(key, hasRetried || this.retries.has(key));
  }

  /** Makes sure that a run without faults gives the baseline again. */
  private async restore(cause?: Failed<TapPlan>): Promise<void> {
    this.isSuspect = !(await this.regainsBaseline());
    if (!this.isSuspect) return;
    const story = cause && this.storyOf(cause.plan).slice(0, 3).join(' ');
    const paragraphs = [
      'The page no longer gives its first result for the stream without faults, even when reloaded.',
      cause && `That began with a failure of ${cause.failure.check} after this: ${story}`,
      cause?.detail && indented(cause.detail),
      'Something outlives a run. If the back end has crashed, that is the bug. Otherwise, let `run` start from a clean state each time.',
    ];
    throw new SetupError(paragraphs.filter(Boolean).join('\n\n'));
  }

  private async regainsBaseline(): Promise<boolean> {
    const { rig, baseline } = this;
    // An app that broke once will have broken again.
    if (this.reloads === 0 && (await givesBaseline(rig, baseline))) return true;
    // Reloading would wipe a page that was filled by setContent.
    if (rig.page.url() !== 'about:blank') {
      this.reloads++;
      await rig.page.reload().catch(noop);
    }
    // A `run` that was stuck may go on now, and spoil the first try.
    return (await givesBaseline(rig, baseline)) || givesBaseline(rig, baseline);
  }
}
