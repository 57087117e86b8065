import type { TapeStream } from '../../format/tape.js';
import type { Dice } from '../../search/dice.js';
import type { FaultKind, LineEnding } from '../replay/faults.js';
import { Layout } from '../replay/layout.js';
import { type Tunings, keepsMeaning } from './options.js';
import { type Place, distinctSplits, likelySplits } from './places.js';
import type { Step } from './plan.js';

const MAX_SPLITS = 24;
const MAX_DISTINCT_SWEEPS = 12;
// Each chunk is a round trip to the page, so most runs of a longer stream join its events.
const LONG_STREAM_EVENTS = 40;

/** One stream with one kind of line ending, and where it can be split. */
interface Variant {
  stream: number;
  /** The step that changes its line endings, if they are changed. */
  steps: Step[];
  layout: Layout;
  splits: Map<Place, number[]>;
}

/** Makes plans: first a sweep over each likely kind of fault, and then random mixes. */
export class Planner {
  /** The chosen faults that these streams can have. */
  readonly kinds: FaultKind[];
  /** For each stream, the recorded variant and then the others. The stream with most events comes first. */
  private readonly streams: Variant[][];
  private readonly sweeps: ((dice: Dice) => Step[])[];

  constructor(
    streams: Map<number, TapeStream>,
    private readonly faults: Partial<Tunings>,
  ) {
    this.streams = [...streams]
      .map(([index, stream]) => variantsOf(index, stream, faults.lineEndings?.to ?? []))
      .sort(([one], [other]) => other!.layout.eventEnds.length - one!.layout.eventEnds.length);
    this.kinds = (Object.keys(faults) as FaultKind[]).filter((kind) => this.streams.some((each) => allows(each, kind)));
    this.sweeps = this.streams.flatMap((variants) => this.sweepsOf(variants));
  }

  /** The places that break most parsers, of those that no stream has. */
  get missingPlaces(): Place[] {
    const variants = this.streams.flat();
    if (!this.kinds.includes('rechunk') || !variants.some(({ layout }) => layout.isText)) return [];
    const hasEvents = variants.some(({ layout }) => layout.framing === 'sse');
    const telling: Place[] = hasEvents ? ['inside a character', 'between CR and LF'] : ['inside a character'];
    return telling.filter((place) => !variants.some(({ splits }) => splits.has(place)));
  }

  plan(dice: Dice, index: number): Step[] {
    if (index < this.sweeps.length) return this.sweeps[index]!(dice);
    let kinds = dice.swarm(this.kinds);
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
    ];
  }

  private sweepsOf(variants: Variant[]): Planner['sweeps'] {
    const [recorded, ...changed] = variants as [Variant, ...Variant[]];
    const kinds = this.kinds.filter((kind) => allows(variants, kind));
    const splitsAt = (variant: Variant, places: Iterable<Place>): Planner['sweeps'] =>
      [...places]
        .filter((place) => kinds.includes('rechunk') && variant.splits.has(place))
        .map((place) => (dice) => [...variant.steps, ...splitSteps(variant, sample(dice, variant.splits.get(place)!))]);
    const events = recorded.layout.eventEnds.length;
    return [
      ...splitsAt(recorded, recorded.splits.keys()),
      ...(kinds.includes('rechunk') && events > 1 ? [() => [joinStep(recorded, 0, events)]] : []),
      ...(kinds.includes('rechunk') ? distinctSweeps(recorded) : []),
      ...changed.flatMap((variant) => [() => variant.steps, ...splitsAt(variant, ['between CR and LF'])]),
      ...kinds
        .filter((kind) => !keepsMeaning({ kind }))
        .map((kind) => (dice: Dice) => [this.harm(dice, recorded, kind)]),
    ];
  }

  private harm(dice: Dice, { stream, layout }: Variant, kind: FaultKind): Step {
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

function variantsOf(stream: number, recorded: TapeStream, endings: readonly LineEnding[]): Variant[] {
  const variantOf = (steps: Step[]): Variant => {
    const layout = Layout.under(recorded, steps);
    return { stream, steps, layout, splits: likelySplits(layout) };
  };
  const plain = variantOf([]);
  const changed = endings.map((to) => variantOf([{ kind: 'lineEndings', stream, to }]));
  return [plain, ...changed.filter(({ layout }) => !layout.body.equals(plain.layout.body))];
}

/** They take turns, so that neighbouring splits fall into different plans. */
function distinctSweeps(variant: Variant): Planner['sweeps'] {
  const offsets = distinctSplits(variant.layout);
  const length = Math.min(MAX_DISTINCT_SWEEPS, Math.ceil(offsets.length / (2 * MAX_SPLITS)));
  return Array.from({ length }, (_, turn) => (dice) => {
    const share = offsets.filter((_offset, index) => index % length === turn);
    return splitSteps(variant, sample(dice, share));
  });
}

function allows(variants: Variant[], kind: FaultKind): boolean {
  const { stream, body, eventEnds } = variants[0]!.layout;
  if (kind === 'rechunk') return stream.kind === 'http' && body.length > 1;
  if (kind === 'lineEndings') return variants.length > 1;
  return kind === 'rateLimit' || eventEnds.length > 0;
}

function randomChunking(dice: Dice, variant: Variant): Step[] {
  const { body, eventEnds } = variant.layout;
  const events = eventEnds.length;
  const anywhere = (): number => dice.int(1, body.length - 1);
  const places = dice.swarm([...variant.splits.values()]);
  const likely = (): number => (places.length > 0 ? dice.pick(dice.pick(places)) : anywhere());
  const several = (pick: () => number): number[] => Array.from({ length: dice.int(1, MAX_SPLITS) }, pick);
  const evenly = (from: number, stride: number): number[] =>
    Array.from({ length: MAX_SPLITS }, (_, index) => from + index * stride).filter(
      (each) => each > 0 && each < body.length,
    );
  const offsets = dice.pick([
    () => several(likely),
    () => several(likely),
    () => several(anywhere),
    // Byte by byte: some parsers survive one split in a line, but not two.
    () => evenly(likely() - dice.int(0, 8), 1),
    () => evenly(0, dice.int(Math.ceil(body.length / MAX_SPLITS), Math.ceil(body.length / 2))),
  ])();

  const joins: Step[] = [];
  if (events > 1 && dice.chance(events > LONG_STREAM_EVENTS ? 0.85 : 0.3)) joins.push(joinStep(variant, 0, events));
  else if (events > 1 && dice.chance(0.4)) {
    const from = dice.int(0, events - 2);
    joins.push(joinStep(variant, from, dice.int(from + 2, events)));
  }
  return [...joins, ...splitSteps(variant, offsets)];
}

/** All of them if they are few; else the first, the last and some between. */
function sample(dice: Dice, offsets: number[]): number[] {
  if (offsets.length <= 2 * MAX_SPLITS) return offsets;
  return [offsets[0]!, offsets.at(-1)!, ...Array.from({ length: 2 * MAX_SPLITS }, () => dice.pick(offsets))];
}

function splitSteps({ stream }: Variant, offsets: number[]): Step[] {
  return [...new Set(offsets)].sort((a, b) => a - b).map((byte) => ({ kind: 'rechunk', stream, at: { byte } }));
}

function joinStep({ stream }: Variant, from: number, until: number): Step {
  return { kind: 'rechunk', stream, at: { event: from }, until: { event: until } };
}
