import type { Plan } from '../format/counterexample.js';
import type { Finding } from '../format/finding.js';
import type { Driver, Failed } from './driver.js';

/** A failed run in words, laid over the counterexample and the file that it belongs to. */
export function findingOf<P extends Plan>(
  driver: Driver<P>,
  { failure, plan, signature, detail, hint, trace }: Failed<P>,
  base: Pick<Finding, 'counterexample' | 'file' | 'isStored' | 'hint' | 'isHintLasting'>,
  reproduced = base.counterexample.reproduced,
): Finding {
  const { counterexample, file, isStored, isHintLasting } = base;
  const told = { story: driver.describe(plan), script: driver.script?.(plan) };
  return {
    counterexample: { ...counterexample, failure, plan, reproduced },
    ...told,
    signature,
    detail,
    hint: isHintLasting ? base.hint : hint,
    isHintLasting,
    trace,
    file,
    isStored,
  };
}
