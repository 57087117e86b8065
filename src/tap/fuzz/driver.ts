import type { BrowserContext, Page } from '@playwright/test';
import type { Plan } from '../../format/counterexample.js';
import { SetupError } from '../../format/errors.js';
import { validated } from '../../format/schema.js';
import { parseTape } from '../../format/tape-file.js';
import type { Tape } from '../../format/tape.js';
import { count, listed } from '../../format/words.js';
import type { Dice } from '../../search/dice.js';
import type { Coverage, Driver, Failed, Outcome, RehearsalOptions, RunOptions } from '../../search/driver.js';
import { chosenFaults, neverFiredLines } from '../../search/fault-choice.js';
import { noop } from '../noop.js';
import type { FaultKind } from '../replay/faults.js';
import { endpointsOf } from '../tape/catalogue.js';
import { redactTape } from '../tape/redact.js';
import { loadTape } from '../tape/store.js';
import { learnBaseline } from './baseline.js';
import { Bench } from './bench.js';
import { recordLiveTape } from './live-tape.js';
import { FAULTS, type TapOptions, checkOptions, keepsMeaning } from './options.js';
import { type Step, type TapPlan, eventByEvent } from './plan.js';
import { Planner } from './planner.js';
import { Rig } from './rig.js';
import { scriptOf } from './script.js';
import { passesFor, weigh } from './simplify.js';
import { storyOf } from './story.js';

interface Loaded {
  tape: Tape;
  name: string;
}

export class TapDriver implements Driver<TapPlan> {
  readonly kind = 'tap';
  readonly deterministic = false;
  readonly passes = passesFor((plan) => this.tapeOf(plan).tape);
  readonly weigh = weigh;
  /** By the text that a plan carries. The tape of the options has none. */
  private readonly tapes = new Map<string | undefined, Loaded>();
  private readonly fired = new Map<FaultKind, number>();
  /** For each kind of fault that fired: whether a run with it reached a verdict, and else why not. */
  private readonly doubts = new Map<FaultKind, string[] | 'decided'>();
  private page: Page | undefined;
  private rig: Rig | undefined;
  private current: { bench: Bench; loaded: Loaded } | undefined;
  private search: { planner: Planner; tape: string | undefined } | undefined;

  constructor(
    private readonly options: TapOptions<unknown>,
    private readonly context: BrowserContext,
    private readonly baseURL: string | undefined,
  ) {
    checkOptions(options);
    if (options.tape === undefined) return;
    const { tape, name } = loadTape(options.tape);
    // Its bytes end up in reports, and one that was made in memory has not been redacted yet.
    this.tapes.set(undefined, { tape: eventByEvent(redactTape(tape, options.redact)), name });
  }

  async rehearse({ ignore }: RehearsalOptions = {}): Promise<Failed<TapPlan> | undefined> {
    const { options } = this;
    let tape: string | undefined;
    if (options.tape === undefined) {
      await this.closeRig();
      tape = await recordLiveTape(await this.openPage(), options, this.baseURL);
    }
    const plan = { steps: [], ...(tape && { tape }) };
    const bench = await this.benchFor(plan, true);
    const { streams } = this.tapeOf(plan).tape;
    const faults = chosenFaults(FAULTS, options.faults);
    const planner = new Planner(new Map([...bench.baseline.streams].map((index) => [index, streams[index]!])), faults);
    this.search = { planner, tape };
    if (planner.kinds.length === 0 && Object.keys(faults).length > 0) {
      throw new SetupError(
        `${listed(Object.keys(faults))} cannot change ${listed(this.endpoints())}: rechunk needs an HTTP body, and lineEndings needs SSE. Choose other "faults", such as drop or cut.`,
      );
    }
    const complaint = bench.rig.tape.nearMisses.complaint();
    // After a fault that loses data, the page may yet ask for that stream.
    if (complaint && planner.kinds.every((kind) => keepsMeaning({ kind }))) throw new SetupError(complaint);
    // Every check applies to the stream as it is, too. With no invariant and no error so far, that is settled.
    if (!options.invariants && !bench.baseline.hasErrors) return undefined;
    const outcome = await bench.run(plan, { purpose: 'search', ignore });
    const hint = 'This happens with no fault at all, when the stream is delivered one event at a time.';
    return outcome.verdict === 'fail' ? { ...outcome, hint } : undefined;
  }

  generate(dice: Dice, index: number): TapPlan {
    const { planner, tape } = this.search!;
    return { steps: planner.plan(dice, index), ...(tape && { tape }) };
  }

  async run(plan: TapPlan, options: RunOptions): Promise<Outcome<TapPlan>> {
    const { stage, purpose } = options;
    if (stage) {
      const bench = await stage.step('Learn what the stream should give', () => this.benchFor(plan));
      const stopTracing = await stage.trace(bench.rig.page.context());
      const title = this.describe(plan).slice(0, 3).join(' ') || 'Play the stream with no fault';
      return stage.step(title, () => bench.run(plan, options)).finally(stopTracing);
    }
    const bench = await this.benchFor(plan);
    const outcome = await bench.run(plan, options);
    if (purpose === 'search') this.count(bench.fired, outcome);
    return outcome;
  }

  revive(stored: Plan, file: string): TapPlan {
    const plan = validated<TapPlan>('tap-plan', stored, `The plan in ${file}`);
    const { tape, name } = this.tapeOf(plan, file);
    const stray = plan.steps.find(({ stream }) => stream >= tape.streams.length);
    if (stray) throw new SetupError(`${file} has a fault in stream ${stray.stream}, which ${name} does not have.`);
    return plan;
  }

  kindOf(step: Step): string {
    return step.kind === 'rechunk' && step.until ? 'join' : step.kind;
  }

  describe(plan: TapPlan): string[] {
    return storyOf(plan, this.tapeOf(plan).tape);
  }

  script(plan: TapPlan): string {
    return scriptOf(plan, this.options);
  }

  coverage(): Coverage {
    const chosen = Object.keys(chosenFaults(FAULTS, this.options.faults)) as FaultKind[];
    const fired = [...this.fired].map(([kind, times]) => `${kind} ${times.toLocaleString('en-US')}`);
    const unfired = chosen.filter((kind) => !this.fired.has(kind));
    const unjudged = this.options.invariants ? [] : chosen.filter((kind) => !keepsMeaning({ kind }));
    const missing = this.search?.planner.missingPlaces ?? [];
    const reloads = this.current?.bench.reloads ?? 0;
    const nearMisses = this.current?.bench.rig.tape.nearMisses;
    return {
      lines: [
        `Streams: ${listed(this.endpoints())}`,
        ...(fired.length > 0 ? [`Faults fired: ${fired.join(', ')}`] : []),
        ...(missing.length > 0 ? [`The tape has no place for a chunk to end ${missing.join(', or ')}`] : []),
      ],
      warnings: [
        ...neverFiredLines(unfired),
        ...(nearMisses?.lines() ?? []),
        ...(unjudged.length > 0
          ? [`With no invariants, ${listed(unjudged)} can only show a page that throws, goes blank or never rests.`]
          : []),
        ...(reloads > 0 ? [`The page was reloaded ${count(reloads, 'time')}, because a run had left it broken.`] : []),
      ],
      vacuous:
        nearMisses?.complaint() ??
        (chosen.length > 0 && fired.length === 0 ? 'no fault ever fired.' : this.undecided()),
    };
  }

  async close(): Promise<void> {
    await this.closeRig();
    if (!this.options.page) await this.page?.close().catch(noop);
  }

  private count(fired: Step[], outcome: Outcome<TapPlan>): void {
    for (const { kind } of fired) this.fired.set(kind, (this.fired.get(kind) ?? 0) + 1);
    for (const kind of new Set(fired.map((step) => step.kind))) {
      const reasons = this.doubts.get(kind) ?? [];
      const isOpen = reasons !== 'decided' && outcome.verdict === 'inconclusive';
      this.doubts.set(kind, isOpen ? [...reasons, outcome.reason] : 'decided');
    }
  }

  /** Says so if a kind of fault was never judged. Beside others that were, one such run may be bad luck, unless it missed the tape. */
  private undecided(): string | undefined {
    const isAnyDecided = [...this.doubts.values()].includes('decided');
    for (const [kind, reasons] of this.doubts) {
      if (reasons === 'decided') continue;
      if (!isAnyDecided || reasons.length > 1 || this.current?.bench.hasMissed)
        return `every run with ${kind} was inconclusive: ${reasons[0]}`;
    }
    return undefined;
  }

  private endpoints(): string[] {
    const { bench, loaded } = this.current!;
    return endpointsOf([...bench.baseline.streams].map((index) => loaded.tape.streams[index]!));
  }

  private tapeOf({ tape: text }: TapPlan, file = 'the plan'): Loaded {
    if (!this.tapes.has(text)) {
      if (text === undefined) throw new SetupError(`${file} was found with a tape, and this call has no "tape".`);
      this.tapes.set(text, { tape: eventByEvent(parseTape(text, `The tape in ${file}`)), name: 'the recorded run' });
    }
    return this.tapes.get(text)!;
  }

  private async benchFor(plan: TapPlan, checksOracle = false): Promise<Bench> {
    const loaded = this.tapeOf(plan);
    if (this.current?.loaded === loaded) return this.current.bench;
    await this.closeRig();
    this.rig = new Rig(await this.openPage(), loaded.tape, loaded.name, this.options, this.baseURL);
    await this.rig.open();
    const bench = new Bench(this.rig, await learnBaseline(this.rig, checksOracle), (each) => this.describe(each));
    this.current = { bench, loaded };
    return bench;
  }

  private async openPage(): Promise<Page> {
    return (this.page ??= this.options.page ?? (await this.context.newPage()));
  }

  private async closeRig(): Promise<void> {
    this.current = undefined;
    await this.rig?.close();
  }
}
