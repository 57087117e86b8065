import type { Coverage, Failed, Outcome, RehearsalOptions, RunOptions } from '../../search/driver.js';
import { ReplicasDriver } from '../driver.js';
import { nothingLearned } from '../history/learned.js';
import type { Spec } from '../options.js';
import { type ReplicasPlan, emptyPlan } from '../plan/plan.js';
import { Determinism } from './determinism.js';
import { resolveSimOptions } from './options.js';
import { withOneRunId } from './run-ids.js';
import type { SimReplicasOptions } from './types.js';
import { MemoryWorlds } from './worlds.js';

/** `replicas` on simulated hosts. It adds what a simulation promises: nothing escapes, and a plan has one outcome. */
export class SimReplicasDriver extends ReplicasDriver {
  override readonly deterministic = true;
  private readonly determinism: Determinism;
  private hasLoaded = false;

  static for(options: SimReplicasOptions): SimReplicasDriver {
    const spec = resolveSimOptions(options);
    const app = { serve: options.serve.bind(options), open: options.open.bind(options) };
    return new SimReplicasDriver(new MemoryWorlds(app), spec);
  }

  constructor(
    private readonly worlds: MemoryWorlds,
    spec: Spec,
  ) {
    super(worlds, spec);
    this.determinism = new Determinism(this.runs, worlds.escapes);
  }

  override async rehearse(options?: RehearsalOptions): Promise<Failed<ReplicasPlan> | undefined> {
    await this.load();
    const failed = await this.worlds.escapes.watch(super.rehearse(options));
    if (failed) await this.determinism.check(failed.plan);
    return failed && repeatable(failed);
  }

  override async run(plan: ReplicasPlan, options: RunOptions): Promise<Outcome<ReplicasPlan>> {
    await this.load(plan);
    // A step of the report takes real time, in which the virtual clock would run on.
    const outcome = await this.worlds.escapes.watch(super.run(plan, { ...options, stage: undefined }));
    if (options.purpose === 'search')
      await (outcome.verdict === 'fail' ? this.determinism.check(outcome.plan) : this.determinism.sample(plan));
    return outcome.verdict === 'fail' ? repeatable(outcome) : outcome;
  }

  /** `replicas.launch` needs browsers. */
  override script(): undefined {}

  override coverage(): Coverage {
    const coverage = super.coverage();
    const { lines, warnings } = this.determinism;
    return { ...coverage, lines: [...coverage.lines, ...lines], warnings: [...coverage.warnings, ...warnings] };
  }

  /**
   * A library may set timers as it loads, or draw a number that it keeps. So it loads in a run that does not count, and
   * that is the same in every process. An action may load more.
   */
  private async load(plan?: ReplicasPlan): Promise<void> {
    if (this.hasLoaded) return;
    this.hasLoaded = true;
    await this.determinism.traceOf(emptyPlan([...this.spec.clients.keys()], nothingLearned()));
    if (plan) await this.determinism.traceOf(plan);
  }
}

function repeatable(failed: Failed<ReplicasPlan>): Failed<ReplicasPlan> {
  const { failure, detail, trace } = failed;
  return {
    ...failed,
    failure: { ...failure, message: withOneRunId(failure.message) },
    detail: detail && withOneRunId(detail),
    trace: trace && withOneRunId(trace),
  };
}
