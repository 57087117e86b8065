import type { VirtualClock } from './virtual-clock.js';

// An immediate takes some time, so that a loop of them does not stop the clock.
const IMMEDIATE_MS = 0.05;
const MAX_DELAY_MS = 2 ** 31 - 1;

export type TimerKind = 'timeout' | 'interval' | 'immediate';
export type Handler = (...args: unknown[]) => unknown;

/** One event of a stream. `close` is a WebSocket's close or error, and `data` any stream's open or message. */
export interface Cause {
  readonly kind: 'close' | 'data';
  /** One of the timers that were set in it has run. */
  isSpent?: boolean;
}

/** The timers that a realm's code has set. */
export class Timers {
  /** By id. */
  readonly waiting = new Map<number, Timer>();
  /** How far ahead of the clock the timers that were fired early have brought the realm. */
  skippedMs = 0;
  private lastId = 0;
  private cause?: Cause;
  private causeTurn = 0;

  constructor(
    readonly clock: VirtualClock,
    readonly after: (ms: number, task: () => void) => () => void,
  ) {}

  /** It holds for the timers that are set in the rest of this turn. */
  noteCause(kind: Cause['kind'] | undefined): void {
    this.cause = kind && { kind };
    this.causeTurn = this.clock.turn;
  }

  get currentCause(): Cause | undefined {
    return this.causeTurn === this.clock.turn ? this.cause : undefined;
  }

  set(kind: TimerKind, handler: Handler, delay: unknown, args: unknown[]): Timer {
    const ms = Math.trunc(Number(delay));
    const delayMs = kind === 'immediate' ? IMMEDIATE_MS : ms >= 1 && ms <= MAX_DELAY_MS ? ms : 1;
    return new Timer(this, ++this.lastId, kind, delayMs, handler, args).refresh();
  }

  dueWithin(ms: number): Timer[] {
    return [...this.waiting.values()].filter(({ remainingMs }) => remainingMs <= ms);
  }

  advance(ms: number): void {
    const timers = [...this.waiting.values()].sort((one, other) => one.remainingMs - other.remainingMs);
    for (const timer of timers) timer.advance(ms);
  }

  clearAll(): void {
    for (const timer of this.waiting.values()) timer.close();
  }
}

/** It serves as Node's `Timeout`, and as a browser's number. */
export class Timer {
  cause?: Cause;
  /** When it would be due if the time that early timers have skipped had passed. */
  simulatedDueAt = 0;
  private dueAt = 0;
  private cancel?: () => void;
  private isCleared = false;
  private isReferenced = true;

  constructor(
    private readonly timers: Timers,
    private readonly id: number,
    readonly kind: TimerKind,
    readonly delayMs: number,
    readonly handler: Handler,
    private readonly args: unknown[],
  ) {}

  /** Runs it ahead of its time. An interval keeps its rhythm. */
  fireEarly(): void {
    const { timers } = this;
    const now = timers.clock.now();
    timers.skippedMs = Math.max(timers.skippedMs, this.simulatedDueAt - now);
    if (this.kind !== 'interval') return this.start(0);
    this.simulatedDueAt = now + timers.skippedMs + this.delayMs;
    timers.after(0, () => this.isCleared || this.callHandler());
  }

  advance(ms: number): void {
    this.start(Math.max(0, this.remainingMs - ms));
  }

  get remainingMs(): number {
    return this.dueAt - this.timers.clock.now();
  }

  refresh(): this {
    this.cause = this.timers.currentCause;
    if (!this.isCleared) this.start(this.delayMs);
    return this;
  }

  close(): this {
    this.isCleared = true;
    this.stop();
    return this;
  }

  ref(): this {
    this.isReferenced = true;
    return this;
  }

  unref(): this {
    this.isReferenced = false;
    return this;
  }

  hasRef(): boolean {
    return this.isReferenced;
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }

  private start(ms: number): void {
    const { timers } = this;
    this.cancel?.();
    this.dueAt = timers.clock.now() + ms;
    this.simulatedDueAt = this.dueAt + timers.skippedMs;
    timers.waiting.set(this.id, this);
    const cancel = timers.after(ms, () => {
      // A frozen page has it in its queue already when it is cleared.
      if (this.cancel !== cancel) return;
      this.cancel = undefined;
      if (this.kind === 'interval') this.start(this.delayMs);
      else this.stop();
      this.callHandler();
    });
    this.cancel = cancel;
  }

  private stop(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.timers.waiting.delete(this.id);
  }

  private callHandler(): void {
    if (this.cause) this.cause.isSpent = true;
    this.handler.apply(this, this.args);
  }
}
