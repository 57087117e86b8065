import { clipped, count, listed } from '../../base/words.js';
import type { Json } from '../../format/codec.js';

/** In force from `at`, and healed at `until`, or never. */
interface Span {
  at: number;
  until?: number;
}

/** Picks the first such message that is sent from `at` on. Of the sender's sends at `at` itself, it passes over `nth`. */
interface MessagePick {
  at: number;
  from: number;
  to: number;
  type: string;
  nth?: number;
}

export type RequestStep = {
  kind: 'request';
  at: number;
  node: number;
  request: { value: Json; seed?: number; path?: number[] };
};
/** With `afterSends`, it waits for a handler that has sent so many messages and is about to send another. */
export type CrashStep = Span & { kind: 'crash'; node: number; afterSends?: number; nth?: number };
export type PartitionStep = Span & { kind: 'partition' } & ({ groups: number[][] } | { from: number[]; to: number[] });
export type MessageStep = MessagePick & ({ kind: 'drop' } | { kind: 'duplicate' | 'latency'; byMs: number });
export type LastingStep =
  | CrashStep
  | PartitionStep
  | (Span & { kind: 'freeze'; node: number })
  | (Span & { kind: 'clockSkew'; node: number; byMs: number });

/** One client's request, or one fault with its healing. */
export type Step = RequestStep | MessageStep | LastingStep;

export function isMessageStep(step: Step): step is MessageStep {
  return step.kind === 'drop' || step.kind === 'duplicate' || step.kind === 'latency';
}

export function nodesOf(step: Step): number[] {
  if ('node' in step) return [step.node];
  return 'groups' in step ? step.groups.flat() : [step.from, step.to].flat();
}

/** What happens, in plain words and without its time. */
export function wordsFor(step: Step): string {
  switch (step.kind) {
    case 'request':
      return `node ${step.node} gets the request ${clipped(JSON.stringify(step.request.value), 120)}`;
    case 'crash':
      return `node ${step.node} crashes${step.afterSends ? ` in a handler, after ${count(step.afterSends, 'send')}` : ''}`;
    case 'freeze':
      return `node ${step.node} freezes`;
    case 'clockSkew':
      return `the clock of node ${step.node} jumps ${Math.abs(step.byMs)} ms ${step.byMs < 0 ? 'back' : 'ahead'}`;
    case 'partition':
      return 'groups' in step
        ? `the network splits into ${step.groups.map((group) => `{${group.join(', ')}}`).join(' and ')}`
        : `nothing gets from ${named(step.from)} to ${named(step.to)}`;
    case 'drop':
      return `${namedMessage(step)} is lost`;
    case 'duplicate':
      return `${namedMessage(step)} arrives twice, ${step.byMs} ms apart`;
    case 'latency':
      return `${namedMessage(step)} is delayed by ${step.byMs} ms`;
  }
}

export const HEALING_WORDS: Record<LastingStep['kind'], string> = {
  crash: 'it restarts',
  freeze: 'it thaws',
  clockSkew: 'it jumps back',
  partition: 'the partition heals',
};

function namedMessage({ type, from, to }: MessagePick): string {
  return `${JSON.stringify(type)} from node ${from} to node ${to}`;
}

function named(nodes: number[]): string {
  return `${nodes.length === 1 ? 'node' : 'nodes'} ${listed(nodes.map(String))}`;
}
