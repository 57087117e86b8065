import type { Dice } from '../search/dice.js';
import { draw } from '../search/drawn.js';
import { Draft, type FaultName, type Swarm } from './draft.js';
import { MOTIFS } from './motifs.js';
import type { Spec } from './options.js';
import { type Learned, type ReplicasPlan, type Step, factsOf, planBefore } from './plan.js';
import { MAX_POSITIONS } from './tokens.js';

// A failure in a short plan is quick to shrink, and most bugs need few steps.
const SHORT_PLANS_FIRST = 6;
const SHORT_STEPS = { min: 4, max: 10 };
// Opening pages is most of a short run's cost, so later plans are long, with checkpoints inside.
const STEPS_GAINED_PER_PLAN = 60;
const STEPS_BETWEEN_CHECKPOINTS = { min: 15, max: 45 };
// The search for an order grows fast with the number of concurrent actions.
const STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL = { min: 6, max: 12 };
const LONG_PLAN_BURST = 12;

/** `faults` are those that can have an effect on this app. */
export async function generate(
  spec: Spec,
  learned: Learned,
  faults: FaultName[],
  dice: Dice,
  index: number,
): Promise<ReplicasPlan> {
  const isShort = index < SHORT_PLANS_FIRST || index % 3 === 2;
  const longest = STEPS_GAINED_PER_PLAN * (index - SHORT_PLANS_FIRST + 1);
  const length = Math.min(spec.maxSteps, isShort ? dice.int(SHORT_STEPS.min, SHORT_STEPS.max) : longest);
  const swarm = swarmFor(spec, learned, faults, dice, index, isShort);
  const draft = new Draft(dice, swarm, spec);
  const plan: ReplicasPlan = { clients: swarm.clients, steps: draft.steps, checkpoints: [], joins: [], learned };

  const late = dice.pick(swarm.clients);
  if (
    late !== 0 &&
    dice.chance(0.2) &&
    swarm.clients.some((client) => client !== late && spec.writers.includes(client))
  )
    draft.absent.add(late);
  const joinAt = dice.int(1, Math.min(length, 20));
  const spacing = spec.model ? STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL : STEPS_BETWEEN_CHECKPOINTS;
  let checkpointAt = dice.int(spacing.min, spacing.max);

  // Many bugs need something to be there already.
  if (dice.chance(0.5)) draft.act(draft.writer());
  while (draft.steps.length < length) {
    const start = draft.steps.length;
    if (start >= checkpointAt) {
      plan.checkpoints.push(start);
      checkpointAt = start + dice.int(spacing.min, spacing.max);
      // Each stretch is a swarm of its own, at no cost in pages.
      swarm.faults = dice.swarm(faults);
    }
    writeMotif(draft, isShort);
    if (!isShort) draft.actSome(() => draft.writer(), 0, LONG_PLAN_BURST);
    if (draft.steps.length > joinAt && draft.absent.delete(late))
      plan.joins.push({ client: late, at: dice.int(start + 1, draft.steps.length) });
  }
  plan.clients = draft.clients;

  // A short plan keeps its last motif whole, if it may.
  const cut = planBefore(plan, isShort ? spec.maxSteps : length);
  return { ...cut, steps: await Promise.all(cut.steps.map((step) => finished(step, spec, dice.seed()))) };
}

function swarmFor(
  spec: Spec,
  learned: Learned,
  faults: FaultName[],
  dice: Dice,
  index: number,
  isShort: boolean,
): Swarm {
  const all = spec.clients.map((_, client) => client);
  const size = index < 2 || dice.chance(0.6) ? all.length : dice.int(1, all.length);
  const clients = [0, ...dice.shuffled(all.slice(1)).slice(0, size - 1)];
  if (!clients.some((client) => spec.writers.includes(client))) clients.push(dice.pick(spec.writers));

  const names = [...spec.actions].filter(([, { weight }]) => weight !== 0).map(([name]) => name);
  const keeping = names.filter((name) => !spec.actions.get(name)!.removes && !factsOf(learned, name).removes);
  // A removing action waives the check for lost edits, so two runs in three go without.
  const actions = dice.swarm(keeping.length > 0 && index % 3 !== 1 ? keeping : names);
  const changing = (keeping.length > 0 ? keeping : names).filter((name) => factsOf(learned, name).changesState);
  if (changing.length > 0 && !actions.some((name) => changing.includes(name))) actions.push(dice.pick(changing));

  return {
    clients: clients.sort((one, other) => one - other),
    actions,
    faults: index === 0 ? faults : dice.swarm(faults),
    // Waits are what a long plan cannot afford.
    tempo: isShort && index > 0 ? dice.pick(['quiet', 'synced', 'racy'] as const) : 'quiet',
  };
}

function writeMotif(draft: Draft, isShort: boolean): void {
  const { dice } = draft;
  const possible = Object.values(MOTIFS).filter(({ needs }) =>
    needs.every((names) => draft.enabled(...names).length > 0),
  );
  const aimed = possible.filter(({ needs }) => needs.length > 0);
  const motif = dice.weighted(isShort && aimed.length > 0 ? aimed : possible, ({ weight }) => weight);
  motif.write(
    draft,
    motif.needs.map((names) => dice.pick(draft.enabled(...names))),
  );
}

async function finished(step: Step, spec: Spec, seed: number): Promise<Step> {
  if (step.kind !== 'action')
    return step.until === undefined ? step : { ...step, until: Math.min(step.until, MAX_POSITIONS) };
  const { args } = spec.actions.get(step.action)!;
  return args ? { ...step, args: await draw(args, seed, `The args of "${step.action}"`) } : step;
}
