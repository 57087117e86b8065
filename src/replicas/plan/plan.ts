import type { Drawn } from '../../search/drawn.js';
import type { Fault } from '../faults/index.js';
import type { Learned } from '../history/learned.js';

/**
 * What follows a step. By default the links go quiet and lost connections come back. `now` waits for nothing,
 * `synced` for as long as an edit takes to reach everyone, and a number is a pause in milliseconds.
 */
export type Pace = 'now' | 'synced' | number;

interface Placed {
  /** A position. Removing steps never renumbers it. */
  at: number;
  pace?: Pace;
}

export interface ActionStep extends Placed {
  kind: 'action';
  client: number;
  action: string;
  args?: Drawn;
  /** Which of the action's `targets` it takes, counting round. Ids differ from run to run, and positions do not. */
  targetIndex?: number;
  /** That target in words, as it was in the run that failed. */
  targetName?: string;
  /** It takes the target of the step at this position, if it has that one. The plan of a failure has `targetIndex` instead. */
  targetOf?: number;
  /** For an action in two halves: it is under way up to the step at this position, or else to the next checkpoint. */
  until?: number;
}

/** Short lists of any length divide the number after it, so it is their last item, and each below it is as likely. */
export const LAST_TARGET = 59;

/** It heals before the step at `until`, or else at the next checkpoint or the end. */
export type FaultStep = Placed & Fault & { until?: number };

export type Step = ActionStep | FaultStep;

export interface ReplicasPlan {
  /** The clients that are present. Client 0 always is. */
  clients: number[];
  steps: Step[];
  /** Before each of these positions, all faults heal and the states are checked. */
  checkpoints: number[];
  /** Clients that first open before a position, and not at the start. */
  joins: { client: number; at: number }[];
  learned: Learned;
  /** For what a World decides itself, such as its latencies. */
  seed?: number;
  /** In a plan that has just failed: the positions of the steps that its history ties to the failure. */
  suspects?: number[];
}

/** The part of a plan that comes before a position. */
export function planBefore(plan: ReplicasPlan, position: number): ReplicasPlan {
  const joins = plan.joins.filter(({ at }) => at < position);
  const isAbsent = (client: number): boolean =>
    plan.joins.some((join) => join.client === client && join.at >= position);
  return {
    ...plan,
    clients: plan.clients.filter((client) => !isAbsent(client)),
    steps: plan.steps.filter(({ at }) => at < position),
    checkpoints: plan.checkpoints.filter((at) => at < position),
    joins,
  };
}

export function emptyPlan(clients: number[], learned: Learned): ReplicasPlan {
  return { clients, steps: [], checkpoints: [], joins: [], learned };
}

// Enough for the steps after them to have something to work on.
const BUILDING_STEPS = 2;

/** The part of a plan from a position on, after its first few actions. */
export function planFrom(plan: ReplicasPlan, position: number): ReplicasPlan {
  const building = plan.steps.filter(({ kind, at }) => kind === 'action' && at < position).slice(0, BUILDING_STEPS);
  return {
    ...plan,
    steps: [...building, ...plan.steps.filter(({ at }) => at >= position)],
    checkpoints: [position, ...plan.checkpoints.filter((at) => at > position)],
    joins: plan.joins.filter(({ at }) => at >= position),
  };
}

/** One thing that the interpreter does. */
export type Move = { at: number } & (
  | { does: 'checkpoint' }
  | { does: 'join'; client: number }
  | { does: 'step'; step: Step }
  | { does: 'heal'; step: FaultStep }
  | { does: 'finish'; step: ActionStep }
);

/** A plan as a list of moves, short of the checkpoints before and after it. A run and a script both follow it. */
export function movesOf({ steps, checkpoints, joins }: ReplicasPlan): Move[] {
  const all: Move[] = [
    ...checkpoints.map((at) => ({ does: 'checkpoint', at }) as const),
    ...steps.flatMap((step): Move | Move[] => {
      if (step.until === undefined) return [];
      const at = Math.max(step.until, step.at + 1);
      return step.kind === 'action' ? { does: 'finish', at, step } : { does: 'heal', at, step };
    }),
    ...joins.map((join) => ({ does: 'join', ...join }) as const),
    ...steps.map((step) => ({ does: 'step', at: step.at, step }) as const),
  ];
  let checkedAt = -Infinity;
  let isChecked = true;
  return all
    .sort((one, other) => one.at - other.at)
    .filter((move) => {
      if (move.does === 'heal' || move.does === 'finish') return move.step.at >= checkedAt;
      const isNeeded = move.does !== 'checkpoint' || !isChecked;
      isChecked = move.does === 'checkpoint';
      if (isChecked) checkedAt = move.at;
      return isNeeded;
    });
}
