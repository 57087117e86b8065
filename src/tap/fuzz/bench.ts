import { SetupError } from '../../format/errors.js';
import type { Outcome, RunOptions } from '../../search/driver.js';
import type { FaultKind } from '../replay/faults.js';
import { ignore } from '../sessions.js';
import { type Baseline, DEFAULT_GRACE_MS, TIMERS_MS, givesBaseline, quietFor, readLimitFor } from './baseline.js';
import { verdictOn } from './judge.js';
import { keepsMeaning } from './options.js';
import type { Step, TapPlan } from './plan.js';
import type { Rig } from './rig.js';
import { type Patience, Take } from './take.js';
import { Tracer } from './tracer.js';

const ENDS_EARLY: FaultKind[] = ['cut', 'truncate', 'rateLimit'];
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
  /** Whether the app asks again after each fault that ends a stream early, once that is known. */
  private readonly retries = new Map<FaultKind, boolean>();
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
    // The plan is only to blame if the page was sound before it.
    const { fired } = this;
    const wasBroken = await this.restore(outcome);
    const again = wasBroken ? await this.attempt(plan, options) : outcome;
    this.fired = fired;
    if (again.verdict === 'fail') return again;
    return { ...again, verdict: 'inconclusive', reason: 'the page went wrong, but not again after a fresh start' };
  }

  private async attempt(plan: TapPlan, { purpose, hunting }: RunOptions): Promise<Outcome<TapPlan>> {
    const { rig, baseline } = this;
    let story: string[] | undefined;
    const describe = (fault: object): string => (story ??= this.storyOf(plan))[plan.steps.indexOf(fault as Step)]!;
    const tracer = purpose === 'shrink' ? undefined : new Tracer(rig.options.serve ? 'backEnd' : 'page', describe);
    const id = JSON.stringify([plan.steps, hunting]);
    const isShort = purpose === 'shrink' || this.outlasted.has(id);
    // A parser that throws stops reading, and each run would wait for it in vain.
    rig.player.readTimeoutMs = Math.min(1000, (purpose === 'shrink' ? 80 : 250) + 3 * baseline.chunkMs);
    const take = new Take(rig, plan.steps, tracer);
    try {
      await take.requested();
      if (purpose === 'confirm') void take.sample();
      await take.played(
        this.patience(take, isShort).graceMs + 3 * baseline.runMs,
        plan.steps.every(keepsMeaning) ? baseline.key : undefined,
      );
      await this.awaitRetry(take);

      const matters = (check: string): boolean => (hunting ?? check) === check;
      // An uncaught error does not go away, so there is no point in waiting for that.
      const mayPass = (check: string): boolean => check !== 'noPageError' && matters(check);
      const hasAllStreams = (): boolean => [...baseline.streams].every((stream) => take.streams.has(stream));
      const reading = await take.settle(
        this.patience(take, isShort),
        async (now) =>
          !now.error && hasAllStreams() && !(await verdictOn(take, now, baseline, rig.options.invariants, mayPass)),
      );
      const verdict = await verdictOn(take, reading, baseline, rig.options.invariants, matters);
      this.fired = plan.steps.filter((step) => take.fired.includes(step));
      this.isSuspect =
        !take.hasNavigated && (!!verdict || reading.key !== baseline.key || !this.fired.every(keepsMeaning));
      const work = { steps: this.fired.length, actions: 0 };
      if (take.isStillChanging) return { ...work, verdict: 'inconclusive', reason: 'the page never stopped changing' };
      if (!verdict && reading.error)
        return { ...work, verdict: 'inconclusive', reason: reading.error.message.split('\n')[0]! };
      if (!verdict) return { ...work, verdict: 'pass' };
      if (!isShort) this.outlasted.add(JSON.stringify([plan.steps, verdict.failure.check]));
      const trace = await tracer?.finish(rig.page, verdict.failure, baseline.state);
      return { ...work, ...verdict, verdict: 'fail', plan: { ...plan, steps: this.fired }, trace };
    } finally {
      await take.end();
    }
  }

  private patience(take: Take, isShort: boolean): Patience {
    const { baseline } = this;
    const { graceMs = DEFAULT_GRACE_MS } = this.rig.options;
    const quietMs = quietFor(baseline) + (this.rig.options.serve ? 20 : 0);
    const readMs = readLimitFor(baseline, isShort ? 0 : graceMs);
    const finalKey = take.fired.every(keepsMeaning) ? baseline.key : undefined;
    if (isShort)
      return {
        quietMs,
        finalKey,
        readMs,
        graceMs: Math.min(graceMs, SHORT_GRACE_MS) + 3 * baseline.pauseMs,
        timersMs: 0,
      };
    const isRetryUnseen = this.hidesTimers(take) && take.fired.some(({ kind }) => ENDS_EARLY.includes(kind));
    const waitMs = Math.max(graceMs, isRetryUnseen ? RETRY_MS : 0);
    return { quietMs, finalKey, readMs, graceMs: waitMs + 3 * baseline.pauseMs, timersMs: TIMERS_MS };
  }

  /** The timer of a retry may be in the browser itself, in a worker or in the back end. */
  private hidesTimers(take: Take): boolean {
    return take.hasEventSource || !!this.rig.options.serve || this.rig.page.workers().length > 0;
  }

  /** What an app does with the stream the second time is part of the run. One that never asks again is not waited for. */
  private async awaitRetry(take: Take): Promise<void> {
    const kind = take.fired.find((fault) => ENDS_EARLY.includes(fault.kind))?.kind;
    if (!kind || this.retries.get(kind) === false) return;
    const hasRetried = await take.retried(RETRY_MS, this.hidesTimers(take));
    this.retries.set(kind, hasRetried || this.retries.has(kind));
  }

  /** Makes sure that a run without faults gives the baseline again. True if it did not at first. */
  private async restore(cause?: { failure: { message: string }; plan: TapPlan }): Promise<boolean> {
    const { rig, baseline } = this;
    this.isSuspect = false;
    // An app that broke once will have broken again.
    if (this.reloads === 0 && (await givesBaseline(rig, baseline))) return false;
    // Reloading would wipe a page that was filled by setContent.
    if (rig.page.url() !== 'about:blank') {
      this.reloads++;
      await rig.page.reload().catch(ignore);
    }
    // A `run` that was stuck may go on now, and spoil the first try.
    if ((await givesBaseline(rig, baseline)) || (await givesBaseline(rig, baseline))) return true;
    const after = cause ? ` after this: ${this.storyOf(cause.plan).slice(0, 3).join(' ')}` : '.';
    throw new SetupError(
      `The page no longer gives its first result for the stream without faults, even when reloaded${after}\nSomething outlives a run. Let \`run\` start from a clean state each time.`,
    );
  }
}
