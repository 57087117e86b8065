import { count, firstLine } from '../base/words.js';
import type { Counterexample } from '../format/counterexample.js';

const IN_WORDS = {
  differed: 'failed in another way',
  ignored: 'ended at an ignored failure',
  inconclusive: 'came to no verdict',
  broke: 'broke off',
};

/** How one replay of a failing plan ended. */
export type ReplayEnd = { how: 'repeated' | 'passed' } | { how: keyof typeof IN_WORDS; why: string };

/** A replay that was cut off says nothing of its plan, and is not counted. So `of` may be 0. */
export function reproducedIn(replays: readonly ReplayEnd[]): Counterexample['reproduced'] {
  const failed = countOf(replays, 'repeated');
  return { failed, of: failed + countOf(replays, 'passed') + countOf(replays, 'differed') };
}

/** The count of a plan that has just failed again. A measured rate stays, and one of none is mended. */
export function afterRepeat({ failed, of }: Counterexample['reproduced']): Counterexample['reproduced'] {
  return failed > 0 ? { failed, of } : { failed: 1, of: of + 1 };
}

/** What the reader must know besides the count. Timing is blamed only on the evidence of replays that passed. */
export function noteOn(replays: readonly ReplayEnd[], isDeterministic: boolean): string | undefined {
  const { failed, of } = reproducedIn(replays);
  const others = replays.flatMap((end) => ('why' in end ? `${IN_WORDS[end.how]}: ${firstLine(end.why)}` : []));
  const lines = [...new Set(others)].map(
    (words) => `${count(others.filter((each) => each === words).length, 'replay')} ${words}`,
  );
  if (failed === 0 && countOf(replays, 'passed') > 1)
    lines.unshift(
      'It was seen in the search but did not repeat: it depends on timing, or on state that outlives a run.',
    );
  if (of === 1 && !isDeterministic) {
    const cause =
      replays.length === 1 ? '`shrinkBudgetMs` left time for only one replay' : 'Only one replay came to a verdict';
    lines.unshift(`${cause}, so how often it fails is not known.`);
  }
  return lines.join('\n') || undefined;
}

function countOf(replays: readonly ReplayEnd[], how: ReplayEnd['how']): number {
  return replays.filter((end) => end.how === how).length;
}
