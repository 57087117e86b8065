import type { TapeEnding } from '../../format/tape.js';
import type { PlacedFault } from '../replay/faults.js';
import type { StreamRequest } from '../replay/library.js';
import type { Refusal } from '../replay/refusals.js';
import type { Step } from './protocol.js';
import type { SourceStream } from './source-streams.js';

const VERBS: readonly string[] = ['click', 'submit', 'fill', 'selectOption', 'press'] satisfies Step['verb'][];
const MAX_ENTRIES = 1000;
const MAX_OWN_SHOWINGS = 200;

/** A request of the renderer, and how much of an answer it has got. Times are on the clock of `performance.now()`. */
export class Showing {
  readonly askedAt = performance.now();
  /** Until it has one of these two, the request waits. */
  sourceStream: SourceStream | undefined;
  refusal: Refusal | undefined;
  hasHead = false;
  readonly chunkTimes: number[] = [];
  /** Those that have fired in it. */
  readonly faults: PlacedFault[] = [];
  /** `closed`: the renderer hung up. */
  end: { at: number; how: TapeEnding } | undefined;

  /** `exposedAs` is the pattern that the request matched. Without one, it went to the renderer's own server. */
  constructor(
    readonly request: Pick<StreamRequest, 'kind' | 'method' | 'url'>,
    readonly exposedAs?: string,
  ) {}
}

/** What has happened in the renderer since its page loaded: all that a spec needs to make it happen again. */
export class Script {
  readonly steps: { step: Step; at: number }[] = [];
  /** The requests for exposed URLs, in order. */
  readonly showings: Showing[] = [];
  /** The latest of the other requests. Their URLs may yet be exposed, or have been. */
  readonly own: Showing[] = [];

  constructor(readonly url: string) {}

  get isTooLong(): boolean {
    return this.steps.length + this.showings.length >= MAX_ENTRIES;
  }

  /** How many streams of the source the renderer was given. */
  get streamCount(): number {
    return this.showings.filter(({ sourceStream }) => sourceStream).length;
  }

  act(step: Step): void {
    // The verb comes from a page, and goes into code.
    if (this.isTooLong || !VERBS.includes(step.verb)) return;
    const last = this.steps.at(-1);
    const isTypingOn = step.verb === 'fill' && last?.step.verb === 'fill' && last.step.selector === step.selector;
    if (isTypingOn && last.at > (this.showings.at(-1)?.askedAt ?? -Infinity)) this.steps.pop();
    this.steps.push({ step, at: performance.now() });
  }

  begin(showing: Showing): void {
    if (showing.exposedAs === undefined) this.own.push(showing);
    else if (!this.isTooLong) this.showings.push(showing);
    if (this.own.length > MAX_OWN_SHOWINGS) this.own.shift()!.sourceStream?.release();
  }
}
