import type { Clock } from '../base/clock.js';
import type { Json } from '../format/codec.js';

interface StateEvent {
  type: 'state';
  lane: string;
  value: Json;
}

/** Collects the events of one run, each with its time. */
export class TraceRecorder<Body extends { type: string }> {
  readonly events: ({ t: number } & (Body | StateEvent))[] = [];
  /** How many characters of its trace are states. */
  stateLength = 0;
  private readonly start: number;
  private readonly lastStates = new Map<string, Json>();
  /** By their text, so that equal states are kept once. */
  private readonly states = new Map<string, Json>();
  private lastId = 0;

  constructor(private readonly clock: Clock) {
    this.start = clock.now();
  }

  /** In milliseconds from the start of the run. */
  get now(): number {
    return this.since(this.clock.now());
  }

  nextId(): number {
    return ++this.lastId;
  }

  /** `time` is on the clock, for what is only known to have happened once it is over. */
  add(body: Body | StateEvent, time = this.clock.now()): void {
    this.events.push(Object.assign({ t: this.since(time) }, body));
  }

  /** Adds nothing if that is the lane's state already. */
  addState(lane: string, state: Json, text = JSON.stringify(state)): void {
    if (!this.states.has(text)) this.states.set(text, state);
    const value = this.states.get(text)!;
    if (this.lastStates.get(lane) === value) return;
    this.lastStates.set(lane, value);
    this.stateLength += text.length;
    this.add({ type: 'state', lane, value });
  }

  private since(time: number): number {
    return Math.max(0, Math.round((time - this.start) * 10) / 10);
  }
}
