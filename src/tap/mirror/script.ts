import type { PlacedFault } from '../replay/faults.js';
import type { Step } from './protocol.js';
import type { Route } from './routes.js';
import type { Take } from './takes.js';

/** A stream that the renderer was given. */
export interface Showing {
  take: Take;
  route: Route;
  /** What the renderer asked for. */
  url: URL;
  faults: readonly PlacedFault[];
}

const MAX_ENTRIES = 1000;

/** What has happened in the renderer since its page loaded: all that a spec needs to make it happen again. */
export class Script {
  /** In the order of their requests. */
  readonly showings: Showing[] = [];
  /** A showing stands where it ended. */
  readonly entries: (Step | Showing)[] = [];
  /** Something was clicked or pressed while a stream was open, so its timing matters. */
  isTimed = false;

  constructor(readonly url: string) {}

  get isTooLong(): boolean {
    return this.entries.length >= MAX_ENTRIES;
  }

  /** Those that have not ended. */
  get open(): Showing[] {
    return this.showings.filter((showing) => !this.entries.includes(showing));
  }

  act(step: Step): void {
    if (this.isTooLong) return;
    const last = this.entries.at(-1);
    const isTypingOn = step.verb === 'fill' && last && 'verb' in last && last.verb === 'fill';
    if (isTypingOn && last.selector === step.selector) this.entries.pop();
    this.isTimed ||= step.verb !== 'fill' && this.open.some(({ take }) => take.feed.stream.kind === 'http');
    this.entries.push(step);
  }

  begin(showing: Showing): void {
    if (!this.isTooLong) this.showings.push(showing);
  }

  end(showing: Showing): void {
    if (this.showings.includes(showing)) this.entries.push(showing);
  }
}
