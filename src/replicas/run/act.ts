import { isDeepStrictEqual } from 'node:util';
import { SetupError, messageOf } from '../../base/errors.js';
import { isRecord } from '../../base/options.js';
import { tokenAt } from '../../base/tokens.js';
import { callUser, within } from '../../browser/callback.js';
import { decode, encode } from '../../format/codec.js';
import { briefly } from '../../viewer/state-diff.js';
import type { Edit } from '../history/edit.js';
import { learnedOf } from '../history/learned.js';
import type { AnyAction } from '../options.js';
import { describeAction } from '../plan/describe.js';
import type { ActionStep } from '../plan/plan.js';
import type { Client } from './client.js';
import { ACTION_UNDER_FAULT_MS, CALLBACK_MS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { tryRead } from './read.js';

export interface ActOptions {
  /** A callback that fails throws, and the action is waited for to its end. */
  isStrict?: boolean;
  isFinal?: boolean;
  token?: string;
  /** In place of one of the action's `targets`. */
  target?: unknown;
}

export function targetInWords(target: unknown): string {
  return briefly(target, 80);
}

/** Carries out an action, and reads its author around it. Undefined if the step cannot apply. */
export async function act(run: LiveRun, step: ActionStep, options: ActOptions = {}): Promise<Edit | undefined> {
  const { history, spec, learned, clock } = run;
  const { isStrict, isFinal, token = tokenAt(step.at) } = options;
  const client = run.client(step.client);
  const action = spec.actions.get(step.action)!;
  if (
    !client?.isResponsive ||
    client.acting ||
    client.unfinished ||
    !(client.isJoiner || spec.writers.includes(client.index))
  )
    return undefined;
  const limitMs = isStrict ? CALLBACK_MS.usual : Math.max(CALLBACK_MS.action, 4 * learned.actionMs);
  const { who, lane } = client;
  if (action.when) {
    const isPossible = client.call(`\`when\` of the action "${step.action}"`, limitMs, (page) =>
      action.when!(page, who),
    );
    if (!(await (isStrict ? isPossible : isPossible.catch(() => false)))) return undefined;
  }

  const reading = isStrict || isFinal ? 'around' : readingFor(run, client, step, action);
  const before = reading === 'around' ? await tryRead(run, client) : undefined;
  let { target } = options;
  let targetIndex: number | undefined;
  if (action.targets) {
    const targets = before ? await targetsOf(run, step, action, before.state.value) : [];
    if (target === undefined && targets.length === 0) return undefined;
    target ??= sharedTarget(run, step, targets) ?? targets[(step.targetIndex ?? 0) % targets.length];
    targetIndex = Math.max(
      0,
      targets.findIndex((each) => isDeepStrictEqual(each, target)),
    );
  }

  const id = history.nextId();
  const isInHalves = (step.until !== undefined && !!action.begin) || undefined;
  const targetName = target === undefined ? undefined : targetInWords(target);
  history.add({
    type: 'action',
    id,
    lane,
    client: client.index,
    page: client.page,
    action: step.action,
    text: describeAction({ ...step, targetName }, learned, token),
    token,
    args: step.args?.value,
    target: target === undefined ? undefined : encode(target, `The target of "${step.action}"`),
    targetIndex,
    copies: action.copies ?? 1,
    removes: action.removes,
    refusable: action.refusable,
    isInHalves,
    isFinal,
  });
  const edit = history.facts.edits.at(-1)!;

  const args = step.args && decode(step.args.value);
  const given = { ...who, args, token, ...(target !== undefined && { target }) } as Parameters<AnyAction['run']>[1];
  async function perform(part: 'run' | 'begin' | 'finish', client: Client): Promise<void> {
    let thrown: Error | undefined;
    const finish = async (): Promise<void> => {
      client.unfinished = undefined;
      if (client.page === edit.page && client.isResponsive) await perform('finish', client);
      else history.add({ type: 'actionEnd', id, error: 'Its page ended, or was frozen, before it was finished.' });
    };
    const acting = client
      .call(`The action "${step.action}"`, limitMs, (page) => action[part]!(page, given))
      .then(
        (result) => {
          if (part === 'begin') client.unfinished = { id, finish };
          else history.add({ type: 'actionEnd', id, token: chosenToken(result) });
        },
        async (error: Error) => {
          thrown = error;
          history.add({ type: 'actionEnd', id, error: error.message });
          history.add({ type: 'log', lane, text: error.message });
          if (!isStrict && spec.isSimulated) client.device.noteActionError?.(error.cause);
          if (!isStrict) await dismissDialog(run, client);
        },
      )
      .finally(() => (client.acting = undefined));
    client.acting = acting;
    const mayBeBlocked = client.isDisturbed && !isStrict && !isFinal;
    await (mayBeBlocked ? within(ACTION_UNDER_FAULT_MS + 2 * learned.actionMs, acting, clock) : acting);
    if (thrown && isStrict) throw thrown;
    if (!client.acting && reading !== 'none') await tryRead(run, client);
  }
  await perform(isInHalves ? 'begin' : 'run', client);
  return edit;
}

/** A fault may have left a message in the way of every action. */
async function dismissDialog({ facts, history }: LiveRun, { lane, device, isResponsive }: Client): Promise<void> {
  const text = isResponsive && facts.lane(lane).disturbances.length > 0 ? await device.dismissDialog?.() : undefined;
  if (text !== undefined) history.add({ type: 'log', lane, level: 'info', text, source: 'dialog' });
}

function sharedTarget({ facts }: LiveRun, { targetOf }: ActionStep, targets: readonly unknown[]): unknown {
  const other =
    targetOf === undefined ? undefined : facts.edits.find(({ givenToken }) => givenToken === tokenAt(targetOf));
  return other?.target === undefined
    ? undefined
    : targets.find((each) => isDeepStrictEqual(each, decode(other.target!)));
}

/** A read costs about as much as an action, so one is left out where no check needs it. */
function readingFor(
  { facts, user }: LiveRun,
  client: Client,
  step: ActionStep,
  action: AnyAction,
): 'around' | 'after' | 'none' {
  const { showsToken, changesState, removes } = learnedOf(facts.premises.learned, step.action);
  if (action.targets || action.removes || removes || facts.lane(client.lane).reads.at(-1)?.page !== client.page)
    return 'around';
  if (showsToken) return 'after';
  const isOnlyAuthor = facts.edits.every(({ lane }) => lane === client.lane);
  // The model must see such an edit shown. And with other arguments than it was tried with, it may remove a token.
  if ((user.model && (client.isDisturbed || isOnlyAuthor)) || facts.edits.some(({ shown }) => shown)) return 'around';
  return step.pace === 'now' && changesState && !user.always ? 'none' : 'after';
}

async function targetsOf(
  { clock }: LiveRun,
  { action: name }: ActionStep,
  action: AnyAction,
  state: unknown,
): Promise<readonly unknown[]> {
  const what = `\`targets\` of the action "${name}"`;
  const targets = await callUser(what, CALLBACK_MS.usual, () => action.targets!(state), clock).catch(
    (error: unknown) => {
      throw new SetupError(`${messageOf(error)}\nIt must take any state, such as this one: ${briefly(state, 300)}`);
    },
  );
  if (!Array.isArray(targets)) throw new SetupError(`${what} must return a list, but gave ${briefly(targets)}.`);
  return targets as unknown[];
}

function chosenToken(result: unknown): string | undefined {
  const token = isRecord(result) ? result.token : undefined;
  return (typeof token === 'string' && token !== '') || typeof token === 'number' ? String(token) : undefined;
}
