import type { Json } from '../../format/codec.js';
import { caption, statusOf } from './captions.js';
import { keyEvents } from './key-events.js';
import { labelOf, messageLabelOf } from './labels.js';
import { keysOf } from './states.js';
import { type Moment, type Timeline, eventsOfMessage } from './timeline.js';
import { inline, wordsIn } from './values.js';

// Of a longer value, the rest is found by its words alone, without their quotes and commas.
const MAX_QUOTED_LENGTH = 2000;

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
export class EventFilter {
  readonly keyEvents: number[];
  private searchable?: string[];

  constructor(private readonly timeline: Timeline) {
    this.keyEvents = keyEvents(timeline);
  }

  shown({ keyOnly, search, hiddenKinds, lane }: Filter): number[] {
    const { timeline } = this;
    const hiddenTypes = new Set<string>(hiddenKinds.flatMap((kind) => KINDS[kind]));
    const sought = plain(search).trim();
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
    this.searchable ??= timeline.events.map((_, index) => plain(textsAt(timeline, index).join(' · ')));
    const found = new Set<number>();
    for (const [index, text] of this.searchable.entries()) {
      if (!text.includes(sought)) continue;
      const message = timeline.messageAt[index];
      for (const each of message ? eventsOfMessage(message) : [index]) found.add(each);
    }
    return [...found].sort((one, other) => one - other);
  }
}

/** All that the page shows of an event: in the diagram, in its caption, above its lanes, and as its contents. */
function textsAt(timeline: Timeline, index: number): string[] {
  const event = timeline.events[index]!;
  const data = dataOf(event);
  const lanes = event.type === 'fault' ? event.lanes : [];
  return [
    caption(timeline, index),
    labelOf(timeline, index)?.text ?? messageLabelOf(timeline, index),
    ...lanes.map((lane) => statusOf(timeline, timeline.lane(lane), index)),
    ...(data === undefined ? [] : [wordsIn(data), inline(data, MAX_QUOTED_LENGTH)]),
  ];
}

/** A page shows a run of white space as one. */
function plain(text: string): string {
  return text.toLowerCase().replace(/\s+/g, ' ');
}

function dataOf(event: Moment): Json | undefined {
  if (event.type === 'state') return event.value;
  if (event.type === 'patch')
    return event.patch.map((each) => ('value' in each ? { [keysOf(each.path).at(-1) ?? '']: each.value } : null));
  return 'data' in event ? event.data : undefined;
}
