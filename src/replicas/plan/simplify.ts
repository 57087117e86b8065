import { draw, simplerValues, weightOfValue } from '../../search/drawn.js';
import type { Pass } from '../../search/driver.js';
import { simplifyPlan, simplifySteps } from '../../search/passes.js';
import type { Spec } from '../options.js';
import type { ActionStep, ReplicasPlan, Step } from './plan.js';
import { withOtherPauses } from './decide-race.js';

/** Orders plans with equally many steps. */
export function weigh(plan: ReplicasPlan, spec: Spec): number[] {
  const sum = (weightOf: (step: Step) => number): number =>
    plan.steps.reduce((total, step) => total + weightOf(step), 0);
  const actionNames = [...spec.actions.keys()];
  return [
    plan.checkpoints.length + plan.joins.length,
    plan.clients.length,
    plan.clients.reduce((total, client) => total + client, 0),
    sum((step) => TRIMMINGS.filter((key) => key in step).length),
    sum((step) => (step.kind === 'action' ? actionNames.indexOf(step.action) : 0)),
    sum((step) => ('until' in step ? step.until! : 0)),
    sum((step) => ('forMs' in step ? step.forMs! : 0)),
    sum((step) => (step.kind === 'action' ? weightOfValue(step.args) : 0)),
    sum((step) => (step.kind === 'action' ? (step.targetIndex ?? 0) : 0)),
  ];
}

/** Who does what, and on what. */
export function outlineOf({ steps }: ReplicasPlan): string {
  const clients = [...new Set(steps.map(({ client }) => client))];
  return JSON.stringify(
    steps.map((step) => [
      step.at,
      clients.indexOf(step.client),
      step.kind === 'action' ? [step.action, step.targetIndex] : step.kind,
    ]),
  );
}

// What a step can do without.
const TRIMMINGS = ['pace', 'until', 'release', 'reads', 'letsOpen', 'passing', 'signal'];

const MAX_STEPS_TO_PACK = 12;
// Each confirmation sits a fault's time out.
const SHORTER_MS = [0, 2000, 5000];

/** First the steps that the history ties to the failure. Then for a long plan, its last stretch. For a short one, all that the passes would do to its steps, at once. */
export async function* guessesFor({ suspects, ...plan }: ReplicasPlan, spec: Spec): AsyncIterable<ReplicasPlan> {
  const lastCheckpoint = plan.checkpoints.at(-1);
  if (suspects) {
    const suspected = withOnly(plan, ({ at }) => suspects.includes(at));
    yield trimmed(await withPlainestActions(suspected, spec));
    yield trimmed(await suspectsAlone({ ...plan, suspects }, spec));
    yield trimmed(withOnly(plan, ({ at }) => at >= (lastCheckpoint ?? 0) || suspects.includes(at)));
    yield suspected;
  }
  if (plan.steps.length <= MAX_STEPS_TO_PACK) {
    const [packed] = withFewerClients(await withPlainestActions({ ...plan, checkpoints: [], joins: [] }, spec));
    yield trimmed(packed!);
    // Each later candidate then has fewer pages to open, and none is tried again for a plainer action.
    yield packed!;
  } else if (lastCheckpoint !== undefined) {
    const firstAction = plan.steps.find(({ kind }) => kind === 'action');
    const steps = plan.steps.filter((step) => step === firstAction || step.at >= lastCheckpoint);
    const lastStretch = { ...plan, checkpoints: [], steps };
    yield lastStretch;
    // With less to load, its pages may be quicker and miss the timer that they raced with.
    if (steps.some(({ pace }) => typeof pace === 'number')) yield* withOtherPauses(lastStretch);
  }
}

/**
 * With their simplest arguments. One such as an index means another item once the steps before it are gone, and equal
 * ones stay equal so.
 */
export async function suspectsAlone({ suspects = [], ...plan }: ReplicasPlan, spec: Spec): Promise<ReplicasPlan> {
  const suspected = withOnly(plan, ({ at }) => suspects.includes(at));
  const simplest = async (step: Step): Promise<Step> => (step.kind === 'action' ? withSimplestArgs(step, spec) : step);
  return { ...suspected, steps: await Promise.all(suspected.steps.map(simplest)) };
}

function withOnly(plan: ReplicasPlan, isKept: (step: Step) => boolean): ReplicasPlan {
  const [bare] = withFewerClients({ ...plan, checkpoints: [], joins: [], steps: plan.steps.filter(isKept) });
  return bare!;
}

export function passesFor(spec: Spec): Pass<ReplicasPlan>[] {
  return [
    simplifyPlan(withoutStructure),
    simplifyPlan(withFewerClients),
    simplifyPlan((plan) => [trimmed(plan)]),
    simplifySteps<ReplicasPlan>((step) => TRIMMINGS.filter((key) => key in step).map((key) => without(step, [key]))),
    simplifySteps<ReplicasPlan>(healedSooner),
    simplifySteps<ReplicasPlan>((step) => ('forMs' in step ? SHORTER_MS.map((forMs) => ({ ...step, forMs })) : [])),
    async (shrinking) => {
      await shrinking.attempt(await withPlainestActions(shrinking.best, spec));
    },
    simplifySteps<ReplicasPlan>(async (step) =>
      step.kind === 'action'
        ? [await plainest(step, spec), ...(await withSimplerArgs(step, spec)), ...withEarlierTarget(step)]
        : [],
    ),
  ];
}

function trimmed(plan: ReplicasPlan): ReplicasPlan {
  return { ...plan, steps: plan.steps.map((step) => without(step, TRIMMINGS)) };
}

async function withPlainestActions(plan: ReplicasPlan, spec: Spec): Promise<ReplicasPlan> {
  return { ...plan, steps: await Promise.all(plan.steps.map((step) => plainest(step, spec))) };
}

function without(step: Step, keys: readonly string[]): Step {
  return Object.fromEntries(Object.entries(step).filter(([key]) => !keys.includes(key))) as Step;
}

function* withoutStructure(plan: ReplicasPlan): Iterable<ReplicasPlan> {
  yield { ...plan, checkpoints: [], joins: [] };
  // Those with no step between them are one and the same.
  const between = (at: number): number => plan.steps.findIndex((step) => step.at >= at);
  const needed = plan.checkpoints.filter(
    (at, index) => between(at) > 0 && between(at) !== between(plan.checkpoints[index + 1] ?? Infinity),
  );
  yield { ...plan, checkpoints: needed };
  for (const dropped of plan.checkpoints)
    yield { ...plan, checkpoints: plan.checkpoints.filter((at) => at !== dropped) };
  for (const dropped of plan.joins) yield { ...plan, joins: plan.joins.filter((join) => join !== dropped) };
}

/** First the clients that have steps, numbered from 0. Then one client takes over another's steps. */
function* withFewerClients(plan: ReplicasPlan): Iterable<ReplicasPlan> {
  const used = plan.clients.filter((client) => plan.steps.some((step) => step.client === client));
  const renamed = (rename: (client: number) => number, clients: number[]): ReplicasPlan => ({
    ...plan,
    clients: [...new Set([0, ...clients.map(rename)])].sort((one, other) => one - other),
    steps: plan.steps.map((step) => (step.client !== undefined ? { ...step, client: rename(step.client) } : step)),
    joins: plan.joins
      .filter(({ client }) => clients.includes(client) && rename(client) > 0)
      .map((join) => ({ ...join, client: rename(join.client) })),
  });
  yield renamed((client) => used.indexOf(client), used);
  for (const gone of plan.clients.filter((client) => client > 0).reverse()) {
    const others = plan.clients.filter((client) => client !== gone);
    for (const heir of used.includes(gone) ? others : [0])
      yield renamed((client) => (client === gone ? heir : client), others);
  }
  yield renamed((client) => plan.clients.indexOf(client), plan.clients);
}

function healedSooner(step: Step, plan: ReplicasPlan): Step[] {
  if (!('until' in step)) return [];
  const covered = plan.steps.filter(({ at }) => at > step.at && at < step.until!);
  return [...new Set([covered[0], covered.at(-1)])].flatMap((next) => (next ? [{ ...step, until: next.at }] : []));
}

/** The first action that the user listed, which is usually the plainest, with its simplest arguments. */
async function plainest(step: Step, spec: Spec): Promise<Step> {
  if (step.kind !== 'action') return step;
  const action = spec.pickable[0]!;
  const arbitrary = spec.actions.get(action)!.args;
  const replaced: ActionStep =
    step.action === action
      ? step
      : { ...(without(step, ['args', 'targetIndex', 'targetName', 'until']) as ActionStep), action };
  if (arbitrary) replaced.args ??= await draw(arbitrary, step.at, `The args of "${action}"`);
  return withSimplestArgs(replaced, spec);
}

async function withSimplestArgs(step: ActionStep, spec: Spec): Promise<ActionStep> {
  let simplest = step;
  for (let depth = 0; depth < 8; depth++) {
    const [simpler] = await withSimplerArgs(simplest, spec);
    if (!simpler) break;
    simplest = simpler;
  }
  return simplest;
}

function withEarlierTarget(step: ActionStep): ActionStep[] {
  return [0, 1].filter((index) => index < (step.targetIndex ?? 0)).map((targetIndex) => ({ ...step, targetIndex }));
}

async function withSimplerArgs(step: ActionStep, spec: Spec): Promise<ActionStep[]> {
  const arbitrary = spec.actions.get(step.action)?.args;
  return arbitrary && step.args ? (await simplerValues(arbitrary, step.args)).map((args) => ({ ...step, args })) : [];
}
