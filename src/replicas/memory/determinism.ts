import { SetupError } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { CallbackError } from '../../browser/callback.js';
import { firstDifference, isRerunDue } from '../../search/same-trace.js';
import { traceOf } from '../history/trace.js';
import type { ReplicasPlan } from '../plan/plan.js';
import { openClients, runPlan } from '../run/run-plan.js';
import type { Runs } from '../run/runs.js';
import type { Escapes } from './escapes.js';
import { withOneRunId } from './run-ids.js';

const ADVICE =
  'Look for a variable that outlives a run, such as a counter, a cache or the pool of an id library, and make it anew ' +
  'in `serve` or `open`. Or a module that was loaded too early has kept the real `Date.now` or `Math.random`: load it ' +
  'with `await import()` inside those callbacks.';

/** Runs plans again, and throws if their traces differ. */
export class Determinism {
  private searched = 0;
  private reruns = 0;
  private last?: { plan: ReplicasPlan; trace: string | CallbackError };
  /** Where two runs that did the same sent different bytes. */
  private otherBytes?: string;

  constructor(
    private readonly runs: Runs,
    private readonly escapes: Escapes,
  ) {}

  get lines(): string[] {
    return this.reruns > 0 ? [`${count(this.reruns, 'run')} repeated, with the same events`] : [];
  }

  get warnings(): string[] {
    const consequence = 'Verdicts repeat, but traces not byte for byte. A counter in a module is the usual cause.';
    return this.otherBytes
      ? [`The bytes of a message are not the same in each run. ${consequence} ${this.otherBytes}`]
      : [];
  }

  async sample(plan: ReplicasPlan): Promise<void> {
    if (isRerunDue(++this.searched)) await this.check(plan);
  }

  async check(plan: ReplicasPlan): Promise<void> {
    const trace = await this.traceOf(plan);
    this.compare(trace, await this.traceOf(plan));
    // Two runs in a row may read the same second off a real clock, so the last sample runs once more.
    if (this.last) this.compare(this.last.trace, await this.traceOf(this.last.plan));
    this.last = { plan, trace };
    this.reruns++;
  }

  /** The trace of one more run, or the error of the callback that stopped it. */
  traceOf(plan: ReplicasPlan): Promise<string | CallbackError> {
    const trace = this.runs
      .with(plan.learned, { purpose: 'confirm', fires: 'none', seed: plan.seed }, async (run) => {
        await openClients(run, plan);
        await runPlan(run, plan);
        return withOneRunId(traceOf(run.history));
      })
      .catch((error: unknown) => (error instanceof CallbackError ? error : Promise.reject(error)));
    return this.escapes.watch(trace);
  }

  /** Servers number their connections in a module's variable, which is harmless unless something else follows from it. */
  private compare(first: string | CallbackError, second: string | CallbackError): void {
    if (typeof first !== 'string' || typeof second !== 'string') return assertSameError(first, second);
    if (first === second) return;
    const difference = firstDifference(withoutBytes(first), withoutBytes(second));
    if (difference) throw new SetupError(`The simulation is not deterministic. ${difference}\n${ADVICE}`);
    this.otherBytes ??= firstDifference(first, second);
  }
}

/** If both runs threw alike, the run that counts tells of it. */
function assertSameError(...results: (string | CallbackError)[]): void {
  const errors = results.filter((result) => result instanceof CallbackError);
  if (errors.length === 2 && new Set(errors.map(({ message }) => withOneRunId(message))).size === 1) return;
  const cause = errors[0]!;
  const words = `Two runs of one seed ended differently. In one, ${cause.message}`;
  throw new SetupError(`The simulation is not deterministic. ${words}\n${ADVICE}`, { cause });
}

function withoutBytes(trace: string): string {
  return trace.replace(/^.*"type":"send".*$/gm, (line) =>
    JSON.stringify({ ...(JSON.parse(line) as object), data: undefined, bytes: undefined }),
  );
}
