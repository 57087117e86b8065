import type { Dice } from '../../search/dice.js';
import type { Spec } from '../options.js';
import { type Fault, type FaultName, definitionOf, hasTrait } from '../faults/index.js';
import type { ActionStep, FaultStep, Pace, ReplicasPlan, Step } from './plan.js';

/** What one run has turned on. */
export interface Features {
  clients: number[];
  actions: string[];
  faults: FaultName[];
  /** How steps follow each other: on quiet links, with time to sync, or in races with the app's timers. */
  tempo: 'quiet' | 'synced' | 'racy';
}

export type Chosen = Partial<Pick<ActionStep, 'action' | 'targetIndex' | 'targetOf' | 'until'>>;

const UNFINISHED_CHANCE = 0.3;
const PAUSES_MS = [10, 30, 70, 120, 200, 400];

/** A plan being written. Its methods are the words that patterns are made of. */
export class PlanWriter {
  readonly steps: Step[] = [];
  readonly checkpoints: number[] = [];
  readonly joins: ReplicasPlan['joins'] = [];
  /** Clients that have not opened yet. */
  readonly absent = new Set<number>();
  /** Positions of actions whose arguments and target are drawn from the same seed as those of the action before. */
  readonly repeats = new Set<number>();
  /** The checks come right after the pattern that is being written. */
  isBeforeChecks = false;

  constructor(
    readonly dice: Dice,
    readonly features: Features,
    private readonly spec: Spec,
  ) {}

  get clients(): number[] {
    return this.features.clients.filter((client) => !this.absent.has(client));
  }

  get writers(): number[] {
    return this.clients.filter((client) => this.spec.writers.includes(client));
  }

  /** No step can be written before a checkpoint: each writer is in the middle of an action, and no fault is on. */
  get isStuck(): boolean {
    return this.features.faults.length === 0 && this.writers.every((client) => this.isDown(client));
  }

  /** Those of these faults that are on. */
  enabled<Name extends FaultName>(...names: Name[]): Name[] {
    return names.filter((name) => this.features.faults.includes(name));
  }

  writer(): number {
    return this.dice.pick(this.writers);
  }

  /** A writer other than `client`, if there is one. */
  otherThan(client: number): number {
    const others = this.writers.filter((writer) => writer !== client);
    return others.length > 0 ? this.dice.pick(others) : this.writer();
  }

  /** Writes no step for a client whose page is down, or who is in the middle of an action: it would only be skipped. */
  act(client: number, pace = this.usualPace(), chosen: Chosen = {}): void {
    if (this.isDown(client)) return;
    const action = this.dice.weighted(this.features.actions, (name) => this.spec.actions.get(name)!.weight ?? 1);
    const step: ActionStep = { kind: 'action', at: this.steps.length, client, action, ...chosen };
    if (!this.isBeforeChecks && this.spec.actions.get(step.action)!.begin && this.dice.chance(UNFINISHED_CHANCE))
      step.until ??= step.at + this.dice.int(2, 4);
    this.steps.push(pace === undefined ? step : { ...step, pace });
  }

  /** Acts with the arguments of the last action, and on its target. */
  again(client: number, pace?: Pace, chosen: Chosen = {}): void {
    const { steps, spec } = this;
    const hasTargets = (action?: string): boolean => !!action && !!spec.actions.get(action)!.targets;
    const last = steps.findLast((step) => step.kind === 'action');
    const shared = last && hasTargets(last.action) && hasTargets(chosen.action) && { targetOf: last.at };
    this.act(client, pace, { ...shared, ...chosen });
    if (last && steps.at(-1)!.kind === 'action') this.repeatArgs();
  }

  /** Gives a fault that takes time the most that its tuning allows. */
  lengthen(step: Step): void {
    if (step.kind === 'timePasses') step.byMs = this.spec.faults.timePasses!.maxMs;
    else if (step.kind === 'outage' || step.kind === 'slowConnect') step.forMs = this.spec.faults[step.kind]!.maxMs;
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
  start(name: FaultName, client: number, chosen: Partial<Fault> = {}): FaultStep {
    const drawn = definitionOf(name).draw?.(this.dice, this.spec.faults[name]);
    const on = !hasTrait(name, 'ofServer') && { client };
    const step = { kind: name, ...on, ...drawn, ...chosen, at: this.steps.length } as FaultStep;
    if (this.features.tempo === 'racy' && this.dice.chance(0.3)) step.pace = this.racingPace();
    this.steps.push(step);
    return step;
  }

  /** Heals faults before the next step, or `later` steps after it. */
  heal(step: FaultStep, later = 0): void {
    if (!hasTrait(step.kind, 'instant')) step.until = this.steps.length + later;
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
      (step.kind === 'action' ? step.until !== undefined : hasTrait(step.kind, 'stopsActions')) &&
      step.client === client &&
      (step.until ?? Infinity) > this.steps.length;
    return this.steps.slice(since).some(isLastingOn);
  }

  private usualPace(): Pace | undefined {
    if (this.features.tempo === 'synced') return this.dice.chance(0.75) ? 'synced' : undefined;
    return this.features.tempo === 'racy' && this.dice.chance(0.7) ? this.racingPace() : undefined;
  }
}
