/** When a page is taken never to come to rest: after so long, with so many requests or changes. */
const LIMITS = {
  full: [
    { ms: 0, requests: 100, changes: Infinity },
    { ms: 10_000, requests: 40, changes: 40 },
    { ms: 30_000, requests: 5, changes: 10 },
  ],
  // For a candidate of the shrinker, whose result is confirmed with the full limits.
  short: [{ ms: 0, requests: 4, changes: 12 }],
};
const COUNTDOWN_STEPS = 5;

export type Limits = keyof typeof LIMITS;

/** What a page goes on doing once it has had its stream. */
export class Activity {
  /** The requests that a run without faults does not make. */
  requests = 0;
  /** The changes of what `read` gives. */
  changes = 0;
  /** The time between the last two of those requests. */
  gapMs = 0;
  /** When it last did either. */
  lastAt = -Infinity;
  private firstAt = Infinity;
  private requestedAt = Infinity;
  private stepsDown = 0;

  noteRequest(now: number): void {
    this.requests++;
    this.gapMs = Math.max(0, now - this.requestedAt);
    this.requestedAt = now;
    this.note(now);
  }

  noteChange(before: string, after: string, now: number): void {
    this.changes++;
    this.stepsDown = countsDown(before, after) ? this.stepsDown + 1 : 0;
    this.note(now);
  }

  get spanMs(): number {
    return Math.max(0, this.lastAt - this.firstAt);
  }

  /** "Retrying in 42 s" has an end, however far off. */
  get isCountingDown(): boolean {
    return this.stepsDown >= COUNTDOWN_STEPS;
  }

  get meanGapMs(): number {
    return this.spanMs / Math.max(1, this.requests - 1);
  }

  private get isBackingOff(): boolean {
    return this.gapMs > 1.5 * this.meanGapMs;
  }

  /** `renderMs` is how long the page goes on changing without faults. It may do so again for each retry. */
  verdict(limits: Limits, renderMs: number): 'requests' | 'changes' | undefined {
    const { requests, changes, spanMs } = this;
    for (const limit of LIMITS[limits]) {
      if (spanMs >= limit.ms && requests >= limit.requests && (limit.ms === 0 || !this.isBackingOff)) return 'requests';
      // Each retry changes the page too, and a few of them are no fault.
      const isRestless = changes >= limit.changes * (requests + 1) && !this.isCountingDown;
      if (spanMs >= limit.ms + 3 * renderMs && isRestless) return 'changes';
    }
    return undefined;
  }

  private note(now: number): void {
    this.firstAt = Math.min(this.firstAt, now);
    this.lastAt = now;
  }
}

function countsDown(before: string, after: string): boolean {
  const numbersOf = (text: string): string[] => text.match(/\d+/g) ?? [];
  const [earlier, later] = [numbersOf(before), numbersOf(after)];
  const index = earlier.findIndex((number, place) => number !== later[place]);
  return index >= 0 && Number(later[index]) < Number(earlier[index]);
}
