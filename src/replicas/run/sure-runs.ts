import { SetupError } from '../../base/errors.js';
import { firstLine } from '../../base/words.js';
import { CallbackError } from '../../browser/callback.js';
import type { RunOptions } from '../../search/driver.js';
import { checkOf } from '../checks/index.js';
import { JOINER_LANE } from '../history/events.js';
import type { Learned } from '../history/learned.js';
import { type ReplicasPlan, planFrom } from '../plan/plan.js';
import { suspectsAlone } from '../plan/simplify.js';
import { LONG_REPLAY_MS } from './limits.js';
import type { LiveOptions, LiveRun } from './live-run.js';
import { type Ran, openClients, runPlan, workOf } from './run-plan.js';
import type { Runs } from './runs.js';
import { SecondOpinion } from './second-opinion.js';

// One start that fails may be a hiccup of the machine.
const MAX_FAILED_STARTS_IN_A_ROW = 3;
// Each follows something that was learned, and an app has only so many rules.
const MAX_RERUNS = 4;

type Result = Ran & { run: LiveRun };

export interface SureResult extends Result {
  /** What later plans should know. */
  lessons: Partial<Learned>;
  /** It failed only with timers fired early. */
  wasOurDoing?: boolean;
}

/** Runs a plan, and runs it again if its failure may be by the app's own rules, or our own doing. */
export class SureRuns {
  private readonly secondOpinion: SecondOpinion;
  private failedStarts = 0;
  /** The steps of a plan that has failed with its timers left alone. Its further replays need not sit out a minute. */
  private confirmed?: string;
  /** A failure has gone away in its rerun, so the app may need all the patience that there is. */
  private hasErred = false;
  /** The check that last failed, if it needed none of the last checks. */
  private earlyCheck?: string;

  constructor(private readonly runs: Runs) {
    this.secondOpinion = new SecondOpinion(runs);
  }

  async run(plan: ReplicasPlan, options: RunOptions): Promise<SureResult> {
    const { purpose, hunting } = options;
    const isConfirming = purpose === 'confirm' && hunting !== undefined;
    // A failure that is being shrunk or shown has had its second opinion.
    const isNew = purpose !== 'shrink' && !isConfirming;
    const steps = JSON.stringify(plan.steps);
    const live: LiveOptions = {
      ...options,
      fires: isConfirming && steps !== this.confirmed ? 'backOffs' : 'all',
      hasRerun: isNew && !this.hasErred,
      isBrief: isConfirming && steps === this.confirmed,
      skipsLastChecks: purpose === 'shrink' && !!hunting && hunting === this.earlyCheck,
    };
    const result = await this.withSecondOpinion(plan, live, isNew);
    const { run, violation } = result;
    if (!violation) return result;
    if (isConfirming && run.history.now > LONG_REPLAY_MS) this.confirmed = steps;
    if (violation.check === (hunting ?? violation.check))
      this.earlyCheck = isEarly(result) ? violation.check : undefined;
    return isNew && (run.wasHurried || run.hasSkippedInVain) ? this.withTimersLeftAlone(result, live) : result;
  }

  private async withTimersLeftAlone(hurried: SureResult, hurriedOptions: LiveOptions): Promise<SureResult> {
    const { run, outcome, violation, end } = hurried;
    if (outcome.verdict !== 'fail') return hurried;
    const options: LiveOptions = {
      ...hurriedOptions,
      fires: 'none',
      hasRerun: false,
      deadline: undefined,
      lastDeadline: undefined,
    };
    const waits = run.hasSkippedInVain ? { waitsOutBackOff: true } : {};
    const plan = { ...outcome.plan, learned: { ...outcome.plan.learned, ...waits } };
    // What came before its last checkpoint is most of the waiting, and is rarely needed.
    const parts = [await suspectsAlone(plan, run.spec), planFrom(plan, plan.checkpoints.at(-1) ?? 0)].filter(
      ({ steps }) => options.purpose === 'search' && steps.length > 0 && steps.length < plan.steps.length / 2,
    );
    let quick: SureResult | undefined;
    for (const part of parts) {
      const tried = quick ?? (await this.withSecondOpinion(part, options, true));
      if (tried.violation?.check === violation!.check) quick = tried;
    }
    let result = quick ?? (await this.withSecondOpinion(plan, options, true));
    // A rerun that could not start has not cleared the app.
    if (result.outcome.verdict === 'inconclusive') result = await this.withSecondOpinion(plan, options, true);
    const wasOurDoing = result.outcome.verdict === 'pass';
    this.hasErred ||= wasOurDoing;
    if (result.outcome.verdict === 'fail' && result.run.history.now > LONG_REPLAY_MS)
      this.confirmed = JSON.stringify(result.outcome.plan.steps);
    const actions = { ...hurried.lessons.actions, ...result.lessons.actions };
    const searched = result === quick ? { ...result, outcome: { ...result.outcome, ...workOf(run) } } : result;
    return { ...searched, end, wasOurDoing, lessons: { actions, ...(wasOurDoing && waits) } };
  }

  private async withSecondOpinion(plan: ReplicasPlan, options: LiveOptions, isNew: boolean): Promise<SureResult> {
    let learned: Learned | undefined;
    for (let reruns = 0; ; reruns++) {
      const result = await this.runOnce({ ...plan, learned: learned ?? plan.learned }, options);
      const { run, violation } = result;
      const excusing = violation && reruns < MAX_RERUNS && (await this.secondOpinion.excusing(run, violation, isNew));
      if (!excusing) return { ...result, lessons: { actions: learned?.actions } };
      learned = excusing;
    }
  }

  private async runOnce(plan: ReplicasPlan, options: LiveOptions): Promise<Result> {
    let run!: LiveRun;
    try {
      const ran = await this.runs.with(plan.learned, { ...options, seed: plan.seed }, async (started) => {
        await openClients((run = started), plan);
        return runPlan(run, plan);
      });
      this.failedStarts = 0;
      return { ...ran, run };
    } catch (error) {
      if (!(error instanceof CallbackError)) throw error;
      if (options.purpose !== 'search' || ++this.failedStarts === MAX_FAILED_STARTS_IN_A_ROW)
        throw new SetupError(error.message);
      const reason = firstLine(error.message);
      return { run, outcome: { verdict: 'inconclusive', reason, ...workOf(run) }, skippedSteps: 0, end: 0 };
    }
  }
}

function isEarly({ run: { facts }, violation }: Result): boolean {
  return !checkOf(violation!).isFinal && !facts.lanes.has(JOINER_LANE) && !facts.edits.some(({ isFinal }) => isFinal);
}
