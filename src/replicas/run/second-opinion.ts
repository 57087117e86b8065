import { CallbackError } from '../../browser/callback.js';
import type { Violation } from '../checks/check.js';
import { checkOf, subjectOf } from '../checks/index.js';
import type { Edit } from '../history/edit.js';
import { Facts } from '../history/facts.js';
import { type Learned, type Undelivered, learnedOf } from '../history/learned.js';
import { howUndelivered } from '../history/owed.js';
import type { LiveOptions, LiveRun } from './live-run.js';
import { cutOffAs, goesByItself, habitsWithoutFaults, leadUpsTo } from './reruns.js';
import type { Runs } from './runs.js';

/** Finds out by further runs whether a failure is the app's own way of working. */
export class SecondOpinion {
  /** Whether an action goes by itself, for each way of not getting through that has been tried. Undefined if that did not tell. */
  private readonly tried = new Map<string, boolean | undefined>();
  private lastHabits?: { edits: string; habits: Learned['actions'] };

  constructor(private readonly runs: Runs) {}

  /** What has been learned, if that excuses the violation. Only a failure that `isNew` is worth a run without faults. */
  async excusing(run: LiveRun, violation: Violation, isNew: boolean): Promise<Learned | undefined> {
    const { facts } = run;
    let { learned } = run;
    const asked = new Set<string>();
    for (const edit of violation.mayBeTakenBack ?? []) {
      const key = [howUndelivered(facts, edit), cutOffAs(facts, edit).kind, edit.action].join();
      if (this.tried.get(key) === undefined && !asked.has(key)) this.tried.set(key, await this.isTakenBack(run, edit));
      asked.add(key);
      if (this.tried.get(key)) learned = withTakingBack(learned, facts, edit);
    }
    if (learned !== run.learned && (await isExcusedBy(learned, run, violation))) return learned;
    if (!violation.mayBeByRule || !isNew) return undefined;

    learned = { ...learned, actions: { ...learned.actions, ...(await this.habitsIn(run)) } };
    return (await isExcusedBy(learned, run, violation)) ? learned : undefined;
  }

  /** What the run's actions do with no fault. */
  async habitsIn(run: LiveRun): Promise<Learned['actions']> {
    const edits = JSON.stringify(run.facts.edits.map(({ client, text }) => [client, text]));
    if (this.lastHabits?.edits === edits) return this.lastHabits.habits;
    const habits = await this.ask(run, (rerun) => habitsWithoutFaults(rerun, run.facts));
    if (habits) this.lastHabits = { edits, habits };
    return habits ?? {};
  }

  private async isTakenBack(run: LiveRun, edit: Edit): Promise<boolean | undefined> {
    const askAs = async (how: Undelivered): Promise<boolean | undefined> => {
      for (const earlier of leadUpsTo(run, edit)) {
        const goes = await this.ask(run, (rerun) => goesByItself(rerun, run.facts, earlier, edit, how));
        if (goes !== undefined) return goes;
      }
      return undefined;
    };
    const how = howUndelivered(run.facts, edit);
    // A page that takes no edit once it knows that it is cut off cannot have known yet when it took this one.
    return (await askAs(how)) ?? (how === 'unsent' ? askAs('unanswered') : undefined);
  }

  /** The rerun goes on past whatever fails in it. One that breaks has no opinion, and must not cost what was found. */
  private ask<T>(
    { learned, options: { onStep, seed, signal } }: LiveRun,
    body: (rerun: LiveRun) => Promise<T>,
  ): Promise<T | undefined> {
    const options: LiveOptions = { purpose: 'shrink', fires: 'all', onStep, seed, signal, ignore: () => true };
    return this.runs
      .with(learned, options, body)
      .catch((error: unknown) => (error instanceof CallbackError ? undefined : Promise.reject(error)));
  }
}

function withTakingBack(learned: Learned, facts: Facts, edit: Edit): Learned {
  const habits = learnedOf(learned, edit.action);
  const takesBack = [...new Set([...(habits.takesBack ?? []), howUndelivered(facts, edit)])];
  return { ...learned, actions: { ...learned.actions, [edit.action]: { ...habits, takesBack } } };
}

/** Judges the same history again. */
async function isExcusedBy(
  learned: Learned,
  { history, facts, user }: LiveRun,
  violation: Violation,
): Promise<boolean> {
  const again = Facts.of({ ...facts.premises, learned }, history.events);
  for await (const other of checkOf(violation).violations(again, user))
    if (!violation.tokens || subjectOf(other) === subjectOf(violation)) return false;
  return true;
}
