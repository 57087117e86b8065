import { aNumber } from '../base/options.js';
import type { FaultTable } from '../search/fault-choice.js';

/** How often a fault hits a message, at most; and how long it lasts, at most. */
export interface SimFaultTunings {
  drop: { maxRate: number };
  duplicate: { maxRate: number; maxMs: number };
  latency: { maxRate: number; maxMs: number };
  partition: { maxMs: number };
  crash: { maxMs: number };
  freeze: { maxMs: number };
  /** `maxMs` is how far a clock jumps. */
  clockSkew: { maxMs: number };
}

export type SimFault = keyof SimFaultTunings;

const [maxRate, maxMs] = [aNumber(0, 1), aNumber(1)];
const lasting = { tuning: { maxMs: Infinity }, rules: { maxMs } };
const delaying = { byDefault: true, tuning: { maxRate: 1, maxMs: Infinity }, rules: { maxRate, maxMs } };

export const SIM_FAULTS: FaultTable<SimFaultTunings> = {
  drop: { byDefault: true, tuning: { maxRate: 1 }, rules: { maxRate } },
  duplicate: delaying,
  latency: delaying,
  partition: { byDefault: true, ...lasting },
  crash: { byDefault: true, ...lasting },
  freeze: { byDefault: true, ...lasting },
  clockSkew: { byDefault: false, ...lasting },
};
