import type { PageError } from '../browser/page-errors.js';
import { briefly, stateDiff } from '../format/state-diff.js';
import { count, indented, listed } from '../format/words.js';
import type { Client } from './client.js';
import type { Edit, Ledger } from './ledger.js';
import { type Unreadable, type View, isView } from './view.js';

/** A check that does not hold at this moment. */
export interface Breach {
  check: string;
  message: string;
  detail?: string;
  signature?: string;
  hint?: string;
  lanes?: string[];
  tokens?: string[];
}

const MAX_NAMED_TOKENS = 3;

export function recovers(looks: readonly (View | Unreadable)[]): Breach | undefined {
  const broken = looks.find((look): look is Unreadable => !isView(look));
  if (!broken) return undefined;
  return {
    check: 'recovers',
    message: `${broken.name} does not work once all faults are healed`,
    detail: broken.error,
    lanes: [broken.lane],
  };
}

function groupsOf(views: readonly View[]): View[][] {
  return [...new Set(views.map(({ text }) => text))].map((text) => views.filter((view) => view.text === text));
}

/** The largest group of equal views, and those that differ from it. The server breaks a tie. */
function majorityOf(views: readonly View[]): { agreeing: View[]; odd: View[] } {
  const weight = (group: View[]): number => group.length + (group.some(({ client }) => !client) ? 0.5 : 0);
  const agreeing = groupsOf(views).reduce((best, group) => (weight(group) > weight(best) ? group : best), []);
  return { agreeing, odd: views.filter((view) => !agreeing.includes(view)) };
}

export function namesOf(views: readonly { name: string }[]): string {
  const numbers = views.map(({ name }) => name.replace('client ', ''));
  const several = views.filter(({ name }) => name.startsWith('client ')).length > 1;
  return several ? `clients ${listed(numbers)}` : listed(views.map(({ name }) => name));
}

/** `check` is `convergence`, or the later check for which the same difference counts. */
export function agreement(check: string, views: readonly View[], split = majorityOf(views)): Breach | undefined {
  const { agreeing, odd } = split;
  if (odd.length === 0) return undefined;
  const expected = { label: namesOf(agreeing), state: agreeing[0]!.state };
  return {
    check,
    message: `${namesOf(odd)} diverged from ${expected.label}`,
    detail: groupsOf(odd)
      .map((group) => stateDiff(expected, { label: namesOf(group), state: group[0]!.state }))
      .join('\n\n'),
    lanes: odd.map(({ lane }) => lane),
  };
}

export function lateJoiner(others: readonly View[], joiner: View | undefined): Breach | undefined {
  if (!joiner || others.length === 0 || others.some(({ text }) => text === joiner.text)) return undefined;
  return agreement('lateJoiner', [], { agreeing: majorityOf(others).agreeing, odd: [joiner] });
}

export function lostEdits(ledger: Ledger, views: readonly View[]): Edit[] {
  return ledger.edits.filter(
    (edit) => edit.hasToken && ledger.isOwed(edit) && views.some((view) => view.countOf(edit.token) === 0),
  );
}

export function doubledEdits(ledger: Ledger, views: readonly View[]): Edit[] {
  // An app may give two actions the same id, as when one edits what the other made.
  const allowed = (token: string): number =>
    ledger.edits.reduce((sum, edit) => sum + (edit.token === token ? edit.copies : 0), 0);
  return ledger.edits.filter((edit) =>
    views.some((view) => view.countOf(edit.token) > edit.copies && view.countOf(edit.token) > allowed(edit.token)),
  );
}

export function noLostEdit(ledger: Ledger, views: readonly View[]): Breach | undefined {
  const lost = lostEdits(ledger, views).filter((edit) => !ledger.lossWaiver(edit));
  const [first] = lost;
  if (!first) return undefined;
  const lacking = views.filter((view) => view.countOf(first.token) === 0);
  const reason = first.wasSeenByOther
    ? 'and another client showed it'
    : first.wasSettled
      ? 'and then said that it was saved'
      : first.shownOn?.isOver
        ? 'in a durable app'
        : 'and stayed open';
  return {
    check: 'noLostEdit',
    message: `${tokensOf(lost)} ${lost.length > 1 ? 'are' : 'is'} lost: ${first.client.name} showed ${JSON.stringify(first.token)} ${reason}`,
    detail: statesOf(lacking),
    lanes: lacking.map(({ lane }) => lane),
    tokens: lost.map(({ token }) => token),
  };
}

export function noDuplicateEdit(ledger: Ledger, views: readonly View[]): Breach | undefined {
  const doubled = doubledEdits(ledger, views).filter((edit) => !ledger.mayBeDoubled(edit));
  const [first] = doubled;
  if (!first) return undefined;
  const having = views.filter((view) => view.countOf(first.token) > first.copies);
  const times = (amount: number): string => ['once', 'twice'][amount - 1] ?? `${amount} times`;
  const others =
    doubled.length > 1 ? `, and ${count(doubled.length - 1, 'more token is', 'more tokens are')} doubled` : '';
  return {
    check: 'noDuplicateEdit',
    message: `${first.client.name} put ${JSON.stringify(first.token)} in ${times(first.copies)}, but it is there ${times(having[0]!.countOf(first.token))}${others}`,
    detail: statesOf(having),
    lanes: having.map(({ lane }) => lane),
    tokens: doubled.map(({ token }) => token),
  };
}

export function noPageError({ client, error }: { client: Client; error: PageError }): Breach | undefined {
  if (error.isRevoked) return undefined;
  const message = `${client.name} had an ${error.isRejection ? 'unhandled rejection' : 'uncaught error'}: ${error.text}`;
  return {
    check: 'noPageError',
    message,
    signature: error.signature,
    detail: `${error.text}\n${indented(error.frames)}`.trimEnd(),
    lanes: [client.lane],
  };
}

/** Each different state, with those that show it. */
export function statesOf(views: readonly View[]): string {
  return groupsOf(views)
    .map((group) => `${namesOf(group)}: ${briefly(group[0]!.state, 600)}`)
    .join('\n');
}

function tokensOf(edits: readonly Edit[]): string {
  const named = edits.slice(0, MAX_NAMED_TOKENS).map(({ token }) => JSON.stringify(token));
  return listed(edits.length > named.length ? [...named, `${edits.length - named.length} more`] : named);
}
