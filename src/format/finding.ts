import type { Counterexample } from './counterexample.js';
import { redactPlan } from './secrets/plans.js';
import { redactJson, redactLines } from './secrets/redact.js';

/** A counterexample with all that explains it. It needs no driver, so a reporter can present it too. */
export interface Finding {
  counterexample: Counterexample;
  /** The plan in plain words. */
  story: string[];
  script?: string;
  signature?: string;
  detail?: string;
  hint?: string;
  trace?: string;
  /** What else the reader must know, such as why shrinking stopped. */
  note?: string;
  /** The absolute path of the counterexample.json to replay. */
  file: string;
  /** That file is a regression, or the one that FAULTS_REPLAY names. */
  isStored?: boolean;
}

export const CUT_SHORT = 'Shrinking was cut short, so this is the smallest plan so far.';

/** What may be written down. The test's name and the file's path stay as they are, since a replay needs them. */
export function redactFinding({ counterexample, trace, file, ...words }: Finding): Finding {
  const { failure, plan, originalPlan } = counterexample;
  return {
    ...redactJson(words),
    counterexample: {
      ...counterexample,
      failure: { ...redactJson(failure), check: failure.check },
      plan: redactPlan(plan),
      originalPlan: originalPlan && redactPlan(originalPlan),
    },
    trace: trace && redactLines(trace),
    file,
  };
}
