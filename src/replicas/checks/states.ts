// How the checks compare states and tell of them.
import { listed } from '../../base/words.js';
import { briefly, stateDiff } from '../../viewer/state-diff.js';
import { type Edit, type Read, countIn } from '../history/edit.js';
import { SERVER_LANE, nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { changesBetween, overlaps } from '../history/places.js';
import { placesOfAction } from '../history/reach.js';
import { type Violation, isIgnored } from './check.js';

export function groupsOf(reads: readonly Read[]): Read[][] {
  const texts = new Set(reads.map(({ state }) => state.text));
  return [...texts].map((text) => reads.filter(({ state }) => state.text === text));
}

/** The largest group of equal states. The server breaks a tie. */
export function majorityOf(reads: readonly Read[]): Read[] {
  const weight = (group: Read[]): number => group.length + (group.some(({ lane }) => lane === SERVER_LANE) ? 0.5 : 0);
  return groupsOf(reads).reduce((best, group) => (weight(group) > weight(best) ? group : best), []);
}

export function namesOf(reads: readonly { lane: string }[]): string {
  const names = reads.map(({ lane }) => nameOf(lane));
  const areSeveral = names.filter((name) => name.startsWith('client ')).length > 1;
  return areSeveral ? `clients ${listed(names.map((name) => name.replace('client ', '')))}` : listed(names);
}

/** Each different state, with those that show it. */
export function statesOf(reads: readonly Read[]): string {
  return groupsOf(reads)
    .map((group) => `${namesOf(group)}: ${briefly(group[0]!.state.value, 600)}`)
    .join('\n');
}

export function diffOf(agreeing: readonly Read[], odd: readonly Read[]): string {
  const labelled = (group: readonly Read[]): { label: string; state: unknown } => ({
    label: namesOf(group),
    state: group[0]!.state.value,
  });
  return groupsOf(odd)
    .map((group) => stateDiff(labelled(agreeing), labelled(group)))
    .join('\n\n');
}

/** Undefined if all the tokens in which they differ belong to a known failure. */
export function divergence(facts: Facts, check: string, agreeing: Read[], odd: Read[]): Violation | undefined {
  const { state } = agreeing[0]!;
  const differing = facts.edits.filter((edit) =>
    odd.some((read) => countIn(read.state, edit) !== countIn(state, edit)),
  );
  const edits = differing.filter((edit) => !isIgnored(facts, edit));
  if (differing.length > 0 && edits.length === 0) return undefined;
  return {
    check,
    message: `${namesOf(odd)} diverged from ${namesOf(agreeing)}`,
    lanes: odd.map(({ lane }) => lane),
    tokens: edits.map(({ token }) => token),
    // Most differences are gone by the next read, and nobody asks for these.
    get edits() {
      return edits.length > 0 ? edits : editsWhereTheyDiffer(facts, agreeing[0]!, odd[0]!);
    },
    get detail() {
      return diffOf(agreeing, odd);
    },
  };
}

function editsWhereTheyDiffer(facts: Facts, one: Read, other: Read): Edit[] {
  const changes = changesBetween(one.state.json, other.state.json);
  const segment = facts.edits.at(-1)?.segment;
  return facts.edits.filter(
    (edit) =>
      edit.segment === segment &&
      placesOfAction(facts, edit).some((place) => changes.some((change) => overlaps(place, change.place))),
  );
}

/** As in `"remove" by client 1`. */
export function inWords({ action, lane, token, sightings }: Edit): string {
  return `"${action}"${sightings.length > 0 ? ` with ${JSON.stringify(token)}` : ''} by ${nameOf(lane)}`;
}
