import { MAX_POSITIONS } from '../../base/tokens.js';
import type { Dice } from '../../search/dice.js';
import { draw } from '../../search/drawn.js';
import type { Goal } from '../coverage/goals.js';
import type { FaultName } from '../faults/index.js';
import { type Learned, learnedOf } from '../history/learned.js';
import type { Spec } from '../options.js';
import { aimAt } from './aimed.js';
import { type Actions, firstPlansFor } from './first-plans.js';
import { PATTERNS, type Pattern, isPossible } from './patterns.js';
import { PlanWriter, type Features } from './plan-writer.js';
import { LAST_TARGET, type ReplicasPlan, type Step, planBefore } from './plan.js';

// Opening pages is most of a short run's cost, so most later plans are long, with checkpoints inside.
const SHORT_PLAN_EVERY = 3;
// In a simulation it is cheap, and a short plan is quicker to shrink. The number is odd, so that they get each pool.
const SIMULATED_LONG_PLAN_EVERY = 15;
const SHORT_STEPS = { min: 6, max: 14 };
const STEPS_GAINED_PER_PLAN = 300;
const STEPS_BETWEEN_CHECKPOINTS = { min: 20, max: 50 };
// The search for an order grows fast with the number of concurrent actions.
const STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL = { min: 6, max: 12 };
const MAX_ACTIONS_BETWEEN_PATTERNS = 8;
const BURST_STEPS = { min: 15, max: 45 };
const BACKLOG_CHANCE = 0.25;
// What the coverage needs should take few runs, where pages are slow to open.
const AIMED_STEPS = { situation: 64, required: 200 };

/** `faults` are those that can have an effect on this app. */
export async function generate(
  spec: Spec,
  learned: Learned,
  faults: FaultName[],
  dice: Dice,
  index: number,
): Promise<ReplicasPlan> {
  const actions = actionsOf(spec, learned);
  const firstPlans = firstPlansFor(actions);
  const firstPlan = firstPlans[index];
  const isShort = spec.isSimulated
    ? index % SIMULATED_LONG_PLAN_EVERY !== SIMULATED_LONG_PLAN_EVERY - 1
    : index % SHORT_PLAN_EVERY === SHORT_PLAN_EVERY - 1;
  const features: Features = {
    clients: clientsFor(spec, dice, firstPlan ? 1 : isShort ? 0.35 : 0.75),
    actions: actionsFor(spec, learned, actions, dice, firstPlan ? 'tokens' : poolFor(index)),
    faults: firstPlan ? faults : dice.swarm(faults),
    // Waits are what a long plan cannot afford.
    tempo: isShort && !firstPlan ? dice.pick(['synced', 'racy', 'racy'] as const) : 'quiet',
  };
  let plan = new PlanWriter(dice, features, spec);
  const longest = Math.min(spec.maxSteps, STEPS_GAINED_PER_PLAN * (index - firstPlans.length + 1));

  // Many bugs need something to be there already, and some need nothing to be.
  if (!firstPlan && dice.chance(0.5)) plan.act(plan.writer());
  firstPlan?.(plan, actions);
  // The faults that are on may fit none of its patterns.
  if (firstPlan ? plan.steps.length < 2 : isShort) writeShort(plan, spec, !!firstPlan);
  else if (!firstPlan) writeLong(plan, spec, faults, longest);
  // A campaign may have no other plan, and `maxSteps` may end this one before its first fault.
  if (index === 0 && faults.length > 0 && plan.steps.slice(0, spec.maxSteps).every(({ kind }) => kind === 'action')) {
    plan = new PlanWriter(dice, features, spec);
    const client = plan.writer();
    plan.start(dice.pick(faults), client);
    plan.act(client);
  }

  return planOf(plan, spec, learned, firstPlan || isShort ? spec.maxSteps : longest);
}

export function countFirstPlans(spec: Spec, learned: Learned): number {
  return firstPlansFor(actionsOf(spec, learned)).length;
}

/** A plan for as many of the goals as fit, from the first on. Each of those has then had a try. */
export function generateAimed(
  spec: Spec,
  learned: Learned,
  faults: FaultName[],
  dice: Dice,
  goals: readonly Goal[],
): Promise<ReplicasPlan> {
  const actions = actionsOf(spec, learned);
  const features: Features = {
    clients: clientsFor(spec, dice, 1),
    actions: actionsFor(spec, learned, actions, dice, 'tokens'),
    faults,
    tempo: 'quiet',
  };
  const plan = new PlanWriter(dice, features, spec);
  plan.isBeforeChecks = true;
  for (const goal of goals) {
    const start = plan.steps.length;
    if (start >= AIMED_STEPS['situation' in goal ? 'situation' : 'required']) break;
    aimAt(plan, goal, actions);
    if (start > 0 && plan.steps.length > spec.maxSteps) return planOf(plan, spec, learned, start);
    goal.tries++;
  }
  return planOf(plan, spec, learned, spec.maxSteps);
}

async function planOf(plan: PlanWriter, spec: Spec, learned: Learned, length: number): Promise<ReplicasPlan> {
  const { dice, clients, steps, checkpoints, joins } = plan;
  const written = planBefore({ clients, steps, checkpoints, joins, learned }, length);
  let seed = 0;
  const seedOf = ({ at, kind }: Step): number =>
    plan.repeats.has(at) || kind !== 'action' ? seed : (seed = dice.seed());
  const finishedSteps = await Promise.all(written.steps.map((step) => finished(step, spec, seedOf(step))));
  return { ...written, steps: finishedSteps, seed: dice.seed() };
}

function writeShort(plan: PlanWriter, spec: Spec, startsWithFault: boolean): void {
  const { dice, features } = plan;
  const late = dice.pick(features.clients);
  const isDispensable =
    late !== 0 &&
    !plan.steps.some((step) => step.client === late) &&
    features.clients.some((client) => client !== late && spec.writers.includes(client));
  if (isDispensable && dice.chance(0.5)) plan.absent.add(late);
  for (const length = dice.int(SHORT_STEPS.min, SHORT_STEPS.max); plan.steps.length < length;) {
    const start = plan.steps.length;
    writePattern(plan, dice.chance(0.5), startsWithFault && start === 0);
    // It opens in the middle of a pattern, while the others are syncing.
    plan.join(late, dice.int(Math.min(start + 1, plan.steps.length), plan.steps.length));
  }
}

function writeLong(plan: PlanWriter, spec: Spec, faults: FaultName[], length: number): void {
  const { dice } = plan;
  const spacing = spec.model ? STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL : STEPS_BETWEEN_CHECKPOINTS;
  while (plan.steps.length < length) {
    for (const end = plan.steps.length + dice.int(spacing.min, spacing.max); plan.steps.length < end;) {
      if (plan.isStuck) plan.checkpoint();
      writePattern(plan, false);
      plan.actSome(() => plan.writer(), 0, MAX_ACTIONS_BETWEEN_PATTERNS);
    }
    writePattern(plan, true);
    writeBurst(plan, spec);
    // Each stretch has features of its own, at no cost in pages.
    plan.features.faults = dice.swarm(faults);
  }
}

/** Edits with no pause between them, as in fast typing: they meet an app's batching, and cost little. */
function writeBurst(plan: PlanWriter, spec: Spec): void {
  const { dice } = plan;
  const first = plan.writer();
  // One client's edits have one order, which spares the model its search.
  const typists = spec.model ? [first] : [first, plan.otherThan(first)];
  // What has piled up by then has to go in several batches.
  if (plan.enabled('offline').length > 0 && dice.chance(BACKLOG_CHANCE)) plan.start('offline', dice.pick(plan.clients));
  for (let left = dice.int(BURST_STEPS.min, BURST_STEPS.max); left > 0; left--) plan.act(dice.pick(typists), 'now');
  for (const client of typists) plan.act(client);
  plan.checkpoint();
}

function clientsFor(spec: Spec, dice: Dice, chanceOfAll: number): number[] {
  const others = spec.clients.map((_, client) => client).slice(1);
  const size = dice.chance(chanceOfAll) ? others.length : dice.int(0, Math.max(0, others.length - 1));
  const clients = [0, ...dice.shuffled(others).slice(0, size)];
  if (!clients.some((client) => spec.writers.includes(client))) clients.push(dice.pick(spec.writers));
  return clients.sort((one, other) => one - other);
}

function actionsOf(spec: Spec, learned: Learned): Actions {
  const hasToken = (name: string): boolean => learnedOf(learned, name).showsToken;
  const names = spec.pickable;
  const removing = names.filter((name) => spec.actions.get(name)!.removes || learnedOf(learned, name).removes);
  const editing = names.filter(
    (name) => spec.actions.get(name)!.targets || (removing.includes(name) && hasToken(name)),
  );
  return {
    all: [...names.filter((name) => !removing.includes(name)), ...removing],
    removing,
    editing,
    inHalves: names.filter((name) => spec.actions.get(name)!.begin),
    hasToken,
    undoes: (name) => spec.actions.get(name)!.removes === 'anywhere',
    before: (name) => names[names.indexOf(name) - 1],
  };
}

/** A first plan has one try at each pattern, so it takes the actions with `tokens`, whose loss or doubling shows best. */
type ActionPool = 'all' | 'keeping' | 'tokens';

function poolFor(index: number): ActionPool {
  // In a text, which is one place, a removing action excuses much. So every other run goes without.
  return index % 2 === 0 ? 'all' : 'keeping';
}

function actionsFor(spec: Spec, learned: Learned, known: Actions, dice: Dice, from: ActionPool): string[] {
  const { all, removing, hasToken: showsToken } = known;
  const keeping = all.filter((name) => !removing.includes(name));
  const allowed = from === 'all' || keeping.length === 0 ? all : keeping;
  const changing = preferring(allowed, (name) => learnedOf(learned, name).changesState);
  const building = preferring(changing, (name) => keeping.includes(name));

  const withTokens = preferring(building, showsToken);
  const unconditional = preferring(
    building,
    (name) => !spec.actions.get(name)!.when && !spec.actions.get(name)!.targets,
  );
  const actions = dice.swarm(from === 'tokens' && building.some(showsToken) ? withTokens : allowed);
  // A run has nothing to lose if it only deletes, changes nothing, or has only actions that wait for an item to work on.
  for (const needed of [withTokens, unconditional])
    if (needed.length > 0 && !actions.some((name) => needed.includes(name))) actions.push(dice.pick(needed));
  return actions;
}

/** Those that pass the test, or all if none does. */
function preferring<T>(items: T[], test: (item: T) => boolean): T[] {
  return items.some(test) ? items.filter(test) : items;
}

function writePattern(plan: PlanWriter, isChecked: boolean, needsFault = false): void {
  const all = Object.values<Pattern>(PATTERNS).filter((pattern) => isPossible(plan, pattern));
  const possible = preferring(all, ({ needs }) => !needsFault || needs.length > 0);
  const pattern = plan.dice.weighted(possible, ({ weight }) => weight);
  plan.isBeforeChecks = isChecked;
  pattern.write(
    plan,
    pattern.needs.map((names) => plan.dice.pick(plan.enabled(...names))),
  );
  if (isChecked) plan.checkpoint();
}

async function finished(step: Step, spec: Spec, seed: number): Promise<Step> {
  if (step.until !== undefined) step.until = Math.min(step.until, MAX_POSITIONS);
  if (step.kind !== 'action') return step;
  const action = spec.actions.get(step.action)!;
  const { args } = action;
  const { targetIndex = seed % (LAST_TARGET + 1), ...rest } = step;
  return {
    ...rest,
    ...(args && { args: await draw(args, seed, `The args of "${step.action}"`) }),
    ...(action.targets && { targetIndex }),
  };
}
