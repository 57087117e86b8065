import type { Plan } from '../format/counterexample.js';
import type { Driver, Pass } from './driver.js';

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

// Where runs are dear, chunks of so short a plan fail too rarely to be worth theirs.
const SINGLES_ONLY_UP_TO = 7;

/** Delta debugging: drops ever smaller chunks of steps, down to single ones. The last steps are the likeliest to matter. */
export function dropChunks<P extends Plan>(driver: Driver<P>): Pass<P> {
  return async (shrinking) => {
    for (let size = Infinity; size > 1;) {
      const { length } = shrinking.best.steps;
      size =
        !driver.deterministic && length <= SINGLES_ONLY_UP_TO ? 1 : Math.max(1, Math.ceil(Math.min(size, length) / 2));
      for (let start = 0; start < shrinking.best.steps.length;) {
        const { best } = shrinking;
        if (!(await shrinking.attempt({ ...best, steps: best.steps.toSpliced(start, size) }))) start += size;
      }
    }
  };
}

/** A pass that replaces each step by the first of its simpler forms that still fails, as long as there is one. */
export function simplifySteps<P extends Plan>(
  simplerForms: (step: StepOf<P>, plan: P) => Iterable<StepOf<P>> | Promise<Iterable<StepOf<P>>>,
): Pass<P> {
  return async (shrinking) => {
    async function improve(index: number): Promise<boolean> {
      const { best } = shrinking;
      for (const simpler of await simplerForms(best.steps[index], best)) {
        if (await shrinking.attempt({ ...best, steps: best.steps.with(index, simpler) })) return true;
      }
      return false;
    }
    for (let index = 0; index < shrinking.best.steps.length;) if (!(await improve(index))) index++;
  };
}

/** A pass that takes the first of a plan's simpler forms that still fails, as long as there is one. */
export function simplifyPlan<P extends Plan>(simplerForms: (plan: P) => Iterable<P>): Pass<P> {
  return async (shrinking) => {
    async function improve(): Promise<boolean> {
      for (const simpler of simplerForms(shrinking.best)) if (await shrinking.attempt(simpler)) return true;
      return false;
    }
    while (await improve());
  };
}
