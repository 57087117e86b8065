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
  /** Those that have fired in it. */
  faults: PlacedFault[];
}

export interface Entry {
  /** A showing stands where it ended. */
  what: Step | Showing;
  /** How many chunks each route had delivered by then. */
  chunks: ReadonlyMap<Route, number>;
}

const MAX_ENTRIES = 1000;

/** What has happened in the renderer since its page loaded: all that a spec needs to make it happen again. */
export class Script {
  /** In the order of their requests. */
  readonly showings: Showing[] = [];
  readonly entries: Entry[] = [];
  /** How many chunks each route has delivered. */
  readonly chunks = new Map<Route, number>();
  /** Something was clicked or pressed while a stream was open, so its timing matters. */
  isTimed = false;

  constructor(readonly url: string) {}

  get isTooLong(): boolean {
    return this.entries.length >= MAX_ENTRIES;
  }

  /** Those that have not ended. */
  get open(): Showing[] {
    return this.showings.filter((showing) => !this.entries.some(({ what }) => what === showing));
  }

  act(step: Step): void {
    if (this.isTooLong) return;
    const last = this.entries.at(-1)?.what;
    const isTypingOn = step.verb === 'fill' && last && 'verb' in last && last.verb === 'fill';
    if (isTypingOn && last.selector === step.selector) this.entries.pop();
    this.isTimed ||= step.verb !== 'fill' && this.open.some(({ take }) => take.feed.stream.kind === 'http');
    this.entries.push({ what: step, chunks: new Map(this.chunks) });
  }

  begin(showing: Showing): void {
    if (!this.isTooLong) this.showings.push(showing);
  }

  deliver(showing: Showing): void {
    if (this.showings.includes(showing)) this.chunks.set(showing.route, (this.chunks.get(showing.route) ?? 0) + 1);
  }

  end(showing: Showing): void {
    if (this.showings.includes(showing)) this.entries.push({ what: showing, chunks: new Map(this.chunks) });
  }
}
