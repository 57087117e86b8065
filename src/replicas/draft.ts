import type { Dice } from '../search/dice.js';
import type { Spec } from './options.js';
import {
  type ActionStep,
  type ClientFault,
  type Fault,
  type FaultStep,
  INSTANT,
  type Pace,
  type ReplicasPlan,
  type Step,
} from './plan.js';
import type { FaultTunings } from './types.js';

export type FaultName = keyof FaultTunings;

/** What one run has turned on. */
export interface Swarm {
  clients: number[];
  actions: string[];
  faults: FaultName[];
  /** How steps follow each other: on quiet links, with time to sync, or in races with the app's timers. */
  tempo: 'quiet' | 'synced' | 'racy';
}

const PAUSES_MS = [10, 30, 70, 120, 200, 400];

/** A plan being written. Its methods are the words that motifs are made of. */
export class Draft {
  readonly steps: Step[] = [];
  readonly checkpoints: number[] = [];
  readonly joins: ReplicasPlan['joins'] = [];
  /** Clients that have not opened yet. */
  readonly absent = new Set<number>();
  /** Positions of actions whose arguments are drawn from the same seed as those of the step before. */
  readonly repeats = new Set<number>();
  /** The checks come right after the motif that is being written. */
  isBeforeChecks = false;

  constructor(
    readonly dice: Dice,
    readonly swarm: Swarm,
    private readonly spec: Spec,
  ) {}

  get clients(): number[] {
    return this.swarm.clients.filter((client) => !this.absent.has(client));
  }

  get writers(): number[] {
    return this.clients.filter((client) => this.spec.writers.includes(client));
  }

  /** Those of these faults that are on. */
  enabled<Name extends FaultName>(...names: Name[]): Name[] {
    return names.filter((name) => this.swarm.faults.includes(name));
  }

  writer(): number {
    return this.dice.pick(this.writers);
  }

  /** A writer other than `client`, if there is one. */
  otherThan(client: number): number {
    const others = this.writers.filter((writer) => writer !== client);
    return others.length > 0 ? this.dice.pick(others) : this.writer();
  }

  /** Writes no step for a client whose page is down: it would only be skipped. */
  act(client: number, pace = this.usualPace()): void {
    if (this.isDown(client)) return;
    const action = this.dice.weighted(this.swarm.actions, (name) => this.spec.actions.get(name)!.weight ?? 1);
    const step: ActionStep = { kind: 'action', at: this.steps.length, client, action };
    this.steps.push(pace === undefined ? step : { ...step, pace });
  }

  repeatArgs(): void {
    this.repeats.add(this.steps.length - 1);
  }

  /** Acts `min` to `max` times, and mostly few. */
  actSome(client: () => number, min: number, max: number): void {
    const times = Math.min(this.dice.int(min, max), this.dice.int(min, max));
    for (let done = 0; done < times; done++) this.act(client());
  }

  /** Acts on after a fault, but not just before the checks: in many apps the next edit mends what the fault broke. */
  followUp(client: () => number, max: number): void {
    if (!this.isBeforeChecks) this.actSome(client, 0, max);
  }

  /** Starts a fault. What `chosen` leaves open is left to the dice. */
  start(name: FaultName, client: number, chosen: Partial<ClientFault> = {}): FaultStep {
    const step = { ...this.fault(name, client), ...chosen, at: this.steps.length } as FaultStep;
    if (this.swarm.tempo === 'racy' && this.dice.chance(0.3)) step.pace = this.racingPace();
    this.steps.push(step);
    return step;
  }

  /** Heals faults before the next step, or `later` steps after it. */
  heal(step: FaultStep, later = 0): void {
    if (!INSTANT.includes(step.kind)) step.until = this.steps.length + later;
    if (step.kind === 'hold' && step.direction === 'up' && step.release === 'newestFirst') step.release = 'each';
  }

  checkpoint(): void {
    if (this.steps.length > (this.checkpoints.at(-1) ?? 0)) this.checkpoints.push(this.steps.length);
  }

  /** An absent client opens before the step at `at`. */
  join(client: number, at = this.steps.length): void {
    if (this.absent.delete(client)) this.joins.push({ client, at });
  }

  racingPace(): Pace {
    return this.dice.chance(0.35) ? 'now' : this.dice.pick(PAUSES_MS);
  }

  private isDown(client: number): boolean {
    const since = this.checkpoints.at(-1) ?? 0;
    const isLastingOn = (step: Step): boolean =>
      (step.kind === 'crash' || step.kind === 'freeze') &&
      step.client === client &&
      (step.until ?? Infinity) > this.steps.length;
    return this.steps.slice(since).some(isLastingOn);
  }

  private usualPace(): Pace | undefined {
    if (this.swarm.tempo === 'synced') return this.dice.chance(0.75) ? 'synced' : undefined;
    return this.swarm.tempo === 'racy' && this.dice.chance(0.7) ? this.racingPace() : undefined;
  }

  private fault(kind: FaultName, client: number): Fault {
    const { dice, spec } = this;
    const direction = dice.pick(['up', 'down'] as const);
    switch (kind) {
      case 'serverRestart':
        return { kind };
      case 'hold':
        return dice.chance(0.5)
          ? { kind, client, direction }
          : { kind, client, direction, release: dice.pick(['each', 'newestFirst'] as const) };
      case 'loseResponse':
        return dice.chance(0.25) ? { kind, client, reads: true } : { kind, client };
      case 'httpError':
        return { kind, client, status: dice.pick([502, 503, 429]), ...(dice.chance(0.25) && { reads: true }) };
      case 'latency':
        return { kind, client, maxMs: spec.faults.latency!.maxMs, seed: dice.seed() };
      case 'clockSkew':
        return {
          kind,
          client,
          byMs: Math.ceil((spec.faults.clockSkew!.maxMs * dice.int(1, 100)) / 100) * dice.pick([-1, 1]),
        };
      case 'drop':
      case 'duplicate':
      case 'reorder':
        return { kind, client, direction };
      default:
        return { kind, client };
    }
  }
}
