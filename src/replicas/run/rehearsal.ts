import { SetupError } from '../../base/errors.js';
import { MAX_POSITIONS } from '../../base/tokens.js';
import { listed } from '../../base/words.js';
import { seedFor } from '../../search/dice.js';
import { draw } from '../../search/drawn.js';
import type { Failed } from '../../search/driver.js';
import { stateDiff } from '../../viewer/state-diff.js';
import type { Violation } from '../checks/check.js';
import { hasActed } from '../checks/still-syncs.js';
import { type Edit, hasChangedState } from '../history/edit.js';
import { nameOf } from '../history/events.js';
import { habitsOf } from '../history/habits.js';
import { learnedOf } from '../history/learned.js';
import { type ActionStep, type ReplicasPlan, emptyPlan } from '../plan/plan.js';
import { act } from './act.js';
import { whatPagesSaid } from './evidence.js';
import { noTraffic, refusedRequests } from './hints.js';
import { lastChecks, untilShown } from './last-checks.js';
import { SLOW_SYNC_MS, STEADY_LIMIT_MS, STEADY_MS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { checkpoint } from './moves.js';
import { readAll } from './read.js';
import { failedOf } from './run-plan.js';
import { settle } from './settle.js';

const ROUNDS_OF_ACTIONS = 2;
const NOTHING_SEEN = { changesState: false, showsToken: false, removes: false };

/**
 * The run without faults, one settled step at a time: every action, then every action again. It fills in
 * `run.learned`, and throws for a mistake in the set-up. No bug is learned as normal: every check applies.
 */
export async function rehearse(run: LiveRun): Promise<Failed<ReplicasPlan> | undefined> {
  const { spec, learned, clients } = run;
  const plan = emptyPlan([...spec.clients.keys()], learned);
  await assertSteady(run);
  let violation = await checkpoint(run);
  // How long a page takes to load says nothing of how long an edit takes.
  learned.syncMs = 0;
  const fewestStreams = (): number => Math.min(...clients.map(({ traffic }) => traffic.streams.length));
  const streamsAtStart = fewestStreams();

  let at = 0;
  let hasGuessed = false;
  async function tryOut(action: string, client: number, seed: number): Promise<boolean> {
    if (violation || at === MAX_POSITIONS) return true;
    run.options.onStep?.();
    const { args } = spec.actions.get(action)!;
    const step: ActionStep = { kind: 'action', at, client, action };
    if (args) step.args = await draw(args, seedFor('rehearsal', seed), `The args of "${action}"`);
    const guess = hasGuessed ? undefined : guessTimer(run);
    const edit = await actAndLearn(run, step);
    if (!edit) {
      guess?.withdraw();
      return false;
    }
    if (plan.steps.push(step) > 1) plan.checkpoints.push(at);
    at++;
    violation = await checkpoint(run);
    hasGuessed ||= !!guess?.decide(edit);
    learned.actions = { ...learned.actions, [action]: habitsOf(run.facts, action) };
    return true;
  }

  // One client does a whole round, so that an undo has something of its own to take back.
  for (let round = 0; round < ROUNDS_OF_ACTIONS; round++) {
    const client = spec.writers[round % spec.writers.length]!;
    for (const [index, action] of spec.pickable.entries()) {
      const seed = round * spec.pickable.length + index;
      // Only on a longer list does it show whether it takes one item, or all.
      const { only, takes } = learnedOf(learned, action);
      if (only === 'removes' && !takes) await addItem(client);
      const hasRun =
        (await tryOut(action, client, seed)) || ((await addItem(client)) && (await tryOut(action, client, seed)));
      if (hasRun && round === 0 && mayOverwriteItself(run, action)) await tryOut(action, client, seed);
    }
  }
  async function addItem(client: number): Promise<boolean> {
    const adding = spec.pickable.find((name) => learnedOf(learned, name).only === 'adds');
    return adding !== undefined && tryOut(adding, client, at);
  }
  learned.streams = Math.min(streamsAtStart, fewestStreams());

  if (!violation) assertNotVacuous(run);
  violation = await lastChecks(run, violation);
  if (violation?.check === 'recovers') throw new SetupError(`In the run without faults, ${violation.detail}`);
  if (spec.checks.includes('stillSyncs'))
    learned.canAct = spec.clients.map((_, index) => hasActed(run.facts, `client${index}`));
  return violation && failedOf(run, violation, plan);
}

/**
 * An app that is slow to sync may be waiting for a timer of its page, which later runs need not sit out. So one edit is
 * made as if it were. `decide` keeps that if the edit was much quicker, and is false if the edit could not tell.
 */
function guessTimer(run: LiveRun): { withdraw(): void; decide(edit: Edit): boolean } | undefined {
  const { learned, history, options } = run;
  const { syncMs } = learned;
  if (learned.pollMs || syncMs < SLOW_SYNC_MS || options.fires !== 'all') return undefined;
  Object.assign(learned, { pollMs: syncMs, syncMs: 0 });
  const withdraw = (): void =>
    void Object.assign(learned, { pollMs: undefined, syncMs: Math.max(syncMs, learned.syncMs) });
  return {
    withdraw,
    decide(edit) {
      const hasTravelled = hasChangedState(edit);
      if (!hasTravelled || !run.wasHurried || history.now - edit.completed!.t > syncMs / 2) withdraw();
      return hasTravelled;
    },
  };
}

async function actAndLearn(run: LiveRun, step: ActionStep): Promise<Edit | undefined> {
  const { learned } = run;
  const before = learned.actions;
  // An action that has never run is taken to remove, until this one shows otherwise.
  if (!Object.hasOwn(before, step.action)) learned.actions = { ...before, [step.action]: NOTHING_SEEN };
  const edit = await act(run, step, { isStrict: true });
  if (!edit) {
    learned.actions = before;
    return undefined;
  }
  learned.actionMs = Math.max(learned.actionMs, Math.round(run.history.now - edit.began.t));
  if (hasChangedState(edit)) return edit;
  const start = run.history.now;
  if (Object.values(before).some(({ changesState }) => changesState)) await untilShown(run, edit);
  else {
    // Nothing is known yet of how long the app takes, so it gets all the patience that a failure would.
    const unshown: Violation = { check: 'convergence', message: '', lanes: [] };
    await settle(run, { find: () => Promise.resolve(hasChangedState(edit) ? undefined : unshown) });
  }
  if (hasChangedState(edit) && !learned.pollMs)
    learned.syncMs = Math.max(learned.syncMs, Math.round(run.history.now - start));
  return edit;
}

/** A field shows that it overwrites only if the same one is set twice. */
function mayOverwriteItself({ spec, learned }: LiveRun, name: string): boolean {
  const action = spec.actions.get(name)!;
  const habits = learnedOf(learned, name);
  const isInText = habits.tokenPlaces?.every((place) => place.length === 0);
  return (!!action.args || !!action.targets) && !action.removes && habits.showsToken && !habits.removes && !isInText;
}

/** With nothing done, each client's `read` must come to rest. */
async function assertSteady(run: LiveRun): Promise<void> {
  const { facts, history, spec } = run;
  const deadline = history.now + Math.max(spec.graceMs, STEADY_LIMIT_MS);
  for (await readAll(run); ;) {
    const before = facts.reads;
    await run.clock.sleep(STEADY_MS);
    await readAll(run);
    const error = [...facts.lanes.values()].find(({ readError }) => readError !== undefined)?.readError;
    const changed = before.find(({ lane, state }) => facts.lane(lane).state!.text !== state.text);
    if (error === undefined && !changed && before.length === facts.reads.length) return;
    if (history.now <= deadline) continue;
    if (error !== undefined) throw new SetupError(`In the run without faults, ${error}`);
    if (!changed) continue;
    const diff = stateDiff(
      { label: 'first', state: changed.state.value },
      { label: 'then', state: facts.lane(changed.lane).state!.value },
    );
    throw new SetupError(
      `\`read\` is unstable: on ${nameOf(changed.lane)} it keeps changing while nothing is done. Leave clocks, counters and random ids out of it.\n\n${diff}`,
    );
  }
}

function assertNotVacuous({ learned, facts, spec }: LiveRun): void {
  const vacuous = (reason: string): SetupError => new SetupError(`The campaign is vacuous: ${reason}`);
  const ran = Object.keys(learned.actions);
  if (ran.length === 0)
    throw vacuous(
      `no action ever ran, because \`when\` was false, or \`targets\` gave none, for ${listed(spec.pickable)}.`,
    );
  if (!Object.values(learned.actions).some(({ changesState }) => changesState)) {
    const signs = [refusedRequests(facts), whatPagesSaid(facts, [...facts.lanes.keys()], -1)].filter(Boolean);
    const suspects = spec.isSimulated ? 'them' : 'their locators';
    throw vacuous(
      `the actions do nothing. None of them (${ran.join(', ')}) changed the state that \`read\` gives. Check ${suspects}, and that \`open\` waits until the app is ready.${signs.map((sign) => `\n\n${sign}`).join('')}`,
    );
  }
  if (facts.messageCount === 0) throw vacuous(noTraffic(spec));
}
