import { redactJson, redactLines } from '../secrets/redact.js';
import { redactCounterexample } from './counterexample-secrets.js';
import type { Counterexample } from './counterexample.js';

/** A counterexample with all that explains it. It needs no driver, so a reporter can present it too. */
export interface Finding {
  counterexample: Counterexample;
  /** The plan in plain words. */
  story: string[];
  script?: string;
  signature?: string;
  detail?: string;
  hint?: string;
  /** The hint is from the run without faults. No later run can give it again, so it stays. */
  isHintLasting?: boolean;
  /** The plan has failed once, and no replay of it has come to a verdict. `reproduced` counts only that one run. */
  isUnconfirmed?: boolean;
  /** Shrinking is over for it, however that ended. */
  isShrunk?: boolean;
  /** Tells it from the other bugs of a campaign that looks for several. */
  bugKey?: string;
  trace?: string;
  /** What else the reader must know, such as why shrinking stopped. */
  note?: string;
  /** The absolute path of the counterexample.json to replay. */
  file: string;
  /** That file is a regression, or the one that FAULTS_REPLAY names. */
  isStored?: boolean;
}

export function redactFinding({ counterexample, trace, file, ...words }: Finding): Finding {
  return {
    ...redactJson(words),
    counterexample: redactCounterexample(counterexample),
    trace: trace && redactLines(trace),
    file,
  };
}
