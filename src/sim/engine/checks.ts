import { SetupError, messageOf } from '../../base/errors.js';
import { complaintOf } from '../../search/invariants.js';
import { refusePromise } from './handler-ends.js';
import type { Simulation } from './simulation.js';
import type { Conditions, World } from './types.js';

export interface CheckSettings {
  invariants: readonly { name: string; every: number; check(world: World<unknown>): unknown }[];
  eventually?: Conditions<unknown>;
  sometimes?: Conditions<unknown>;
  /** How long after the last step an `eventually` may take. With Infinity, the grace is counted in events. */
  graceMs: number;
  /** No `eventually` is owed in a run where no request reached a node. */
  needsRequest?: boolean;
  /** Checks that do not fail. Such an invariant is still called, as it may keep history for another. */
  without?: string[];
}

interface Goal {
  name: string;
  holds: (world: World<unknown>) => boolean;
  /** The script's count of disturbances when it last held. */
  heldAfter: number;
  lastError?: string;
  /** Whether it has ever given anything but `undefined`. Not set until it has returned. */
  returnsValue?: boolean;
}

const MIN_GRACE_EVENTS = 100_000;

/** Judges a run as it goes. */
export class Checks {
  /** The `sometimes` conditions that have not been true yet. */
  unreached: [string, Goal['holds']][];
  /** The name of the check that is running, or ran last. */
  running = '';
  private readonly goals: Goal[];
  private readonly graceEvents: number;
  /** The last event before the calm, and the script's count of disturbances then. */
  private readonly unrest = { step: 0, disturbances: 0 };

  constructor(
    private readonly sim: Simulation,
    private readonly settings: CheckSettings,
  ) {
    this.unreached = Object.entries(settings.sometimes ?? {});
    this.goals = Object.entries(settings.eventually ?? {})
      .filter(([name]) => !settings.without?.includes(`eventually:${name}`))
      .map(([name, holds]) => ({ name, holds, heldAfter: -1 }));
    this.graceEvents =
      settings.graceMs < Infinity ? Infinity : Math.max(MIN_GRACE_EVENTS, sim.scenario.until.steps ?? 0);
  }

  afterStep(): void {
    const { invariants } = this.settings;
    for (let index = 0; index < invariants.length; index++) {
      const invariant = invariants[index]!;
      if (invariant.every === 1 || this.sim.world.step % invariant.every === 0) this.check(invariant);
    }
    if (this.unreached.length > 0) this.noteReached();
    if (this.goals.length === 0) return;
    const { script, time, world } = this.sim;
    if (time < script.calmAt || script.outstanding > 0 || script.disturbances !== this.unrest.disturbances) {
      this.unrest.step = world.step;
      this.unrest.disturbances = script.disturbances;
    }
    if (time >= script.calmAt) this.noteGoals();
  }

  /** Whether the run should go on to `time`, though it has reached its end, to give an `eventually` its due. */
  waitsUntil(time: number): boolean {
    if (this.sim.script.outstanding > 0) return this.unmetGoal() !== undefined;
    return this.hasGrace(time) && this.owedGoal() !== undefined;
  }

  /** Whether an `eventually` has used up its grace by `time`, so that the run can end with its failure. */
  isOverdue(time: number): boolean {
    if (this.goals.length === 0 || this.sim.script.outstanding > 0 || this.hasGrace(time)) return false;
    this.noteGoals();
    return this.owedGoal() !== undefined;
  }

  atEnd(): void {
    const { sim, settings } = this;
    for (const invariant of settings.invariants) if (sim.world.step % invariant.every !== 0) this.check(invariant);
    this.noteGoals();
    const goal = this.owedGoal();
    if (!goal) return;
    const since = sim.script.fired.length > 0 ? `the last step, at ${sim.script.calmAt} ms` : 'the start';
    const grace = settings.graceMs < Infinity ? `${settings.graceMs} ms` : `${this.graceEvents} events`;
    const period = settings.graceMs === Infinity && this.hasGrace(sim.time) ? 'after' : `within ${grace} of`;
    const thrown = goal.lastError === undefined ? '' : ` It threw: ${goal.lastError}`;
    const cause = goal.returnsValue === false ? ' It returned nothing, and has to return true.' : thrown;
    sim.fail({
      kind: 'eventually',
      name: goal.name,
      detail: `"${goal.name}" did not come true ${period} ${since}.${cause}`,
    });
  }

  private hasGrace(time: number): boolean {
    return time <= this.deadline && this.sim.world.step - this.unrest.step < this.graceEvents;
  }

  private get deadline(): number {
    return this.sim.script.calmAt + this.settings.graceMs;
  }

  private owedGoal(): Goal | undefined {
    return this.settings.needsRequest && this.sim.requestsHandled === 0 ? undefined : this.unmetGoal();
  }

  private unmetGoal(): Goal | undefined {
    return this.goals.find((goal) => goal.heldAfter !== this.sim.script.disturbances);
  }

  private check(invariant: CheckSettings['invariants'][number]): void {
    let result: unknown;
    let error: unknown;
    this.running = invariant.name;
    try {
      result = invariant.check(this.sim.world);
    } catch (thrown) {
      error = thrown;
      result = messageOf(thrown);
    }
    if (result === null || result === undefined || result === true) return;
    const { name } = invariant;
    refusePromise(result, `The invariant "${name}"`);
    if (this.settings.without?.includes(`invariant:${name}`)) return;
    const detail = complaintOf(name, result);
    if (detail !== undefined) this.sim.fail({ kind: 'invariant', name, detail, error });
  }

  private noteReached(): void {
    for (const condition of this.unreached) {
      let result: unknown;
      this.running = condition[0];
      try {
        result = condition[1](this.sim.world);
      } catch (error) {
        throw new SetupError(`sometimes.${condition[0]} threw: ${messageOf(error)}. A crashed node's state is null.`);
      }
      if (!result) continue;
      checkTruth(result, `sometimes.${condition[0]}`);
      this.unreached = this.unreached.filter((other) => other !== condition);
    }
  }

  private noteGoals(): void {
    const { script, world, time } = this.sim;
    if (script.outstanding > 0 || time > this.deadline) return;
    for (const goal of this.goals) {
      if (goal.heldAfter === script.disturbances) continue;
      let result: unknown;
      this.running = goal.name;
      try {
        result = goal.holds(world);
        goal.returnsValue ||= result !== undefined;
      } catch (error) {
        goal.lastError = messageOf(error);
      }
      if (!result) continue;
      checkTruth(result, `eventually.${goal.name}`);
      goal.heldAfter = script.disturbances;
    }
  }
}

/** An invariant fails by a string, so a condition written like one would always count as true. */
function checkTruth(result: unknown, name: string): void {
  refusePromise(result, name);
  if (typeof result === 'string')
    throw new SetupError(`${name} returned the string ${JSON.stringify(result)}, but must return true or false.`);
}
