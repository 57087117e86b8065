import type { RunOptions } from './driver.js';

const DEFAULT_MIN_MS = 20_000;
export const DEFAULT_MAX_MS = 300_000;
// On a slow app, a longer run would leave no budget to shrink it.
const MAX_RUN_MS = 30_000;

/** What a search still lacks. Each is asked only where it decides something. */
export interface Lacks {
  /** Its coverage is not complete. */
  coverage(): boolean;
  /** It would fail now, as having proved nothing. */
  proof(): boolean;
}

/** How long a search goes on. With no budget, that depends on its coverage. */
export class TimeLimit {
  private start = performance.now();
  private rehearsalMs = 0;

  constructor(
    private readonly budgetMs: number | undefined,
    private readonly lacks: Lacks,
  ) {}

  /** A search with no budget has had its least time. */
  get isOvertime(): boolean {
    return this.budgetMs === undefined && this.elapsedMs >= DEFAULT_MIN_MS;
  }

  /** A search with no budget has had all its time. */
  get isExhausted(): boolean {
    return this.budgetMs === undefined && this.elapsedMs >= DEFAULT_MAX_MS;
  }

  get hasTime(): boolean {
    const { elapsedMs } = this;
    return elapsedMs < this.leastMs || elapsedMs < this.allowedMs || (elapsedMs < this.lastMs && this.lacks.proof());
  }

  /** For a run that starts now. */
  deadlines(): Pick<RunOptions, 'deadline' | 'lastDeadline'> {
    const { start, allowedMs, lastMs } = this;
    const cap = performance.now() + MAX_RUN_MS;
    return {
      deadline: Math.min(cap, start + allowedMs),
      lastDeadline: Math.min(cap, start + Math.max(allowedMs, lastMs)),
    };
  }

  endRehearsal(): void {
    this.rehearsalMs = this.elapsedMs;
  }

  /** Stops the clock for `work`. */
  async aside<T>(work: () => Promise<T>): Promise<T> {
    const from = performance.now();
    return work().finally(() => (this.start += performance.now() - from));
  }

  private get elapsedMs(): number {
    return performance.now() - this.start;
  }

  private get leastMs(): number {
    return this.budgetMs ?? DEFAULT_MIN_MS;
  }

  private get allowedMs(): number {
    return this.budgetMs === undefined && this.lacks.coverage() ? DEFAULT_MAX_MS : this.leastMs;
  }

  /** A slow run without faults must not leave so little of the budget that the test turns red. */
  private get lastMs(): number {
    return this.rehearsalMs + this.leastMs;
  }
}
