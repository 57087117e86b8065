import type { Tape } from '../../format/tape.js';
import type { Pass } from '../../search/driver.js';
import { simplifyPlan, simplifySteps } from '../../search/passes.js';
import type { Position } from '../replay/faults.js';
import type { Layout } from '../replay/layout.js';
import { type Step, type TapPlan, layoutIn } from './plan.js';

const SHORTEST_STALL_MS = 50;

export function passesFor(tapeOf: (plan: TapPlan) => Tape): Pass<TapPlan>[] {
  return [
    simplifyPlan((plan) => withRecordedEndings(plan, tapeOf(plan))),
    simplifySteps<TapPlan>((step, plan) => simplerSteps(step, () => layoutIn(tapeOf(plan), plan.steps, step.stream))),
  ];
}

/** Fewer events joined; then fewer steps inside an event, plainer and earlier ones, and shorter stalls. */
export function weigh({ steps }: TapPlan): number[] {
  const sum = (weight: (step: Step) => number): number => steps.reduce((total, step) => total + weight(step), 0);
  return [
    sum((step) => (step.kind === 'rechunk' && step.until ? eventOf(step.until) - eventOf(step.at) : 0)),
    sum(({ at }) => (at && !('event' in at) ? 1 : 0)),
    sum((step) => (step.nth === undefined ? 0 : 1) + (step.kind === 'hide' && step.until ? 1 : 0)),
    sum(({ at }) => eventOf(at)),
    sum((step) => (step.kind === 'stall' ? (step.forMs ?? 0) : 0)),
  ];
}

function eventOf(at: Position | undefined): number {
  return at && 'event' in at ? at.event : 0;
}

function* simplerSteps(step: Step, layout: () => Layout): Generator<Step> {
  if (step.kind === 'rechunk') {
    const [from, until] = [eventOf(step.at), eventOf(step.until)];
    if (until - from > 2) yield { ...step, until: { event: from + 2 } };
    for (let by = Math.ceil((until - from - 2) / 2); by >= 1; by = Math.floor(by / 2)) {
      yield { ...step, until: { event: until - by } };
      yield { ...step, at: { event: from + by } };
    }
    return;
  }
  const { nth, ...inAny } = step;
  if (nth !== undefined) yield inAny;
  if (step.kind === 'hide' && step.until) yield { ...step, until: undefined };
  if (!step.at) return;
  const event = 'event' in step.at ? step.at.event : layout().eventAt(step.at);
  for (const earlier of [0, 1, Math.floor(event / 2), event]) {
    if (earlier >= 0 && earlier <= event) yield { ...step, at: { event: earlier } };
  }
  if (step.kind === 'stall' && (step.forMs ?? 0) >= 2 * SHORTEST_STALL_MS)
    yield { ...step, forMs: Math.floor(step.forMs! / 2) };
}

/** Dropping `lineEndings` moves every byte, so each other step is moved to the same line and column. */
function* withRecordedEndings(plan: TapPlan, tape: Tape): Generator<TapPlan> {
  for (const change of plan.steps.filter(({ kind }) => kind === 'lineEndings')) {
    const rest = plan.steps.filter((step) => step !== change);
    const [before, after] = [plan.steps, rest].map((steps) => lineStarts(layoutIn(tape, steps, change.stream).body));
    const steps = rest.map((step) => {
      if (step.stream !== change.stream || !step.at || !('byte' in step.at)) return step;
      const { byte } = step.at;
      const line = before!.findLastIndex((start) => start <= byte);
      return { ...step, at: { byte: after![line]! + byte - before![line]! } };
    });
    yield { ...plan, steps };
  }
}

function lineStarts(body: Buffer): number[] {
  return [0, ...Array.from(body.toString('latin1').matchAll(/\r\n?|\n/g), (ending) => ending.index + ending[0].length)];
}
