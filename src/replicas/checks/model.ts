import { SetupError } from '../../base/errors.js';
import { callUser } from '../../browser/callback.js';
import { canonical } from '../../format/canonical.js';
import { type Json, decode } from '../../format/codec.js';
import { type Linearization, type OrderedOperation, checkLinearizableAsync } from '../../linearize/index.js';
import { stateDiff } from '../../viewer/state-diff.js';
import { type Edit, type Read, countIn } from '../history/edit.js';
import type { Facts } from '../history/facts.js';
import { type TakingBack, type Undoing, takenBack, tokenTakenBack, whyOwed } from '../history/owed.js';
import type { Check, UserChecks, Violation } from './check.js';
import { groupsOf, namesOf } from './states.js';

const BUDGET_MS = 2000;
const LATE_EDIT_BUDGET_MS = 50;
const APPLY_LIMIT_MS = 10_000;

type Model = NonNullable<UserChecks['model']>;
/** `unsure`: only a run in which nothing reaches its author can tell whether it was taken back. */
type Standing = 'certain' | 'inDoubt' | 'unsure';

const searches = new WeakMap<Facts, OrderSearch>();

function searchOf(facts: Facts, userModel: Model): OrderSearch {
  if (!searches.has(facts)) searches.set(facts, new OrderSearch(facts, userModel));
  return searches.get(facts)!;
}

/** From the state at a segment's start, some order of its edits must give the state at its end. */
export const model: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  async *violations(facts, user) {
    const violation = user.model && (await searchOf(facts, user.model).violation());
    if (violation) yield violation;
  },
  async *waived(facts, user) {
    for (const edit of user.model ? facts.edits.filter(({ isFinal }) => !isFinal) : [])
      if ((await searchOf(facts, user.model!).standingOf(edit)) === 'inDoubt') yield 'actions in doubt for the model';
  },
  undecided: (facts) =>
    searches.get(facts)?.isUndecided ? 'the search for an order that fits the model ran out of time' : undefined,
};

/** States are kept as their canonical text, so that `apply` may change the copy that it gets. */
class OrderSearch {
  /** The last search ran out of time. */
  isUndecided = false;
  private last?: { question: string; violation?: Violation };
  private readonly dispensable = new Map<Edit, boolean>();
  private readonly predicted = new Map<Edit, boolean>();

  constructor(
    private readonly facts: Facts,
    private readonly model: Model,
  ) {}

  async violation(): Promise<Violation | undefined> {
    const { facts } = this;
    const segment = facts.checkpoints.length;
    // The model knows nothing of a known failure, and has no one state to go on from after one that left several.
    const isSpoilt = facts.ignored.some(
      ({ index, check }) => index > facts.startOf(segment) && !/^(?:noPageError|always|invariant)/.test(check),
    );
    if (isSpoilt || (facts.ignored.length > 0 && groupsOf(facts.checkpoints.at(-1)?.reads ?? []).length > 1))
      return undefined;
    const standings = await this.standingsIn(segment);
    const question = JSON.stringify([segment, facts.reads.map(({ state }) => state.text), [...standings.values()]]);
    if (this.last?.question !== question)
      this.last = { question, violation: await this.firstViolation(segment, standings) };
    return this.last.violation;
  }

  async standingOf(edit: Edit, by = this.facts.startOf(edit.segment + 1)): Promise<Standing> {
    const { facts } = this;
    // One that arrives late was still in doubt at the end of its own segment.
    const isShownByOther = !!edit.shownByOther && edit.shownByOther.index < by;
    if (!edit.completed || (edit.refusable && !isShownByOther)) return 'inDoubt';
    if (!facts.isDisturbed(edit.lane, edit.segment)) return 'certain';
    const shown = edit.shown ?? ((await this.isShownAsPredicted(edit)) ? edit.after[0] : undefined);
    if (!whyOwed(facts, edit, { shown, isShownByOther, by })) return 'inDoubt';
    const { excuse, isUnsure } = edit.shown ? tokenTakenBack(facts, edit) : this.takenBackWithoutToken(edit, by);
    return excuse ? 'inDoubt' : isUnsure ? 'unsure' : 'certain';
  }

  /** An edit with no token counts as shown if it changed its author's state as the model says, and nothing else could. */
  private async isShownAsPredicted(edit: Edit): Promise<boolean> {
    const { before, after, lane } = edit;
    if (!before || !after[0] || edit.sharesReads || after[0].state.text === before.state.text) return false;
    const isOnlyAuthor = this.facts.edits.every((other) => other.lane === lane || other.began.index > after[0]!.index);
    if (!isOnlyAuthor && this.facts.lane(lane).traffic.hasArrivalBetween({ index: before.began }, after[0]))
      return false;
    if (!this.predicted.has(edit))
      this.predicted.set(edit, (await this.apply(before.state.text, edit)) === after[0].state.text);
    return this.predicted.get(edit)!;
  }

  private takenBackWithoutToken(edit: Edit, by: number): TakingBack {
    const undoings = this.changesAfter(edit, by);
    if (!this.mayBeReplaced(edit)) return takenBack(this.facts, edit, undoings, false);
    // A state that stayed the same proves nothing then, and nor does `settled` beside it.
    const unvouched = { ...edit, settledWhileShown: undefined };
    return takenBack(this.facts, unvouched, undoings.length > 0 ? undoings : [this.atAnyTime(edit)], false);
  }

  private atAnyTime({ before, lane }: Edit): Undoing {
    return { previous: before!, read: this.facts.lane(lane).reads.at(-1)! };
  }

  /** It may have been taken back unseen, just as another client's edit with the same effect came. */
  private mayBeReplaced(edit: Edit): boolean {
    const { facts } = this;
    const { traffic, reads } = facts.lane(edit.lane);
    const until = edit.settledWhileShown ?? reads.at(-1)!;
    return facts.edits.some(
      ({ lane, segment, began }) =>
        lane !== edit.lane &&
        segment === edit.segment &&
        traffic.hasArrivalBetween({ index: Math.max(began.index, edit.began.index) }, until),
    );
  }

  /** Each later change of its author's page that no action of the author's explains. */
  private changesAfter(edit: Edit, by: number): Undoing[] {
    const reads = this.facts
      .lane(edit.lane)
      .reads.filter(({ index, page }) => page === edit.page && index >= edit.after[0]!.index && index < by);
    const hasActionBetween = (previous: Read, read: Read): boolean =>
      this.facts.edits.some(
        ({ page, began, completed }) =>
          page === edit.page && began.index < read.index && (completed?.index ?? Infinity) > previous.began,
      );
    const changes = reads
      .slice(1)
      .flatMap((read, index) =>
        read.state.text === reads[index]!.state.text ? [] : { previous: reads[index]!, read },
      );
    const unexplained = changes.filter(({ previous, read }) => !hasActionBetween(previous, read));
    // It may have gone in one read with a later action. Nobody can tell that it went by itself then.
    return unexplained.length > 0 || changes.length === 0 ? unexplained : [this.atAnyTime(edit)];
  }

  private async standingsIn(segment: number): Promise<Map<Edit, Standing>> {
    const standings = new Map<Edit, Standing>();
    for (const edit of this.facts.edits) if (edit.segment === segment) standings.set(edit, await this.standingOf(edit));
    return standings;
  }

  private startOf(segment: number): string {
    const state = this.facts.checkpoints[segment - 1]?.reads[0]?.state;
    return state?.text ?? JSON.stringify(canonical(this.model.initial, 'model.initial'));
  }

  private async firstViolation(segment: number, standings: Map<Edit, Standing>): Promise<Violation | undefined> {
    const start = this.startOf(segment);
    this.isUndecided = false;
    for (const group of groupsOf(this.facts.reads)) {
      const { state } = group[0]!;
      let verdict = await this.search(start, state.text, standings, []);
      const late = verdict === 'linearizable' ? [] : await this.lateEdits(segment);
      if (late.length > 0) verdict = await this.search(start, state.text, standings, late);
      const first = verdict === 'not-linearizable' ? this.firstUnwitnessed(segment) : segment;
      const wider = new Map<Edit, Standing>();
      if (first < segment) {
        for (const edit of this.facts.edits)
          if (edit.segment >= first) wider.set(edit, await this.standingOf(edit, Infinity));
        verdict = await this.search(this.startOf(first), state.text, wider, await this.lateEdits(first));
      }
      this.isUndecided ||= verdict === 'unknown';
      if (verdict !== 'not-linearizable') continue;

      const edits = [...standings.keys()];
      let inOrder = start;
      for (const edit of edits) inOrder = await this.apply(inOrder, edit);
      const expected = { label: "the model, in the plan's order", state: decode(JSON.parse(inOrder) as Json) };
      return {
        check: 'model',
        message: 'no order of the actions gives this state',
        detail: stateDiff(expected, { label: namesOf(group), state: state.value }),
        lanes: group.map(({ lane }) => lane),
        edits,
        mayBeTakenBack: [...new Map([...standings, ...wider])].flatMap(([edit, standing]) =>
          standing === 'unsure' ? edit : [],
        ),
        hint:
          segment === 0 && edits.length === 0
            ? 'No action has run yet. Check `model.initial` against what `read` gives.'
            : undefined,
      };
    }
    return undefined;
  }

  /** A client that was alone at a checkpoint may have shown an edit there that it has since given up on. */
  private firstUnwitnessed(segment: number): number {
    const { checkpoints, edits } = this.facts;
    const isUnwitnessed = (edit: Edit): boolean =>
      edit.segment < segment &&
      this.facts.isDisturbed(edit.lane, edit.segment) &&
      checkpoints.slice(edit.segment, segment).every(({ reads }) => reads.length === 1);
    return edits.find(isUnwitnessed)?.segment ?? segment;
  }

  /** Edits in doubt from before a segment, which their own can do without. An outbox may yet deliver them. */
  private async lateEdits(segment: number): Promise<Edit[]> {
    const late: Edit[] = [];
    for (let earlier = 0; earlier < segment; earlier++) {
      const standings = await this.standingsIn(earlier);
      const stillOut = [...late];
      for (const [edit, standing] of standings) {
        if (standing !== 'inDoubt') continue;
        if (!this.dispensable.has(edit)) {
          const others = new Map([...standings].filter(([other]) => other !== edit));
          const verdict = await this.search(
            this.startOf(earlier),
            this.startOf(earlier + 1),
            others,
            stillOut,
            LATE_EDIT_BUDGET_MS,
          );
          this.dispensable.set(edit, verdict !== 'not-linearizable');
        }
        if (this.dispensable.get(edit)) late.push(edit);
      }
    }
    const { reads = [] } = this.facts.checkpoints[segment - 1] ?? {};
    return late.filter((edit) => !reads[0] || countIn(reads[0].state, edit) === 0);
  }

  private async search(
    initial: string,
    goal: string,
    standings: Map<Edit, Standing>,
    late: readonly Edit[],
    budgetMs = BUDGET_MS,
  ): Promise<Linearization['verdict']> {
    const edits = [...standings.keys()];
    const history: OrderedOperation<Edit | null, never>[] = edits.map((edit, index) => {
      const previous = edits.slice(0, index).findLastIndex(({ lane, tab }) => lane === edit.lane && tab === edit.tab);
      const end = standings.get(edit) === 'inDoubt' ? undefined : 1;
      return { input: edit, start: 0, end, after: previous < 0 ? [] : [previous] };
    });
    history.push(...late.map((edit) => ({ input: edit, start: 0 })), { input: null, start: 2, end: 3 });
    const step = async (text: string, { input }: { input: Edit | null }): Promise<{ state: string } | null> => {
      if (input) return { state: await this.apply(text, input) };
      return text === goal ? { state: text } : null;
    };
    return (await checkLinearizableAsync({ initial, step }, history, { budgetMs })).verdict;
  }

  private async apply(text: string, { action, args, target, token, client }: Edit): Promise<string> {
    const state = decode(JSON.parse(text) as Json);
    const step = {
      action,
      args: args === undefined ? undefined : decode(args),
      token,
      client,
      ...(target !== undefined && { target: decode(target) }),
    };
    const next = await callUser('`model.apply`', APPLY_LIMIT_MS, () => this.model.apply(state, step as never)).catch(
      (error: Error) => {
        throw new SetupError(
          `${error.message}\nIt must take any action in any state, and return the state as it was if the action has no effect there.`,
        );
      },
    );
    return JSON.stringify(canonical(next, 'The result of model.apply'));
  }
}
