import { SetupError } from '../base/errors.js';
import { unknownName } from '../base/options.js';
import { CallbackError } from '../browser/callback.js';
import type { Plan } from '../format/counterexample.js';
import { validated } from '../format/schema.js';
import type { Dice } from '../search/dice.js';
import type { Arbitrary } from '../search/drawn.js';
import type { Coverage, Driver, Failed, Outcome, Pass, RehearsalOptions, RunOptions } from '../search/driver.js';
import { Goals } from './coverage/goals.js';
import { Tally } from './coverage/tally.js';
import { insertsText } from './editor/text-actions.js';
import { nothingLearned } from './history/learned.js';
import type { Spec } from './options.js';
import { withRaceDecided } from './plan/decide-race.js';
import { describeStep } from './plan/describe.js';
import type { ReplicasPlan, Step } from './plan/plan.js';
import { Planner } from './plan/planner.js';
import { scriptOf } from './plan/script.js';
import { guessesFor, outlineOf, passesFor, weigh } from './plan/simplify.js';
import { type LiveOptions, Unwanted } from './run/live-run.js';
import { rehearse } from './run/rehearsal.js';
import { Runs } from './run/runs.js';
import { SureRuns } from './run/sure-runs.js';
import type { Worlds } from './run/world.js';

export class ReplicasDriver implements Driver<ReplicasPlan> {
  readonly kind = 'replicas';
  readonly deterministic: boolean = false;
  readonly passes: Pass<ReplicasPlan>[];
  readonly arbitraries: Arbitrary<unknown>[];
  private learned = nothingLearned();
  private readonly tally: Tally;
  protected readonly runs: Runs;
  private readonly sureRuns: SureRuns;
  private readonly goals: Goals;
  private readonly planner: Planner;

  constructor(
    worlds: Worlds,
    protected readonly spec: Spec,
  ) {
    this.runs = new Runs(worlds, spec);
    this.sureRuns = new SureRuns(this.runs);
    this.goals = new Goals(spec);
    this.planner = new Planner(spec, this.goals);
    this.tally = new Tally(spec, this.goals);
    this.passes = passesFor(spec);
    this.arbitraries = [...spec.actions.values()].flatMap(({ args }) => args ?? []);
  }

  get width(): number {
    return this.runs.width;
  }

  async rehearse(
    options: RehearsalOptions = {},
    fires: LiveOptions['fires'] = 'all',
  ): Promise<Failed<ReplicasPlan> | undefined> {
    const { spec } = this;
    this.learned = nothingLearned();
    let wasHurried = false;
    const failed = await this.runs
      .with(this.learned, { ...options, purpose: 'search', fires, isLearning: true }, async (run) => {
        await run.start([...spec.clients.keys()]);
        run.world.expect([spec.clients.length, ...spec.clients.keys()]);
        const result = await rehearse(run);
        await this.goals.learn(run.history);
        ({ wasHurried } = run);
        return result;
      })
      .catch((error: unknown) => {
        throw error instanceof CallbackError ? new SetupError(`In the run without faults, ${error.message}`) : error;
      });
    return failed && wasHurried && fires === 'all' ? this.rehearse(options, 'none') : failed;
  }

  generate(dice: Dice, index: number): Promise<ReplicasPlan> {
    return this.planner.next(this.learned, dice, index);
  }

  avoid(failed: Failed<ReplicasPlan>): void {
    this.planner.avoid(failed);
  }

  sameAction(name: string): string {
    return insertsText(this.spec.actions.get(name)) ? 'insert' : name;
  }

  async run(plan: ReplicasPlan, options: RunOptions): Promise<Outcome<ReplicasPlan>> {
    const { tally } = this;
    try {
      const { run, outcome, skippedSteps, end, lessons, wasOurDoing } = await this.sureRuns.run(plan, options);
      this.learned = { ...this.learned, ...lessons, actions: { ...this.learned.actions, ...lessons.actions } };
      if (options.purpose !== 'search') return outcome;
      if (wasOurDoing) tally.waive('failures that did not repeat with all timers left alone');
      tally.skippedSteps += skippedSteps;
      tally.hasRunWholePlan ||= end === Infinity;
      if (end > 0 && end < Infinity) this.planner.takeUp(plan, end, outcome.verdict === 'fail');
      this.goals.add(run.history);
      await tally.add(run.history, run.user);
      return outcome;
    } catch (error) {
      if (error instanceof Unwanted) return { verdict: 'inconclusive', reason: error.message, steps: 0, actions: 0 };
      throw error;
    }
  }

  revive(stored: Plan, file: string): ReplicasPlan {
    const plan = validated<ReplicasPlan>('replicas-plan', stored, `The plan in ${file}`);
    const { actions, clients } = this.spec;
    const gone = plan.steps.find((step) => step.kind === 'action' && !actions.has(step.action));
    if (gone?.kind === 'action')
      throw unknownName(`${file} names an action that no longer exists:`, gone.action, [...actions.keys()]);
    const last = Math.max(...plan.clients);
    if (last >= clients.length)
      throw new SetupError(`${file} needs client ${last}, but \`clients\` now ends at ${clients.length - 1}.`);
    return plan;
  }

  kindOf(step: Step): string {
    return step.kind;
  }

  guesses(plan: ReplicasPlan): AsyncIterable<ReplicasPlan> {
    return guessesFor(plan, this.spec);
  }

  outlineOf(plan: ReplicasPlan): string {
    return outlineOf(plan);
  }

  steadier(plan: ReplicasPlan): Iterable<ReplicasPlan> {
    return withRaceDecided(plan, this.spec);
  }

  weigh(plan: ReplicasPlan): number[] {
    return weigh(plan, this.spec);
  }

  describe(plan: ReplicasPlan): string[] {
    return plan.steps.map((step) => describeStep(step, plan));
  }

  script(plan: ReplicasPlan): string | undefined {
    return scriptOf(plan);
  }

  coverage(): Coverage {
    return this.tally.coverage(this.learned);
  }

  close(): Promise<void> {
    return this.runs.close();
  }
}
