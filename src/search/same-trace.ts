// What both simulators need to see that a seed repeats.
import { clipped, commonLength } from '../base/words.js';

const SHOWN = 240;
const RERUN_EVERY = 512;

/** Whether a campaign's nth run, from 1, is among those that are made again. */
export function isRerunDue(nth: number): boolean {
  const isPowerOfTwo = (nth & (nth - 1)) === 0;
  return isPowerOfTwo || nth % RERUN_EVERY === 0;
}

/** Names the first event in which two traces of one plan differ, if they do. */
export function firstDifference(first: string, second: string): string | undefined {
  if (first === second) return undefined;
  const [ours, theirs] = [first.split('\n'), second.split('\n')];
  const index = ours.findIndex((line, place) => line !== theirs[place]);
  const [one, other] = [ours[index] ?? '', theirs[index] ?? ''];
  const column = commonLength(one, other);
  const skipped = column < SHOWN - 40 ? 0 : column - SHOWN / 2;
  const show = (line: string): string =>
    line === ''
      ? '(the run has ended)'
      : clipped(skipped ? `${line.slice(0, 60)}…${line.slice(skipped)}` : line, SHOWN);
  return `Two runs of one seed first differ at event ${index}:\n  ${show(one)}\n  ${show(other)}`;
}
