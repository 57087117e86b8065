import type { BrowserContext, Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { listed } from '../../base/words.js';
import type { Plan } from '../../format/counterexample.js';
import { validated } from '../../format/schema.js';
import { parseTape } from '../../format/tape-file.js';
import type { Tape } from '../../format/tape.js';
import type { Dice } from '../../search/dice.js';
import type { Coverage, Driver, Failed, Outcome, RehearsalOptions, RunOptions } from '../../search/driver.js';
import { chosenFaults } from '../../search/fault-choice.js';
import { noop } from '../noop.js';
import { learnOwnSecrets, redactTape } from '../tape/redact.js';
import { loadTape } from '../tape/store.js';
import { learnBaseline } from './baseline.js';
import { TapCoverage } from './coverage.js';
import { OnTheWay } from './on-the-way.js';
import { FAULTS, type TapOptions, type Tunings, checkOptions, keepsMeaning } from './options.js';
import { PausePlanner } from './pause-planner.js';
import { PlanRunner } from './plan-runner.js';
import { type Step, type TapPlan, eventByEvent } from './plan.js';
import { Planner } from './planner.js';
import { recordRealRun } from './real-run.js';
import { scriptOf } from './script.js';
import { passesFor, weigh } from './simplify.js';
import { storyOf } from './story.js';
import { type Project, WiredPage } from './wired-page.js';

interface Loaded {
  tape: Tape;
  name: string;
}

// A run that sends a range of events one at a time should take about this long, with a look at the page after each.
const RANGE = { ms: 2500, lookMs: 20, leastEvents: 10, mostEvents: 100 };

export class TapDriver implements Driver<TapPlan> {
  readonly kind = 'tap';
  readonly deterministic = false;
  readonly passes = passesFor((plan) => this.tapeOf(plan).tape);
  readonly weigh = weigh;
  /** By the text that a plan carries. The tape of the options has none. */
  private readonly tapes = new Map<string | undefined, Loaded>();
  private readonly faults: Partial<Tunings>;
  private readonly covered: TapCoverage;
  private page: Page | undefined;
  private wired: WiredPage | undefined;
  private current: { runner: PlanRunner; loaded: Loaded } | undefined;
  /** `blank` is the plan with no steps. */
  private search: { planner: Planner; blank: TapPlan } | undefined;

  constructor(
    private readonly options: TapOptions<unknown>,
    private readonly context: BrowserContext,
    private readonly project: Project = {},
  ) {
    checkOptions(options);
    this.faults = chosenFaults(FAULTS, options.faults);
    this.covered = new TapCoverage(options, Object.keys(this.faults) as (keyof Tunings)[]);
    if (options.live) learnOwnSecrets(options.redact);
    if (options.tape === undefined) return;
    const { tape, name } = loadTape(options.tape);
    // Its bytes end up in reports, and one that was made in memory has not been redacted yet.
    this.tapes.set(undefined, { tape: eventByEvent(redactTape(tape, options.redact)), name });
  }

  async rehearse({ ignore }: RehearsalOptions = {}): Promise<Failed<TapPlan> | undefined> {
    const { options, faults } = this;
    const blank: TapPlan = { steps: [], ...(options.live && { live: true }) };
    if (options.tape === undefined) {
      await this.unwire();
      blank.tape = await recordRealRun(await this.openPage(), options, this.project.baseURL);
    }
    const runner = await this.runnerFor(blank, true);
    if (runner.wired.bulk) blank.bulk = runner.wired.bulk;
    const planner = this.plannerFor(runner);
    this.search = { planner, blank };
    if (planner.kinds.length === 0 && Object.keys(faults).length > 0 && !options.actions) {
      throw new SetupError(
        `${listed(Object.keys(faults))} cannot change ${listed(runner.endpoints)}: rechunk needs an HTTP body, and lineEndings needs SSE. Choose other "faults", such as drop or cut.`,
      );
    }
    const complaint = runner.wired.tape.nearMisses.complaint();
    // After an action, or a fault that loses data, the page may yet ask for that stream.
    if (complaint && !options.actions && planner.kinds.every((kind) => keepsMeaning({ kind })))
      throw new SetupError(complaint);
    // Every check applies to the stream as it is, too. With none of the user's and no error so far, that is settled.
    if (!options.invariants && !OnTheWay.isWanted(options) && !runner.baseline.hasErrors) return undefined;
    const outcome = await runner.run(blank, { purpose: 'search', ignore });
    const hint = 'This happens with no fault at all, when the stream is delivered one event at a time.';
    if (outcome.verdict === 'fail') return { ...outcome, hint };
    if (Object.keys(options.always ?? {}).length > 0 && runner.last.statesSeen === 0) {
      throw new SetupError(
        '`always` has nothing to check, since `read` gives nothing until the stream has ended. Let `read` give what the page shows now, without waiting for the answer.',
      );
    }
    return undefined;
  }

  generate(dice: Dice, index: number): TapPlan {
    const { planner, blank } = this.search!;
    const { steps, except } = planner.plan(dice, index, this.covered.awaited(planner));
    return { ...blank, steps, ...(except && { bulk: { ...blank.bulk, except } }) };
  }

  async run(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    const { stage, purpose } = options;
    if (stage) {
      const runner = await stage.step('Learn what the stream should give', () => this.runnerFor(plan));
      const stopTracing = await stage.trace(runner.wired.page.context());
      const title = this.describe(plan).slice(0, 3).join(' ') || 'Play the stream with no fault';
      return stage.step(title, () => runner.run(plan, options)).finally(stopTracing);
    }
    const runner = await this.runnerFor(plan);
    const outcome = await runner.run(plan, options);
    if (purpose !== 'search') return outcome;
    const { fired, needsServer } = runner.last;
    // Each further run with it would only wait out its grace.
    if (needsServer && fired.every(keepsMeaning)) this.search?.planner.leaveOut('hide');
    this.covered.add(runner.last, outcome);
    return outcome;
  }

  revive(stored: Plan, file: string): TapPlan {
    const plan = validated<TapPlan>('tap-plan', stored, `The plan in ${file}`);
    const { actions = {}, live } = this.options;
    if (plan.live && !live) throw new SetupError(`${file} was found with "live", which this call does not have.`);
    const { tape, name } = this.tapeOf(plan, file);
    for (const step of plan.steps) {
      if (step.stream >= tape.streams.length)
        throw new SetupError(`${file} has a step in stream ${step.stream}, which ${name} does not have.`);
      if (step.kind === 'action' && !Object.hasOwn(actions, step.name ?? ''))
        throw new SetupError(`${file} has the action "${step.name}", which this call does not have.`);
    }
    return plan;
  }

  kindOf(step: Step): string {
    return step.kind === 'rechunk' && step.until ? 'join' : step.kind;
  }

  describe(plan: TapPlan): string[] {
    return storyOf(plan, this.tapeOf(plan).tape);
  }

  script(plan: TapPlan): string | undefined {
    return scriptOf(plan, this.options);
  }

  coverage(): Coverage {
    return this.covered.report(this.search?.planner, this.current?.runner);
  }

  async close(): Promise<void> {
    await this.unwire();
    if (!this.options.page) await this.page?.close().catch(noop);
  }

  private plannerFor({ wired, baseline }: PlanRunner): Planner {
    const { options, covered } = this;
    const streams = new Map([...baseline.streams].map((index) => [index, wired.streams[index]!]));
    const affordable = Math.round(RANGE.ms / (RANGE.lookMs + baseline.eventMs));
    return new Planner(streams, this.faults, {
      pauses: new PausePlanner(streams, Object.keys(options.actions ?? {}), (name) => covered.weightOf(name)),
      looksOnTheWay: OnTheWay.isWanted(options),
      rangeEvents: wired.bulk && Math.max(RANGE.leastEvents, Math.min(RANGE.mostEvents, affordable)),
      isLive: options.live,
    });
  }

  private tapeOf({ tape: text }: TapPlan, file = 'the plan'): Loaded {
    if (!this.tapes.has(text)) {
      if (text === undefined) throw new SetupError(`${file} was found with a tape, and this call has no "tape".`);
      this.tapes.set(text, { tape: eventByEvent(parseTape(text, `The tape in ${file}`)), name: 'the recorded run' });
    }
    return this.tapes.get(text)!;
  }

  private async runnerFor(plan: TapPlan, checksOracle = false): Promise<PlanRunner> {
    const loaded = this.tapeOf(plan);
    if (this.current?.loaded === loaded && !this.wired!.live === !plan.live) return this.current.runner;
    await this.unwire();
    this.wired = new WiredPage(await this.openPage(), loaded.tape, loaded.name, this.options, this.project, plan.live);
    await this.wired.open();
    const baseline = await learnBaseline(this.wired, checksOracle);
    const runner = new PlanRunner(this.wired, baseline, (each) => this.describe(each));
    this.current = { runner, loaded };
    return runner;
  }

  private async openPage(): Promise<Page> {
    return (this.page ??= this.options.page ?? (await this.context.newPage()));
  }

  private async unwire(): Promise<void> {
    this.current = undefined;
    await this.wired?.close();
  }
}
