import { FIRST_SEQUENCE, type FaultEvent } from './events.js';
import { CRASHED } from './handler-ends.js';
import type { Host } from './host.js';
import type { Simulation } from './simulation.js';
import { type CrashStep, type LastingStep, type MessageStep, type Step, isMessageStep } from './steps.js';

export type SendStep = MessageStep | CrashStep;

/** Carries out a run's steps, and keeps a record of those that fired. */
export class Script {
  /** As a plan, they give this same run. */
  readonly fired: Step[] = [];
  interceptsSends: boolean;
  /** When the last step so far is over. */
  calmAt = 0;
  /** Grows whenever the calm is broken. */
  disturbances = 0;
  /** Beginnings and healings that are yet to come. */
  outstanding = 0;
  /** For each sender, the steps that wait for one of its sends, the earliest first. */
  private readonly waiting: SendStep[][] = [];
  /** The healings of the faults that are in force, the oldest fault first. */
  private readonly healings = new Map<number, FaultEvent>();
  private sequence = 0;
  private nextId = 0;
  private readonly ownCrashes = new Map<Host, number>();

  constructor(private readonly sim: Simulation) {
    this.interceptsSends = sim.adversary !== undefined;
  }

  /** Steps that wait for the same node's sends are served in the order that they are added. */
  add(step: Step): void {
    if (isMessageStep(step) || (step.kind === 'crash' && step.afterSends)) {
      this.interceptsSends = true;
      (this.waiting[isMessageStep(step) ? step.from : step.node] ??= []).push(step);
    } else if (step.kind === 'request') {
      const [host, sequence] = [this.sim.hosts[step.node - 1]!, this.expect(FIRST_SEQUENCE.step)];
      this.sim.queue.push({ time: step.at, sequence, kind: 'request', host, payload: step, from: 0, id: 0 });
    } else if (step.until !== undefined && step.until <= step.at && step.kind !== 'crash') {
      // It would heal before it began.
    } else if (step.at === 0 && (step.kind === 'partition' || step.kind === 'clockSkew')) {
      // Already `init` meets these.
      this.begin(step);
    } else {
      this.enqueue('fault', step.at, step, 0);
    }
  }

  /** The step that hits this send, if any. Throws if the sender crashes in place of sending. */
  intercept(sender: Host, to: number, type: string, isExposed: boolean): MessageStep | undefined {
    const { time, adversary } = this.sim;
    const planned = this.takeWaiting(sender, to, type, isExposed) ?? adversary?.onSend(sender, to, type, isExposed);
    if (!planned) return undefined;
    const step = { ...planned, at: time, nth: sender.sendKeys.nth };
    if (step.kind === 'crash') {
      this.begin(step);
      throw CRASHED;
    }
    this.fired.push(step);
    this.disturbUntil(time);
    return step;
  }

  handle({ kind, payload: step, id }: FaultEvent): void {
    this.tickOff();
    if (kind === 'fault') this.begin(step);
    else this.heal(step, id);
  }

  /** Notes that one of the events that were to come is here. */
  tickOff(): void {
    this.outstanding--;
    this.disturbUntil(this.sim.time);
  }

  /** Moves the healing of all faults in force but the newest `spared` to `time`, and rewrites their steps to say so. */
  healEarly(spared: number, time: number): void {
    const later = [...this.healings.values()].filter((healing) => healing.time > time);
    for (const healing of later.slice(0, Math.max(0, later.length - spared))) {
      const moved = { ...healing, time };
      moved.payload.until = time;
      this.healings.set(moved.id, moved);
      this.sim.queue.push(moved);
    }
  }

  /** Records a step on a message that was sent earlier, in the order of time. */
  recordLate(step: MessageStep): void {
    this.fired.splice(this.fired.findLastIndex(({ at }) => at <= step.at) + 1, 0, step);
  }

  /** False for a healing that was moved. */
  isDue(event: FaultEvent): boolean {
    return event.kind === 'fault' || this.healings.get(event.id) === event;
  }

  crashItself(host: Host): void {
    this.ownCrashes.set(host, this.nextId);
    this.sim.tracer?.fault(this.nextId, { kind: 'crash', at: this.sim.time, node: host.id }, ' itself');
    this.nextId++;
    host.crash();
  }

  disturbUntil(time: number): void {
    this.calmAt = Math.max(this.calmAt, time);
    this.disturbances++;
  }

  private takeWaiting(sender: Host, to: number, type: string, isExposed: boolean): SendStep | undefined {
    const { time } = this.sim;
    const steps = this.waiting[sender.id] ?? [];
    for (let index = 0; index < steps.length && steps[index]!.at <= time; index++) {
      const step = steps[index]!;
      if (step.at === time && sender.sendKeys.nth < (step.nth ?? 0)) continue;
      const matches =
        step.kind === 'crash'
          ? step.afterSends === sender.sendsInHandler && time <= (step.until ?? Infinity)
          : isExposed && step.to === to && step.type === type;
      if (matches) return steps.splice(index, 1)[0];
    }
    return undefined;
  }

  private begin(planned: LastingStep): void {
    // A copy, since `healEarly` may rewrite it.
    const step = { ...planned };
    const { sim } = this;
    const id = this.nextId++;
    this.fired.push(step);
    this.disturbUntil(sim.time);
    sim.tracer?.fault(id, step);
    if (step.until !== undefined) this.enqueue('heal', step.until, step, id);
    if (step.kind === 'partition') return sim.network.partition(id, step);
    const host = sim.hosts[step.node - 1]!;
    if (step.kind === 'freeze') host.freezes++;
    else if (step.kind === 'clockSkew') host.skewMs += step.byMs;
    else {
      host.outages++;
      host.crash();
    }
  }

  private heal(step: LastingStep, id: number): void {
    const { sim } = this;
    this.healings.delete(id);
    sim.tracer?.heal(id);
    if (step.kind === 'partition') return sim.network.heal(id);
    const host = sim.hosts[step.node - 1]!;
    if (step.kind === 'clockSkew') host.skewMs -= step.byMs;
    else if (step.kind === 'freeze') {
      if (--host.freezes === 0) sim.release(host);
    } else if (--host.outages === 0) {
      if (this.ownCrashes.has(host)) sim.tracer?.heal(this.ownCrashes.get(host)!);
      this.ownCrashes.delete(host);
      host.start();
    }
  }

  private enqueue(kind: FaultEvent['kind'], time: number, payload: LastingStep, id: number): void {
    const sequence = this.expect(kind === 'heal' ? FIRST_SEQUENCE.heal : FIRST_SEQUENCE.step);
    const event: FaultEvent = { time, sequence, kind, host: undefined, payload, from: 0, id };
    if (kind === 'heal') this.healings.set(id, event);
    this.sim.queue.push(event);
  }

  /** Counts an event that is to come, and gives its sequence number. */
  private expect(firstSequence: number): number {
    this.outstanding++;
    this.disturbances++;
    return firstSequence + this.sequence++;
  }
}
