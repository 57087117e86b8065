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
      if (kind !== 'action' && steps.length < best.steps.length - 1) await shrinking.attempt({ ...best, steps });
    }
  };
}

/** Delta debugging: drops ever smaller chunks of steps, from the end, down to single ones. */
export function dropChunks<P extends Plan>(): Pass<P> {
  return async (shrinking) => {
    for (let size = Math.ceil(shrinking.best.steps.length / 2); size >= 1; size = nextSize(size)) {
      for (let end = shrinking.best.steps.length; end > 0; end = Math.min(end - size, shrinking.best.steps.length)) {
        const { best } = shrinking;
        const start = Math.max(0, end - size);
        await shrinking.attempt({ ...best, steps: best.steps.toSpliced(start, end - start) });
      }
    }

    function nextSize(size: number): number {
      return size === 1 ? 0 : Math.max(1, Math.min(Math.ceil(size / 2), Math.floor(shrinking.best.steps.length / 3)));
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
