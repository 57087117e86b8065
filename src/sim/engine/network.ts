import { SetupError } from '../../base/errors.js';
import { copyOf } from './copy.js';
import type { Delivery } from './events.js';
import type { Host } from './host.js';
import { fraction, mix } from './random.js';
import type { Simulation } from './simulation.js';
import type { PartitionStep } from './steps.js';
import type { Message } from './types.js';

export interface NetworkSettings {
  latency: readonly [number, number];
  dropRate: number;
  duplicateRate: number;
}

/** A message on its way, with what a step needs to name it. */
export interface Sent {
  at: number;
  nth: number;
  delivery: Delivery;
}

const MAX_IN_FLIGHT = 2_000_000;
const PURPOSE = { drop: -1, duplicate: -2, secondLatency: -3 };

export class Network {
  inFlight = 0;
  private nextId = 0;
  private readonly partitions = new Map<number, (from: number, to: number) => boolean>();
  private readonly hasWholeLatency: boolean;

  constructor(
    private readonly sim: Simulation,
    private readonly settings: NetworkSettings,
  ) {
    this.hasWholeLatency = settings.latency.every(Number.isInteger);
  }

  send(sender: Host, to: number, message: Message): void {
    const { sim, settings } = this;
    const receiver = typeof to === 'number' ? sim.hosts[to - 1] : undefined;
    if (!receiver) throw new RangeError(`There is no node ${to} to send to: ids go from 1 to ${sim.hosts.length}.`);
    if (typeof message?.type !== 'string') {
      throw new SetupError(`Node ${sender.id} sent a message with no "type". A message is { type: string, ... }.`);
    }
    const copy = copyOf(message, 'message');
    const key = sender.sendKeys.next(sim.time);
    const isCut = this.separates(sender.id, to);
    // What a node sends to itself never meets the network's faults.
    const isExposed = receiver !== sender && !isCut;
    const step = sim.script.interceptsSends ? sim.script.intercept(sender, to, copy.type, isExposed) : undefined;
    sender.sendsInHandler++;

    const id = this.nextId++;
    sim.tracer?.send(id, sender.id, to, copy);
    if (isCut) return sim.tracer?.drop(id, 'partition');
    if (step?.kind === 'drop' || (isExposed && happens(settings.dropRate, key, PURPOSE.drop))) {
      return sim.tracer?.drop(id, 'loss');
    }
    let time = sim.time + this.latencyOf(key);
    if (step) sim.script.disturbUntil(time + step.byMs);
    if (step?.kind === 'latency') {
      time += step.byMs;
      sim.tracer?.hold(id);
    }
    const delivery = this.post('message', time, receiver, copy, sender.id, id);
    if (isExposed && !step) sim.adversary?.onSent?.({ at: sim.time, nth: sender.sendKeys.nth, delivery });
    if (step?.kind === 'duplicate') time += step.byMs;
    else if (isExposed && happens(settings.duplicateRate, key, PURPOSE.duplicate)) {
      time = Math.max(time, sim.time + this.latencyOf(mix(key, PURPOSE.secondLatency)));
    } else return;
    this.post('duplicate', time, receiver, copyOf(copy, 'message'), sender.id, id);
  }

  /** Delivers an earlier message again, exactly as if a `duplicate` step had hit it when it was sent. */
  duplicate({ at, nth, delivery }: Sent, byMs: number): void {
    const { queue, script } = this.sim;
    const { host, payload, from, id } = delivery;
    const time = delivery.time + byMs;
    // That step would have taken the next place in the sequence.
    queue.push({ time, sequence: delivery.sequence + 0.5, kind: 'duplicate', host, payload, from, id });
    this.inFlight++;
    script.recordLate({ kind: 'duplicate', at, from, to: host.id, type: payload.type, byMs, nth });
    script.disturbUntil(time);
  }

  separates(from: number, to: number): boolean {
    if (this.partitions.size === 0 || from === to) return false;
    for (const separates of this.partitions.values()) if (separates(from, to)) return true;
    return false;
  }

  partition(id: number, step: PartitionStep): void {
    if ('groups' in step) {
      // Nodes in no group are a group of their own.
      const sides = this.sim.hosts.map((host) => step.groups.findIndex((group) => group.includes(host.id)));
      this.partitions.set(id, (from, to) => sides[from - 1] !== sides[to - 1]);
    } else {
      this.partitions.set(id, (from, to) => step.from.includes(from) && step.to.includes(to));
    }
  }

  heal(id: number): void {
    this.partitions.delete(id);
  }

  private latencyOf(key: number): number {
    const { latency } = this.settings;
    const spread = latency[1] - latency[0];
    return latency[0] + (this.hasWholeLatency ? Math.floor(fraction(key) * (spread + 1)) : fraction(key) * spread);
  }

  private post(kind: Delivery['kind'], time: number, host: Host, payload: Message, from: number, id: number): Delivery {
    const { sim } = this;
    const delivery: Delivery = { time, sequence: sim.sequence++, kind, host, payload, from, id };
    sim.queue.push(delivery);
    if (++this.inFlight <= MAX_IN_FLIGHT) return delivery;
    const detail = `Over ${MAX_IN_FLIGHT} messages are in flight, which is the limit: they multiply without end.`;
    sim.fail({ kind: 'builtIn', name: 'terminates', detail, node: from });
    // This also ends a handler that sends in an endless loop.
    throw new RangeError(detail);
  }
}

function happens(rate: number, key: number, purpose: number): boolean {
  return rate > 0 && fraction(mix(key, purpose)) < rate;
}
