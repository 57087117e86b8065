/** What a pair of tagged elements showed at one time. */
export interface PairState {
  tag: string;
  /** Since the mirror began. */
  ms: number;
  /** The text, then `[checked]`, `[disabled]` and `[hidden]` where they apply. Null if there is no such element. */
  source: string | null;
  renderer: string | null;
  /** White space aside. */
  same: boolean;
}

export interface Row extends PairState {
  id: number;
  /** The timeline's revision when this row last changed. */
  revision: number;
}

const MAX_ROWS = 1000;
// The renderer is always a moment behind, which is no difference worth a row of its own.
const MOMENT_MS = 250;

export class Timeline {
  rows: Row[] = [];
  revision = 0;
  private readonly latest = new Map<string, Row>();
  private readonly start: number;

  constructor(private readonly now = (): number => performance.now()) {
    this.start = now();
  }

  note(tag: string, source: string | null, renderer: string | null): void {
    const last = this.latest.get(tag);
    if ((last?.source ?? null) === source && (last?.renderer ?? null) === renderer) return;
    const ms = Math.round(this.now() - this.start);
    const state = { source, renderer, same: squeezed(source) === squeezed(renderer), revision: ++this.revision };
    // Within a moment a row takes in text that only grows, and a renderer that catches up. No other state is lost.
    const isCatchingUp = !last?.same && state.same && last?.source === source;
    const isGrowing = grows(last?.source, source) && grows(last?.renderer, renderer);
    if (last && ms - last.ms < MOMENT_MS && (isCatchingUp || isGrowing)) return void Object.assign(last, state);
    const row = { id: this.revision, tag, ms, ...state };
    this.latest.set(tag, row);
    if (this.rows.push(row) > MAX_ROWS) this.rows.shift();
  }

  clear(): void {
    this.rows = [];
    this.latest.clear();
    this.revision++;
  }
}

function grows(before: string | null | undefined, after: string | null): boolean {
  return before === after || (!!before && !!after?.startsWith(before));
}

function squeezed(text: string | null): string | undefined {
  return text?.replace(/\s+/g, ' ').trim();
}
