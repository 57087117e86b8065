import { SetupError } from '../../base/errors.js';
import { count, listed } from '../../base/words.js';
import { Counts } from '../../search/counts.js';
import type { Coverage, Outcome } from '../../search/driver.js';
import { neverFired, neverFiredLines } from '../../search/fault-choice.js';
import type { FaultKind } from '../replay/faults.js';
import { actionOf } from './actions.js';
import type { EventRange } from './bulk.js';
import { type TapOptions, hasRules, keepsMeaning } from './options.js';
import type { LastRun, PlanRunner } from './plan-runner.js';
import type { Goal, TapPlan } from './plan.js';
import type { Planner } from './planner.js';

// Enough for each key place, and then for one try after each other action.
const TRIES_AT_PLACES = 8;
const PLACES = new Intl.ListFormat('en-GB', { type: 'disjunction' });

/** What a campaign's runs have covered. */
export class TapCoverage {
  private readonly fired: Counts<FaultKind>;
  private readonly ran: Counts;
  private readonly threw = new Counts();
  /** For each kind of step that fired: whether a run with it reached a verdict, and else why not. */
  private readonly doubts = new Map<string, string[] | 'decided'>();

  constructor(
    private readonly options: TapOptions<unknown>,
    private readonly faults: FaultKind[],
  ) {
    this.fired = new Counts(faults);
    this.ran = new Counts(Object.keys(options.actions ?? {}));
  }

  /** Throws once an action has thrown so often that it will never do otherwise. */
  add({ fired, errors }: LastRun, outcome: Outcome<TapPlan>): void {
    const done = fired.filter((step) => !errors.has(step));
    for (const step of done) {
      if (step.kind === 'action') this.ran.add(step.name!);
      else this.fired.add(step.kind);
    }
    for (const name of new Set(done.map((step) => (step.kind === 'action' ? `"${step.name}"` : step.kind)))) {
      const reasons = this.doubts.get(name) ?? [];
      const isOpen = reasons !== 'decided' && outcome.verdict === 'inconclusive';
      // An action that threw leaves the others of its run unjudged, by no fault of theirs.
      if (errors.size === 0) this.doubts.set(name, isOpen ? [...reasons, outcome.reason] : 'decided');
    }
    for (const [step, { message }] of errors) {
      const name = step.kind === 'action' ? step.name! : step.kind;
      this.threw.add(name);
      if (this.ran.of(name) === 0 && this.threw.of(name) >= TRIES_AT_PLACES + Object.keys(this.ran.record).length)
        throw new SetupError(
          `${message}\n\nIt has failed at each of the ${this.threw.of(name)} places where it was tried.`,
        );
    }
  }

  /** Each throw costs a timeout. */
  weightOf(action: string): number {
    return (this.ran.of(action) + 1) / (this.ran.of(action) + 1 + 5 * this.threw.of(action));
  }

  /** The faults that the streams can have, and have not had yet. */
  awaited(planner: Planner | undefined): FaultKind[] {
    return planner?.kinds.filter((kind) => this.fired.of(kind) === 0) ?? [];
  }

  report(planner: Planner | undefined, runner: PlanRunner | undefined): Coverage {
    const { options, faults, fired, ran } = this;
    const places = planner?.missingPlaces ?? [];
    const reloads = runner?.reloads ?? 0;
    const bulk = runner?.wired.bulk;
    const nearMisses = runner?.wired.tape.nearMisses;
    const isJudged = hasRules(options);
    const unjudged = isJudged ? [] : faults.filter((kind) => !keepsMeaning({ kind }));
    const unjudgedActions = Object.keys(isJudged ? {} : (options.actions ?? {})).flatMap((name) =>
      actionOf(options, name).sameResult ? [] : `"${name}"`,
    );
    const unfired = neverFired(this.awaited(planner), 'Use a shorter tape');
    const idle = ran.zeros.map((name) => `"${name}"`);
    const warnings = [
      unjudged.length > 0 &&
        `With no invariants, ${listed(unjudged)} can only show a page that throws, goes blank or never rests.`,
      unjudgedActions.length > 0 &&
        `With no invariants, \`always\` or \`sameResult\`, ${listed(unjudgedActions)} can only show a page that throws.`,
      runner?.baseline.isStable === false &&
        'The server answers differently each time, so `sameResult` was not checked.',
      reloads > 0 && `The page was reloaded ${count(reloads, 'time')}, because a run had left it broken.`,
    ];
    const hasDoneNothing = fired.isEmpty && ran.isEmpty && faults.length + ran.zeros.length > 0;
    return {
      faults: fired.record,
      actions: ran.record,
      missing: [...unfired.missing, ...ran.zeros.map((name) => `${name} never ran`), ...inWords(planner?.goals ?? [])],
      unmet:
        unfired.unmet ??
        (idle.length > 0
          ? `${listed(idle)} never ran. Check that its \`when\` is true at some time in mid-stream.`
          : undefined),
      lines: [
        ...(runner ? [`Streams: ${listed(runner.endpoints)}`] : []),
        ...fired.lines('Faults fired'),
        ...ran.lines('Actions'),
        ...(bulk
          ? [
              `The stream is long, so events far from a plan's steps came ${bulk.merges ? 'merged into one' : 'in one chunk'}`,
            ]
          : []),
        ...(places.length > 0 ? [`The tape has no place for a chunk to end ${places.join(', or ')}`] : []),
      ],
      warnings: [
        ...neverFiredLines(fired.zeros),
        ...(nearMisses?.lines() ?? []),
        ...warnings.filter((each) => each !== false),
      ],
      vacuous:
        nearMisses?.complaint() ??
        (hasDoneNothing ? `no ${faults.length > 0 ? 'fault ever fired' : 'action ever ran'}.` : this.undecided(runner)),
    };
  }

  /** Says so if a kind of step was never judged. Beside others that were, one such run may be bad luck, unless it missed the tape. */
  private undecided(runner: PlanRunner | undefined): string | undefined {
    const isAnyDecided = [...this.doubts.values()].includes('decided');
    for (const [name, reasons] of this.doubts) {
      // It is on by default, and a tape cannot judge it on a page that loads its data again when it is shown.
      if (reasons === 'decided' || (name === 'hide' && isAnyDecided)) continue;
      if (!isAnyDecided || reasons.length > 1 || runner?.hasMissed)
        return `every run with ${name} was inconclusive: ${reasons[0]}`;
    }
    return undefined;
  }
}

function inWords(goals: readonly Goal[]): string[] {
  const places = new Map<string, Set<string>>();
  const ranges: EventRange[] = [];
  for (const goal of goals) {
    const last = ranges.at(-1);
    if ('action' in goal) places.set(goal.action, (places.get(goal.action) ?? new Set<string>()).add(goal.where));
    else if (last?.stream === goal.stream && last.until === goal.from) last.until = goal.until;
    else ranges.push({ ...goal });
  }
  return [
    ...Array.from(places, ([action, where]) => `${action} was not tried ${PLACES.format(where)}`),
    ...ranges.map(
      ({ stream, from, until }) => `events ${from} to ${until - 1} of stream ${stream} never came one at a time`,
    ),
  ];
}
