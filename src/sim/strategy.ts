import type { Dice } from '../search/dice.js';
import { type Arbitrary, type Drawn, draw } from '../search/drawn.js';
import type { SimFault, SimFaultTunings } from './faults.js';

/** What a campaign may do to a system. */
export interface SearchSpace {
  faults: Partial<SimFaultTunings>;
  requests?: Arbitrary<unknown>;
  /** The nodes that have `onRequest`. */
  servers: number[];
  /** How long a run lasts. */
  horizonMs: number;
  maxLatencyMs: number;
  /** The changes of state in a run without faults, and how often each happened. */
  changes: [string, number][];
}

/** How the adversary behaves in one run. Each run has its own, since a mix that finds one bug hides another. */
export interface Strategy {
  seed: number;
  kinds: SimFault[];
  /** Faults begin and requests come between these times. */
  from: number;
  to: number;
  /** How long most faults last. */
  typicalMs: number;
  /** Faults placed at random times. */
  blindFaults: number;
  /** The chance that a change of state draws a fault or a request, and the share of fields that count. */
  aimRate: number;
  fieldShare: number;
  /** Changes that count in any case. */
  targets: string[];
  /** The share of aimed faults that come at once, while the node's messages are still in flight. */
  atOnceShare: number;
  /** If above 0, every change that is aimed at draws this share of the requests that are left. */
  burstShare: number;
  /** An aimed fault heals older ones, so that no more than so many are in force. */
  maxInForce: number;
  /** The chance that an old message comes again when its receiver repeats a change in `targets`. */
  echoRate: number;
  /** The chance of each fault for a message, and the share of message types and of links that count. */
  messageRates: Partial<Record<SimFault, number>>;
  typeShare: number;
  linkShare: number;
  /** The share of partitions that cut off one node alone, and the share that are one-way. */
  loneShare: number;
  oneWayShare: number;
  /** The chance that a node's company is the node that was cut off last, whose views are the most likely to clash. */
  rivalShare: number;
  requests: Drawn[];
  /** How many of the requests are kept for nodes that have just changed or restarted. */
  aimedRequests: number;
  maxSteps: number;
}

// The rest of a run shows what the last faults did.
const FAULTY_SHARE = 0.8;
const SHARES = { chasing: 0.35, ousting: 0.2, storm: 0.4 };
const MAX_REQUESTS = 20;
const MAX_STEPS = 400;

export const MESSAGE_KINDS = ['drop', 'duplicate', 'latency'] as const;
export const LASTING_KINDS = ['partition', 'crash', 'freeze', 'clockSkew'] as const;

export function lastFaultAt({ horizonMs }: SearchSpace): number {
  return Math.max(1, Math.floor(horizonMs * FAULTY_SHARE));
}

/** A whole number from `min` to `max`, with every order of magnitude equally likely. */
export function anyMagnitude(fraction: number, min: number, max: number): number {
  return max <= min ? Math.floor(max) : Math.floor(min * Math.exp(fraction * Math.log((max + 1) / min)));
}

export async function strategyFor(dice: Dice, space: SearchSpace, maxSteps = MAX_STEPS): Promise<Strategy> {
  const { faults, requests: arbitrary, maxLatencyMs } = space;
  const fraction = (): number => dice.int(0, 9999) / 10_000;
  const kinds = dice.swarm(Object.keys(faults) as SimFault[]);
  const end = lastFaultAt(space);
  // Some systems do all their work in the first few round trips, and others only wake up late.
  const length = dice.chance(0.4) ? end : anyMagnitude(fraction(), 2 * maxLatencyMs, end);
  const from = dice.chance(0.7) ? 0 : dice.int(0, end - length);

  const messageRates: Strategy['messageRates'] = {};
  for (const kind of MESSAGE_KINDS) {
    if (kinds.includes(kind)) messageRates[kind] = faults[kind]!.maxRate * dice.pick([0.02, 0.1, 0.3, 0.5, 0.8, 1]);
  }
  if (kinds.includes('crash') && dice.chance(0.5)) messageRates.crash = dice.pick([0.01, 0.05, 0.25]);

  const requests: Drawn[] = [];
  const amount = arbitrary ? Math.min(maxSteps, dice.int(1, dice.pick([4, 10, MAX_REQUESTS]))) : 0;
  while (requests.length < amount) requests.push(await draw(arbitrary!, dice.seed(), 'A request'));
  const aimRate = dice.pick([0, 0.05, 0.2, 0.5, 0.9]);
  const scattered: Strategy = {
    seed: dice.seed(),
    kinds,
    from,
    to: from + length,
    typicalMs: anyMagnitude(fraction(), maxLatencyMs, length),
    blindFaults: Math.min(dice.int(0, dice.pick([1, 3, 10])), dice.int(0, maxSteps - amount)),
    aimRate,
    fieldShare: dice.pick([0.2, 0.5, 1]),
    targets: [],
    atOnceShare: 0.6,
    burstShare: 0,
    maxInForce: Infinity,
    echoRate: 0,
    messageRates,
    typeShare: dice.pick([0.3, 0.6, 1]),
    linkShare: dice.pick([0.4, 0.7, 1]),
    loneShare: dice.pick([0, 0.5, 1]),
    oneWayShare: dice.pick([0, 0, 0.3, 1]),
    rivalShare: 0,
    requests,
    aimedRequests: aimRate > 0 && amount > 0 ? dice.int(0, amount - 1) : 0,
    maxSteps,
  };
  const canChase = space.changes.length > 0 && LASTING_KINDS.some((kind) => kinds.includes(kind));
  if (canChase && dice.chance(SHARES.chasing)) {
    const chase = chasing(scattered, dice, space);
    return faults.partition && dice.chance(SHARES.ousting) ? ousting(chase, dice, space) : chase;
  }
  return dice.chance(SHARES.storm) ? storm(scattered, dice, space) : scattered;
}

/**
 * Packs all requests into some round trips, while the network treats some messages very badly. That is where quorums
 * miss each other, and where an old answer meets a new question.
 */
function storm(base: Strategy, dice: Dice, space: SearchSpace): Strategy {
  const { faults, maxLatencyMs } = space;
  const kinds = dice.chance(0.5) ? (Object.keys(faults) as SimFault[]) : base.kinds;
  const messageRates = { ...base.messageRates };
  for (const kind of MESSAGE_KINDS) {
    if (kinds.includes(kind)) messageRates[kind] = faults[kind]!.maxRate * dice.pick([0, 0.3, 0.6, 0.9]);
  }
  const length = maxLatencyMs * (2 + base.requests.length) * dice.int(1, 3);
  return {
    ...base,
    kinds,
    to: Math.min(lastFaultAt(space), base.from + length),
    typicalMs: maxLatencyMs * dice.pick([1, 3, 10]),
    aimRate: dice.pick([0, 0, 0.2]),
    aimedRequests: kinds.includes('crash') ? Math.floor(base.requests.length / 3) : 0,
    messageRates,
  };
}

/**
 * Follows one or two rare changes around the system, such as becoming the leader: each time, the fault moves to the
 * node that made the change. Deep bugs need the same blow several times in a row, with little else going on.
 */
function chasing(base: Strategy, dice: Dice, space: SearchSpace): Strategy {
  const lasting = dice.pick(LASTING_KINDS.filter((kind) => base.kinds.includes(kind)));
  const end = lastFaultAt(space);
  // A chase that stops early often leaves the system at its worst, which is the test of its liveness.
  const to = dice.chance(0.5) ? end : dice.int(Math.ceil(end / 5), end);
  return {
    ...base,
    kinds: dice.chance(0.7) ? [lasting] : base.kinds,
    from: 0,
    to,
    typicalMs: dice.chance(0.7) ? to : base.typicalMs,
    blindFaults: 0,
    aimRate: dice.pick([0.7, 1, 1]),
    fieldShare: 0,
    targets: Array.from({ length: dice.pick([1, 1, 2]) }, () => rareChange(dice, space.changes)),
    maxInForce: dice.pick([1, 1, 2]),
    echoRate: base.kinds.includes('duplicate') && dice.chance(0.3) ? space.faults.duplicate!.maxRate : 0,
    messageRates: dice.chance(0.6) ? {} : base.messageRates,
    aimedRequests: Math.max(0, base.requests.length - 1),
  };
}

/**
 * The chase that goes deepest. Each node that takes up a role is cut off in company, with work that it cannot finish,
 * and hears its old answers again when the role comes back to it.
 */
async function ousting(base: Strategy, dice: Dice, space: SearchSpace): Promise<Strategy> {
  const requests = [...base.requests];
  const amount = space.requests ? Math.min(MAX_REQUESTS, Math.floor(base.maxSteps / 3)) : 0;
  while (requests.length < amount) requests.push(await draw(space.requests!, dice.seed(), 'A request'));
  const roles = space.changes.filter(([change]) => change.includes('='));
  return {
    ...base,
    kinds: ['partition'],
    to: lastFaultAt(space),
    typicalMs: lastFaultAt(space),
    aimRate: 1,
    targets: [rareChange(dice, roles.length > 0 ? roles : space.changes)],
    atOnceShare: dice.pick([0.6, 1, 1]),
    burstShare: dice.pick([0, 1 / 3, 1 / 3]),
    maxInForce: 1,
    echoRate: space.faults.duplicate?.maxRate ?? 0,
    messageRates: {},
    loneShare: 0,
    oneWayShare: 0,
    rivalShare: 0.6,
    requests,
    aimedRequests: Math.max(0, requests.length - 1),
  };
}

function rareChange(dice: Dice, changes: SearchSpace['changes']): string {
  return dice.weighted(changes, ([, times]) => 1 / (times * times))[0];
}
