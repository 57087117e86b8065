import type { Plan } from '../format/counterexample.js';
import { Dice, seedFor } from '../search/dice.js';
import type { Arbitrary } from '../search/drawn.js';
import type {
  Coverage,
  Driver,
  Failed,
  Outcome,
  Pass,
  RehearsalOptions,
  RunOptions,
  Shrinking,
} from '../search/driver.js';
import { isRerunDue } from '../search/same-trace.js';
import { StrategicAdversary } from './adversary.js';
import { type SimOptions, searchSpaceOf, calmRequests } from './search-space.js';
import { Bounds } from './bounds.js';
import { SimCoverage } from './coverage.js';
import { assertSameTrace, notDeterministic } from './determinism.js';
import { type Scenario, Simulation } from './engine/simulation.js';
import type { Step } from './engine/steps.js';
import { runSynchronous } from './escapes.js';
import { detailOf, failureOf, hintOf, sharedHistoryHintOf, signatureOf } from './failure.js';
import { scenarioOf } from './options.js';
import { simplifyingPasses, weigh } from './passes.js';
import { type SimPlan, checkedPlan, storyOf, unfiredSteps } from './plan.js';
import { type SearchSpace, type Strategy, strategyFor } from './strategy.js';

/** Only a plan that is being searched has a strategy. One that failed has the steps that its strategy chose. */
type Played = SimPlan & { strategy?: Strategy };

const MAX_STEPS_RERUN = 20_000;
// The longer a plan still is, the more a fresh search is worth.
const FRESH_SEARCH_PER_STEP = { runs: 1000, events: 250_000 };

export class SimDriver implements Driver<Played> {
  readonly kind = 'sim';
  readonly deterministic = true;
  readonly passes: Pass<Played>[];
  readonly weigh = weigh;
  readonly arbitraries: Arbitrary<unknown>[];
  private readonly covered: SimCoverage;
  private avoided: Pick<SimPlan, 'without'> = {};
  private searched = 0;
  private lastSample: { plan: Played; trace: string } | undefined;
  private readonly searchedAfreshBelow = new WeakMap<Shrinking<Played>, number>();
  private lateUse: Error | undefined;
  private readonly onLateUse = (error: Error): void => void (this.lateUse ??= error);

  static async for(options: SimOptions<unknown>): Promise<SimDriver> {
    return new SimDriver(options, await searchSpaceOf(options));
  }

  private constructor(
    private readonly options: SimOptions<unknown>,
    private readonly space: SearchSpace,
  ) {
    this.arbitraries = space.requests ? [space.requests] : [];
    this.passes = [...simplifyingPasses(space.requests), (shrinking) => this.searchAfresh(shrinking)];
    this.covered = new SimCoverage(space, Object.keys(options.sometimes ?? {}));
  }

  async rehearse({ ignore }: RehearsalOptions = {}): Promise<Failed<Played> | undefined> {
    const plan: SimPlan = { seed: 0, steps: await calmRequests(this.space, 1), ...this.avoided };
    this.checkDeterminism(plan);
    const sim = this.play(plan);
    return sim.failure && !(await ignore?.(failureOf(sim))) ? this.failedOf(sim) : undefined;
  }

  async generate(dice: Dice): Promise<Played> {
    return { seed: dice.seed(), steps: [], strategy: await strategyFor(dice, this.space), ...this.avoided };
  }

  /** A failure ends its run, so a check that fails early or often would hide all others. */
  avoid({ failure: { check } }: Failed<Played>): void {
    if (/^(invariant|eventually):/.test(check)) this.avoided = { without: [...(this.avoided.without ?? []), check] };
  }

  run(plan: Played, { purpose }: RunOptions): Outcome<Played> {
    if (purpose === 'shrink') {
      const bounds = new Bounds(this.space.faults);
      if (!plan.steps.every((step) => bounds.admits(step)))
        return { verdict: 'inconclusive', reason: 'its faults go past maxMs', steps: 0, actions: 0 };
    }
    const isSearch = purpose === 'search';
    const sim = this.play(plan, isSearch ? { sometimes: this.options.sometimes } : { trace: purpose === 'confirm' });
    const passed = { verdict: 'pass', steps: sim.world.step, actions: 0 } as const;
    if (isSearch) {
      this.covered.add(sim);
      if (isRerunDue(++this.searched)) this.checkDeterminism(plan);
      if (sim.failure && !this.repeats(plan, sim)) return passed;
    }
    if (sim.failure) return this.failedOf(this.withAllChecks(sim) ?? sim);
    return purpose === 'confirm' ? { ...passed, unfired: unfiredSteps(plan.steps, sim.script.fired) } : passed;
  }

  revive(plan: Plan, file: string): Played {
    return checkedPlan(plan, this.options.nodes, `The plan in ${file}`);
  }

  kindOf(step: Step): string {
    return step.kind === 'request' ? 'action' : step.kind;
  }

  describe(plan: Played): string[] {
    return storyOf(plan.steps);
  }

  script({ seed, steps, without }: Played): string {
    const lines = steps.map(
      (step) =>
        `    ${JSON.stringify(step.kind === 'request' ? { ...step, request: { value: step.request.value } } : step)},`,
    );
    const { graceMs } = this.options;
    const system = '// The nodes, process, until, network, invariants and eventually of the campaign.';
    return [
      'await sim.run({',
      `  ...system, ${system}`,
      ...(without ? [`  // Leave out what may fail first: ${JSON.stringify(without)}`] : []),
      ...(graceMs === undefined ? [] : [`  graceMs: ${graceMs},`]),
      `  seed: ${seed},`,
      '  steps: [',
      ...lines,
      '  ],',
      '});',
    ].join('\n');
  }

  coverage(): Coverage {
    if (this.lateUse) throw this.lateUse;
    return this.covered.report();
  }

  private play({ seed, steps, without, strategy }: Played, changes: Partial<Scenario> = {}): Simulation {
    const { options, space, onLateUse } = this;
    if (this.lateUse) throw this.lateUse;
    const scenario = {
      ...scenarioOf(options, seed),
      steps,
      without,
      needsRequest: !!options.requests,
      onLateUse,
      ...changes,
    };
    return runSynchronous(new Simulation(scenario, strategy && new StrategicAdversary(strategy, space)));
  }

  /** The same failure with no check left out, if none of those comes first. */
  private withAllChecks(sim: Simulation): Simulation | undefined {
    const { without, ...plan } = firedPlan(sim);
    const again = without && this.play(plan, { trace: sim.scenario.trace });
    return again?.failure && failureOf(again).check === failureOf(sim).check ? again : undefined;
  }

  private failedOf(sim: Simulation): Failed<Played> {
    return {
      verdict: 'fail',
      steps: sim.world.step,
      actions: 0,
      failure: failureOf(sim),
      plan: firedPlan(sim),
      signature: signatureOf(sim),
      detail: detailOf(sim),
      hint: hintOf(sim) ?? (typeof this.options.invariants === 'function' ? undefined : sharedHistoryHintOf(sim)),
      trace: sim.tracer?.text(),
    };
  }

  private traceOf(plan: Played): string {
    const { simTime, steps = Infinity } = this.options.until;
    return this.play(plan, { trace: true, until: { simTime, steps: Math.min(steps, MAX_STEPS_RERUN) } }).tracer!.text();
  }

  private checkDeterminism(plan: Played): void {
    const trace = this.traceOf(plan);
    assertSameTrace(trace, this.traceOf(plan));
    // Two runs in a row may read the same millisecond off a real clock, so the last sample runs once more.
    if (this.lastSample) assertSameTrace(this.lastSample.trace, this.traceOf(this.lastSample.plan));
    this.lastSample = { plan, trace };
    this.covered.reruns++;
  }

  /** A failure that its own steps do not bring back is no counterexample. */
  private repeats(plan: Played, sim: Simulation): boolean {
    const again = this.play(firedPlan(sim));
    if (again.failure?.name === sim.failure!.name && again.world.step === sim.world.step) return true;
    this.checkDeterminism(plan);
    // It went past `until.steps` only to wait for a step that never fired, so its plan ends before the failure.
    const { steps = Infinity } = this.options.until;
    if (sim.script.outstanding > 0 && again.world.step >= steps && again.world.step < sim.world.step) return false;
    const { check, message } = failureOf(sim);
    throw notDeterministic(`A run failed ${check} at event ${sim.world.step}, and its rerun did not: ${message}`);
  }

  /**
   * Removing one step changes the timing of all that follows, so a plan can be stuck with steps that only serve to
   * set the scene. Runs are cheap: this keeps a start of the plan, and searches on from there with fewer steps.
   */
  private async searchAfresh(shrinking: Shrinking<Played>): Promise<void> {
    const { best } = shrinking;
    if (best.steps.length < 2 || best.steps.length >= (this.searchedAfreshBelow.get(shrinking) ?? Infinity)) return;
    this.searchedAfreshBelow.set(shrinking, best.steps.length);
    const maxRuns = FRESH_SEARCH_PER_STEP.runs * best.steps.length;
    const maxEvents = FRESH_SEARCH_PER_STEP.events * best.steps.length;
    const wanted = this.play(best).failure?.name;
    const dice = await Dice.from(seedFor(best.seed, best.steps.length));
    for (let runs = 0, events = 0; runs < maxRuns && events < maxEvents && shrinking.hasTime(); runs++) {
      const keptShare = dice.pick([0, 0.5, 0.8]);
      const steps = best.steps.filter(() => dice.chance(keptShare)).slice(0, best.steps.length - 1);
      const strategy = await strategyFor(dice, this.space, best.steps.length - 1 - steps.length + dice.pick([0, 0, 2]));
      const sim = this.play({ ...best, seed: keptShare > 0 ? best.seed : dice.seed(), steps, strategy });
      events += sim.world.step;
      if (sim.failure && sim.failure.name === wanted && (await shrinking.attempt(firedPlan(sim)))) return;
    }
  }
}

function firedPlan({ scenario: { seed, without }, script }: Simulation): SimPlan {
  return { seed, steps: script.fired, ...(without && { without }) };
}
