import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../format/errors.js';
import { stateDiff } from '../format/state-diff.js';
import { listed } from '../format/words.js';
import { seedFor } from '../search/dice.js';
import { draw } from '../search/drawn.js';
import type { Failed } from '../search/driver.js';
import type { Acted } from './actor.js';
import type { Breach } from './checks.js';
import type { ActionStep, ReplicasPlan } from './plan.js';
import type { Session } from './session.js';
import { type View, isView, lookAt } from './view.js';

const STEADY_MS = 60;
const LEAST_TIME_TO_STEADY_MS = 1500;
const LEAST_WAIT_FOR_CHANGE_MS = 150;
const ROUNDS = 2;

const HINTS: Record<string, string> = {
  convergence:
    'Check that `open` takes every client to the same document (use `runId`, or `doc` from `create`), and that `read` leaves out what differs by client, such as a name or a status.',
  noLostEdit: 'If an action may delete or overwrite other edits, give it `removes: true`.',
  noDuplicateEdit: 'If an action puts its token into the state more than once, give it `copies`.',
  lateJoiner:
    'Check that `open` takes a new client to the same document, and that `read` leaves out what is not stored.',
  stillSyncs: 'If a client may only watch, list it in `readOnly`.',
  noPageError: 'If the app is known to throw this, pass `ignore`, or `checks: { noPageError: false }`.',
  model: 'Check `model.initial` and `model.apply` against what `read` gives.',
};

/**
 * The run without faults, one settled step at a time: every action, then every action again. It fills in
 * `session.learned`, and throws for a mistake in the set-up. No bug is learned as normal: every check applies.
 */
export async function rehearse(session: Session, onStep?: () => void): Promise<Failed<ReplicasPlan> | undefined> {
  const { spec, learned, cluster } = session;
  const plan: ReplicasPlan = {
    clients: spec.clients.map((_, index) => index),
    steps: [],
    checkpoints: [],
    joins: [],
    learned,
  };
  await assertSteady(session);
  let breach = await session.checkpoint();
  const fewestStreams = (): number => Math.min(...cluster.clients.map(({ link }) => link.recovery.streams));
  const streamsAtStart = fewestStreams();
  const names = spec.pickable;

  // One client does a whole round, so that an undo has something of its own to take back.
  for (let at = 0; at < ROUNDS * names.length; at++) {
    // The search goes on past a known failure, and needs to know every action.
    if (breach && !(await session.isIgnored(breach))) break;
    onStep?.();
    const action = names[at % names.length]!;
    const client = spec.writers[Math.floor(at / names.length) % spec.writers.length]!;
    const arbitrary = spec.actions.get(action)!.args;
    const step: ActionStep = { kind: 'action', at, client, action };
    if (arbitrary) step.args = await draw(arbitrary, seedFor('rehearsal', at), `The args of "${action}"`);
    const acted = await session.actor.act(step, { isStrict: true });
    if (!acted) continue;
    if (plan.steps.push(step) > 1) plan.checkpoints.push(at);
    breach = await learnFrom(session, acted, breach);
  }
  learned.streams = Math.min(streamsAtStart, fewestStreams());

  if (!breach) assertNotVacuous(session, names);
  breach = await session.finale(breach);
  if (breach?.check === 'recovers') throw new SetupError(`In the run without faults, ${breach.detail}`);
  return (
    breach &&
    session.failed({ ...breach, hint: `This fails with no faults at all. ${hintFor(session, breach)}`.trim() }, plan)
  );
}

async function learnFrom(
  session: Session,
  { edit, before }: Acted,
  known: Breach | undefined,
): Promise<Breach | undefined> {
  const { actor, learned, spec } = session;
  const actedAt = performance.now();
  learned.actionMs = Math.max(learned.actionMs, Math.round(actedAt - edit.startedAt));
  const hasSeenChange = Object.values(learned.actions).some(({ changesState }) => changesState);
  const deadline =
    actedAt + Math.min(spec.graceMs, hasSeenChange ? LEAST_WAIT_FOR_CHANGE_MS + 3 * learned.syncMs : Infinity);
  let after = await actor.glance(edit.client);
  while (after?.text === before?.text && performance.now() < deadline) {
    await sleep(5);
    after = await actor.glance(edit.client);
  }

  const changesState = after?.text !== before?.text;
  const earlier = Object.hasOwn(learned.actions, edit.action) ? learned.actions[edit.action] : undefined;
  const removes = !!earlier?.removes || (!!before && !!after && actor.tookTokensOut(before, after));
  const facts = {
    changesState: changesState || !!earlier?.changesState,
    showsToken: edit.hasToken || !!earlier?.showsToken,
    removes,
  };
  learned.actions = { ...learned.actions, [edit.action]: facts };
  edit.removes = removes || spec.actions.get(edit.action)!.removes === true;
  edit.hasChangedState = changesState;

  const breach = known ?? (await session.checkpoint(0));
  facts.showsToken ||= edit.hasToken;
  facts.changesState ||= edit.hasToken;
  if (changesState && !breach) learned.syncMs = Math.max(learned.syncMs, Math.round(session.settledAt - actedAt));
  return breach;
}

/** With nothing done, each client's `read` must come to rest. */
async function assertSteady({ cluster, spec }: Session): Promise<void> {
  const deadline = performance.now() + Math.max(spec.graceMs, LEAST_TIME_TO_STEADY_MS);
  const readAll = (): Promise<Awaited<ReturnType<typeof lookAt>>[]> =>
    Promise.all(cluster.clients.map((client) => lookAt(cluster, client, { asksSettled: true })));
  for (let before = await readAll(); ;) {
    const broken = before.find((look) => !isView(look));
    if (broken && !isView(broken) && performance.now() > deadline)
      throw new SetupError(`In the run without faults, ${broken.error}`);
    await sleep(STEADY_MS);
    const after = await readAll();
    const pairs = before
      .map((look, index) => [look, after[index]!])
      .filter((pair): pair is [View, View] => pair.every(isView));
    const [first, second] = pairs.find(([one, other]) => one.text !== other.text) ?? [];
    if (!first && pairs.length === before.length) return;
    if (first && second && performance.now() > deadline) {
      const diff = stateDiff({ label: 'first', state: first.state }, { label: 'then', state: second.state });
      throw new SetupError(
        `\`read\` is unstable: on ${first.name} it keeps changing while nothing is done. Leave clocks, counters and random ids out of it.\n\n${diff}`,
      );
    }
    before = after;
  }
}

function assertNotVacuous({ learned, cluster, spec }: Session, names: readonly string[]): void {
  const vacuous = (reason: string): SetupError => new SetupError(`The campaign is vacuous: ${reason}`);
  const ran = Object.keys(learned.actions);
  if (ran.length === 0) throw vacuous(`no action ever ran, because \`when\` was false for ${listed(names)}.`);
  if (!Object.values(learned.actions).some(({ changesState }) => changesState)) {
    throw vacuous(
      `the actions do nothing. None of them (${ran.join(', ')}) changed the state that \`read\` gives. Check their locators, and that \`open\` waits until the app is ready.`,
    );
  }
  if (cluster.clients.every(({ link }) => link.messageCount === 0)) throw vacuous(noTraffic(spec));
}

function hintFor({ cluster, spec }: Session, { check }: Breach): string {
  const isSilent =
    ['convergence', 'lateJoiner'].includes(check) && cluster.clients.every(({ link }) => link.messageCount === 0);
  return [HINTS[check], isSilent && `Also, ${noTraffic(spec)}`].filter(Boolean).join(' ');
}

function noTraffic({ url }: Session['spec']): string {
  const cause = url
    ? 'Check that `url` matches what the app syncs over.'
    : 'The app may sync over WebRTC, or `page.route` may be answering for its server.';
  return `no data traffic crossed the proxy, so no network fault could touch it. ${cause}`;
}
