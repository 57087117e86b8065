import { SetupError } from '../../base/errors.js';
import { indented, listed } from '../../base/words.js';
import { stateDiff } from '../../viewer/state-diff.js';
import { type Pause, type PlacedFault, isPause } from '../replay/faults.js';
import { actionOf } from './actions.js';
import { type Baseline, reachesBaseline } from './baseline.js';
import type { Guesses } from './guesses.js';
import { type TapOptions, keepsMeaning } from './options.js';
import { TIMERS_MS, quietFor, readLimitsFor } from './patience.js';
import type { Step } from './plan.js';
import type { Reading } from './reading.js';
import { Run } from './run.js';
import type { WiredPage } from './wired-page.js';

/** How a run has to end. */
export interface Expected {
  key: string;
  state: unknown;
  streams: Set<number>;
}

/** How the page ends when some pauses happen after the stream's end. */
interface Reference extends Expected {
  guesses: Guesses;
  /** The page changed after the first pause, if only for a while. */
  hasChanged: boolean;
  /** Why there is no such end: an action threw, or left nothing to read. */
  problem?: string;
  isChecked: boolean;
}

const QUICK_QUIET_MS = 300;
const QUICK_TIMERS_MS = 1500;

/** The actions among these steps, if a run with them has one right result. */
function comparableActions(options: TapOptions<unknown>, steps: readonly Step[]): Pause[] | undefined {
  const actions = steps.filter((step) => step.kind === 'action');
  const isComparable = steps.every((step) =>
    step.kind === 'action' ? actionOf(options, step.name!).sameResult : keepsMeaning(step),
  );
  return isComparable ? actions : undefined;
}

/** Learns and keeps what `sameResult` compares a run with. */
export class References {
  private readonly known = new Map<string, Reference>();

  /** Each run of ours may leave the page unfit for the next, until `restore` has made it sound again. */
  constructor(
    private readonly wired: WiredPage,
    private readonly baseline: Baseline,
    private readonly owner: { onRun(): void; restore(): Promise<void> },
  ) {}

  /** Nothing if a run in which these steps fired has no one right result, or that is not known yet. */
  expectedAfter(fired: readonly Step[]): Expected | undefined {
    const actions = this.baseline.isStable && comparableActions(this.wired.options, fired);
    if (!actions) return undefined;
    const reference = this.known.get(keyOf(actions));
    return actions.length === 0 ? this.baseline : reference?.problem ? undefined : reference;
  }

  /** Learns the reference of a run with these steps. False if it has none, or that was known. */
  async learnFor(steps: readonly Step[]): Promise<boolean> {
    const actions = this.baseline.isStable && comparableActions(this.wired.options, steps);
    if (!actions || actions.length === 0 || this.known.has(keyOf(actions))) return false;
    this.known.set(keyOf(actions), await this.runAfterEnd(actions, false));
    return true;
  }

  /** A reference is first learned in haste. Before it is used to blame a run, it is learned again. */
  async hasChangedFor(fired: readonly Step[]): Promise<boolean> {
    const actions = fired.filter((step) => step.kind === 'action');
    return actions.length > 0 && this.check(actions);
  }

  /** True if the reference changed. */
  private async check(pauses: readonly Pause[]): Promise<boolean> {
    const quick = this.known.get(keyOf(pauses));
    if (quick?.isChecked) return false;
    const patient = await this.runAfterEnd(pauses, true);
    this.known.set(keyOf(pauses), patient);
    if (!quick || quick.key === patient.key) return false;
    if (!patient.hasChanged && !patient.problem)
      throw new SetupError(
        `At first ${namesOf(pauses)} changed what \`read\` gives, and now it does not, so what it does outlives a run. Let \`run\` undo that, as by opening the first chat again.`,
      );
    const again = await this.runAfterEnd(pauses, true);
    if (again.key === patient.key) return true;
    const diff = stateDiff({ label: 'first run', ...patient }, { label: 'second run', ...again });
    throw new SetupError(
      `Two runs with ${namesOf(pauses)} after the stream's end gave different results, so \`sameResult\` has nothing to compare with.\n\n${indented(diff)}\n\nLeave times and ids out of \`read\`, or drop \`sameResult\`.`,
    );
  }

  /**
   * A tape stands in for a server that has never seen this stream. Says so if the run may have failed for that: its
   * pauses made the page ask for something whose answer depends on the stream.
   */
  async needOfServer(run: { guesses?: Guesses; fired: readonly Step[]; key?: string }): Promise<string | undefined> {
    const { guesses, fired, key } = run;
    const pauses = (fired as readonly PlacedFault[]).filter(isPause);
    const expected = this.expectedAfter(fired);
    if (this.wired.live || !expected || pauses.length === 0 || !guesses?.afterPause.length) return undefined;
    await this.check(pauses);
    const reference = this.known.get(keyOf(pauses))!;
    // A page that loads its data again when it is shown ends otherwise whenever that is.
    const reloadsData = reference.key !== expected.key && reference.guesses.afterPause.length > 0;
    // One that hangs up while it is hidden has only the server to get the rest from.
    const needsRest = guesses.hasHungUp && pauses.every(({ kind }) => kind === 'hide');
    // The run has kept the whole answer. It is the reference that lost it, to a history that the server lacks.
    const lostAnswer = key === this.baseline.key ? reference.guesses.repeated : undefined;
    const guess =
      guesses.afterPause.find((each) => reloadsData || needsRest || !reference.guesses.all.includes(each)) ??
      lostAnswer;
    return (
      guess &&
      `${namesOf(pauses)} made the page ask for ${guess}, which a tape cannot answer as your server would. Set \`live: true\` to test that`
    );
  }

  private async runAfterEnd(pauses: readonly Pause[], isPatient: boolean): Promise<Reference> {
    const reference =
      (await this.tryAfterEnd(pauses, isPatient)) ??
      (await this.owner.restore().then(() => this.tryAfterEnd(pauses, isPatient)));
    // Each action has to work by itself. Not all can follow each other, as with two that delete the chat.
    if (reference?.problem && pauses.length === 1 && pauses[0]!.kind === 'action')
      throw new SetupError(reference.problem);
    if (reference) return reference;
    throw new SetupError(
      'The page gives its first result for the stream without faults only at times. Let `run` start from a clean state each time.',
    );
  }

  /** Gives nothing if the stream alone no longer gives the baseline. */
  private async tryAfterEnd(pauses: readonly Pause[], isPatient: boolean): Promise<Reference | undefined> {
    const { wired, baseline } = this;
    const run = new Run(wired);
    this.owner.onRun();
    try {
      if (!(await reachesBaseline(run, wired, baseline))) return undefined;
      const { changes } = run.activity;
      const ended = (key: string, state: unknown, problem?: string): Reference => {
        const { streams, guesses, activity } = run;
        return { key, state, problem, streams, guesses, hasChanged: activity.changes > changes, isChecked: isPatient };
      };
      let reading: Reading = baseline;
      for (const pause of pauses) {
        const since = performance.now();
        await run.perform(pause);
        const error = run.pacer.errors.get(pause);
        if (error) return ended('error', undefined, `${error.message}\n\n${afterEndAdvice(pause)}`);
        reading = await this.rest(run, since, isPatient);
      }
      if (!reading.error) return ended(reading.key, reading.state);
      const advice = 'Let `read` give what the page shows then, even if that is nothing.';
      return ended(reading.key, undefined, `After ${namesOf(pauses)}, ${reading.error.message}\n\n${advice}`);
    } finally {
      await run.end();
    }
  }

  private rest(run: Run, since: number, isPatient: boolean): Promise<Reading> {
    const { wired, baseline } = this;
    const { graceMs } = wired;
    const quietMs = quietFor(baseline) + (isPatient ? graceMs : Math.min(graceMs, QUICK_QUIET_MS));
    const timersMs = isPatient ? TIMERS_MS : QUICK_TIMERS_MS;
    const hasTimer = async (): Promise<boolean> =>
      (await wired.work.timers(since, timersMs)).some(
        ({ repeats, signature }) => !repeats && !baseline.timers.includes(signature),
      );
    const patience = { quietMs, graceMs: quietMs, timersMs, ...readLimitsFor(baseline, graceMs) };
    return run.settle(patience, async ({ error }) => !error && !(await hasTimer()));
  }
}

function keyOf(pauses: readonly Pause[]): string {
  return JSON.stringify(pauses.map((pause) => (pause.kind === 'action' ? pause.name : null)));
}

function namesOf(pauses: readonly Pause[]): string {
  return listed(new Set(pauses.map((pause) => (pause.kind === 'action' ? `"${pause.name}"` : pause.kind))));
}

function afterEndAdvice(pause: Pause): string {
  return `\`sameResult\` runs ${namesOf([pause])} after the stream's end too, to see how the page should end. If it can only be done in mid-stream, give it a \`when\`, or drop \`sameResult\`.`;
}
