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
const FRAME_BYTES = 12;
const IS_ALPHANUMERIC = Array.from({ length: 0x80 }, (_, byte) => /[a-z\d]/i.test(String.fromCharCode(byte)));

/** The kind of place before the byte at `offset`, which lies inside an event. */
export function placeOf({ body, isText }: Layout, offset: number): Place {
  if (!isText) return 'elsewhere';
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
export function likelySplits(layout: Layout): Map<Place, number[]> {
  const splits = new Map<Place, number[]>(PLACES.map((place) => [place, []]));
  forEachOffset(layout, (offset) => {
    const place = placeOf(layout, offset);
    if (place !== 'elsewhere') splits.get(place)!.push(offset);
  });
  return new Map([...splits].filter(([, offsets]) => offsets.length > 0));
}

/**
 * One offset for each kind of surroundings in the body, however rare: inside a tag or a `\u` escape, after a brace, in
 * the one emoji of a long answer. In a binary body, it is one for each distance from an event's start or end, where
 * lengths and checksums are.
 */
export function distinctSplits(layout: Layout): number[] {
  const { body, isText } = layout;
  const firsts = new Map<number, number>();
  forEachOffset(layout, (offset, start, end) => {
    let kind = 0;
    if (isText) for (let at = offset - 3; at <= offset; at++) kind = kind * 256 + classOf(body[at] ?? 0);
    else kind = offset - start <= FRAME_BYTES ? offset - start : end - offset <= FRAME_BYTES ? offset - end : 0;
    if (!firsts.has(kind)) firsts.set(kind, offset);
  });
  return [...firsts.values()];
}

/** To a parser, letters and digits are all alike, and so are the characters that have equally many bytes. */
function classOf(byte: number): number {
  if (byte >= 0x80) return byte < 0xc0 ? 0x80 : byte < 0xe0 ? 0xc0 : byte & 0xf0;
  return IS_ALPHANUMERIC[byte] ? 0x61 : byte;
}

function forEachOffset(layout: Layout, visit: (offset: number, eventStart: number, eventEnd: number) => void): void {
  for (let event = 0; event < layout.eventEnds.length; event++) {
    const [start, end] = layout.spanOf(event);
    for (let offset = start + 1; offset < end; offset++) visit(offset, start, end);
  }
}
