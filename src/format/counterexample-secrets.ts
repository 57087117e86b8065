import { isRecord } from '../base/options.js';
import { replaceFound } from '../secrets/finder.js';
import { environmentSecrets, finderOfValues } from '../secrets/known.js';
import { REDACTED, redactJson } from '../secrets/redact.js';
import { SHAPES } from '../secrets/shapes.js';
import type { Json } from './codec.js';
import type { Counterexample, Failure, Plan } from './counterexample.js';

/** The test's name stays as it is, since a replay needs it. */
export function redactCounterexample(counterexample: Counterexample): Counterexample {
  const { failure, plan, originalPlan } = counterexample;
  return {
    ...counterexample,
    failure: redactFailure(failure),
    plan: redactPlan(plan),
    originalPlan: originalPlan && redactPlan(originalPlan),
  };
}

/** Names come from the test's source, and programs compare them, so they stay. */
export function redactFailure(failure: Failure): Failure {
  const { check, actions, faults } = failure;
  return { ...redactJson(failure), check, actions, faults };
}

/** It depends on nothing that a run has seen, so a later process can tell that it has made the same value. */
export function redactDrawnValue(value: Json): Json {
  const finders = [...SHAPES, finderOfValues(environmentSecrets())];
  return redactJson(value, (text) => replaceFound(text, finders, () => REDACTED));
}

/** A replay needs a plan exactly as it ran. So only values that the test's arbitraries can make again are masked. */
export function redactPlan<P extends Plan>(plan: P): P {
  const redactField = ([name, drawn]: [string, unknown]): [string, unknown] => {
    if (!isRecord(drawn) || !('value' in drawn && 'seed' in drawn)) return [name, drawn];
    const value = redactDrawnValue(drawn.value as Json);
    return [name, JSON.stringify(value) === JSON.stringify(drawn.value) ? drawn : { ...drawn, value, isMasked: true }];
  };
  const steps = plan.steps.map((step) =>
    isRecord(step) ? Object.fromEntries(Object.entries(step).map(redactField)) : step,
  );
  return { ...plan, steps };
}
