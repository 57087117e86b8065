import { callUser } from '../browser/callback.js';
import { type Json, decode } from '../format/codec.js';
import { SetupError } from '../format/errors.js';
import { canonical, stateDiff } from '../format/state-diff.js';
import { type Linearization, type OrderedOperation, checkLinearizableAsync } from '../linearize/index.js';
import { type Breach, namesOf } from './checks.js';
import { LIMITS_MS } from './client.js';
import type { Edit, Ledger } from './ledger.js';
import type { Spec } from './options.js';
import type { View } from './view.js';

const BUDGET_MS = 2000;
const STRAGGLER_BUDGET_MS = 50;

/** An edit in doubt from an earlier segment. An outbox may yet deliver it. */
interface Straggler {
  edit: Edit;
  /** False if its own segment cannot be explained without it. Asked only when needed: it costs a search. */
  mayBeUndelivered(): Promise<boolean>;
}

async function undelivered(stragglers: readonly Straggler[]): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const straggler of stragglers) if (await straggler.mayBeUndelivered()) edits.push(straggler.edit);
  return edits;
}

/** Judges each segment of a run: from the state at its start, some order of its edits must give the state at its end. */
export class ModelCheck {
  /** The last search ran out of time. */
  isUndecided = false;
  /** States are kept as their canonical text, so that `apply` may change the copy that it gets. */
  private start: string;
  private stragglers: Straggler[] = [];
  private last?: { question: string; breach?: Breach };

  constructor(
    private readonly model: NonNullable<Spec['model']>,
    private readonly ledger: Ledger,
  ) {
    this.start = JSON.stringify(canonical(model.initial, 'model.initial'));
  }

  async judge(views: readonly View[]): Promise<Breach | undefined> {
    const edits = this.ledger.edits.filter(({ segment }) => segment === this.ledger.segment);
    const question = JSON.stringify([
      this.ledger.segment,
      views.map(({ text }) => text),
      edits.map((edit) => this.ledger.isInDoubt(edit)),
    ]);
    if (this.last?.question !== question) this.last = { question, breach: await this.firstBreach(views, edits) };
    return this.last.breach;
  }

  /** Call it before the ledger closes the segment. */
  closeSegment(view: View): void {
    const { ledger, start, stragglers } = this;
    const edits = ledger.edits.filter(({ segment }) => segment === ledger.segment);
    const isDispensable = async (edit: Edit): Promise<boolean> => {
      const others = edits.filter((other) => other !== edit);
      const verdict = await this.search(start, view.text, others, await undelivered(stragglers), STRAGGLER_BUDGET_MS);
      return verdict !== 'not-linearizable';
    };
    const added = edits
      .filter((edit) => ledger.isInDoubt(edit))
      .map((edit) => {
        let answer: Promise<boolean> | undefined;
        return { edit, mayBeUndelivered: () => (answer ??= isDispensable(edit)) };
      });
    this.stragglers = [...stragglers, ...added].filter(({ edit }) => view.countOf(edit.token) === 0);
    this.start = view.text;
  }

  /** The state that the model gives after an edit, both as canonical text. */
  async apply(text: string, { action, args, token, client }: Edit): Promise<string> {
    const state = decode(JSON.parse(text) as Json);
    const step = { action, args, token, client: client.index };
    const next = await callUser('`model.apply`', LIMITS_MS.callback, () => this.model.apply(state, step)).catch(
      (error: Error) => {
        throw new SetupError(
          `${error.message}\nIt must take any action in any state, and return the state as it was if the action has no effect there.`,
        );
      },
    );
    return JSON.stringify(canonical(next, 'The result of model.apply'));
  }

  private async firstBreach(views: readonly View[], edits: readonly Edit[]): Promise<Breach | undefined> {
    this.isUndecided = false;
    for (const text of new Set(views.map((view) => view.text))) {
      let verdict = await this.search(this.start, text, edits, []);
      if (verdict !== 'linearizable' && this.stragglers.length > 0)
        verdict = await this.search(this.start, text, edits, await undelivered(this.stragglers));
      this.isUndecided ||= verdict === 'unknown';
      if (verdict !== 'not-linearizable') continue;

      let inOrder = this.start;
      for (const edit of edits) inOrder = await this.apply(inOrder, edit);
      const group = views.filter((view) => view.text === text);
      const expected = { label: "the model, in the plan's order", state: decode(JSON.parse(inOrder) as Json) };
      const detail = stateDiff(expected, { label: namesOf(group), state: group[0]!.state });
      return {
        check: 'model',
        message: 'no order of the actions gives this state',
        detail,
        lanes: group.map(({ lane }) => lane),
      };
    }
    return undefined;
  }

  private async search(
    initial: string,
    goal: string,
    edits: readonly Edit[],
    stragglers: readonly Edit[],
    budgetMs = BUDGET_MS,
  ): Promise<Linearization['verdict']> {
    const history: OrderedOperation<Edit | null, never>[] = edits.map((edit, index) => {
      const previous = edits.findLastIndex((other, position) => position < index && other.client === edit.client);
      return {
        input: edit,
        start: 0,
        end: this.ledger.isInDoubt(edit) ? undefined : 1,
        after: previous < 0 ? [] : [previous],
      };
    });
    history.push(...stragglers.map((edit) => ({ input: edit, start: 0 })), { input: null, start: 2, end: 3 });
    const step = async (text: string, { input }: { input: Edit | null }): Promise<{ state: string } | null> => {
      if (input) return { state: await this.apply(text, input) };
      return text === goal ? { state: text } : null;
    };
    return (await checkLinearizableAsync({ initial, step }, history, { budgetMs })).verdict;
  }
}
