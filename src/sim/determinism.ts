import { SetupError } from '../base/errors.js';
import { firstDifference } from '../search/same-trace.js';

/** Throws if two traces of one plan differ, and names the first event that does. */
export function assertSameTrace(first: string, second: string): void {
  const difference = firstDifference(first, second);
  if (difference) throw notDeterministic(difference);
}

export function notDeterministic(evidence: string): SetupError {
  return new SetupError(
    `The simulation is not deterministic. ${evidence}\n` +
      'Take time and randomness from ctx, keep nothing in a variable that outlives a run, and give invariants that ' +
      'keep history as a function. The config playwright-faults/eslint finds most causes.',
  );
}
