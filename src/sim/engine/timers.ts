import type { Timer } from './events.js';
import type { Host } from './host.js';
import type { Simulation } from './simulation.js';

/** One name's timer. */
export interface Alarm {
  name: string;
  /** The event that stands for it in the queue. Any other is stale. */
  event: Timer | undefined;
  /** It was put off to `time` and `sequence` while its event stayed where it was. */
  isPutOff: boolean;
  time: number;
  sequence: number;
}

// Most protocols use the same few names over and over, and some use each name once.
const MAX_IDLE_ALARMS = 32;

/** A node's timers. Timeouts are put off far more often than they fire, so that must not touch the queue. */
export class Timers {
  private readonly alarms = new Map<string, Alarm>();

  constructor(
    private readonly sim: Simulation,
    private readonly host: Host,
  ) {}

  set(name: string, time: number): void {
    const { sim, host } = this;
    const sequence = sim.sequence++;
    let alarm = this.alarms.get(name);
    if (!alarm) this.alarms.set(name, (alarm = { name, event: undefined, isPutOff: false, time, sequence }));
    alarm.time = time;
    alarm.sequence = sequence;
    alarm.isPutOff = alarm.event !== undefined && alarm.event.time <= time;
    if (alarm.isPutOff) return;
    alarm.event = { time, sequence, kind: 'timer', host, payload: alarm, from: 0, id: 0 };
    sim.queue.push(alarm.event);
  }

  cancel(name: string): void {
    const alarm = this.alarms.get(name);
    if (alarm) alarm.event = undefined;
    if (this.alarms.size > MAX_IDLE_ALARMS) this.alarms.delete(name);
  }

  cancelAll(): void {
    for (const alarm of this.alarms.values()) alarm.event = undefined;
    this.alarms.clear();
  }

  /** Whether an event that has left the queue should fire. One that was put off goes back in. */
  isDue(event: Timer): boolean {
    const alarm = event.payload;
    if (alarm.event !== event) return false;
    if (!alarm.isPutOff) return true;
    alarm.isPutOff = false;
    event.time = alarm.time;
    event.sequence = alarm.sequence;
    this.sim.queue.push(event);
    return false;
  }
}
