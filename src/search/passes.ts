import type { Plan } from '../format/counterexample.js';
import type { Driver, Pass, Shrinking } from './driver.js';

type StepOf<P extends Plan> = P['steps'][number];

/** Drops all steps of one kind at once: most failures need one or two kinds of fault. */
export function dropKinds<P extends Plan>(driver: Driver<P>): Pass<P> {
  return async (shrinking) => {
    for (const kind of new Set(shrinking.best.steps.map((step) => driver.kindOf(step)))) {
      const { best } = shrinking;
      const steps = best.steps.filter((step) => driver.kindOf(step) !== kind);
      // A lone step is no cheaper to try here than in `dropChunks`, and most failures need an action.
      if (kind !== 'action' && steps.length < best.steps.length - 1 && steps.length > 0)
        await shrinking.attempt({ ...best, steps });
    }
  };
}

interface Chunk {
  start: number;
  size: number;
}

// Where runs are dear, chunks of so short a plan fail too rarely to be worth theirs.
const SINGLES_ONLY_UP_TO = 7;

/** Delta debugging: drops ever smaller chunks of steps, down to single ones. The last steps are the likeliest to matter. */
export function dropChunks<P extends Plan>(driver: Driver<P>): Pass<P> {
  const inVain = new Set<string | undefined>();
  /** Gives the chunk that could be dropped. It goes on where the `last` one was. */
  async function dropOne(shrinking: Shrinking<P>, last: Chunk, size: number): Promise<Chunk | undefined> {
    const { best } = shrinking;
    const { length } = best.steps;
    const chunks: Chunk[] = [];
    // Needless steps come in rows, and a candidate that fails costs the most. So after each gain, try for twice as much.
    const bold = Math.min(2 * last.size, length - Math.max(1, last.start));
    if (!driver.deterministic && bold > size) chunks.push({ start: last.start, size: bold });
    for (let { start } = last; start < length; start += size) chunks.push({ start, size });
    const tried: (Chunk & { outline?: string })[] = [];
    function* candidates(): Iterable<P> {
      for (const chunk of chunks) {
        const candidate = { ...best, steps: best.steps.toSpliced(chunk.start, chunk.size) };
        const outline = driver.outlineOf?.(candidate);
        if (outline !== undefined && inVain.has(outline)) continue;
        tried.push({ ...chunk, outline });
        yield candidate;
      }
    }
    const place = await shrinking.attemptFirst(candidates());
    for (const { outline } of place < 0 ? tried : tried.slice(0, place)) inVain.add(outline);
    return tried[place];
  }

  return async (shrinking) => {
    for (let size = Infinity; size > 1;) {
      const { length } = shrinking.best.steps;
      size =
        !driver.deterministic && length <= SINGLES_ONLY_UP_TO ? 1 : Math.max(1, Math.ceil(Math.min(size, length) / 2));
      for (let last: Chunk | undefined = { start: 0, size: 0 }; last;) last = await dropOne(shrinking, last, size);
    }
  };
}

/** A pass that replaces each step by the first of its simpler forms that still fails, as long as there is one. */
export function simplifySteps<P extends Plan>(
  simplerForms: (step: StepOf<P>, plan: P) => Iterable<StepOf<P>> | Promise<Iterable<StepOf<P>>>,
): Pass<P> {
  return async (shrinking) => {
    for (let from: number | undefined = 0; from !== undefined;) {
      const { best } = shrinking;
      const indices: number[] = [];
      async function* candidates(start: number): AsyncIterable<P> {
        for (let index = start; index < best.steps.length; index++) {
          for (const simpler of await simplerForms(best.steps[index], best)) {
            indices.push(index);
            yield { ...best, steps: best.steps.with(index, simpler) };
          }
        }
      }
      from = indices[await shrinking.attemptFirst(candidates(from))];
    }
  };
}

/** A pass that takes the first of a plan's simpler forms that still fails, as long as there is one. */
export function simplifyPlan<P extends Plan>(simplerForms: (plan: P) => Iterable<P>): Pass<P> {
  return async (shrinking) => {
    while ((await shrinking.attemptFirst(simplerForms(shrinking.best))) >= 0);
  };
}
