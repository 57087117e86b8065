import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { count, listed } from '../base/words.js';
import type { Counterexample, Failure, Plan } from '../format/counterexample.js';
import { Counts } from './counts.js';
import { Dice, seedFor } from './dice.js';
import type { Coverage, Driver, Failed, RunOptions } from './driver.js';
import { TimeLimit } from './limits.js';
import { type Ended, RunQueue } from './run-queue.js';
import type { Part, Settings } from './settings.js';

export interface Totals {
  /** Plans searched, not counting shrinking. */
  runs: number;
  /** Steps carried out in those runs, skipped ones aside; for `sim`, events processed. */
  steps: number;
  /** Those of them that were actions and changed the state (`replicas`). */
  actions: number;
}

/** What a search has covered. */
export interface Covered extends Pick<Coverage, 'faults' | 'actions' | 'missing'> {
  /** Nothing is missing. */
  complete: boolean;
}

export interface SearchResult extends Totals {
  /** The first of `counterexamples`. */
  counterexample: Counterexample | null;
  /** One for each distinct bug, and at most `maxFindings`. */
  counterexamples: Counterexample[];
  coverage: Covered;
}

export interface Searched<P extends Plan> {
  totals: Totals;
  coverage: Coverage;
  /** The failure that ended the search. */
  found?: Failed<P>;
}

/** Whoever keeps a search's failures. */
export interface Keeper<P extends Plan> {
  /** The new failures that wait to be dealt with, first plan first. Told as soon as a run ends with one. */
  onSeen(failures: Failed<P>[], isRehearsal: boolean): void;
  /** With this, the search goes on past a failure. */
  past?: {
    isFound(failure: Failure): boolean;
    /** Deals with a failure while no run is under way and the clock stands still. True if the search is to go on. */
    take(failed: Failed<P>, isRehearsal: boolean): Promise<boolean>;
  };
}

/** `missing` is given once only that keeps the search going. */
type OnProgress = (totals: Totals, missing?: string[]) => void;

const STUCK = 'The search ended at the run without faults, which cannot get past its failure.';

/** Runs the plan without faults, then new plans until one fails or a limit is reached. */
export function searchPlans<P extends Plan>(
  driver: Driver<P>,
  settings: Settings,
  part: Part,
  onProgress: OnProgress,
  keeper: Keeper<P> = { onSeen() {} },
): Promise<Searched<P>> {
  return new Search(driver, settings, keeper).run(part, onProgress);
}

class Search<P extends Plan> {
  private readonly totals: Totals = { runs: 0, steps: 0, actions: 0 };
  private readonly limit: TimeLimit;
  private readonly queue: RunQueue<P>;
  /** How many runs had each remark. */
  private readonly remarks = new Counts();
  private readonly endedByIgnored = new Set<string>();
  private knownCoverage?: Coverage;
  private firstDoubt?: string;
  private hasRunEnded = false;
  private isStuck = false;

  constructor(
    private readonly driver: Driver<P>,
    private readonly settings: Settings,
    private readonly keeper: Keeper<P>,
  ) {
    this.queue = new RunQueue(!keeper.past, () => keeper.onSeen(this.queue.failures, false));
    this.limit = new TimeLimit(settings.budgetMs, {
      coverage: () => this.coverage.missing.length > 0,
      proof: () => {
        const { vacuous, untested } = this.coverage;
        return !this.hasRunEnded || !!(vacuous ?? untested);
      },
    });
  }

  async run(part: Part, onProgress: OnProgress): Promise<Searched<P>> {
    const found = (await this.rehearse()) ?? (await this.runPlans(part, onProgress).finally(() => this.queue.abort()));
    const { totals } = this;
    const { vacuous, untested, unmet, leftOut = [], ...coverage } = this.driver.coverage();
    const warnings = [
      // A search that stopped at a failure has left much untried, and that is no news.
      ...(found ? [] : coverage.warnings),
      ...(this.isStuck ? [STUCK] : []),
      ...Object.entries(this.remarks.record).map(([remark, runs]) => `${count(runs, 'run')} ${remark}`),
    ];
    const missing = [...(totals.runs > 0 ? [] : ['no plan was run']), ...leftOut, ...coverage.missing];
    const doubts = totals.runs > 0 &&
      !found && {
        vacuous: this.hasRunEnded ? vacuous : this.whyNoRunEnded(),
        untested,
        unmet: this.limit.isExhausted ? unmet : undefined,
      };
    return { totals, found, coverage: { ...coverage, missing, warnings, ...doubts } };
  }

  /** Made at most once for each plan that may start: in a fast campaign, its cost counts. */
  private get coverage(): Coverage {
    return (this.knownCoverage ??= this.driver.coverage());
  }

  /** Gives the failure that ends the search. */
  private async rehearse(): Promise<Failed<P> | undefined> {
    for (;;) {
      const remarks = new Set<string>();
      const isKnown = this.askerFor(remarks);
      const failed = await this.driver.rehearse({ ignore: isKnown });
      this.limit.endRehearsal();
      const isNew = failed && !(await isKnown(failed.failure));
      this.count(remarks);
      // What a driver learns from half a rehearsal may be wrong.
      this.isStuck = !!failed && !isNew && !!this.keeper.past?.isFound(failed.failure);
      if (!isNew) return this.isStuck ? failed : undefined;
      if (!(await this.goesPast(failed, true))) return failed;
    }
  }

  /** Gives the failure that ends the search. */
  private async runPlans(part: Part, onProgress: OnProgress): Promise<Failed<P> | undefined> {
    const { driver, settings, queue, limit } = this;
    // Parts take turns through one sequence of plans, so none is run twice.
    let index = part.index;
    const mayStart = (): boolean => {
      this.knownCoverage = undefined;
      const hasRoom = queue.length < (driver.width ?? 1) && queue.failures.length === 0;
      return hasRoom && index < settings.runs && (index === part.index || limit.hasTime);
    };
    for (;;) {
      for (; mayStart(); index += part.of) {
        onProgress(this.totals, limit.isOvertime ? this.coverage.missing : undefined);
        const plan = await driver.generate(await Dice.from(seedFor(settings.seed, index)), index);
        queue.start((signal) => this.runPlan(plan, signal));
      }
      if (queue.length === 0) return undefined;
      const ended = await queue.first();
      this.add(ended);
      const { failed } = ended;
      // An earlier run's failure may have been shrunk since this one ended.
      if (failed && !this.keeper.past?.isFound(failed.failure) && !(await this.goesPast(failed, false))) return failed;
      queue.dropFirst();
      // A synchronous driver would otherwise keep out timeouts and Ctrl-C.
      await yieldToEvents();
    }
  }

  private async runPlan(plan: P, signal: AbortSignal): Promise<Ended<P>> {
    const remarks = new Set<string>();
    const ignore = this.askerFor(remarks);
    const outcome = await this.driver.run(plan, { purpose: 'search', ignore, signal, ...this.limit.deadlines() });
    const isNew = outcome.verdict === 'fail' && !signal.aborted && !(await ignore(outcome.failure));
    return { outcome, remarks, failed: isNew ? outcome : undefined };
  }

  private async goesPast(failed: Failed<P>, isRehearsal: boolean): Promise<boolean> {
    const { past } = this.keeper;
    await this.queue.rest();
    this.keeper.onSeen(isRehearsal ? [failed] : this.queue.failures, isRehearsal);
    return !!past && this.limit.aside(() => past.take(failed, isRehearsal));
  }

  /** The `ignore` of one run. */
  private askerFor(remarks: Set<string>): NonNullable<RunOptions['ignore']> {
    return async (failure) => {
      const isIgnored = await this.settings.ignore(failure);
      if (!isIgnored && !this.keeper.past?.isFound(failure)) return false;
      remarks.add(`${isIgnored ? 'ignored' : 'met a counterexample again'}: ${failure.check}`);
      return true;
    };
  }

  private add({ outcome, failed, remarks }: Ended<P>): void {
    this.totals.runs++;
    this.totals.steps += outcome.steps;
    this.totals.actions += outcome.actions;
    if (outcome.verdict === 'pass') this.hasRunEnded = true;
    if (outcome.verdict === 'fail' && !failed) this.endedByIgnored.add(outcome.failure.check);
    if (outcome.verdict === 'inconclusive') {
      this.firstDoubt ??= outcome.reason;
      remarks.add(`inconclusive: ${outcome.reason}`);
    }
    this.count(remarks);
  }

  private count(remarks: Set<string>): void {
    for (const remark of remarks) this.remarks.add(remark);
  }

  private whyNoRunEnded(): string {
    if (this.endedByIgnored.size === 0) return `every run was inconclusive: ${this.firstDoubt}`;
    const others = this.firstDoubt === undefined ? '' : ', or was inconclusive';
    return (
      `every run ended at an ignored failure of ${listed(this.endedByIgnored)}${others}, so nothing that would follow ` +
      'it was checked. Until that bug is mended, leave out its check, or the fault or action that brings it about.'
    );
  }
}
