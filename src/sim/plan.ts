import { isDeepStrictEqual } from 'node:util';
import { SetupError } from '../base/errors.js';
import { validated } from '../format/schema.js';
import { HEALING_WORDS, type Step, nodesOf, wordsFor } from './engine/steps.js';

/** A stored plan. `seed` decides the latencies and what `ctx.random` gives. */
export interface SimPlan {
  seed: number;
  steps: Step[];
  /** Checks that a campaign has already seen fail, and that would end this run before its own failure. */
  without?: string[];
}

export function checkedPlan(plan: unknown, nodes: number, where: string): SimPlan {
  const { seed, steps, without } = validated<SimPlan>('sim-plan', plan, where);
  steps.forEach((step, index) => {
    const stranger = nodesOf(step).find((node) => node > nodes);
    if (stranger)
      throw new SetupError(`${where}: step ${index + 1} names node ${stranger}, but there are only ${nodes}.`);
    if ('until' in step && step.until! < step.at)
      throw new SetupError(`${where}: step ${index + 1} ends before it begins.`);
  });
  return { seed, steps, ...(without && { without }) };
}

/** Their indices in the plan. A step that waits for a send fires later than it was planned, and is recorded with that time. */
export function unfiredSteps(planned: readonly Step[], fired: readonly Step[]): number[] {
  const left = planned.toSorted((a, b) => a.at - b.at);
  const untimed = (step: Step): object => ({ ...step, at: 0, nth: 0 });
  for (const step of fired) {
    const index = left.findIndex((each) => each.at <= step.at && isDeepStrictEqual(untimed(each), untimed(step)));
    if (index >= 0) left.splice(index, 1);
  }
  return planned.flatMap((step, index) => (left.includes(step) ? index : []));
}

export function storyOf(steps: readonly Step[]): string[] {
  return steps.map((step) => {
    const hasEnd = 'until' in step && step.until !== undefined;
    const healing = hasEnd ? `; ${HEALING_WORDS[step.kind]} at ${msOf(step.until!)}` : '';
    return `At ${msOf(step.at)}, ${wordsFor(step)}${healing}.`;
  });
}

export function msOf(time: number): string {
  return `${Number(time.toFixed(3))} ms`;
}
