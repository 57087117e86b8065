import { Bounds } from './bounds.js';
import { ChangeWatcher } from './changes.js';
import { Echoes } from './echoes.js';
import type { Host } from './engine/host.js';
import type { Sent } from './engine/network.js';
import { fraction, mix } from './engine/random.js';
import type { SendStep } from './engine/script.js';
import type { Adversary, Simulation } from './engine/simulation.js';
import type { LastingStep, PartitionStep } from './engine/steps.js';
import { type SearchSpace, LASTING_KINDS, type Strategy, anyMagnitude, lastFaultAt } from './strategy.js';

/** Plays a strategy in one run. All that it does becomes a step, so the steps alone give the same run again. */
export class StrategicAdversary implements Adversary {
  onSent?: (sent: Sent) => void;
  /** A message was sent that a fault could have hit, under some strategy. */
  hasMetMessage = false;
  private sim!: Simulation;
  private readonly bounds: Bounds;
  private readonly echoes: Echoes | undefined;
  private watchers: ChangeWatcher[] = [];
  private readonly lastingKinds: LastingStep['kind'][];
  private readonly requests: Strategy['requests'];
  private readonly nameDraws = new Map<string | number, number>();
  private draws = 0;
  private lastCutOff = 0;
  private stepsLeft: number;

  constructor(
    private readonly strategy: Strategy,
    private readonly space: SearchSpace,
  ) {
    this.lastingKinds = LASTING_KINDS.filter((kind) => strategy.kinds.includes(kind));
    this.requests = [...strategy.requests];
    this.stepsLeft = strategy.maxSteps - this.requests.length;
    this.bounds = new Bounds(space.faults);
    if (strategy.echoRate > 0) {
      const echoes = (this.echoes = new Echoes(strategy.targets));
      this.onSent = (sent) => echoes.keep(sent);
    }
  }

  begin(sim: Simulation): void {
    this.sim = sim;
    for (const step of sim.scenario.steps) this.bounds.admits(step);
    const { from, to, blindFaults, aimedRequests } = this.strategy;
    this.watchers = sim.hosts.map(() => new ChangeWatcher());
    for (let at = from; this.requests.length > aimedRequests;) {
      // Requests often come in bursts, or they would seldom race.
      at = this.random() < 0.4 ? Math.min(to, at + this.int(0, 2 * this.space.maxLatencyMs)) : this.int(from, to);
      this.request(this.pick(this.space.servers), at);
    }
    for (let made = 0; made < blindFaults; made++)
      this.strike(this.pick(sim.hosts).id, this.int(Math.max(1, from), to));
  }

  afterHandler({ id, view }: Host): void {
    const { aimRate, from, to, targets, fieldShare, maxInForce } = this.strategy;
    const { time, script } = this.sim;
    if (aimRate === 0 || time >= to) return;
    const changes = this.watchers[id - 1]!.changesIn(view.state);
    if (!changes || time < from) return;
    if (this.echoes) for (const sent of this.echoes.after(id, changes)) this.echo(sent);
    const counts = (change: string): boolean => targets.includes(change) || this.drawFor(change) < fieldShare;
    if (!changes.some(counts) || !this.chance(aimRate)) return;

    // At once, or a few round trips later.
    const isAtOnce = this.chance(this.strategy.atOnceShare);
    const soon = Math.floor(time) + 1;
    const at = soon + (isAtOnce ? 0 : this.int(0, 6 * this.space.maxLatencyMs));
    const burst = this.burstFor(id, isAtOnce);
    for (let made = 0; made < burst; made++) this.request(id, soon);
    const asks = burst > 0;
    if (this.stepsLeft <= 0 || (asks && targets.length === 0 && this.chance(0.5))) return;
    if (maxInForce < Infinity) script.healEarly(maxInForce - 1, at);
    this.strike(id, at, asks && isAtOnce);
  }

  onSend(sender: Host, to: number, type: string, isExposed: boolean): SendStep | undefined {
    const { strategy } = this;
    const at = this.sim.time;
    this.hasMetMessage ||= isExposed && at <= lastFaultAt(this.space);
    if (at < strategy.from || at > strategy.to || this.stepsLeft <= 0) return undefined;
    const { drop = 0, duplicate = 0, latency = 0, crash = 0 } = strategy.messageRates;
    if (drop + duplicate + latency + crash === 0 || this.drawFor(type) >= strategy.typeShare) return undefined;
    const { id: from, sendsInHandler: afterSends } = sender;
    let step: SendStep | undefined;
    if (afterSends > 0 && this.chance(crash)) {
      const until = Math.min(this.endOf('crash', Math.ceil(at)), Math.floor(at + this.space.faults.crash!.maxMs));
      step = { kind: 'crash', at, until, node: from, afterSends };
      if (!this.bounds.admits(step)) return undefined;
      this.greet(from, until);
    } else if (!isExposed || this.drawFor(from * this.watchers.length + to) >= strategy.linkShare) return undefined;
    else if (this.chance(drop)) step = { kind: 'drop', at, from, to, type };
    else if (this.chance(latency)) step = { kind: 'latency', at, from, to, type, byMs: this.duration('latency') };
    else if (this.chance(duplicate)) step = { kind: 'duplicate', at, from, to, type, byMs: this.duration('duplicate') };
    if (step) this.stepsLeft--;
    return step;
  }

  /** Delivers a message again within the next millisecond, if it has arrived once. */
  private echo(sent: Sent): void {
    const byMs = Math.floor(this.sim.time - sent.delivery.time) + 1;
    const isInReach =
      byMs >= 1 && byMs <= this.space.faults.duplicate!.maxMs && sent.delivery.time + byMs > this.sim.time;
    if (!isInReach || this.stepsLeft <= 0 || !this.chance(this.strategy.echoRate)) return;
    this.stepsLeft--;
    this.sim.network.duplicate(sent, byMs);
  }

  /** How many requests go to a node that has just changed. */
  private burstFor(node: number, isAtOnce: boolean): number {
    const left = this.requests.length;
    if (left === 0 || !this.space.servers.includes(node)) return 0;
    if (this.strategy.burstShare > 0) return Math.ceil(left * this.strategy.burstShare);
    return this.chance(isAtOnce ? 0.8 : 0.4) ? Math.min(left, this.pick([1, 1, 2, 3])) : 0;
  }

  private request(node: number, at: number): void {
    this.sim.script.add({ kind: 'request', at, node, request: this.requests.pop()! });
  }

  /** A request for a node that has just restarted, while answers to its last life may still be on their way. */
  private greet(node: number, restartAt: number): void {
    const canAsk = this.strategy.targets.length === 0 && this.requests.length > 0 && this.space.servers.includes(node);
    if (canAsk && this.chance(0.5)) this.request(node, restartAt + this.int(0, this.space.maxLatencyMs));
  }

  private strike(node: number, at: number, isBusy = false): void {
    if (this.lastingKinds.length === 0 || this.stepsLeft <= 0) return;
    const kind = this.pick(this.lastingKinds);
    if (kind === 'partition' && this.sim.hosts.length === 1) return;
    const step = this.faultOn(node, kind, at, isBusy);
    if (!this.bounds.admits(step)) return;
    this.stepsLeft--;
    if (kind === 'crash') this.greet(node, step.until!);
    this.sim.script.add(step);
  }

  private faultOn(node: number, kind: LastingStep['kind'], at: number, isBusy: boolean): LastingStep {
    const span = { at, until: this.endOf(kind, at) };
    if (kind === 'partition') return { kind, ...span, ...this.sidesAround(node) };
    if (kind === 'clockSkew') return { kind, ...span, node, byMs: this.duration(kind) * this.pick([1, -1]) };
    if (kind === 'crash' && isBusy && this.chance(0.7)) return { kind, ...span, node, afterSends: 1 };
    return { kind, ...span, node };
  }

  /** Cuts a node off: alone or in company, both ways or one, from all others or from some. */
  private sidesAround(
    node: number,
  ): Pick<PartitionStep & { groups: number[][] }, 'groups'> | { from: number[]; to: number[] } {
    const rest = this.sim.hosts.map(({ id }) => id).filter((id) => id !== node);
    const takeOne = (): number => rest.splice(this.int(0, rest.length - 1), 1)[0]!;
    const company =
      rest.length < 2 || this.chance(this.strategy.loneShare)
        ? 0
        : this.int(1, Math.max(1, Math.floor(rest.length / 2) - 1));
    const rival = rest.indexOf(this.lastCutOff);
    this.lastCutOff = node;
    const side = [
      node,
      ...(company > 0 && rival >= 0 && this.chance(this.strategy.rivalShare) ? rest.splice(rival, 1) : []),
    ];
    while (side.length <= company) side.push(takeOne());
    side.sort((a, b) => a - b);
    const form = this.random();
    if (form >= this.strategy.oneWayShare) return { groups: [side, rest] };
    if (rest.length > 1 && this.random() < 0.3) takeOne();
    return this.chance(0.5) ? { from: side, to: rest } : { from: rest, to: side };
  }

  private endOf(kind: LastingStep['kind'], at: number): number {
    return Math.max(
      at + 1,
      Math.min(at + this.duration(kind), this.strategy.targets.length > 0 ? this.strategy.to : lastFaultAt(this.space)),
    );
  }

  private duration(kind: LastingStep['kind'] | 'latency' | 'duplicate'): number {
    const { typicalMs } = this.strategy;
    const ms =
      this.random() < 0.7
        ? this.int(Math.ceil(typicalMs / 4), 2 * typicalMs)
        : anyMagnitude(this.random(), 1, lastFaultAt(this.space));
    return Math.min(ms, this.space.faults[kind]!.maxMs, lastFaultAt(this.space));
  }

  /** One draw for each change, message type or link, which decides whether this run attends to it. */
  private drawFor(name: string | number): number {
    let drawn = this.nameDraws.get(name);
    if (drawn === undefined) this.nameDraws.set(name, (drawn = this.random()));
    return drawn;
  }

  private random(): number {
    return fraction(mix(this.strategy.seed, mix(0, this.draws++)));
  }

  private chance(rate: number): boolean {
    return rate > 0 && this.random() < rate;
  }

  private int(min: number, max: number): number {
    return min + Math.floor(this.random() * (max - min + 1));
  }

  private pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)]!;
  }
}
