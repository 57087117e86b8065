import { SetupError } from '../format/errors.js';
import { clipped, commonLength } from '../format/words.js';

const SHOWN = 240;

/** Throws if two traces of one plan differ, and names the first event that does. */
export function assertSameTrace(first: string, second: string): void {
  if (first === second) return;
  const [ours, theirs] = [first.split('\n'), second.split('\n')];
  const index = ours.findIndex((line, place) => line !== theirs[place]);
  const [one, other] = [ours[index] ?? '', theirs[index] ?? ''];
  const column = commonLength(one, other);
  const skipped = column < SHOWN - 40 ? 0 : column - SHOWN / 2;
  const show = (line: string): string =>
    line === ''
      ? '(the run has ended)'
      : clipped(skipped ? `${line.slice(0, 60)}…${line.slice(skipped)}` : line, SHOWN);
  throw notDeterministic(`Two runs of one seed first differ at event ${index}:\n  ${show(one)}\n  ${show(other)}`);
}

export function notDeterministic(evidence: string): SetupError {
  return new SetupError(
    `The simulation is not deterministic. ${evidence}\n` +
      'Take time and randomness from ctx, keep nothing in a variable that outlives a run, and give invariants that ' +
      'keep history as a function. The config playwright-faults/eslint finds most causes.',
  );
}
