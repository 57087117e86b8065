import { MAX_POSITIONS } from '../../base/tokens.js';
import { CallbackError } from '../../browser/callback.js';
import { seedFor } from '../../search/dice.js';
import { draw } from '../../search/drawn.js';
import type { Violation } from '../checks/check.js';
import { type CheckName, judge, rankOf } from '../checks/index.js';
import { reconnectsOf } from '../checks/no-connection-leak.js';
import { hasActed, mayBeDead } from '../checks/still-syncs.js';
import { type Edit, hasChangedState } from '../history/edit.js';
import { learnedOf } from '../history/learned.js';
import { act } from './act.js';
import { fireRound, timeToSync } from './catch-up.js';
import type { Client } from './client.js';
import { graceOf } from './grace.js';
import { BACK_OFF_MS, EFFECT_MS, ROUNDS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { checkpoint } from './moves.js';
import { tryRead } from './read.js';
import { checksAt, verdictNow, verdictOnceSettled } from './verdict.js';

const TRIES_PER_CLIENT = 3;
// The positions that are kept for their tokens.
const MAX_FINAL_ACTIONS = 100;

/** The checks that end a run. What was `found` before them stands, unless one that comes first fails too. */
export async function lastChecks(run: LiveRun, found: Violation | undefined): Promise<Violation | undefined> {
  const { spec, options } = run;
  const hunted = options.purpose === 'search' ? undefined : options.hunting;
  const outranks = (name: string): boolean => !found || rankOf(name) < rankOf(found.check);
  run.history.add({ type: 'end' });
  if (!outranks('lateJoiner')) return found;
  found = (await verdictNow(run, checksAt(run, 'step').filter(outranks))) ?? found;
  if (options.skipsLastChecks || (options.purpose === 'shrink' && found && found.check === hunted)) return found;

  /** A late joiner that cannot log in must not cost what the run has found. */
  function keepFound(error: unknown): undefined {
    if (!found || !(error instanceof CallbackError)) throw error;
  }

  if (spec.checks.includes('lateJoiner')) {
    if (!(await run.step('A late joiner opens', () => run.joiner()).catch(keepFound))) return found;
    found = (await checkpoint(run, checksAt(run, 'checkpoint').filter(outranks))) ?? found;
  }
  const isPastHunted = hunted !== undefined && rankOf(hunted) < rankOf('stillSyncs');
  if (!outranks('stillSyncs') || isPastHunted) return found;

  const atEnd = checksAt(run, 'end').filter(outranks);
  const needsActions = options.purpose !== 'shrink' || hunted === 'stillSyncs' || hunted === 'noPageError';
  const syncing = atEnd.filter((name) => rankOf(name) <= rankOf('stillSyncs'));
  if (syncing.includes('stillSyncs') && needsActions)
    found = (await run.step('Each client acts once more', () => actOnceMore(run, syncing)).catch(keepFound)) ?? found;
  const others = atEnd.filter((name) => !syncing.includes(name) && name !== 'noConnectionLeak' && outranks(name));
  found = (await verdictNow(run, others)) ?? found;
  const mayLeak = atEnd.includes('noConnectionLeak') && outranks('noConnectionLeak');
  return (mayLeak ? await connectionLeak(run).catch(keepFound) : undefined) ?? found;
}

/** A second reconnect for one loss may still be waiting on its timer. Firing that comes last, and so changes nothing else. */
async function connectionLeak(run: LiveRun): Promise<Violation | undefined> {
  const reconnected = run.present.filter(({ lane }) => reconnectsOf(run.facts.lane(lane)).since.length > 1);
  const streams = (): number => reconnected.flatMap(({ traffic }) => traffic.streams).length;
  for (let round = 0, before = -1; round < ROUNDS.lastTry && streams() > before; round++) {
    before = streams();
    await fireRound(run, reconnected, BACK_OFF_MS);
  }
  if (!(await judge(run.facts, run.user, ['noConnectionLeak']))) return undefined;
  // A stream that is being replaced gets time to close, and a new page time to open all of its own.
  await run.joiner();
  await run.clock.sleep(graceOf(run));
  return verdictNow(run, ['noConnectionLeak']);
}

/** Each client in turn makes one more change, which must reach all the others. */
async function actOnceMore(run: LiveRun, checks: readonly CheckName[]): Promise<Violation | undefined> {
  const { spec, facts, history } = run;
  for (const client of run.present.filter(({ index }) => spec.writers.includes(index))) {
    const edit = await makeChange(run, client, TRIES_PER_CLIENT);
    const violation = edit && hasChangedState(edit) ? await verdictOnceSettled(run, checks) : undefined;
    if (violation) return violation;
    if (!hasActed(facts, client.lane)) history.add({ type: 'stuck', lane: client.lane, error: edit?.error });
  }
  if (mayBeDead(facts).length === 0) return undefined;

  await makeChange(run, await run.joiner(), TRIES_PER_CLIENT);
  async function retry(): Promise<void> {
    for (const client of run.clients.filter(({ lane }) => mayBeDead(facts).includes(lane))) {
      await makeChange(run, client, 1);
      // One that stays stuck is enough to fail, and each try may take seconds.
      if (!hasActed(facts, client.lane)) return;
    }
  }
  return verdictOnceSettled(run, checks, { retry });
}

/** Tries the actions that show most plainly first. Gives the last one that ran. */
async function makeChange(run: LiveRun, client: Client, tries: number): Promise<Edit | undefined> {
  const { spec, learned, facts } = run;
  const rankOfAction = (name: string): number => {
    const { showsToken, changesState, removes } = learnedOf(learned, name);
    const action = spec.actions.get(name)!;
    return (
      8 * Number(showsToken) +
      4 * Number(changesState) +
      2 * Number(!action.refusable) +
      Number(!removes && !action.removes)
    );
  };
  let edit: Edit | undefined;
  for (const action of spec.pickable.toSorted((one, other) => rankOfAction(other) - rankOfAction(one))) {
    const done = facts.edits.filter(({ isFinal }) => isFinal).length;
    if (done === MAX_FINAL_ACTIONS) break;
    const at = MAX_POSITIONS + done;
    const arbitrary = spec.actions.get(action)!.args;
    const args = arbitrary && (await draw(arbitrary, seedFor(at), `The args of "${action}"`));
    const tried = await act(run, { kind: 'action', at, client: client.index, action, args }, { isFinal: true });
    if (!tried) continue;
    edit = tried;
    if (edit.completed) await untilShown(run, edit);
    if (hasChangedState(edit) || --tries === 0) break;
  }
  return edit;
}

/** Gives an edit the time that the app's edits take to show on their author's page. */
export async function untilShown(run: LiveRun, edit: Edit): Promise<void> {
  const { history, learned, spec } = run;
  const client = run.client(edit.client)!;
  if (!hasChangedState(edit) && (learned.pollMs || spec.refresh)) await timeToSync(run);
  const deadline = history.now + Math.min(graceOf(run), EFFECT_MS + 3 * learned.syncMs);
  for (let pauseMs = 2; !hasChangedState(edit) && history.now < deadline; pauseMs *= 1.5) {
    await run.clock.sleep(pauseMs);
    await tryRead(run, client);
  }
}
