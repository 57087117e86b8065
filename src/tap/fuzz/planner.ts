import { type TapeStream, isLeftOpen } from '../../format/tape.js';
import type { Dice } from '../../search/dice.js';
import type { LineEnding, StreamFault } from '../replay/faults.js';
import { Layout } from '../replay/layout.js';
import { type EventRange, isLong } from './bulk.js';
import { type Tunings, keepsMeaning } from './options.js';
import { PausePlanner } from './pause-planner.js';
import { type Place, distinctSplits, likelySplits } from './places.js';
import type { Goal, Step, Sweep } from './plan.js';

// In a long stream, each split also costs the chunks around it.
const MAX_SPLITS = { short: 24, long: 6 };
const MAX_DISTINCT_SPLITS = 576;
const MAX_WORD_SWEEPS = 8;

type Kind = keyof Tunings;
type Sweeps = Sweep['steps'][];

export interface PlannerOptions {
  pauses?: PausePlanner;
  /** `always` or `maxTaskMs` is to see each event. */
  looksOnTheWay?: boolean;
  /** If long streams come in bulk: how many of their events one run can afford to send one at a time. */
  rangeEvents?: number;
  isLive?: boolean;
}

/** One stream with one kind of line ending, and where it can be split. */
interface Variant {
  stream: number;
  /** The step that changes its line endings, if they are changed. */
  steps: Step[];
  layout: Layout;
  splits: Map<Place, number[]>;
  maxSplits: number;
  /** A live stream with no end may never have all the events that one chunk is waiting for. */
  mayJoin: boolean;
}

/** Makes plans: first a sweep over each likely kind of fault and action, and then random mixes. */
export class Planner {
  /** The chosen faults that these streams can have. */
  kinds: Kind[];
  /** For each stream, the recorded variant and then the others. The stream with most events comes first. */
  private readonly streams: Variant[][];
  private readonly pauses: PausePlanner;
  private readonly sweeps: Sweep[];
  /** The sweeps with a goal that have had no plan yet. */
  private readonly untried: Set<Sweep>;

  constructor(
    streams: Map<number, TapeStream>,
    private readonly faults: Partial<Tunings>,
    options: PlannerOptions = {},
  ) {
    this.pauses = options.pauses ?? new PausePlanner(streams, []);
    this.streams = [...streams]
      .map(([index, stream]) => variantsOf(index, stream, faults.lineEndings?.to ?? [], options))
      .sort(([one], [other]) => other!.layout.eventEnds.length - one!.layout.eventEnds.length);
    this.kinds = (Object.keys(faults) as Kind[]).filter((kind) => this.streams.some((each) => allows(each, kind)));
    const ofFaults = this.streams.flatMap((variants) => this.sweepsOf(variants)).map((steps) => ({ steps }));
    const ofEvents = options.looksOnTheWay ? [...this.wordSweeps(), ...rangeSweeps(streams, options.rangeEvents)] : [];
    const laterHides = this.kinds.includes('hide') ? this.pauses.hideSweeps().slice(1) : [];
    this.sweeps = byTurns([this.pauses.actionSweeps(), ofEvents, [...ofFaults, ...laterHides]]);
    this.untried = new Set(this.sweeps.filter(({ goal }) => goal));
  }

  /** What has had no plan yet. */
  get goals(): Goal[] {
    return Array.from(this.untried, ({ goal }) => goal!);
  }

  leaveOut(kind: Kind): void {
    this.kinds = this.kinds.filter((each) => each !== kind);
  }

  /** The places that break most parsers, of those that no stream has. */
  get missingPlaces(): Place[] {
    const variants = this.streams.flat();
    if (!this.kinds.includes('rechunk') || !variants.some(({ layout }) => layout.isText)) return [];
    const hasEvents = variants.some(({ layout }) => layout.framing === 'sse');
    const telling: Place[] = hasEvents ? ['inside a character', 'between CR and LF'] : ['inside a character'];
    return telling.filter((place) => !variants.some(({ splits }) => splits.has(place)));
  }

  /** `awaited` are the kinds that have yet to fire: one part of a campaign gets only some of the sweeps. */
  plan(dice: Dice, index: number, awaited: readonly string[] = []): { steps: Step[]; except?: EventRange } {
    const sweep = this.sweeps[index] ?? (this.untried.size > 0 && dice.chance(0.5) && dice.pick([...this.untried]));
    const steps = sweep ? sweep.steps(dice) : [];
    if (sweep && (this.kinds.includes('hide') || steps.every(({ kind }) => kind !== 'hide'))) {
      this.untried.delete(sweep);
      return { steps, except: sweep.goal && 'stream' in sweep.goal ? sweep.goal : undefined };
    }
    const hasActions = this.pauses.actions.length > 0 && (this.kinds.length === 0 || dice.chance(0.65));
    const faults = hasActions && dice.chance(0.5) ? [] : this.someFaults(dice, awaited);
    return { steps: [...faults, ...(hasActions ? this.pauses.someActions(dice) : [])] };
  }

  private someFaults(dice: Dice, awaited: readonly string[]): Step[] {
    const wanted = this.kinds.filter((kind) => awaited.includes(kind));
    // A hidden tab has few places to go wrong in, and costs a run several looks at the page.
    const usual = this.kinds.filter((kind) => kind !== 'hide' || this.kinds.length === 1 || dice.chance(0.25));
    let kinds = wanted.length > 0 && dice.chance(0.5) ? [dice.pick(wanted)] : dice.swarm(usual);
    // Only a run that keeps the stream's meaning has an exact answer to be held to.
    if (kinds.some((kind) => keepsMeaning({ kind })) && dice.chance(0.5))
      kinds = kinds.filter((kind) => keepsMeaning({ kind }));
    const able = this.streams.filter((variants) => kinds.some((kind) => allows(variants, kind)));
    if (able.length === 0) return [];
    const variants = dice.weighted(able, ([recorded]) => recorded!.layout.eventEnds.length + 1);
    kinds = kinds.filter((kind) => allows(variants, kind));

    const variant = kinds.includes('lineEndings') ? dice.pick(variants.slice(1)) : variants[0]!;
    const harmful = kinds.filter((kind) => !keepsMeaning({ kind }));
    const harms = Array.from({ length: harmful.length && dice.pick([1, 1, 2, 3]) }, () => dice.pick(harmful));
    return [
      ...variant.steps,
      ...(kinds.includes('rechunk') ? randomChunking(dice, variant) : []),
      ...harms.map((kind) => this.harm(dice, variant, kind)),
      ...(kinds.includes('hide') ? [this.pauses.someHide(dice)] : []),
    ];
  }

  private wordSweeps(): Sweep[] {
    const size = 2 * MAX_SPLITS.short;
    return (this.kinds.includes('rechunk') ? this.pauses.wordEnds() : []).flatMap(({ stream, offsets }) =>
      Array.from({ length: Math.min(MAX_WORD_SWEEPS, Math.ceil(offsets.length / size)) }, (_, index) => ({
        steps: () => splitSteps({ stream }, offsets.slice(index * size, (index + 1) * size)),
      })),
    );
  }

  private sweepsOf(variants: Variant[]): Sweeps {
    const [recorded, ...changed] = variants as [Variant, ...Variant[]];
    const kinds = this.kinds.filter((kind) => allows(variants, kind));
    const splitsAt = (variant: Variant, places: Iterable<Place>): Sweeps =>
      [...places]
        .filter((place) => kinds.includes('rechunk') && variant.splits.has(place))
        .map((place) => (dice) => [
          ...variant.steps,
          ...splitSteps(variant, sample(dice, variant, variant.splits.get(place)!)),
        ]);
    const events = recorded.layout.eventEnds.length;
    return [
      ...splitsAt(recorded, recorded.splits.keys()),
      ...(kinds.includes('rechunk') && events > 1 && recorded.mayJoin ? [() => [joinStep(recorded, 0, events)]] : []),
      ...(kinds.includes('hide') && variants === this.streams[0] ? [this.pauses.hideSweeps()[0]!.steps] : []),
      ...(kinds.includes('rechunk') ? distinctSweeps(recorded) : []),
      ...changed.flatMap((variant) => [() => variant.steps, ...splitsAt(variant, ['between CR and LF'])]),
      ...kinds
        .filter((kind) => !keepsMeaning({ kind }))
        .map((kind) => (dice: Dice) => [this.harm(dice, recorded, kind)]),
    ];
  }

  private harm(dice: Dice, { stream, layout }: Variant, name: Kind): Step {
    const kind = name as Exclude<StreamFault['kind'], 'rechunk' | 'lineEndings'>;
    if (kind === 'rateLimit') return { kind, stream };
    const events = layout.eventEnds.length;
    // The first and the last event are the ones that code treats specially.
    const event = dice.chance(0.3) ? dice.pick([0, events - 1]) : dice.int(0, events - 1);
    const [start, end] = layout.spanOf(event);
    const isInside = layout.stream.kind === 'http' && end - start > 1 && dice.chance(0.5);
    const anywhere = isInside ? { byte: dice.int(start + 1, end - 1) } : { event };
    if (kind === 'cut' || kind === 'truncate') return { kind, stream, at: anywhere };
    if (kind === 'stall') {
      const { maxMs } = this.faults.stall!;
      return { kind, stream, at: anywhere, forMs: dice.chance(0.3) ? maxMs : dice.int(1, maxMs) };
    }
    if (kind !== 'latency') return { kind, stream, at: { event } };
    const addMs = Math.max(0.1, Math.floor((10 * dice.int(1, this.faults.latency!.maxMs)) / (events - event)) / 10);
    return { kind, stream, at: { event }, addMs };
  }
}

function variantsOf(
  stream: number,
  recorded: TapeStream,
  endings: readonly LineEnding[],
  options: PlannerOptions,
): Variant[] {
  const maxSplits = options.rangeEvents && isLong(recorded) ? MAX_SPLITS.long : MAX_SPLITS.short;
  const mayJoin = !(options.isLive && isLeftOpen(recorded.end));
  const variantOf = (steps: Step[]): Variant => {
    const layout = Layout.under(recorded, steps);
    return { stream, steps, layout, splits: likelySplits(layout), maxSplits, mayJoin };
  };
  const plain = variantOf([]);
  const changed = endings.map((to) => variantOf([{ kind: 'lineEndings', stream, to }]));
  return [plain, ...changed.filter(({ layout }) => !layout.body.equals(plain.layout.body))];
}

/** Together these send each event of a long stream alone. */
function rangeSweeps(streams: Map<number, TapeStream>, size: number | undefined): Sweep[] {
  return [...streams].flatMap(([stream, recorded]) => {
    const events = recorded.chunks.length;
    return Array.from({ length: size && isLong(recorded) ? Math.ceil(events / size) : 0 }, (_, index) => ({
      steps: () => [],
      goal: { stream, from: index * size!, until: Math.min(events, (index + 1) * size!) },
    }));
  });
}

/** The first of each list, then the second of each, and so on. */
function byTurns<T>(lists: T[][]): T[] {
  const longest = Math.max(...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, index) => lists.flatMap((list) => list.slice(index, index + 1))).flat();
}

/** They take turns, so that neighbouring splits fall into different plans. */
function distinctSweeps(variant: Variant): Sweeps {
  const offsets = distinctSplits(variant.layout);
  const length = Math.ceil(Math.min(MAX_DISTINCT_SPLITS, offsets.length) / (2 * variant.maxSplits));
  return Array.from({ length }, (_, turn) => (dice) => {
    const share = offsets.filter((_offset, index) => index % length === turn);
    return splitSteps(variant, sample(dice, variant, share));
  });
}

function allows(variants: Variant[], kind: Kind): boolean {
  const { stream, body, eventEnds } = variants[0]!.layout;
  if (kind === 'rechunk') return stream.kind === 'http' && body.length > 1;
  if (kind === 'lineEndings') return variants.length > 1;
  return kind === 'rateLimit' || kind === 'hide' || eventEnds.length > 0;
}

function randomChunking(dice: Dice, variant: Variant): Step[] {
  const { maxSplits, mayJoin } = variant;
  const { body, eventEnds, stream } = variant.layout;
  const events = eventEnds.length;
  const anywhere = (): number => dice.int(1, body.length - 1);
  const places = dice.swarm([...variant.splits.values()]);
  const likely = (): number => (places.length > 0 ? dice.pick(dice.pick(places)) : anywhere());
  const several = (pick: () => number): number[] => Array.from({ length: dice.int(1, maxSplits) }, pick);
  const evenly = (from: number, stride: number): number[] =>
    Array.from({ length: MAX_SPLITS.short }, (_, index) => from + index * stride).filter(
      (each) => each > 0 && each < body.length,
    );
  const offsets = dice.pick([
    () => several(likely),
    () => several(likely),
    () => several(anywhere),
    // Byte by byte: some parsers survive one split in a line, but not two.
    () => evenly(likely() - dice.int(0, 8), 1),
    () => evenly(0, dice.int(Math.ceil(body.length / maxSplits), Math.ceil(body.length / 2))),
  ])();

  const joins: Step[] = [];
  // Each chunk is a round trip to the page, so most runs of a long stream join its events.
  if (events > 1 && mayJoin && dice.chance(isLong(stream) ? 0.85 : 0.3)) joins.push(joinStep(variant, 0, events));
  else if (events > 1 && mayJoin && dice.chance(0.4)) {
    const from = dice.int(0, events - 2);
    joins.push(joinStep(variant, from, dice.int(from + 2, events)));
  }
  return [...joins, ...splitSteps(variant, offsets)];
}

/** All of them if they are few; else the first, the last and some between. */
function sample(dice: Dice, { maxSplits }: Variant, offsets: number[]): number[] {
  if (offsets.length <= 2 * maxSplits) return offsets;
  return [offsets[0]!, offsets.at(-1)!, ...Array.from({ length: 2 * maxSplits }, () => dice.pick(offsets))];
}

function splitSteps({ stream }: Pick<Variant, 'stream'>, offsets: number[]): Step[] {
  return [...new Set(offsets)].sort((a, b) => a - b).map((byte) => ({ kind: 'rechunk', stream, at: { byte } }));
}

function joinStep({ stream }: Variant, from: number, until: number): Step {
  return { kind: 'rechunk', stream, at: { event: from }, until: { event: until } };
}
