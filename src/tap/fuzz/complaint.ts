import type { FailedCheck } from '../../format/counterexample.js';

/** A check that a run fails, and what shows it. */
export interface Complaint {
  failure: FailedCheck;
  signature?: string;
  detail?: string;
  hint?: string;
  /** When it was seen, on the clock of `performance.now()`. Default: at the end. */
  seenAt?: number;
}
