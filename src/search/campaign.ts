import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Counterexample, Failure, Plan } from '../format/counterexample.js';
import { count, listed } from '../format/words.js';
import { Dice, seedFor } from './dice.js';
import type { Coverage, Driver, Failed, Outcome } from './driver.js';
import type { Part, Settings } from './settings.js';

export interface Totals {
  /** Plans searched, not counting shrinking. */
  runs: number;
  /** Steps carried out in those runs, skipped ones aside; for `sim`, events processed. */
  steps: number;
  /** Those of them that were actions and changed the state (`replicas`). */
  actions: number;
}

export interface SearchResult extends Totals {
  counterexample: Counterexample | null;
}

export interface Searched<P extends Plan> {
  totals: Totals;
  coverage: Coverage;
  found?: Failed<P>;
}

// On a slow app, a longer run would leave no budget to shrink it.
const MAX_RUN_MS = 30_000;

/** Runs the plan without faults, then new plans until one fails or a limit is reached. */
export async function searchPlans<P extends Plan>(
  driver: Driver<P>,
  settings: Settings,
  part: Part,
  onProgress: (totals: Totals) => void,
): Promise<Searched<P>> {
  const totals: Totals = { runs: 0, steps: 0, actions: 0 };
  const ignored: string[] = [];
  const inconclusive: string[] = [];
  const endedByIgnored: string[] = [];
  let completeRuns = 0;

  const ignoredInRun = new Set<string>();
  async function ignore(failure: Failure): Promise<boolean> {
    const isKnown = await settings.ignore(failure);
    if (isKnown) ignoredInRun.add(failure.check);
    return isKnown;
  }

  async function counts(outcome: Outcome<P> | undefined): Promise<Failed<P> | undefined> {
    if (outcome?.verdict === 'inconclusive') inconclusive.push(outcome.reason);
    const failed = outcome?.verdict === 'fail' && !(await ignore(outcome.failure)) ? outcome : undefined;
    ignored.push(...ignoredInRun);
    ignoredInRun.clear();
    return failed;
  }

  let found = await counts(await driver.rehearse({ ignore }));
  const deadline = performance.now() + settings.budgetMs;
  // Parts take turns through one sequence of plans, so none is run twice.
  for (let index = part.index; !found && index < settings.runs; index += part.of) {
    onProgress(totals);
    const plan = await driver.generate(await Dice.from(seedFor(settings.seed, index)), index);
    const outcome = await driver.run(plan, {
      purpose: 'search',
      ignore,
      deadline: Math.min(deadline, performance.now() + MAX_RUN_MS),
    });
    totals.runs++;
    totals.steps += outcome.steps;
    totals.actions += outcome.actions;
    found = await counts(outcome);
    if (outcome.verdict === 'fail' && !found) endedByIgnored.push(outcome.failure.check);
    if (outcome.verdict === 'pass' || (outcome.verdict === 'fail' && outcome.isAfterLastStep)) completeRuns++;
    if (performance.now() >= deadline) break;
    // A synchronous driver would otherwise keep out timeouts and Ctrl-C.
    await yieldToEvents();
  }

  const coverage = driver.coverage();
  const warnings = [
    // A search that stopped at a failure has left much untried, and that is no news.
    ...(found ? [] : coverage.warnings),
    ...countedLines(ignored, 'ignored'),
    ...countedLines(inconclusive, 'inconclusive'),
  ];
  const vacuous = completeRuns > 0 ? coverage.vacuous : whyNoRunEnded(endedByIgnored, inconclusive);
  return {
    totals,
    found,
    coverage: { lines: coverage.lines, warnings, vacuous: totals.runs > 0 ? vacuous : undefined },
  };
}

function whyNoRunEnded(ignoredChecks: readonly string[], inconclusive: readonly string[]): string {
  if (ignoredChecks.length === 0) return `every run was inconclusive: ${inconclusive[0]}`;
  const others = inconclusive.length > 0 ? ', or was inconclusive' : '';
  return (
    `every run ended at an ignored failure of ${listed(new Set(ignoredChecks))}${others}, so nothing that would follow ` +
    'it was checked. Until that bug is mended, leave out its check, or the fault or action that brings it about.'
  );
}

function countedLines(reasons: string[], what: string): string[] {
  return [...new Set(reasons)].map(
    (reason) => `${count(reasons.filter((each) => each === reason).length, 'run')} ${what}: ${reason}`,
  );
}
