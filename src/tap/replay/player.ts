import { Signal } from '../signal.js';
import { type PlacedFault, endsEarly, timesOf } from './faults.js';
import type { Library, StreamRequest } from './library.js';
import type { Pacer } from './pacer.js';
import { Play, type PlayEvent, type Steps } from './play.js';

/** 1 is the recorded timing, Infinity has no waits, and `manual` waits for `next()`. */
export type Speed = number | 'manual';

/** Plays a library's streams, under faults, to the requests of a page or a server. */
export class Player {
  /** Notified at every event of every play. */
  readonly changed = new Signal();
  /** The plays that are running, or still open. */
  readonly plays = new Set<Play>();
  /** How many requests have come. */
  requests = 0;
  /** Why requests got no stream, and all else that `fail` was told. */
  readonly misses: Error[] = [];
  /** How often each fault has fired, in the order of their first time. */
  readonly fired = new Map<PlacedFault, number>();
  /** Each response reads these as it starts, so they can be switched between requests. */
  speed: Speed;
  faults: readonly PlacedFault[];
  /** How long a page may take to read a chunk. One that has given up, or takes a Blob, never does. */
  readTimeoutMs = 1000;
  /** For whichever response comes first. */
  readonly steps: Steps = { allowed: 0, arrived: 0 };
  /** How many responses each stream has had. */
  readonly responses = new Map<number | undefined, number>();
  /** Needed if a fault is a pause. */
  pacer: Pacer | undefined;
  onEvent: (play: Play, event: PlayEvent) => void = () => {};
  onMiss: (error: unknown) => void = () => {};
  private readonly held = new Set<Play>();

  constructor(
    readonly library: Library,
    { speed = 1, faults = [] }: { speed?: Speed; faults?: readonly PlacedFault[] } = {},
  ) {
    this.speed = speed;
    this.faults = faults;
  }

  get pace(): number {
    return this.speed === 'manual' ? Infinity : this.speed;
  }

  /** Whether that response is waiting for `next()`. */
  holds(play: Play): boolean {
    return this.held.has(play) && !this.allowanceOf(play);
  }

  has(state: Play['state']): boolean {
    return [...this.plays].some((play) => play.state === state);
  }

  /** Takes a request. Call `connect` on the play once its connection is there. */
  take(request: StreamRequest): Play {
    for (const play of this.plays) if (play.isGone && play.state === 'over') this.plays.delete(play);
    const play = new Play(this, request);
    this.plays.add(play);
    this.requests++;
    void play.run();
    return play;
  }

  /** Resets every connection that is still open. */
  abortAll(): void {
    for (const play of this.plays) play.reset();
  }

  /** Ends every play, and forgets the faults that fired. */
  async reset(): Promise<void> {
    this.abortAll();
    await this.changed.until(() => !this.has('playing') && !this.has('listening'));
    this.plays.clear();
    this.fired.clear();
    this.responses.clear();
  }

  /** Counts a new response with that stream, and gives its faults. */
  faultsOfNext(stream: number | undefined): PlacedFault[] {
    const nth = this.responses.get(stream) ?? 0;
    this.responses.set(stream, nth + 1);
    return this.faults.filter(
      (fault) => (fault.stream ?? stream) === stream && (fault.nth ?? nth) === nth && this.mayFire(fault),
    );
  }

  mayFire(fault: PlacedFault): boolean {
    return (this.fired.get(fault) ?? 0) < timesOf(fault);
  }

  /** Resolves when a play may send its next chunk: false if its client has gone by then. */
  async mayStep(play: Play): Promise<boolean> {
    while (this.speed === 'manual' && !play.isGone) {
      const steps = this.allowanceOf(play);
      if (steps) return (steps.allowed--, true);
      this.held.add(play);
      this.changed.notify();
      await this.changed.until(() => this.allowanceOf(play) ?? play.isGone);
      this.held.delete(play);
    }
    return !play.isGone;
  }

  tell(play: Play, event: PlayEvent): void {
    if (event.type === 'chunk' && !event.chunk.from) for (const steps of [play.steps, this.steps]) steps.arrived++;
    if (event.type === 'fault') {
      this.fired.set(event.fault, (this.fired.get(event.fault) ?? 0) + 1);
      // The next request is a retry, and should get the same stream.
      if (endsEarly(event.fault)) play.answered?.giveBack?.();
    }
    this.onEvent(play, event);
    this.changed.notify();
  }

  fail(error: unknown): void {
    this.misses.push(error as Error);
    this.onMiss(error);
    this.changed.notify();
  }

  private allowanceOf(play: Play): Steps | undefined {
    return [play.steps, this.steps].find(({ allowed }) => allowed > 0);
  }
}
