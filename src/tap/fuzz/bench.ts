import { SetupError } from '../../format/errors.js';
import { indented } from '../../format/words.js';
import type { Failed, Outcome, RunOptions } from '../../search/driver.js';
import { noop } from '../noop.js';
import { type Baseline, givesBaseline } from './baseline.js';
import { type Trial, firstUnknown, verdictsOn } from './judge.js';
import { isBlank, lookAt } from './look.js';
import { keepsMeaning } from './options.js';
import type { Step, TapPlan } from './plan.js';
import type { Rig } from './rig.js';
import { Run } from './run.js';
import { Tracer } from './tracer.js';
import { type Doubt, Watcher } from './watcher.js';

const MAX_REPEATS = 2;

/** Runs plans on a rig whose baseline is known, and keeps one run from spoiling the next. */
export class Bench {
  /** The steps that fired in the last run. */
  fired: Step[] = [];
  reloads = 0;
  /** A run was inconclusive for a request that the tape does not have. */
  hasMissed = false;
  /** The last run may have left the app broken. */
  private isSuspect = false;
  /** It left the app in a loop, and `run` does not navigate away from that. */
  private isLooping = false;
  private readonly watcher: Watcher;
  /** Plans whose failure has outlasted the full wait. */
  private readonly outlasted = new Set<string>();

  constructor(
    readonly rig: Rig,
    readonly baseline: Baseline,
    private readonly storyOf: (plan: TapPlan) => string[],
  ) {
    this.watcher = new Watcher(rig, baseline);
  }

  async run(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    if (this.isSuspect) await this.restore();
    const outcome = await this.decide(plan, options);
    if (outcome.verdict !== 'fail' || options.purpose !== 'search') return outcome;
    // The plan is only to blame if the page was sound before it. What an earlier run left may have shown just once.
    const { fired } = this;
    for (let tries = 0; tries < MAX_REPEATS; tries++) {
      if (this.isSuspect) await this.restore(outcome);
      const again = await this.decide(plan, options);
      this.fired = fired;
      if (again.verdict === 'fail') return again;
    }
    return inconclusive(fired, `the page failed ${outcome.failure.check}, but not again after a fresh start`);
  }

  /** Runs a plan, and once more where the page may have acted as it does without faults, or `run` was too slow for it. */
  private async decide(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    const { rig, baseline } = this;
    const outcome = await this.attempt(plan, options);
    if ('gapMs' in outcome) {
      await this.restore();
      await this.watcher.resolve(outcome);
      return this.decide(plan, options);
    }
    const isRunAlone = outcome.verdict === 'fail' && outcome.failure.check === 'runFinishes';
    if (!isRunAlone || !this.fired.every(keepsMeaning)) return outcome;
    // `run` may have waited for a passing state, such as a Stop button, that a fast delivery skips.
    if (!rig.isPaced) {
      await this.restore(outcome);
      rig.isPaced = true;
      return this.decide(plan, options).finally(() => (rig.isPaced = false));
    }
    // Events in one chunk skip it at any pace. Then only a page that ends up looking otherwise is to blame.
    const joins = this.fired.some((step) => step.kind === 'rechunk' && step.until);
    const look = (await lookAt(rig.page))?.key;
    const looksUsual = baseline.look === undefined || look === baseline.look;
    return joins && looksUsual ? inconclusive(this.fired, outcome.detail!.split('\n')[0]!) : outcome;
  }

  /** Gives a doubt in place of an outcome, if it is not yet known whether the page polls. */
  private async attempt(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan> | Doubt> {
    const { purpose, hunting, ignore } = options;
    const { rig, baseline } = this;
    let story: string[] | undefined;
    const describe = (fault: object): string => (story ??= this.storyOf(plan))[plan.steps.indexOf(fault as Step)]!;
    const tracer = purpose === 'shrink' ? undefined : new Tracer(rig.options.serve ? 'backEnd' : 'page', describe);
    const isShort = purpose === 'shrink' || this.outlasted.has(JSON.stringify([plan.steps, hunting]));
    // A parser that throws stops reading, and each run would wait for it in vain.
    rig.player.readTimeoutMs = Math.min(1000, (purpose === 'shrink' ? 80 : 250) + 3 * baseline.chunkMs);
    const run = new Run(rig, plan.steps, tracer);
    if (!this.watcher.polls) run.usualRequests = baseline.requests;
    const trial: Trial = { rig, baseline, run };
    try {
      await run.requested();
      if (purpose === 'confirm') void run.sample();
      const matters = (check: string): boolean => (hunting ?? check) === check;
      const isSeenAgain = this.outlasted.has(JSON.stringify([plan.steps, 'settles']));
      const reading = await this.watcher.watch(trial, plan, { matters, isShort, isSeenAgain });
      rig.checkPage();
      if (reading.error) await rig.thaw();
      const fired = (this.fired = plan.steps.filter((step) => run.fired.includes(step)));
      this.isSuspect = true;
      this.isLooping = run.isStillChanging && !rig.hasNavigated;
      const doubt = this.watcher.doubtOf(trial);
      if (doubt) return doubt;
      const verdict = await firstUnknown(verdictsOn(trial, reading, matters), ignore);
      const isHarmless = fired.every(keepsMeaning);
      // A navigation does not help: storage outlives it, and so does a `run` that is stuck.
      this.isSuspect =
        !isHarmless || !!verdict || !!run.runError || reading.key !== baseline.key || run.isStillChanging;
      if (rig.escape) throw new SetupError(rig.escape);
      if (isHarmless) this.checkStreams(run);
      // An app may recover from a fault by a request that the tape does not have. The 404 is ours.
      const miss = isHarmless ? undefined : rig.player.misses[0]?.message.split(/ The nearest entries:|\n/)[0];
      if (verdict && miss) {
        // A real server may answer so too, and that is no reason to retry for ever or to go blank.
        if (trial.endless !== 'requests' && !isBlank(await lookAt(rig.page), baseline.elements)) {
          this.hasMissed = true;
          return inconclusive(fired, miss);
        }
        verdict.hint = `The page got a 404 from the replay. ${miss}`;
      }
      const isUnfinished = run.isStillChanging && !trial.endless && verdict?.failure.check !== 'noPageError';
      if (isUnfinished && (!verdict || run.unrest.isCountingDown))
        return inconclusive(fired, 'the page was still counting down or backing off when the wait ended');
      const work = { steps: fired.length, actions: 0 };
      if (!verdict) {
        const unfired = plan.steps.flatMap((step, index) => (fired.includes(step) ? [] : index));
        return { ...work, verdict: 'pass', unfired };
      }
      if (!isShort) this.outlasted.add(JSON.stringify([plan.steps, verdict.failure.check]));
      const trace = await tracer?.finish(rig.page, verdict.failure, baseline.state);
      return { ...work, ...verdict, verdict: 'fail', plan: { ...plan, steps: fired }, trace };
    } finally {
      await run.end();
    }
  }

  /** A request that went past its stream in this run alone, as with an id of an odd shape, is no bug of the page. */
  private checkStreams(run: Run): void {
    const { streams, tape } = this.rig;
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
    throw new SetupError(paragraphs.filter(Boolean).join('\n\n'));
  }

  private async regainsBaseline(): Promise<boolean> {
    const { rig, baseline } = this;
    // An app that broke once will have broken again.
    const { isLooping } = this;
    this.isLooping = false;
    if (this.reloads === 0 && !isLooping && (await givesBaseline(rig, baseline))) return true;
    // Reloading would wipe a page that was filled by setContent.
    if (rig.page.url() !== 'about:blank') {
      this.reloads++;
      await rig.page.reload().catch(noop);
      // The loop's last request is left with nobody to answer.
      if (isLooping) await rig.player.reset();
    }
    // A `run` that was stuck may go on now, and spoil the first try.
    return (await givesBaseline(rig, baseline)) || givesBaseline(rig, baseline);
  }
}

function inconclusive(fired: Step[], reason: string): Outcome<TapPlan> {
  return { verdict: 'inconclusive', reason, steps: fired.length, actions: 0 };
}
