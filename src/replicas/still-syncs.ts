import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_POSITIONS } from '../format/tokens.js';
import { seedFor } from '../search/dice.js';
import { draw } from '../search/drawn.js';
import { type Breach, agreement, namesOf, recovers, statesOf } from './checks.js';
import type { Client } from './client.js';
import type { Edit } from './ledger.js';
import { factsOf } from './plan.js';
import type { Session } from './session.js';
import { settle } from './settle.js';
import { type Unreadable, type View, isView } from './view.js';

const CANNOT_CHANGE = 'clients that could not change their state at the end';
const TRIES_PER_CLIENT = 3;
const LEAST_WAIT_FOR_CHANGE_MS = 200;

/** Each client in turn makes one more change, which must reach all the others. */
export async function stillSyncs(session: Session): Promise<Breach | undefined> {
  const { cluster, spec } = session;
  for (const client of cluster.present.filter(({ index }) => spec.writers.includes(index))) {
    const before = session.views;
    const change = await makeChange(session, client);
    if (!change) {
      cluster.tally.waive(CANNOT_CHANGE);
      continue;
    }
    const { views, breach } = await settle(cluster, (looks) => judge(session, looks, change, before), session.waits);
    session.views = views;
    if (breach) return breach;
    if (change.isTakenBack) cluster.tally.waive(CANNOT_CHANGE);
  }
  return undefined;
}

/** Tries the actions that show most plainly first. */
async function makeChange(session: Session, client: Client): Promise<Edit | undefined> {
  const { spec, learned, actor, waits } = session;
  const rankOf = (name: string): number => {
    const { showsToken, changesState, removes } = factsOf(learned, name);
    return 4 * Number(showsToken) + 2 * Number(changesState) + Number(!removes && !spec.actions.get(name)!.removes);
  };
  const names = spec.pickable.toSorted((one, other) => rankOf(other) - rankOf(one));
  let tries = 0;
  for (const action of names) {
    const at = MAX_POSITIONS + client.index * TRIES_PER_CLIENT + tries;
    const arbitrary = spec.actions.get(action)!.args;
    const args = arbitrary && (await draw(arbitrary, seedFor(at), `The args of "${action}"`));
    const { edit, before } = (await actor.act({ kind: 'action', at, client: client.index, action, args })) ?? {};
    if (!edit) continue;

    const deadline = performance.now() + Math.min(waits.graceMs, LEAST_WAIT_FOR_CHANGE_MS + 3 * learned.syncMs);
    while (!edit.hasToken && !edit.hasChangedState && performance.now() < deadline) {
      await sleep(5);
      const now = await actor.glance(client);
      edit.hasChangedState = before && now && now.text !== before.text;
    }
    if (edit.hasToken || edit.hasChangedState) return edit;
    if (++tries === TRIES_PER_CLIENT) break;
  }
  return undefined;
}

function judge(
  { spec, ledger }: Session,
  looks: readonly (View | Unreadable)[],
  edit: Edit,
  before: readonly View[],
): Breach | undefined {
  const broken = spec.checks.recovers ? recovers(looks) : undefined;
  if (broken) return broken;
  const views = looks.filter(isView);
  for (const view of views) ledger.observe(view);
  // The server refused it, and the app took it back: this client could not change its state.
  if (edit.hasToken && ledger.mayBeWithdrawn(edit) && views.every((view) => view.countOf(edit.token) === 0))
    return undefined;
  const own = views.find(({ client }) => client === edit.client);
  const isBehind = (view: View): boolean => {
    if (edit.hasToken) return view.countOf(edit.token) === 0;
    const isUnchanged = before.some(({ lane, text }) => lane === view.lane && text === view.text);
    return view.text !== own?.text && (spec.checks.convergence || isUnchanged);
  };
  const behind = views.filter(isBehind);
  if (behind.length === 0) return undefined;
  const reached = views.filter((view) => !behind.includes(view));
  const what = `"${edit.action}"${edit.hasToken ? ` with ${JSON.stringify(edit.token)}` : ''}`;
  return {
    check: 'stillSyncs',
    message: `after the steps, ${edit.client.name} did ${what}, which ${reached.length > 0 ? `never reached ${namesOf(behind)}` : 'it showed and then lost'}`,
    detail:
      reached.length > 0 ? agreement('stillSyncs', views, { agreeing: reached, odd: behind })?.detail : statesOf(views),
    lanes: behind.map(({ lane }) => lane),
    tokens: edit.hasToken ? [edit.token] : undefined,
  };
}
