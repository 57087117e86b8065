import { SetupError } from '../../format/errors.js';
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
    this.post('message', time, receiver, copy, sender.id, id);
    if (step?.kind === 'duplicate') time += step.byMs;
    else if (isExposed && happens(settings.duplicateRate, key, PURPOSE.duplicate)) {
      time = Math.max(time, sim.time + this.latencyOf(mix(key, PURPOSE.secondLatency)));
    } else return;
    this.post('duplicate', time, receiver, copyOf(copy, 'message'), sender.id, id);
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

  private post(kind: Delivery['kind'], time: number, host: Host, payload: Message, from: number, id: number): void {
    const { sim } = this;
    sim.queue.push({ time, sequence: sim.sequence++, kind, host, payload, from, id });
    if (++this.inFlight <= MAX_IN_FLIGHT) return;
    const detail = `Over ${MAX_IN_FLIGHT} messages are in flight, which is the limit: they multiply without end.`;
    sim.fail({ kind: 'builtIn', name: 'terminates', detail, node: from });
    // This also ends a handler that sends in an endless loop.
    throw new RangeError(detail);
  }
}

function happens(rate: number, key: number, purpose: number): boolean {
  return rate > 0 && fraction(mix(key, purpose)) < rate;
}
