import type { TapeStream } from '../../format/tape.js';
import type { Dice } from '../../search/dice.js';
import { Layout } from '../replay/layout.js';
import { isDocument } from '../tape/answers.js';
import { type PausePlace, PausePlaces } from './pause-places.js';
import type { Step, Sweep } from './plan.js';

interface Placed {
  stream: number;
  places: PausePlaces;
  key: [words: string, place: PausePlace][];
}

const MAX_STREAMS = 4;
const MAX_PAIRS = 36;

/** Makes the steps that happen to the page: the user's actions, and `hide`. */
export class PausePlanner {
  /** The one with most events comes first. */
  private readonly streams: Placed[];

  /** `weightOf` is lower for an action that often has nothing to act on. */
  constructor(
    streams: Map<number, TapeStream>,
    readonly actions: string[],
    private readonly weightOf: (action: string) => number = () => 1,
  ) {
    // A page's plain requests, such as for its settings, are no answer that a user watches.
    const streamed = [...streams].filter(([, stream]) => !isDocument(stream));
    const chosen = (streamed.length > 0 ? streamed : [...streams]).sort(([one], [other]) => one - other);
    this.streams = chosen
      .map(([stream, recorded], index) => {
        const places = new PausePlaces(new Layout(recorded));
        return { stream, places, key: places.key({ isFirst: index === 0, isLast: index === chosen.length - 1 }) };
      })
      .sort((one, other) => other.places.all.length - one.places.all.length)
      .slice(0, MAX_STREAMS);
  }

  /** Each action in the middle, then at each other key place, and then right after each other action. */
  actionSweeps(): Sweep[] {
    const { actions, streams } = this;
    const places = streams.flatMap(({ stream, key }) =>
      key.map(([words, place], rank) => ({ stream, words, place, rank })),
    );
    const singles = places
      .sort((one, other) => one.rank - other.rank)
      .flatMap(({ stream, words, place }) =>
        actions.map((name) => sweepOf(name, words, [{ kind: 'action', name, stream, ...place }])),
      );
    const { stream, places: longest } = streams[0]!;
    const pairs = actions
      .flatMap((_, shift) =>
        actions.map((name, index) => [name, actions[(index + shift + 1) % actions.length]!] as const),
      )
      .slice(0, MAX_PAIRS)
      .map((names) => {
        const steps = names.map((name): Step => ({ kind: 'action', name, stream, at: longest.middle }));
        return sweepOf(names[1], `right after ${names[0]}`, steps);
      });
    return [...singles, ...pairs];
  }

  /** The first keeps the tab hidden to the end, and the others look away for a moment. */
  hideSweeps(): Sweep[] {
    const { stream, places, key } = this.streams[0]!;
    const steps: Step[] = [
      { kind: 'hide', stream, at: places.middle, until: pastEnd(places) },
      ...key.slice(0, 3).map(([, place]): Step => ({ kind: 'hide', stream, ...place })),
    ];
    return steps.map((step) => ({ steps: () => [step] }));
  }

  /** Plain text has no events to stop after, so these end a chunk after each word of one. */
  wordEnds(): { stream: number; offsets: number[] }[] {
    return this.streams.flatMap(({ stream, places }) =>
      places.isPlainText ? { stream, offsets: places.all.flatMap((at) => ('byte' in at ? at.byte : [])) } : [],
    );
  }

  someHide(dice: Dice): Step {
    const placed = this.someStream(dice);
    const { stream, places } = placed;
    const place = somePlace(dice, placed);
    const later = places.all.filter((at) => places.orderOf({ at }) > places.orderOf(place));
    const until = place.afterEnd
      ? undefined
      : dice.pick([undefined, pastEnd(places), later.length > 0 ? dice.pick(later) : undefined]);
    return { kind: 'hide', stream, ...place, ...(until && { until }) };
  }

  /** One to three. Each follows the last at once, comes later in the stream, or comes in the answer that the last asked for. */
  someActions(dice: Dice): Step[] {
    let placed = this.someStream(dice);
    let place: PausePlace & { nth?: number } = somePlace(dice, placed);
    return Array.from({ length: dice.pick([1, 1, 2, 2, 3]) }, (_, index): Step => {
      const way = index === 0 ? 'same' : dice.pick(['same', 'same', 'other', 'other', 'answer', 'end']);
      if (way === 'other' || way === 'answer') placed = this.someStream(dice);
      if (way !== 'same') place = way === 'end' ? { afterEnd: true } : somePlace(dice, placed);
      if (way === 'answer') place = { ...place, nth: 1 };
      return { kind: 'action', name: dice.weighted(this.actions, this.weightOf), stream: placed.stream, ...place };
    });
  }

  private someStream(dice: Dice): Placed {
    return dice.weighted(this.streams, ({ places }) => Math.sqrt(places.all.length));
  }
}

function sweepOf(action: string, where: string, steps: Step[]): Sweep {
  return { goal: { action, where }, steps: () => steps };
}

function somePlace(dice: Dice, { places, key }: Placed): PausePlace {
  if (dice.chance(0.5)) return { at: dice.pick(places.all) };
  const { turns } = places;
  return turns.length > 0 && dice.chance(0.5) ? { at: dice.pick(turns) } : dice.pick(key)[1];
}

function pastEnd({ all }: PausePlaces): { event: number } {
  return { event: (all.at(-1) as { event: number }).event + 1 };
}
