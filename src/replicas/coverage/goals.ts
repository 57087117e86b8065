import type { TrafficKind } from '../faults/definition.js';
import { type FaultName, definitionOf } from '../faults/index.js';
import { JOINER_LANE } from '../history/events.js';
import type { Facts, FaultFacts } from '../history/facts.js';
import type { History } from '../history/history.js';
import { DEEDS, type Situation, situationsOf } from '../history/situations.js';
import type { Exchange } from '../history/traffic.js';
import type { Spec } from '../options.js';
import { type Pair, pairsOf, racesOf } from './pairs.js';

/** Something that a campaign sets out to do. `tries` counts the plans that were aimed at it. */
export type Goal = { tries: number } & ({ fault: FaultName } | { pair: Pair } | { situation: Situation });

// An app whose addresses keep changing has no end of moments.
const MAX_SITUATIONS = 2000;

/** What a campaign has yet to do. Its coverage is complete once no fault and no pair is left. */
export class Goals {
  /** The enabled faults that the app's traffic gives something to act on. */
  usableFaults: FaultName[];
  /** Those that have yet to fire with an edit at stake. */
  faults: (Goal & { fault: FaultName })[] = [];
  pairs: (Goal & { pair: Pair; races: number })[] = [];
  /** By `keyOf`. Each moment that has been met is here with every deed. */
  private readonly known = new Map<string, Goal & { situation: Situation; isSeen?: boolean }>();

  constructor(private readonly spec: Spec) {
    this.usableFaults = Object.keys(spec.faults) as FaultName[];
  }

  get situations(): (Goal & { situation: Situation })[] {
    return [...this.known.values()].filter(({ isSeen }) => !isSeen);
  }

  get situationCounts(): { seen: number; known: number } {
    return { seen: this.known.size - this.situations.length, known: this.known.size };
  }

  /** From the run without faults. */
  async learn(history: History): Promise<void> {
    const { facts } = history;
    const exchanges = [...facts.lanes.values()].flatMap(({ traffic }) => traffic.exchanges);
    const touch = (some: Exchange[]) => (name: FaultName) => {
      const { needs } = definitionOf(name);
      return !needs || some.some((exchange) => isOfKind(exchange, needs));
    };
    this.usableFaults = (Object.keys(this.spec.faults) as FaultName[]).filter(touch(exchanges));
    // A request that only a page's load makes may be out of every plan's reach.
    const lasting = exchanges.filter(
      ({ began, lane, isStream }) => isStream || (lane !== JOINER_LANE && began.index > facts.startOf(1)),
    );
    this.faults = this.usableFaults.filter(touch(lasting)).map((fault) => ({ fault, tries: 0 }));
    this.pairs = (await pairsOf(this.spec, facts)).map((pair) => ({ pair, races: 0, tries: 0 }));
    this.addSituations(history);
  }

  add(history: History): void {
    const { facts } = history;
    const met = facts.faults.filter((fault) => hasFiredAtStake(facts, fault)).map(({ kind }) => kind);
    this.faults = this.faults.filter(({ fault }) => !met.includes(fault));
    for (const goal of this.pairs) if (goal.tries > 0 || !goal.pair.needsAim) goal.races += racesOf(facts, goal.pair);
    this.pairs = this.pairs.filter(({ races }) => races < 1);
    this.addSituations(history);
  }

  private addSituations({ events }: History): void {
    const { moments, situations } = situationsOf(events);
    for (const moment of moments) {
      if (this.known.has(keyOf({ moment, deed: DEEDS[0] })) || this.known.size >= MAX_SITUATIONS) continue;
      for (const deed of DEEDS) this.known.set(keyOf({ moment, deed }), { situation: { moment, deed }, tries: 0 });
    }
    for (const situation of situations) {
      const goal = this.known.get(keyOf(situation));
      if (goal) goal.isSeen = true;
    }
  }
}

function keyOf({ moment, deed }: Situation): string {
  return JSON.stringify(moment) + deed;
}

function isOfKind({ kind, isStream, isOwn }: Exchange, wanted: TrafficKind): boolean {
  if (wanted === 'stream') return !!isStream;
  return wanted === 'write' ? isOwn && (kind === 'write' || kind === 'beacon') : kind !== 'socket' && !isStream;
}

/** An edit was made between the checkpoints around it, and not only after it had healed. */
export function hasFiredAtStake({ edits, checkpoints }: Facts, { hasFired, began, healed }: FaultFacts): boolean {
  const segment = checkpoints.filter(({ index }) => index < began.index).length;
  const end = healed && healed !== began ? healed.index : Infinity;
  return hasFired && edits.some((edit) => edit.segment === segment && !edit.isFinal && edit.began.index < end);
}
