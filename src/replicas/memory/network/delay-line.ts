import type { Random } from '../random.js';
import type { VirtualClock } from '../time/virtual-clock.js';

// A broadcast must reach all clients within the 3 ms for which `untilQuiet` waits.
const LATENCY_MS = { min: 0.2, max: 2 };

/** One direction of a connection: each task comes a little later, and in order. */
export class DelayLine {
  private lastDueAt = 0;
  /** What has been written in this turn, and so arrives as one. */
  private batch?: { turn: number; pieces: Buffer[] };

  constructor(
    private readonly clock: VirtualClock,
    private readonly random: Random,
    private readonly receive: (bytes: Buffer) => void,
  ) {}

  write(bytes: Buffer): void {
    const { turn } = this.clock;
    if (this.batch?.turn === turn) return void this.batch.pieces.push(bytes);
    const pieces = [bytes];
    this.send(() => this.receive(Buffer.concat(pieces)));
    this.batch = { turn, pieces };
  }

  send(task: () => void): void {
    const now = this.clock.now();
    const latencyMs = LATENCY_MS.min + this.random() * (LATENCY_MS.max - LATENCY_MS.min);
    this.batch = undefined;
    this.lastDueAt = Math.max(this.lastDueAt, now + latencyMs);
    this.clock.schedule(this.lastDueAt - now, task);
  }
}
