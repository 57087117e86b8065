import { CR, LF } from '../../format/sse.js';
import type { Layout } from '../replay/layout.js';
import { isInsideCharacter } from '../tape/events.js';

/** Where a chunk may end, in the order in which parsers get it wrong. */
const PLACES = [
  'inside a character',
  'between CR and LF',
  'between two lines of an event',
  'inside the blank line',
  'before a line ending',
  'near the start of a line',
  'inside an escape',
  'elsewhere',
] as const;

export type Place = (typeof PLACES)[number];

const BACKSLASH = 0x5c;
// As long as "event: ", the longest field name with its colon and space.
const FIELD_NAME_BYTES = 7;

/** The kind of place before the byte at `offset`, which lies inside an event. */
export function placeOf({ body, framing }: Layout, offset: number): Place {
  if (framing === 'chunks') return 'elsewhere';
  const isEnding = (at: number): boolean => body[at] === LF || body[at] === CR;
  if (isInsideCharacter(body, offset)) return 'inside a character';
  if (body[offset - 1] === CR && body[offset] === LF) return 'between CR and LF';
  if (isEnding(offset - 1)) return isEnding(offset) ? 'inside the blank line' : 'between two lines of an event';
  if (isEnding(offset)) return 'before a line ending';
  for (let back = 1; back <= FIELD_NAME_BYTES; back++) {
    if (offset === back || isEnding(offset - back - 1)) return 'near the start of a line';
  }
  return body[offset - 1] === BACKSLASH ? 'inside an escape' : 'elsewhere';
}

/** Every offset inside an event, by its kind of place. Those `elsewhere` are too many to list. */
export function likelyCuts(layout: Layout): Map<Place, number[]> {
  const cuts = new Map<Place, number[]>(PLACES.map((place) => [place, []]));
  for (let event = 0; event < layout.eventEnds.length; event++) {
    const [start, end] = layout.spanOf(event);
    for (let offset = start + 1; offset < end; offset++) {
      const place = placeOf(layout, offset);
      if (place !== 'elsewhere') cuts.get(place)!.push(offset);
    }
  }
  return new Map([...cuts].filter(([, offsets]) => offsets.length > 0));
}
