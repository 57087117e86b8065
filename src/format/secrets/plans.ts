// A replay needs a plan exactly as it ran. So only values that the test's arbitraries can make again are masked.
import type { Json } from '../codec.js';
import type { Plan } from '../counterexample.js';
import { isRecord } from '../options.js';
import { replaceFound } from './finder.js';
import { environmentSecrets, finderOfValues } from './known.js';
import { REDACTED, redactJson } from './redact.js';
import { SHAPES } from './shapes.js';

/** It depends on nothing that a run has seen, so a later process can tell that it has made the same value. */
export function redactDrawnValue(value: Json): Json {
  const finders = [...SHAPES, finderOfValues(environmentSecrets())];
  return redactJson(value, (text) => replaceFound(text, finders, () => REDACTED));
}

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
