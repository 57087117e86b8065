import { TIMED_OUT, within } from '../browser/callback.js';
import { decode } from '../format/codec.js';
import { isRecord } from '../format/options.js';
import { tokenAt } from '../format/tokens.js';
import { type Client, LIMITS_MS } from './client.js';
import { describeAction } from './describe.js';
import type { Edit } from './ledger.js';
import { type ActionStep, factsOf } from './plan.js';
import type { Session } from './session.js';
import { type View, isView, lookAt } from './view.js';

// How long the plan waits for an action on a client under faults. The action itself has until its limit.
const SHORT_WAIT_MS = 400;
const LIMIT_IN_PLAN_MS = 2500;
const GLANCE_LIMIT_MS = 500;

interface ActOptions {
  /** A callback that fails throws. */
  isStrict?: boolean;
  /** Its author's last known state may stand for the one before, where no check needs better. */
  isHasty?: boolean;
  token?: string;
}

export interface Acted {
  edit: Edit;
  /** Its author's state just before. Not read for an action that is known to show its token. */
  before?: View;
}

/** Carries out actions, and records in the ledger what their authors show. */
export class Actor {
  private readonly lastViews = new Map<Client, View>();
  /** Edits of a burst, which the next read of their author speaks for. */
  private readonly unread = new Map<Client, Edit[]>();

  constructor(private readonly session: Session) {}

  /** Reads a client in mid-run, where a page that cannot be read is no failure. */
  async glance(client: Client, asksSettled = false): Promise<View | undefined> {
    if (!client.isResponsive) return undefined;
    const look = await lookAt(this.session.cluster, client, {
      asksSettled,
      limitMs: client.isDisturbed ? GLANCE_LIMIT_MS : LIMITS_MS.callback,
    });
    if (!isView(look)) return undefined;
    this.session.ledger.observe(look);
    for (const edit of this.unread.get(client) ?? [])
      edit.hasChangedState = look.text !== this.lastViews.get(client)!.text;
    this.unread.delete(client);
    this.lastViews.set(client, look);
    return look;
  }

  /** The last chance to see what is owed, before a page or the server goes away. */
  async glanceAtAll(): Promise<void> {
    await Promise.all(this.session.cluster.present.map((client) => this.glance(client, true)));
  }

  /** Undefined if the step cannot apply. */
  async act(
    step: ActionStep,
    { isStrict, isHasty, token = tokenAt(step.at) }: ActOptions = {},
  ): Promise<Acted | undefined> {
    const { cluster, ledger, spec, learned } = this.session;
    const client = cluster.client(step.client);
    const action = spec.actions.get(step.action)!;
    if (!client?.isResponsive || client.acting || !spec.writers.includes(client.index)) return undefined;
    const limitMs = isStrict ? LIMITS_MS.callback : Math.max(LIMIT_IN_PLAN_MS, 4 * learned.actionMs);
    const { who } = client;
    if (action.when) {
      const isPossible = client.call(`\`when\` of the action "${step.action}"`, limitMs, (page) =>
        action.when!(page, who),
      );
      if (!(await (isStrict ? isPossible : isPossible.catch(() => false)))) return undefined;
    }

    const facts = factsOf(learned, step.action);
    const receivedBefore = client.link.receivedCount;
    const lastKnown = isHasty && !facts.showsToken ? this.usableLastView(client) : undefined;
    const before = isStrict || !facts.showsToken ? (lastKnown ?? (await this.glance(client))) : undefined;
    const args = step.args && decode(step.args.value);
    const edit: Edit = {
      client,
      action: step.action,
      args,
      token,
      copies: action.copies ?? 1,
      removes: action.removes === true || facts.removes,
      segment: ledger.segment,
      startedAt: performance.now(),
      load: client.load,
      isComplete: false,
      hasToken: false,
    };
    ledger.edits.push(edit);
    const event = cluster.trace.add({
      type: 'action',
      lane: client.lane,
      text: describeAction(step, learned),
      token: edit.token,
    });

    const running = client
      .call(`The action "${step.action}"`, limitMs, (page) => action.run(page, { ...who, args, token: edit.token }))
      .then(
        (result) => {
          edit.isComplete = true;
          if (isRecord(result) && ['string', 'number'].includes(typeof result.token) && result.token !== '')
            edit.token = String(result.token);
          Object.assign(event, { token: edit.token });
        },
        (error: Error) => {
          edit.error = error;
          cluster.trace.add({ type: 'log', lane: client.lane, text: error.message });
        },
      );
    client.acting = running.finally(() => (client.acting = undefined));
    const isLate =
      (await (client.isDisturbed && !isStrict
        ? within(SHORT_WAIT_MS + 2 * learned.actionMs, client.acting)
        : client.acting)) === TIMED_OUT;
    if (edit.error && isStrict) throw edit.error;
    if (isLate || edit.error) cluster.tally.waive('actions that could not complete');

    const isInBurst = lastKnown && step.pace === 'now' && edit.isComplete && facts.changesState;
    if (isInBurst) this.unread.set(client, [...(this.unread.get(client) ?? []), edit]);
    const after = isLate || isInBurst ? undefined : await this.glance(client);
    if (before && after && !edit.hasToken && after.text !== before.text) {
      // A message that came in meanwhile may have brought another client's edit.
      const isOwnChange = !lastKnown && (client.link.receivedCount === receivedBefore || this.isOnlyAuthor(client));
      await this.noteChange(edit, before, after, isOwnChange);
    }
    return { edit, before };
  }

  /** Its last known state, unless a check needs the exact one: for the model to see an edit shown, or a token removed. */
  private usableLastView(client: Client): View | undefined {
    const { model, ledger } = this.session;
    if (model && (client.isDisturbed || this.isOnlyAuthor(client))) return undefined;
    return ledger.edits.some(({ hasToken }) => hasToken) ? undefined : this.lastViews.get(client);
  }

  private isOnlyAuthor(client: Client): boolean {
    return this.session.ledger.edits.every((edit) => edit.client === client);
  }

  /** For an action without a token. With other arguments than it was tried with, it may remove after all. */
  private async noteChange(edit: Edit, before: View, after: View, isOwnChange: boolean): Promise<void> {
    const { model } = this.session;
    edit.hasChangedState = true;
    edit.removes ||= this.tookTokensOut(before, after);
    if (isOwnChange && model && (await model.apply(before.text, edit)) === after.text) edit.shownOn = after.load;
  }

  tookTokensOut(before: View, after: View): boolean {
    return this.session.ledger.edits.some(({ token }) => after.countOf(token) < before.countOf(token));
  }
}
