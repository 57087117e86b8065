import type { PlacedFault } from './faults.js';

const DEFAULT_LATENCY_FACTOR = 3;

/** Turns a tape's times into deadlines. Each follows from the last and not from the present, so lateness never adds up. */
export class Deadlines {
  speed = 1;
  private due = performance.now();
  private ms = 0;
  private factor = 1;
  private addMs = 0;

  /** Says that the tape was at `ms` at this time of `performance.now()`. */
  anchor(ms: number, time: number): void {
    [this.ms, this.due] = [ms, Math.max(time, this.due)];
  }

  dueAt(ms: number): number {
    if (ms > this.ms) this.due += ((ms - this.ms) * this.factor) / this.speed;
    this.ms = Math.max(ms, this.ms);
    return this.due;
  }

  chunkDueAt(ms: number): number {
    // With no waits, the last deadline lies far behind, and what latency adds would be used up already.
    if (this.addMs > 0 && this.speed === Infinity) this.due = Math.max(this.due, performance.now());
    this.due += this.addMs;
    return this.dueAt(ms);
  }

  stall(forMs: number): number {
    return (this.due = Math.max(this.due, performance.now()) + forMs);
  }

  slowDown({ factor, addMs }: Extract<PlacedFault, { kind: 'latency' }>): void {
    this.factor *= factor ?? (addMs === undefined ? DEFAULT_LATENCY_FACTOR : 1);
    this.addMs += addMs ?? 0;
  }
}
