import type { Json } from '../../format/codec.js';
import { caption } from './captions.js';
import { keyEvents } from './key-events.js';
import { type Moment, type Timeline, eventsOfMessage } from './timeline.js';
import { wordsIn } from './values.js';

export const KINDS = {
  messages: ['send', 'hold', 'deliver', 'drop'],
  states: ['state', 'patch'],
  timers: ['timer'],
  logs: ['log', 'screenshot'],
} satisfies Record<string, Moment['type'][]>;

export type Kind = keyof typeof KINDS;

export interface Filter {
  keyOnly: boolean;
  /** A search looks through all events, not only the key ones. */
  search: string;
  hiddenKinds: readonly Kind[];
  /** Only what concerns this lane. */
  lane?: string;
}

/** Picks the events to show. It keeps what is slow to work out. */
export class Sieve {
  readonly keyEvents: number[];
  private searchable?: string[];

  constructor(private readonly timeline: Timeline) {
    this.keyEvents = keyEvents(timeline);
  }

  shown({ keyOnly, search, hiddenKinds, lane }: Filter): number[] {
    const { timeline } = this;
    const hiddenTypes = new Set<string>(hiddenKinds.flatMap((kind) => KINDS[kind]));
    const sought = search.trim().toLowerCase();
    const candidates = sought ? this.matching(sought) : keyOnly ? this.keyEvents : [...timeline.events.keys()];
    return candidates.filter((index) => {
      if (hiddenTypes.has(timeline.events[index]!.type)) return false;
      const lanes = lane === undefined ? [] : timeline.lanesAt(index);
      return lanes.length === 0 || lanes.includes(lane!);
    });
  }

  /** A message is shown whole if any of its events matches. */
  private matching(sought: string): number[] {
    const { timeline } = this;
    this.searchable ??= timeline.events.map((event, index) =>
      `${caption(timeline, index)} ${wordsIn(dataOf(event))}`.toLowerCase(),
    );
    const found = new Set<number>();
    for (const [index, text] of this.searchable.entries()) {
      if (!text.includes(sought)) continue;
      const message = timeline.messageAt[index];
      for (const each of message ? eventsOfMessage(message) : [index]) found.add(each);
    }
    return [...found].sort((one, other) => one - other);
  }
}

function dataOf(event: Moment): Json | undefined {
  if (event.type === 'state') return event.value;
  if (event.type === 'patch') return event.patch.map((operation) => ('value' in operation ? operation.value : null));
  return 'data' in event ? event.data : undefined;
}
