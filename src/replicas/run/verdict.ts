// Asks the checks, and `ignore` about what they find.
import type { Stage, Violation } from '../checks/check.js';
import { CHECKS, type CheckName, checkOf, failureOf, judge, subjectOf } from '../checks/index.js';
import type { LiveRun } from './live-run.js';
import { type Settling, settle } from './settle.js';

export function checksAt({ spec }: LiveRun, stage: Stage): CheckName[] {
  return spec.checks.filter((name) => CHECKS[name].stages.includes(stage));
}

/** The first violation that is no known failure, with no waiting. */
export async function verdictNow(run: LiveRun, checks: readonly CheckName[]): Promise<Violation | undefined> {
  for (let violation; (violation = await judge(run.facts, run.user, checks));)
    if (!(await ignoreIfKnown(run, violation))) return violation;
  return undefined;
}

/** The first violation that outlasts the waits, and is no known failure. */
export async function verdictOnceSettled(
  run: LiveRun,
  checks: readonly CheckName[],
  settling: Omit<Settling, 'find'> = {},
): Promise<Violation | undefined> {
  const find = (): Promise<Violation | undefined> => judge(run.facts, run.user, checks);
  for (let violation = await settle(run, { ...settling, find }); violation;) {
    if (!(await ignoreIfKnown(run, violation, (await find()) ?? violation))) return violation;
    // The others that stand beside it have had their time too, unless it needed none.
    violation = checkOf(violation).isFinal ? await settle(run, { ...settling, find }) : await find();
  }
  return undefined;
}

/** Asks `ignore`, and records a yes. `found` is the violation as its check gives it, with no word of the waiting. */
async function ignoreIfKnown(run: LiveRun, violation: Violation, found = violation): Promise<boolean> {
  const { check, tokens } = found;
  if (!(await run.options.ignore?.(failureOf(run.facts, violation)))) return false;
  run.history.add({ type: 'ignored', check, subject: subjectOf(found), tokens });
  return true;
}
