import { SetupError } from '../../base/errors.js';
import { firstLine, indented } from '../../base/words.js';
import type { CallbackError } from '../../browser/callback.js';
import { redactFailure } from '../../format/counterexample-secrets.js';
import type { Failed, Outcome, RunOptions } from '../../search/driver.js';
import { type PlacedFault, isPause } from '../replay/faults.js';
import { endpointsOf } from '../tape/catalogue.js';
import { chunkMaskerFor } from '../tape/redact.js';
import { type Baseline, givesBaseline } from './baseline.js';
import type { Guesses } from './guesses.js';
import { type Trial, type Verdict, firstUnknown, verdictsOn } from './judge.js';
import { isBlank, lookAt } from './look.js';
import { OnTheWay } from './on-the-way.js';
import { keepsMeaning } from './options.js';
import type { Step, TapPlan } from './plan.js';
import type { Reading } from './reading.js';
import { References } from './references.js';
import { Run } from './run.js';
import { Tracer } from './tracer.js';
import { type Doubt, Watcher } from './watcher.js';
import type { WiredPage } from './wired-page.js';

/** What a run has shown besides its outcome. */
export interface LastRun {
  /** In the order in which they did. */
  fired: Step[];
  /** What actions threw. */
  errors: Map<PlacedFault, CallbackError>;
  guesses?: Guesses;
  /** Of the state in which it ended. */
  key?: string;
  /** How many states `always` was shown in mid-stream. */
  statesSeen?: number;
  /** It failed, but a tape cannot judge it. */
  needsServer?: boolean;
}

const MAX_REPEATS = 2;

/** Runs plans on a page whose baseline is known, and keeps one run from spoiling the next. */
export class PlanRunner {
  last: LastRun = { fired: [], errors: new Map() };
  reloads = 0;
  /** A run was inconclusive for a request that the tape does not have. */
  hasMissed = false;
  /** The last run may have left the app broken. */
  private isSuspect = false;
  /** It left the app in a loop, and `run` does not navigate away from that. */
  private isLooping = false;
  private readonly watcher: Watcher;
  private readonly references: References;
  /** Plans whose failure has outlasted the full wait. */
  private readonly outlasted = new Set<string>();

  constructor(
    readonly wired: WiredPage,
    readonly baseline: Baseline,
    private readonly storyOf: (plan: TapPlan) => string[],
  ) {
    this.watcher = new Watcher(wired, baseline);
    this.references = new References(wired, baseline, {
      restore: () => this.restore(),
      onRun: () => (this.isSuspect = true),
    });
  }

  /** Of the streams that a run without faults asks for. */
  get endpoints(): string[] {
    return endpointsOf([...this.baseline.streams].map((index) => this.wired.streams[index]!));
  }

  async run(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    const outcome = await this.decide(plan, options);
    if (outcome.verdict !== 'fail' || options.purpose !== 'search') return outcome;
    // The plan is only to blame if the page was sound before it. What an earlier run left may have shown just once.
    const { last } = this;
    // A busy machine can stretch any one task.
    let needed = outcome.failure.check === 'responsive' ? MAX_REPEATS : 1;
    for (let left = MAX_REPEATS; left >= needed; left--) {
      const again = await this.decide(plan, options, outcome);
      this.last = last;
      if (again.verdict === 'fail' && --needed === 0) return again;
    }
    return inconclusive(last, `the page failed ${outcome.failure.check}, but not again after a fresh start`);
  }

  /** Runs a plan, and once more where the run has raised a question that another has to answer first. */
  private async decide(plan: TapPlan, options: RunOptions, cause?: Failed<TapPlan>): Promise<Outcome<TapPlan>> {
    const { references } = this;
    await references.learnFor(plan.steps);
    if (this.isSuspect) await this.restore(cause);
    const outcome = await this.attempt(plan, options);
    const { last } = this;
    if ('gapMs' in outcome) {
      await this.restore();
      await this.watcher.resolve(outcome);
      return this.decide(plan, options);
    }
    // Fewer actions may have run than were planned, or in another order.
    if (last.errors.size === 0 && (await references.learnFor(last.fired))) return this.decide(plan, options);
    if (outcome.verdict !== 'fail') return outcome;
    const { check } = outcome.failure;
    if (check === 'runFinishes' && last.fired.every(keepsMeaning)) return this.decideOnRun(plan, options, outcome);
    if (check === 'sameResult' && (await references.hasChangedFor(last.fired))) return this.decide(plan, options);
    const reason = check !== 'noPageError' && (await references.needOfServer(last));
    last.needsServer = !!reason;
    return reason ? inconclusive(last, reason) : outcome;
  }

  /** Only `run` has failed. It may have waited for a passing state, such as a Stop button, that a fast delivery skips. */
  private async decideOnRun(plan: TapPlan, options: RunOptions, failed: Failed<TapPlan>): Promise<Outcome<TapPlan>> {
    const { wired, baseline, last } = this;
    if (!wired.isPaced) {
      await this.restore(failed);
      wired.isPaced = true;
      return this.decide(plan, options).finally(() => (wired.isPaced = false));
    }
    // Events in one chunk skip it at any pace. Then only a page that ends up looking otherwise is to blame.
    const joins = last.fired.some((step) => step.kind === 'rechunk' && step.until);
    const look = (await lookAt(wired.page))?.key;
    const looksUsual = baseline.look === undefined || look === baseline.look;
    return joins && looksUsual ? inconclusive(last, firstLine(failed.detail!)) : failed;
  }

  /** Gives a doubt in place of an outcome, if it is not yet known whether the page polls. */
  private async attempt(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan> | Doubt> {
    const { purpose, hunting, ignore } = options;
    const { wired, baseline } = this;
    const matters = (check: string): boolean => (hunting ?? check) === check;
    const isShort = purpose === 'shrink' || this.outlasted.has(JSON.stringify([plan.steps, hunting]));
    const run = this.start(plan, options);
    const expected: Trial['expected'] = () =>
      run.pacer.errors.size > 0 ? undefined : this.references.expectedAfter(run.fired);
    const trial: Trial = { wired, baseline, run, expected };
    try {
      await run.requested();
      if (purpose === 'confirm' && !wired.options.always) void run.sample();
      const isSeenAgain = this.outlasted.has(JSON.stringify([plan.steps, 'settles']));
      const reading = await this.watcher.watch(trial, plan, { matters, isShort, isSeenAgain });
      wired.checkPage();
      if (reading.error) await wired.thaw();
      await run.pacer.finish(reading);
      const { fired, guesses } = run;
      const statesSeen = run.pacing.onTheWay?.statesSeen;
      this.last = { fired, guesses, key: reading.key, errors: run.pacer.errors, statesSeen };
      this.isSuspect = true;
      this.isLooping = run.isStillChanging && !wired.hasNavigated;
      const doubt = this.watcher.doubtOf(trial);
      if (doubt) return doubt;
      const verdict = await firstUnknown(verdictsOn(trial, reading, matters), ignore);
      // A navigation does not help: storage outlives it, and so does a `run` that is stuck.
      const isUsual = reading.key === baseline.key || (!baseline.isStable && !reading.error);
      this.isSuspect = run.isHarmed || !!verdict || !!run.runError || !isUsual || run.isStillChanging;
      if (wired.escape) throw new SetupError(wired.escape);
      if (wired.live?.error) throw wired.live.error;
      if (!run.isHarmed) this.checkStreams(run);
      const reason = await this.whyUndecided(trial, reading, verdict);
      if (reason) return inconclusive(this.last, reason);
      if (verdict && !isShort) this.outlasted.add(JSON.stringify([plan.steps, verdict.failure.check]));
      if (verdict) return await this.failed(plan, trial, verdict);
      const unfired = plan.steps.flatMap((step, index) => (fired.includes(step) ? [] : index));
      return { ...workOf(this.last), verdict: 'pass', unfired };
    } finally {
      await run.end();
    }
  }

  private start(plan: TapPlan, { purpose }: RunOptions): Run {
    const { wired, baseline } = this;
    const { steps, bulk } = plan;
    let story: string[] | undefined;
    const describe = (fault: object): string => (story ??= this.storyOf(plan))[steps.indexOf(fault as Step)]!;
    const tracer = purpose === 'shrink' ? undefined : new Tracer(wired.options.serve ? 'backEnd' : 'page', describe);
    // A parser that throws stops reading, and each run would wait for it in vain.
    wired.player.readTimeoutMs = Math.min(1000, (purpose === 'shrink' ? 80 : 250) + 3 * baseline.chunkMs);
    const onTheWay = OnTheWay.isWanted(wired.options) ? new OnTheWay(wired.options) : undefined;
    const run = new Run(wired, { steps, bulk, tracer, onTheWay, readMs: baseline.readMs });
    // Each pause may have the page ask for its streams again.
    if (!this.watcher.polls) run.usualRequests = baseline.requests * (1 + steps.filter(isPause).length);
    return run;
  }

  /** Why a run can be neither passed nor blamed, if so. */
  private async whyUndecided(
    trial: Trial,
    reading: Reading,
    verdict: Verdict | undefined,
  ): Promise<string | undefined> {
    const { wired, baseline, run } = trial;
    const isThrown = verdict?.failure.check === 'noPageError';
    // Nobody knows how much of itself such an action has done.
    const [error] = run.pacer.errors.values();
    if (error && !isThrown) return firstLine(error.message);
    if (!verdict && reading.error && run.hasActed && !trial.expected())
      return `after an action, ${firstLine(reading.error.message)}`;
    // An app may recover from a fault by a request that the tape does not have. The 404 is ours.
    const mayMiss = run.isHarmed || run.fired.some(isPause);
    const miss = mayMiss ? wired.player.misses[0]?.message.split(/ The nearest entries:|\n/)[0] : undefined;
    if (verdict && miss) {
      // A real server may answer so too, and that is no reason to retry for ever or to go blank.
      if (trial.endless !== 'requests' && !isBlank(await lookAt(wired.page), baseline.elements)) {
        this.hasMissed = true;
        return miss;
      }
      verdict.hint = `The page got a 404 from the replay. ${miss}`;
    }
    if (!verdict && trial.endless && run.hasActed && !trial.expected())
      return 'the page never came to rest after an action';
    const isUnfinished = run.isStillChanging && !trial.endless && !isThrown;
    if (isUnfinished && (!verdict || run.activity.isCountingDown))
      return 'the page was still counting down or backing off when the wait ended';
    return undefined;
  }

  private async failed(
    plan: TapPlan,
    { wired, run, expected }: Trial,
    { seenAt, ...verdict }: Verdict,
  ): Promise<Failed<TapPlan>> {
    const { live, options, page } = wired;
    const { fired } = run;
    // A tape has been masked before it is played, and a live answer has not. This also learns the secrets of its requests.
    const mask = live && chunkMaskerFor(live, options.redact ?? []);
    const trace = await run.pacing.tracer?.finish(page, verdict.failure, {
      expected: expected()?.state,
      mask,
      // A picture cannot be masked.
      mayPicture: !live || options.redact === undefined,
      at: seenAt,
    });
    // A story of actions is told in the order in which it happened.
    const steps = fired.some(isPause) ? fired : plan.steps.filter((step) => fired.includes(step));
    return {
      ...workOf(this.last),
      ...verdict,
      failure: live ? redactFailure(verdict.failure) : verdict.failure,
      verdict: 'fail',
      plan: { ...plan, steps },
      trace,
    };
  }

  /** A request that went past its stream in this run alone, as with an id of an odd shape, is no bug of the page. */
  private checkStreams(run: Run): void {
    const { streams, tape } = this.wired;
    const lacking = [...this.baseline.streams].filter((index) => !run.streams.has(index));
    const complaint = tape.nearMisses.complaint(
      ({ at }) => at >= run.startedAt,
      (stream) => lacking.includes(streams.indexOf(stream)),
    );
    if (complaint) throw new SetupError(complaint);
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
    throw this.wired.live?.error ?? new SetupError(paragraphs.filter(Boolean).join('\n\n'));
  }

  private async regainsBaseline(): Promise<boolean> {
    const { wired, baseline } = this;
    // An app that broke once will have broken again.
    const { isLooping } = this;
    this.isLooping = false;
    if (this.reloads === 0 && !isLooping && (await givesBaseline(wired, baseline))) return true;
    if (await wired.reload()) {
      this.reloads++;
      // The loop's last request is left with nobody to answer.
      if (isLooping) await wired.player.reset();
    }
    // A `run` that was stuck may go on now, and spoil the first try.
    return (await givesBaseline(wired, baseline)) || givesBaseline(wired, baseline);
  }
}

function workOf({ fired, errors }: LastRun): { steps: number; actions: number } {
  return { steps: fired.length, actions: fired.filter((step) => step.kind === 'action' && !errors.has(step)).length };
}

function inconclusive(last: LastRun, reason: string): Outcome<TapPlan> {
  return { verdict: 'inconclusive', reason, ...workOf(last) };
}
