import type { Failed } from '../../search/driver.js';
import type { Dice } from '../../search/dice.js';
import type { Goal, Goals } from '../coverage/goals.js';
import { type FaultName, hasTrait } from '../faults/index.js';
import type { Learned } from '../history/learned.js';
import type { Spec } from '../options.js';
import { countFirstPlans, generate, generateAimed } from './generate.js';
import { type ReplicasPlan, planFrom } from './plan.js';

const TRIES = { required: 6, situation: 2 };
// After those, what the coverage lacks still gets a plan now and then.
const LATE_TRY_EVERY = 4;
const AVOID_CHANCE = 0.8;
// Loading a page costs as much as many steps.
const COST_OF_LOAD = 4;
const AIM_EVERY = 3;
// The later ones load many pages, which on a heavy app takes minutes.
const FIRST_PLANS_BEFORE_GOALS = 2;
// A server's clock stays ahead, and after a day or so the test's own login has expired. In jumps of the longest kind.
const MAX_TIME_JUMPS = 3;

/** Decides what each plan of a campaign is: a first plan, one aimed at a goal, the rest of another, or a random one. */
export class Planner {
  private readonly rests: ReplicasPlan[] = [];
  /** The numbers of first plans that something else has gone ahead of. */
  private readonly firstPlans: number[] = [];
  private readonly findings: { actions: string[]; faults: FaultName[] }[] = [];
  private turn = 0;
  private randomPlans = 0;
  /** The plan before this one, which may still be running. */
  private last: 'first' | 'required' | 'other' = 'other';
  private jumpedMs = 0;

  constructor(
    private readonly spec: Spec,
    private readonly goals: Goals,
  ) {}

  async next(learned: Learned, dice: Dice, index: number): Promise<ReplicasPlan> {
    const { spec, goals } = this;
    const firstCount = countFirstPlans(spec, learned);
    if (index < firstCount) this.firstPlans.push(index);
    const required = this.required(dice);
    this.last = required.length > 0 ? 'required' : this.firstPlans.length > 0 ? 'first' : 'other';
    if (required.length > 0) return generateAimed(spec, learned, goals.usableFaults, dice, required);
    const rest = this.rests.shift();
    if (rest) return { ...rest, learned };
    if (this.firstPlans.length > 0)
      return this.withFewJumps(await generate(spec, learned, goals.usableFaults, dice, this.firstPlans.shift()!));

    const [steered, faults] = this.steered(dice);
    const situations = this.turn++ % AIM_EVERY === 0 ? this.situations(dice) : [];
    const aimed = situations.length > 0 ? await generateAimed(steered, learned, faults, dice, situations) : undefined;
    if (aimed?.steps.length) return aimed;
    return this.withFewJumps(await generate(steered, learned, faults, dice, firstCount + this.randomPlans++));
  }

  /** A run has stopped before the position `end`. What a failure ended is not tried again. */
  takeUp(plan: ReplicasPlan, end: number, hasFailed: boolean): void {
    const { checkpoints, steps } = plan;
    const again = checkpoints.findLast((at) => at <= end);
    const isProgress = again !== undefined && again > (checkpoints[0] ?? 0);
    const start = hasFailed
      ? checkpoints.find((at) => at >= end)
      : isProgress
        ? again
        : Math.max(end, (again ?? 0) + 1);
    const rest = start === undefined ? undefined : planFrom(plan, start);
    if (rest && rest.steps.length < steps.length && steps.some(({ at }) => at >= start!)) this.rests.push(rest);
  }

  avoid({ failure, plan }: Failed<ReplicasPlan>): void {
    const faults = plan.steps.flatMap(({ kind }) => (kind === 'action' ? [] : kind));
    this.findings.push({ actions: failure.actions, faults });
  }

  private withFewJumps(plan: ReplicasPlan): ReplicasPlan {
    const { server, faults } = this.spec;
    if (!server?.advance) this.jumpedMs = 0;
    const steps = plan.steps.filter((step) => {
      if (step.kind !== 'timePasses') return true;
      const fits = this.jumpedMs + step.byMs <= MAX_TIME_JUMPS * faults.timePasses!.maxMs;
      if (fits) this.jumpedMs += step.byMs;
      return fits;
    });
    return { ...plan, steps };
  }

  private required(dice: Dice): Goal[] {
    const goals = [...this.goals.faults, ...dice.shuffled(this.goals.pairs)];
    const [first] = this.firstPlans;
    // The last of the first plans ends pages. Leaving that to it keeps a campaign from being complete before it has run.
    const isEarly = (goal: Goal): boolean => goal.tries === 0 && !('fault' in goal && hasTrait(goal.fault, 'endsPage'));
    if (first !== undefined) return first < FIRST_PLANS_BEFORE_GOALS ? [] : goals.filter(isEarly);
    if (this.last === 'first') return goals.filter(isEarly);
    const most = this.last === 'required' ? 1 : this.turn % LATE_TRY_EVERY === 1 ? Infinity : TRIES.required;
    return goals.filter(({ tries }) => tries < most).sort((one, other) => one.tries - other.tries);
  }

  /** Each cause gets its turn, however many requests it has. The cheap ones get more. */
  private situations(dice: Dice): Goal[] {
    const due = dice.shuffled(this.goals.situations.filter(({ tries }) => tries < TRIES.situation));
    const counts = new Map<string, number>();
    const ranked = due.map((goal) => {
      const { moment, deed } = goal.situation;
      const cause = moment.is === 'underway' ? moment.cause : '';
      const loads = Number(cause === 'load') + Number(deed === 'leaves');
      const kind = `${goal.tries} ${cause} ${loads}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return { goal, rank: counts.get(kind)! * COST_OF_LOAD ** loads };
    });
    return ranked
      .sort((one, other) => one.goal.tries - other.goal.tries || one.rank - other.rank)
      .map(({ goal }) => goal);
  }

  /** Mostly leaves out one thing that each known bug needs. */
  private steered(dice: Dice): [Spec, FaultName[]] {
    let { pickable } = this.spec;
    let faults = this.goals.usableFaults;
    for (const finding of this.findings.filter(() => dice.chance(AVOID_CHANCE))) {
      const needsAction = finding.actions.length > 1 || finding.faults.length === 0;
      const needed = dice.pick<string>(needsAction ? finding.actions : finding.faults);
      if (!needsAction) faults = faults.filter((name) => name !== needed);
      else if (pickable.length > 1) pickable = pickable.filter((name) => name !== needed);
    }
    return [{ ...this.spec, pickable }, faults];
  }
}
