import { type LastingStep, type Step, isMessageStep, nodesOf } from './engine/steps.js';
import type { SimFaultTunings } from './faults.js';

/**
 * Holds lasting faults to their `maxMs`, as a node feels it: two of a kind that overlap or touch there would add up.
 * Without that, a protocol that is correct within the bound would be blamed.
 */
export class Bounds {
  private readonly admitted: LastingStep[] = [];

  constructor(private readonly faults: Partial<SimFaultTunings>) {}

  /** Whether the step keeps the bounds, along with all that were admitted before it. */
  admits(step: Step): boolean {
    if (step.kind === 'request' || isMessageStep(step)) return true;
    const maxMs = this.faults[step.kind]?.maxMs ?? Infinity;
    if (maxMs === Infinity) return true;
    const isTooMuch = step.kind === 'clockSkew' ? Math.abs(step.byMs) > maxMs : endOf(step) > step.at + maxMs;
    if (isTooMuch || this.admitted.some((other) => addUp(step, other))) return false;
    this.admitted.push(step);
    return true;
  }
}

function addUp(one: LastingStep, other: LastingStep): boolean {
  if (one.kind !== other.kind || one.at > endOf(other) || other.at > endOf(one)) return false;
  const nodes = new Set(nodesOf(other));
  return nodesOf(one).some((node) => nodes.has(node));
}

function endOf({ until = Infinity }: LastingStep): number {
  return until;
}
