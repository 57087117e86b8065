import { type Arbitrary, simplerValues, weightOfValue } from '../search/drawn.js';
import type { Pass } from '../search/driver.js';
import { simplifyPlan, simplifySteps } from '../search/passes.js';
import { type Step, isMessageStep } from './engine/steps.js';
import type { SimPlan } from './plan.js';

/** After the number of steps: plain faults, then small requests, then short faults, then early ones. */
export function weigh({ steps }: SimPlan): number[] {
  const sum = (weightOf: (step: Step) => number): number => steps.reduce((total, step) => total + weightOf(step), 0);
  return [
    sum((step) => Number('afterSends' in step)),
    sum((step) => (step.kind === 'request' ? weightOfValue(step.request) : 0)),
    sum((step) => ('byMs' in step ? Math.abs(step.byMs) : 0) + (waitsForSend(step) ? 0 : lengthOf(step))),
    // A step that waits for a send takes that send's time, whatever a candidate says.
    sum((step) => (waitsForSend(step) ? ('until' in step ? step.until! : 0) : step.at)),
  ];
}

export function simplifyingPasses(requests: Arbitrary<unknown> | undefined): Pass<SimPlan>[] {
  return [
    simplifyPlan(mergedFaults),
    simplifySteps<SimPlan>(async (step) => {
      if (step.kind !== 'request' || !requests) return [];
      return (await simplerValues(requests, step.request)).map((request) => ({ ...step, request }));
    }),
    simplifyPlan(earlierPlans),
    simplifySteps<SimPlan>(simplerFaults),
  ];
}

function waitsForSend(step: Step): boolean {
  return isMessageStep(step) || 'afterSends' in step;
}

function lengthOf(step: Step): number {
  return 'until' in step ? step.until! - step.at : 0;
}

/** Two faults of one kind on the same nodes, as one that spans both. */
function* mergedFaults(plan: SimPlan): Iterable<SimPlan> {
  const targets = plan.steps.map((step) =>
    JSON.stringify({ ...step, at: 0, until: 0, afterSends: undefined, nth: undefined }),
  );
  for (const [index, step] of plan.steps.entries()) {
    const next = targets.indexOf(targets[index]!, index + 1);
    const other = plan.steps[next];
    if (!other || !('until' in step) || !('until' in other)) continue;
    const merged = { ...step, until: Math.max(step.until!, other.until!) };
    yield { ...plan, steps: plan.steps.with(index, merged).toSpliced(next, 1) };
  }
}

/** Closes a gap between steps, by moving all that follow it. */
function* earlierPlans(plan: SimPlan): Iterable<SimPlan> {
  for (const [index, { at }] of plan.steps.entries()) {
    const gap = Math.floor(at - (plan.steps[index - 1]?.at ?? 0));
    for (const ms of smaller(gap).map((left) => gap - left)) {
      yield { ...plan, steps: plan.steps.map((step, place) => (place < index ? step : earlier(step, ms))) };
    }
  }
}

function earlier(step: Step, ms: number): Step {
  return 'until' in step ? { ...step, at: step.at - ms, until: step.until! - ms } : { ...step, at: step.at - ms };
}

function* simplerFaults(step: Step): Iterable<Step> {
  if (step.kind === 'crash' && step.afterSends) {
    const at = Math.floor(step.at) + 1;
    yield { kind: 'crash', at, until: Math.max(at + 1, step.until ?? 0), node: step.node };
  }
  if ('byMs' in step) {
    for (const ms of smaller(Math.abs(step.byMs))) if (ms > 0) yield { ...step, byMs: ms * Math.sign(step.byMs) };
  }
  if ('until' in step) {
    for (const ms of smaller(lengthOf(step))) if (ms > 0) yield { ...step, until: Math.ceil(step.at) + ms };
  }
}

/** A few whole numbers below this one, the smallest first. */
function smaller(amount: number): number[] {
  const options = [0, 1, amount / 8, amount / 2, amount * 0.75, amount * 0.9].map(Math.floor);
  return [...new Set(options)].filter((option) => option < amount);
}
