// What an action usually does: what was learned before the run, and what its effects in this run add to that.
import { tokensIn } from '../../base/tokens.js';
import { type Edit, hasChangedState, placesIn } from './edit.js';
import { type Effect, effectOf } from './effects.js';
import type { Facts } from './facts.js';
import { type ActionHabits, learnedOf } from './learned.js';
import { type Change, covers, isSamePlace, merged } from './places.js';

const known = new WeakMap<Facts, { length: number; actions: object; habits: Map<string, ActionHabits> }>();

export function habitsOf(facts: Facts, action: string): ActionHabits {
  const { actions } = facts.premises.learned;
  const last = known.get(facts);
  if (last?.length !== facts.length || last.actions !== actions)
    known.set(facts, { length: facts.length, actions, habits: new Map() });
  const { habits } = known.get(facts)!;
  if (!habits.has(action)) {
    const edits = facts.edits.filter((edit) => edit.action === action);
    const before = learnedOf(facts.premises.learned, action);
    habits.set(
      action,
      edits.reduce((sum, edit) => withEdit(facts, sum, edit), before),
    );
  }
  return habits.get(action)!;
}

function withEdit(facts: Facts, habits: ActionHabits, edit: Edit): ActionHabits {
  const effect = effectOf(facts, edit);
  return {
    ...habits,
    changesState: habits.changesState || hasChangedState(edit),
    showsToken: habits.showsToken || edit.sightings.length > 0,
    ...(effect && withEffect(habits, edit, effect)),
    ...withTraffic(facts, habits, edit),
  };
}

function withEffect(habits: ActionHabits, edit: Edit, { read, changes, took, window }: Effect): Partial<ActionHabits> {
  const own = placesIn(read.state, edit);
  const elsewhere = changes.filter(({ kind, place }) => kind === 'removed' || !own.some((each) => covers(place, each)));
  const removed = changes.filter(({ kind }) => kind === 'removed');
  const main = withoutTotals(changes);
  const only =
    removed.length === main.length ? 'removes' : main.every(({ kind }) => kind === 'added') ? 'adds' : undefined;
  const takes = removed.length > 1 ? 'many' : (removed[0]?.among ?? 0) > 1 ? 'one' : undefined;
  const target = edit.targetPlace;
  const isOnTarget = !!target && main.every(({ place }) => isSamePlace(place.slice(0, target.length), target));
  // A list that is not full yet only grows.
  const isWindow = (window ?? habits.window) !== undefined && (window !== undefined || only === 'adds');
  return {
    removes: habits.removes || took.length > 0,
    places: merged(
      habits.places ?? [],
      elsewhere.map(({ place }) => place),
    ),
    tokenPlaces: merged(habits.tokenPlaces ?? [], own),
    only: !habits.places || habits.only === only ? only : undefined,
    staysOnTarget: (isOnTarget && (!habits.places || habits.staysOnTarget)) || undefined,
    takes: habits.takes === 'many' ? 'many' : (takes ?? habits.takes),
    window: isWindow ? Math.min(window ?? Infinity, habits.window ?? Infinity) : undefined,
  };
}

/** Leaves out what only follows from an item's coming or going, such as "3 items left". */
function withoutTotals(changes: Change[]): Change[] {
  if (!changes.some(({ kind }) => kind === 'added' || kind === 'removed')) return changes;
  return changes.filter(
    ({ kind, before, after }) =>
      !['changed', 'filled'].includes(kind) || tokensIn(JSON.stringify([before, after])).length > 0,
  );
}

/** Only an edit that met no fault, and has its segment's next requests to itself, shows where the action writes. */
function withTraffic(facts: Facts, habits: ActionHabits, edit: Edit): Partial<ActionHabits> {
  if (facts.isDisturbed(edit.lane, edit.segment)) return {};
  const { traffic } = facts.lane(edit.lane);
  // A report of a click may quote a token too. That is all that an action can do with one that never shows.
  const sent = (traffic.sent.get(edit.givenToken) ?? []).filter(
    ({ exchange }) => exchange.kind !== 'beacon' && (habits.showsToken || edit.sightings.length > 0),
  );
  const next = facts.edits.find(({ lane, began }) => lane === edit.lane && began.index > edit.began.index);
  const end = Math.min(next?.began.index ?? Infinity, facts.startOf(edit.segment + 1));
  const writes = traffic.exchanges.filter(
    ({ kind, began, failed }) => kind === 'write' && !failed && began.index > edit.began.index && began.index < end,
  );
  const carriers = sent.length > 0 ? sent.map(({ exchange }) => exchange) : writes;
  const hasUsedSocket = traffic.socketMessages.some(({ index }) => index > edit.began.index && index < end);
  return {
    writes: [...new Set([...(habits.writes ?? []), ...writes.map(({ endpoint }) => endpoint)])],
    sendsToken: sent.some(({ exchange }) => exchange.kind === 'socket')
      ? 'socket'
      : (habits.sendsToken ?? (sent.length > 0 ? 'http' : undefined)),
    staysOnSite:
      habits.staysOnSite ||
      carriers.some(({ kind, isOwn }) => kind === 'socket' || (kind === 'write' && isOwn)) ||
      (sent.length === 0 && hasUsedSocket),
  };
}
