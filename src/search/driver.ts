import type { BrowserContext } from '@playwright/test';
import type { Failure, FixtureKind, Plan } from '../format/counterexample.js';
import type { Dice } from './dice.js';
import type { Arbitrary } from './drawn.js';

/**
 * All that the search needs from a fixture: how to make, run, simplify and describe its own plans.
 * A plan is plain JSON. Users' values in it are `encode`d, and decoded in every run, so a replay cannot differ.
 */
export interface Driver<P extends Plan> {
  readonly kind: FixtureKind;
  /** A plan always has the same outcome, so nothing needs repeating. */
  readonly deterministic: boolean;
  /** How many runs may be under way side by side. It may change after any run. Default: 1. */
  readonly width?: number;
  /** Those that its plans' values are drawn from, to make again a value that was stored without its secrets. */
  readonly arbitraries?: readonly Arbitrary<unknown>[];
  /** The run without faults, once before a search. Throws a SetupError for a mistake in the options. */
  rehearse(options?: RehearsalOptions): Promise<Failed<P> | undefined>;
  /** The campaign's plan number `index`, from 0. The same dice give the same plan. */
  generate(dice: Dice, index: number): P | Promise<P>;
  /** Runs any subset of a plan's steps. It must work with no `rehearse` before it, as in a retry or a replay. */
  run(plan: P, options: RunOptions): Outcome<P> | Promise<Outcome<P>>;
  /** Checks a plan that was read from `file`, against its schema and against today's options. */
  revive(plan: Plan, file: string): P;
  /** A fault's name, or `action`. The shrinker tries to drop all steps of one kind at once. */
  kindOf(step: P['steps'][number]): string;
  /** Ways to simplify a plan besides removing steps. */
  readonly passes: readonly Pass<P>[];
  /** Bold guesses, tried before any step is removed: each costs a run, and may save many. */
  guesses?(plan: P): AsyncIterable<P>;
  /** Equal for plans that differ only in trimmings. Steps that one could not do without are not dropped from the other. */
  outlineOf?(plan: P): string;
  /** For a result that fails only at times: much the same plan, with its timing pinned down in one way or another. */
  steadier?(plan: P): Iterable<P>;
  /** Orders plans with equally many steps: the lower list, compared item by item, is simpler. */
  weigh(plan: P): number[];
  /** The plan in plain words, a line for each thing that happens. */
  describe(plan: P): string[];
  /** The plan as a scripted test, if one can play it. */
  script?(plan: P): string | undefined;
  /** What the runs with the purpose `search` have covered so far. It is asked after every run, so it must be cheap. */
  coverage(): Coverage;
  /** Told of each minimal finding that the campaign goes on past, so that later plans steer away from it. */
  avoid?(failed: Failed<P>): void;
  /** The name under which an action counts when findings are compared. */
  sameAction?(name: string): string;
  close?(): Promise<void>;
}

export interface RunOptions {
  /**
   * - `search`: a new plan. It counts for the coverage.
   * - `shrink`: a candidate. It may use shorter waits, and needs no trace.
   * - `confirm`: a replay with the full waits. A failure has its trace.
   */
  purpose: 'search' | 'shrink' | 'confirm';
  /** The only check that matters to this run. Those that rank after it may be left out. */
  hunting?: string;
  /** Known failures. A run may ask, and go on past one that would hide all others: it can then still pass. */
  ignore?: (failure: Failure) => boolean | Promise<boolean>;
  /** Given for the one replay that the user sees in Playwright's report. */
  stage?: Stage;
  /** When the budget ends, on the clock of `performance.now()`. A long run may wrap up early after it. */
  deadline?: number;
  /** No earlier than `deadline`. It stands in for that while no fault has fired, so that a short budget still tests some. */
  lastDeadline?: number;
  /** Aborted once the result is no longer wanted. The run then ends soon, as inconclusive, and counts for nothing. */
  signal?: AbortSignal;
  /** A sign of life, from a run that may take minutes. */
  onStep?: () => void;
}

export type RehearsalOptions = Pick<RunOptions, 'ignore' | 'onStep'>;

export interface Stage {
  /** Shows `body` as a step of the test. */
  step<T>(title: string, body: () => Promise<T>): Promise<T>;
  /** Puts a context into the report's trace, from now on: after its login. Call the returned function before the context closes. */
  trace(context: BrowserContext): Promise<() => Promise<void>>;
}

export type Outcome<P extends Plan> = Passed | Inconclusive | Failed<P>;

interface Work {
  /** Steps carried out, skipped ones aside; for `sim`, events processed. */
  steps: number;
  /** Those of them that were actions and changed the state. */
  actions: number;
}

export interface Passed extends Work {
  verdict: 'pass';
  /** The indices of the steps that were skipped, or whose fault touched nothing. Only a `confirm` run has to give them. */
  unfired?: number[];
}

export interface Inconclusive extends Work {
  verdict: 'inconclusive';
  reason: string;
}

export interface Failed<P extends Plan> extends Work {
  verdict: 'fail';
  failure: Failure;
  /** The plan that fails so: the one that ran, or less of it, or with the faults that fired as explicit steps. */
  plan: P;
  /** Tells apart failures of one check, such as two uncaught errors. A candidate must have the same. */
  signature?: string;
  /** Lines that show the failure, such as a diff. */
  detail?: string;
  /** The likely cause, if that may be a mistake in the set-up. */
  hint?: string;
  /** The text of trace.jsonl. */
  trace?: string;
}

export interface Coverage {
  /** How often each enabled fault fired, zeros included. */
  faults: Record<string, number>;
  /** How often each action ran. */
  actions: Record<string, number>;
  /** What has yet to happen, in words. With none, the coverage is complete. */
  missing: string[];
  /** What cannot happen here, in words. It counts as missing, but keeps no search going. */
  leftOut?: string[];
  /** Why a campaign that ends at the time limit must fail, and what to set: a fault that could have fired never did. */
  unmet?: string;
  lines: string[];
  warnings: string[];
  /** Why the campaign proved nothing, if so. It then fails. */
  vacuous?: string;
  /** Why it proved nothing although its runs were sound, as when no fault fired. `fuzz` then fails, and `search` warns. */
  untested?: string;
}

export interface Shrinking<P extends Plan> {
  /** The simplest failing plan so far. */
  readonly best: P;
  /** Runs a candidate, unless it is no simpler or was tried. True if it became `best`. */
  attempt(candidate: P): Promise<boolean>;
  /** Attempts them in order, side by side if the driver can. Gives the place of the one that became `best`, or -1. */
  attemptFirst(candidates: Iterable<P> | AsyncIterable<P>): Promise<number>;
  /** For a pass that does long work of its own between attempts. */
  hasTime(): boolean;
}

export type Pass<P extends Plan> = (shrinking: Shrinking<P>) => Promise<void>;
