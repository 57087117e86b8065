import type { FailedCheck } from '../../format/counterexample.js';
import type { Edit } from '../history/edit.js';
import type { Facts } from '../history/facts.js';

/** The user's own functions of a state. */
export interface UserChecks {
  model?: { initial: unknown; apply(state: unknown, step: never): unknown };
  invariants?: Record<string, (states: unknown[]) => unknown>;
  always?: Record<string, (state: unknown, previous: unknown) => unknown>;
}

/** A check that does not hold, as the history stands. One that outlasts the waits is a failure. */
export interface Violation extends FailedCheck {
  /** Those at fault. */
  lanes: string[];
  /** The edits that were harmed. */
  edits?: Edit[];
  tokens?: string[];
  detail?: string;
  signature?: string;
  hint?: string;
  /** Edits that would excuse it, if their authors take them back with nothing reaching them. */
  mayBeTakenBack?: Edit[];
  /** A rule of the app's own might excuse it. A run without faults would show that. */
  mayBeByRule?: boolean;
}

/** `step` is while faults are on. `checkpoint` is once they have healed. `end` is after the plan's last checkpoint. */
export type Stage = 'step' | 'checkpoint' | 'end';

/** A pure function of a history: it has no clock, no browser and no proxy. */
export interface Check {
  /** Whether it is on unless the option `checks` says otherwise. Without this, it cannot be turned off. */
  byDefault?: boolean;
  stages: readonly Stage[];
  /** It judges what has happened, so no waiting can mend it. */
  isFinal?: boolean;
  violations(facts: Facts, user: UserChecks): Iterable<Violation> | AsyncIterable<Violation>;
  /** What it let pass in a run, one entry for each time. */
  waived?(facts: Facts, user: UserChecks): Iterable<string> | AsyncIterable<string>;
  /** Why it could not tell, if so. */
  undecided?(facts: Facts): string | undefined;
}

/** A known failure concerns its own tokens, in every check. */
export function isIgnored({ ignored }: Facts, { token }: Edit): boolean {
  return ignored.some(({ tokens }) => tokens?.includes(token));
}
