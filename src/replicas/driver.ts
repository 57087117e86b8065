import { CallbackError } from '../browser/callback.js';
import type { Plan } from '../format/counterexample.js';
import { HarnessError, SetupError } from '../format/errors.js';
import { unknownName } from '../format/options.js';
import { validated } from '../format/schema.js';
import type { Dice } from '../search/dice.js';
import type { Arbitrary } from '../search/drawn.js';
import type { Coverage, Driver, Failed, Outcome, Pass, RehearsalOptions, RunOptions } from '../search/driver.js';
import { ClientPool } from './client-pool.js';
import { ServerGone } from './cluster.js';
import { coverageOf } from './coverage.js';
import { describeStep } from './describe.js';
import type { FaultName } from './draft.js';
import { withLastSteps } from './evidence.js';
import { generate } from './generate.js';
import type { Host } from './host.js';
import type { Spec } from './options.js';
import { type ReplicasPlan, type Step, nothingLearned } from './plan.js';
import { rehearse } from './rehearsal.js';
import { runPlan } from './run-plan.js';
import { scriptOf } from './script.js';
import { Session } from './session.js';
import { guessesFor, passesFor, weigh } from './simplify.js';
import { steadierPlans } from './steady.js';
import { Tally } from './tally.js';

// One start that fails may be a hiccup of the machine.
const MAX_FAILED_STARTS_IN_A_ROW = 3;

export class ReplicasDriver implements Driver<ReplicasPlan> {
  readonly kind = 'replicas';
  readonly deterministic = false;
  readonly passes: Pass<ReplicasPlan>[];
  readonly arbitraries: Arbitrary<unknown>[];
  private readonly learned = nothingLearned();
  private readonly pool: ClientPool;
  private readonly tally = new Tally();
  private readonly sessions = new Set<Session>();
  private readonly requestKinds = new Set<string>();
  private failedStarts = 0;
  private isClosed = false;

  constructor(
    host: Host,
    private readonly spec: Spec,
  ) {
    this.pool = new ClientPool(host, spec);
    this.passes = passesFor(spec);
    this.arbitraries = [...spec.actions.values()].flatMap(({ args }) => args ?? []);
  }

  async rehearse({ ignore, onStep }: RehearsalOptions = {}): Promise<Failed<ReplicasPlan> | undefined> {
    const session = new Session(this.pool, this.spec, this.learned, new Tally(), { purpose: 'search', ignore });
    try {
      return await this.closingAfter(session, async () => {
        await session.cluster.start(this.spec.clients.map((_, index) => index));
        this.pool.stock([this.spec.clients.length, ...this.spec.clients.keys()]);
        const failed = await rehearse(session, onStep);
        for (const { link } of session.cluster.clients)
          for (const kind of link.requestKinds) this.requestKinds.add(kind);
        return failed;
      });
    } catch (error) {
      throw error instanceof CallbackError ? new SetupError(`In the run without faults, ${error.message}`) : error;
    }
  }

  generate(dice: Dice, index: number): Promise<ReplicasPlan> {
    const hasWrites = this.requestKinds.has('write');
    // Steps are too dear to spend on a fault that has nothing to act on.
    const idle = [
      ...(hasWrites ? [] : ['resend']),
      ...(this.requestKinds.size > 0 ? [] : ['loseResponse', 'httpError']),
    ];
    const faults = Object.keys(this.spec.faults).filter((fault) => !idle.includes(fault)) as FaultName[];
    return generate(this.spec, this.learned, faults, dice, index);
  }

  async run(plan: ReplicasPlan, options: RunOptions): Promise<Outcome<ReplicasPlan>> {
    const session = new Session(
      this.pool,
      this.spec,
      plan.learned,
      options.purpose === 'search' ? this.tally : new Tally(),
      options,
    );
    try {
      const outcome = await this.closingAfter(session, async () => {
        await session.step('The clients open', () =>
          session.cluster.start(
            plan.clients,
            plan.joins.map(({ client }) => client),
          ),
        );
        return runPlan(session, plan);
      });
      this.failedStarts = 0;
      const isOurDoing = options.purpose === 'search' && session.cluster.clients.some((each) => each.hasSkippedInVain);
      return outcome.verdict === 'fail' && isOurDoing ? await this.runUnhurried(outcome.plan, options) : outcome;
    } catch (error) {
      if (!(error instanceof CallbackError)) throw error;
      if (options.purpose !== 'search' || ++this.failedStarts === MAX_FAILED_STARTS_IN_A_ROW)
        throw new SetupError(error.message);
      return { verdict: 'inconclusive', reason: error.message.split('\n')[0]!, ...session.work };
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

  steadier(plan: ReplicasPlan): Iterable<ReplicasPlan> {
    return steadierPlans(plan, this.spec);
  }

  weigh(plan: ReplicasPlan): number[] {
    return weigh(plan, this.spec);
  }

  describe(plan: ReplicasPlan): string[] {
    return plan.steps.map((step) => describeStep(step, plan));
  }

  script(plan: ReplicasPlan): string {
    return scriptOf(plan, this.spec);
  }

  coverage(): Coverage {
    return coverageOf(this.spec, this.learned, this.tally);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled([...this.sessions].map(({ cluster }) => cluster.close()));
    await this.pool.close();
  }

  /** Runs a failing plan again with all of the app's timers left alone. If it passes so, later plans leave them too. */
  private async runUnhurried(plan: ReplicasPlan, options: RunOptions): Promise<Outcome<ReplicasPlan>> {
    const learned = { ...plan.learned, waitsOutBackOff: true };
    const outcome = await this.run({ ...plan, learned }, { ...options, deadline: undefined });
    if (outcome.verdict !== 'fail') this.learned.waitsOutBackOff = true;
    return outcome;
  }

  /** Closes the session after `body`, and blames the browser or a server for an error if one of them is gone. */
  private async closingAfter<T>(session: Session, body: () => Promise<T>): Promise<T> {
    const { cluster } = session;
    if (this.isClosed) throw new HarnessError('The test ended while its campaign was running.');
    this.sessions.add(session);
    let result: T;
    try {
      result = await body();
    } catch (error) {
      const cause = await cluster.closeAfter(error);
      throw cause instanceof ServerGone ? await withLastSteps(cause, session) : cause;
    } finally {
      this.sessions.delete(session);
    }
    // A failing `teardown` must not hide what the run found.
    const hasFound = (result as Outcome<ReplicasPlan> | undefined)?.verdict === 'fail';
    await cluster.close().catch((error: unknown) => (hasFound ? undefined : Promise.reject(error)));
    return result;
  }
}
