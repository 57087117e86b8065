import { SetupError } from '../../base/errors.js';
import { type CheckSettings, Checks } from './checks.js';
import { type Delivery, FIRST_SEQUENCE, type NodeEvent, type SimEvent } from './events.js';
import { Host } from './host.js';
import { Network, type NetworkSettings, type Sent } from './network.js';
import { EventQueue } from './queue.js';
import { keyOfSeed } from './random.js';
import { Script, type SendStep } from './script.js';
import type { Step } from './steps.js';
import { Tracer } from './tracer.js';
import type { NodeView, ProcessClass, RecordedOperation, Until } from './types.js';

/** All that decides a run. */
export interface Scenario extends CheckSettings {
  seed: number;
  /** One for each node. */
  processes: readonly ProcessClass<unknown>[];
  until: Until;
  network: NetworkSettings;
  steps: readonly Step[];
  trace: boolean;
  /** Told when `ctx` is used outside a handler, since the caller may swallow the error. */
  onLateUse?: (error: Error) => void;
}

/** Chooses steps during a run, from what it sees. */
export interface Adversary {
  /** It may add steps to the script, here and after a handler, for times that are still ahead. */
  begin(sim: Simulation): void;
  afterHandler(host: Host): void;
  onSend(sender: Host, to: number, type: string, isExposed: boolean): SendStep | undefined;
  /** If set, it is told of each message that no fault has hit, which `network.duplicate` can then deliver again. */
  onSent?: (sent: Sent) => void;
}

export interface RunFailure {
  kind: 'invariant' | 'eventually' | 'builtIn';
  name: string;
  detail: string;
  node?: number;
  error?: unknown;
}

const MAX_STEPS_IN_AN_INSTANT = 100_000;
// What each event that was due anyway may cause within its instant, for each node.
const STEPS_PER_CAUSE = 10;
const MAX_STEPS = { withNoEnd: 200_000, withSimTime: 20_000_000 };

/** One run: a virtual clock, and the loop that takes events in the order of (time, sequence). */
export class Simulation {
  time = 0;
  sequence = 0;
  requestsHandled = 0;
  /** The node whose handler is running, or 0. */
  runningOn = 0;
  isOver = false;
  failure: RunFailure | undefined;
  readonly queue = new EventQueue<SimEvent>();
  readonly hosts: Host[];
  readonly world: { time: number; step: number; nodes: NodeView<unknown>[]; history: RecordedOperation[] };
  readonly network: Network;
  readonly script: Script;
  readonly checks: Checks;
  readonly tracer: Tracer | undefined;
  private thawed = FIRST_SEQUENCE.thawed;

  constructor(
    readonly scenario: Scenario,
    readonly adversary?: Adversary,
  ) {
    const seedKey = keyOfSeed(scenario.seed);
    this.hosts = scenario.processes.map((process, index) => new Host(this, index + 1, process, seedKey));
    this.world = { time: 0, step: 0, nodes: this.hosts.map((host) => host.view as NodeView<unknown>), history: [] };
    this.network = new Network(this, scenario.network);
    this.script = new Script(this);
    this.checks = new Checks(this, scenario);
    this.tracer = scenario.trace ? new Tracer(this) : undefined;
  }

  /** A failure that `lastCheck` gives replaces any other, which it may have caused. */
  run(lastCheck?: () => RunFailure | undefined): this {
    try {
      for (const step of this.scenario.steps.toSorted((a, b) => a.at - b.at)) this.script.add(step);
      this.adversary?.begin(this);
      for (const host of this.hosts) if (!this.failure) host.start();
      if (!this.failure) this.checks.afterStep();
      this.loop();
      if (!this.failure) this.checks.atEnd();
    } finally {
      this.runningOn = 0;
      this.isOver = true;
    }
    this.failure = lastCheck?.() ?? this.failure;
    if (this.failure) this.tracer?.violation(this.failure);
    return this;
  }

  /** The user's code that is running, in words. */
  caller(): string {
    const host = this.hosts[this.runningOn - 1];
    return host ? `Node ${host.id}, in ${host.handler},` : `The check "${this.checks.running}"`;
  }

  /** The first failure ends the run. */
  fail(failure: RunFailure): void {
    this.failure ??= failure;
  }

  /** Puts what a frozen node has missed back into the queue, ahead of all else and in order. */
  release(host: Host): void {
    for (const event of host.backlog.splice(0)) {
      event.time = this.time;
      event.sequence = this.thawed++;
      this.queue.push(event);
    }
  }

  private loop(): void {
    const { queue, world, checks } = this;
    const { simTime = Infinity, steps = Infinity } = this.scenario.until;
    const limit =
      steps < Infinity ? steps + MAX_STEPS.withSimTime : MAX_STEPS[simTime < Infinity ? 'withSimTime' : 'withNoEnd'];
    // With `until.steps`, a run whose time stands still ends anyway.
    const instantLimit =
      (steps < Infinity ? steps : 0) + Math.max(MAX_STEPS_IN_AN_INSTANT, 10 * this.hosts.length ** 2);
    // Only what an instant itself causes can hold up time. A thawed backlog, or the answers to it, may be of any size.
    const allowance = STEPS_PER_CAUSE * this.hosts.length;
    let firstOfInstant = 0;
    let standstill = 0;
    for (let event = queue.peek(); event && !this.failure; event = queue.peek()) {
      if ((event.time > simTime || world.step >= steps) && !checks.waitsUntil(event.time)) return;
      if (checks.isOverdue(event.time)) return;
      queue.removeFirst();
      if (event.kind === 'timer' && !event.host.timers.isDue(event)) continue;
      if (event.host === undefined && !this.script.isDue(event)) continue;
      if (event.time !== this.time) {
        world.time = this.time = event.time;
        firstOfInstant = this.sequence;
        standstill = 0;
      }
      if (event.host === undefined) this.script.handle(event);
      else if (!this.dispatch(event)) continue;
      world.step++;
      if (!this.failure) checks.afterStep();
      standstill += event.sequence < firstOfInstant ? -allowance : 1;
      if (standstill > instantLimit) {
        const detail = `Time stands still at ${this.time} ms after ${instantLimit} events, which is the limit. Look for a timer or a reply with no delay that causes itself.`;
        this.fail({ kind: 'builtIn', name: 'terminates', detail, node: event.host?.id });
      } else if (world.step > limit) {
        const advice =
          world.step > steps || this.time > simTime
            ? 'It is past "until", and waits for an "eventually". Lower graceMs, or end the faults sooner.'
            : 'Lower until.simTime, or set until.steps.';
        throw new SetupError(
          `The run has not ended after ${limit} events, at ${this.time} ms, which is the limit. ${advice}`,
        );
      }
    }
  }

  /** False if the event has to wait for its node to thaw. */
  private dispatch(event: NodeEvent): boolean {
    const { host } = event;
    const hasWaited = event.sequence < 0 && event.sequence >= FIRST_SEQUENCE.thawed;
    if (event.kind === 'request' && !hasWaited) {
      this.script.fired.push(event.payload);
      this.script.tickOff();
      this.tracer?.request(event.payload, host.ctx === undefined);
    } else if (event.from > 0 && !hasWaited && this.network.separates(event.from, host.id)) {
      return this.drop(event as Delivery, 'partition');
    }
    if (host.freezes > 0 && host.ctx) {
      host.backlog.push(event);
      if (event.from > 0) this.tracer?.hold(event.id);
      return false;
    }

    if (event.kind === 'timer') {
      host.timers.cancel(event.payload.name);
      this.tracer?.timer(host.id, event.payload.name);
    } else if (event.kind === 'request') {
      if (hasWaited) this.script.disturbUntil(this.time);
      if (!host.ctx) return true;
      this.requestsHandled++;
    } else {
      if (!host.ctx) return this.drop(event, 'crashed');
      this.network.inFlight--;
      this.tracer?.deliver(event.id, event.kind === 'duplicate');
    }
    host.handle(event);
    return true;
  }

  private drop({ id }: Delivery, reason: string): true {
    this.network.inFlight--;
    this.tracer?.drop(id, reason);
    return true;
  }
}
