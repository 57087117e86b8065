import { MAX_POSITIONS } from '../format/tokens.js';
import type { Dice } from '../search/dice.js';
import { draw } from '../search/drawn.js';
import { Draft, type FaultName, type Swarm } from './draft.js';
import { MOTIFS, type Motif, isPossible } from './motifs.js';
import type { Spec } from './options.js';
import { type Learned, type ReplicasPlan, type Step, factsOf, planBefore } from './plan.js';
import { TOUR } from './tour.js';

// Opening pages is most of a short run's cost, so most later plans are long, with checkpoints inside.
const SHORT_PLAN_EVERY = 3;
const SHORT_STEPS = { min: 6, max: 14 };
const STEPS_GAINED_PER_PLAN = 200;
const STEPS_BETWEEN_CHECKPOINTS = { min: 20, max: 50 };
// The search for an order grows fast with the number of concurrent actions.
const STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL = { min: 6, max: 12 };
const MAX_ACTIONS_BETWEEN_MOTIFS = 8;
const BURST_STEPS = { min: 15, max: 45 };
const BACKLOG_CHANCE = 0.25;

/** `faults` are those that can have an effect on this app. */
export async function generate(
  spec: Spec,
  learned: Learned,
  faults: FaultName[],
  dice: Dice,
  index: number,
): Promise<ReplicasPlan> {
  const tour = TOUR[index];
  const isShort = index % SHORT_PLAN_EVERY === SHORT_PLAN_EVERY - 1;
  const { keeping, removing } = sortedActions(spec, learned);
  const swarm: Swarm = {
    clients: clientsFor(spec, dice, tour ? 1 : isShort ? 0.35 : 0.75),
    actions: actionsFor(spec, learned, dice, poolFor(index)),
    faults: tour ? faults : dice.swarm(faults),
    // Waits are what a long plan cannot afford.
    tempo: isShort && !tour ? dice.pick(['synced', 'racy', 'racy'] as const) : 'quiet',
  };
  const draft = new Draft(dice, swarm, spec);
  const longest = Math.min(spec.maxSteps, STEPS_GAINED_PER_PLAN * (index - TOUR.length + 1));

  // Many bugs need something to be there already, and some need nothing to be.
  if (!tour && dice.chance(0.5)) draft.act(draft.writer());
  tour?.(draft, [...keeping, ...removing]);
  // The faults that are on may fit no motif of the tour.
  if (tour ? draft.steps.length < 2 : isShort) writeShort(draft, spec);
  else if (!tour) writeLong(draft, spec, faults, longest);

  const { clients, steps, checkpoints, joins } = draft;
  const plan = planBefore({ clients, steps, checkpoints, joins, learned }, tour || isShort ? spec.maxSteps : longest);
  let seed = 0;
  const seedOf = ({ at }: Step): number => (draft.repeats.has(at) ? seed : (seed = dice.seed()));
  return { ...plan, steps: await Promise.all(plan.steps.map((step) => finished(step, spec, seedOf(step)))) };
}

function writeShort(draft: Draft, spec: Spec): void {
  const { dice, swarm } = draft;
  const late = dice.pick(swarm.clients);
  const isDispensable =
    late !== 0 &&
    !draft.steps.some((step) => 'client' in step && step.client === late) &&
    swarm.clients.some((client) => client !== late && spec.writers.includes(client));
  if (isDispensable && dice.chance(0.5)) draft.absent.add(late);
  for (const length = dice.int(SHORT_STEPS.min, SHORT_STEPS.max); draft.steps.length < length;) {
    const start = draft.steps.length;
    writeMotif(draft, dice.chance(0.5));
    // It opens in the middle of a motif, while the others are syncing.
    draft.join(late, dice.int(Math.min(start + 1, draft.steps.length), draft.steps.length));
  }
}

function writeLong(draft: Draft, spec: Spec, faults: FaultName[], length: number): void {
  const { dice } = draft;
  const spacing = spec.model ? STEPS_BETWEEN_CHECKPOINTS_WITH_MODEL : STEPS_BETWEEN_CHECKPOINTS;
  while (draft.steps.length < length) {
    for (const end = draft.steps.length + dice.int(spacing.min, spacing.max); draft.steps.length < end;) {
      writeMotif(draft, false);
      draft.actSome(() => draft.writer(), 0, MAX_ACTIONS_BETWEEN_MOTIFS);
    }
    writeMotif(draft, true);
    writeBurst(draft, spec);
    // Each stretch is a swarm of its own, at no cost in pages.
    draft.swarm.faults = dice.swarm(faults);
  }
}

/** Edits with no pause between them, as in fast typing: they meet an app's batching, and cost little. */
function writeBurst(draft: Draft, spec: Spec): void {
  const { dice } = draft;
  const first = draft.writer();
  // One client's edits have one order, which spares the model its search.
  const typists = spec.model ? [first] : [first, draft.otherThan(first)];
  // What has piled up by then has to go in several batches.
  if (draft.enabled('offline').length > 0 && dice.chance(BACKLOG_CHANCE))
    draft.start('offline', dice.pick(draft.clients));
  for (let left = dice.int(BURST_STEPS.min, BURST_STEPS.max); left > 0; left--) draft.act(dice.pick(typists), 'now');
  for (const client of typists) draft.act(client);
  draft.checkpoint();
}

function clientsFor(spec: Spec, dice: Dice, chanceOfAll: number): number[] {
  const others = spec.clients.map((_, client) => client).slice(1);
  const size = dice.chance(chanceOfAll) ? others.length : dice.int(0, Math.max(0, others.length - 1));
  const clients = [0, ...dice.shuffled(others).slice(0, size)];
  if (!clients.some((client) => spec.writers.includes(client))) clients.push(dice.pick(spec.writers));
  return clients.sort((one, other) => one - other);
}

function sortedActions(spec: Spec, learned: Learned): { keeping: string[]; removing: string[] } {
  const names = spec.pickable;
  const removing = names.filter((name) => spec.actions.get(name)!.removes || factsOf(learned, name).removes);
  return { keeping: names.filter((name) => !removing.includes(name)), removing };
}

type ActionPool = 'all' | 'keeping' | 'tokens';

function poolFor(index: number): ActionPool {
  // A tour has one try at each motif, so it takes the actions whose loss or doubling shows best.
  if (index < TOUR.length) return 'tokens';
  // A removing action waives the check for lost edits, so most runs go without.
  return index > TOUR.length && index % 5 >= 3 ? 'all' : 'keeping';
}

function actionsFor(spec: Spec, learned: Learned, dice: Dice, from: ActionPool): string[] {
  const { keeping, removing } = sortedActions(spec, learned);
  const allowed = from === 'all' || keeping.length === 0 ? [...keeping, ...removing] : keeping;
  const changing = preferring(allowed, (name) => factsOf(learned, name).changesState);
  const building = preferring(changing, (name) => keeping.includes(name));
  const showsToken = (name: string): boolean => factsOf(learned, name).showsToken;
  const withTokens = preferring(building, showsToken);
  const unconditional = preferring(building, (name) => !spec.actions.get(name)!.when);
  const actions = dice.swarm(from === 'tokens' && building.some(showsToken) ? withTokens : allowed);
  // A run has nothing to lose if it only deletes, changes nothing, or has only actions that wait for an item to work on.
  for (const needed of [withTokens, unconditional])
    if (needed.length > 0 && !actions.some((name) => needed.includes(name))) actions.push(dice.pick(needed));
  return actions;
}

/** Those that pass the test, or all if none does. */
function preferring(names: string[], test: (name: string) => boolean): string[] {
  return names.some(test) ? names.filter(test) : names;
}

function writeMotif(draft: Draft, isChecked: boolean): void {
  const possible = Object.values<Motif>(MOTIFS).filter((motif) => isPossible(draft, motif));
  const motif = draft.dice.weighted(possible, ({ weight }) => weight);
  draft.isBeforeChecks = isChecked;
  motif.write(
    draft,
    motif.needs.map((names) => draft.dice.pick(draft.enabled(...names))),
  );
  if (isChecked) draft.checkpoint();
}

async function finished(step: Step, spec: Spec, seed: number): Promise<Step> {
  if (step.kind !== 'action')
    return step.until === undefined ? step : { ...step, until: Math.min(step.until, MAX_POSITIONS) };
  const { args } = spec.actions.get(step.action)!;
  return args ? { ...step, args: await draw(args, seed, `The args of "${step.action}"`) } : step;
}
