import type { Failure } from '../../format/counterexample.js';
import type { Facts } from '../history/facts.js';
import { racersOf } from '../history/removals.js';
import type { BuiltInCheck } from '../types.js';
import { always } from './always.js';
import type { Check, UserChecks, Violation } from './check.js';
import { convergence } from './convergence.js';
import { invariant } from './invariants.js';
import { lateJoiner } from './late-joiner.js';
import { model } from './model.js';
import { noConnectionLeak } from './no-connection-leak.js';
import { noDuplicateEdit } from './no-duplicate-edit.js';
import { noFlicker } from './no-flicker.js';
import { noLostEdit } from './no-lost-edit.js';
import { noPageError } from './no-page-error.js';
import { noRevivedEdit } from './no-revived-edit.js';
import { recovers } from './recovers.js';
import { stillSyncs } from './still-syncs.js';

/** In their order of precedence: the first that fails is a run's result. */
export const CHECKS = {
  recovers,
  convergence,
  noLostEdit,
  noDuplicateEdit,
  noRevivedEdit,
  lateJoiner,
  stillSyncs,
  noPageError,
  noConnectionLeak,
  always,
  noFlicker,
  model,
  invariant,
} satisfies Record<BuiltInCheck | 'always' | 'invariant', Check>;

export type CheckName = keyof typeof CHECKS;

export const CHECK_NAMES = Object.keys(CHECKS) as CheckName[];

/** `check` may be as in "invariant:sorted". The lower comes first. */
export function rankOf(check: string): number {
  return CHECK_NAMES.indexOf(check.split(':')[0] as CheckName);
}

export function checkOf({ check }: Violation): Check {
  return CHECKS[CHECK_NAMES[rankOf(check)]!];
}

/** What tells a violation from the others of its check. */
export function subjectOf({ tokens = [], signature, message }: Violation): string {
  return tokens.length > 0 ? tokens.join(' ') : (signature ?? message);
}

/** The first violation of these checks, apart from those that the history says were ignored. */
export async function judge(
  facts: Facts,
  user: UserChecks,
  checks: readonly CheckName[],
): Promise<Violation | undefined> {
  for (const name of checks) {
    for await (const violation of CHECKS[name].violations(facts, user)) {
      const subject = subjectOf(violation);
      if (!facts.ignored.some((known) => known.check === violation.check && known.subject === subject))
        return violation;
    }
  }
  return undefined;
}

/** A violation as `ignore` is asked about it, and as a counterexample stores it. */
export function failureOf(facts: Facts, { check, message, lanes, edits = [] }: Violation): Failure {
  const concerned = [...lanes, ...edits.map(({ lane }) => lane)];
  const since = startOfLastSteps(facts);
  const faults = facts.faults.filter(
    ({ began, disturbs }) =>
      began.index > since && (concerned.length === 0 || disturbs.some((lane) => concerned.includes(lane))),
  );
  const actions = [...edits, ...edits.flatMap((edit) => racersOf(facts, edit))].map(({ action }) => action);
  return { check, message, actions: [...new Set(actions)], faults: [...new Set(faults.map(({ kind }) => kind))] };
}

/** The checkpoints that follow a plan's last step do not count: they are a part of its last checks. */
export function startOfLastSteps({ checkpoints, edits, faults }: Facts): number {
  const lastStep = Math.max(
    edits.findLast(({ isFinal }) => !isFinal)?.began.index ?? 0,
    faults.at(-1)?.began.index ?? 0,
  );
  return checkpoints.findLast(({ index }) => index < lastStep)?.index ?? -1;
}
