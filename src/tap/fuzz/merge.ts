// Many clients render once for each event, however the events arrive. Only fewer events make such a page quick.
import { bufferOf } from '../../format/tape.js';
import { eventEnds } from '../tape/events.js';

// These stay at each end of a chunk, so that the page still gets several events in one.
const KEPT_EVENTS = 3;
const MAX_DELTA_BYTES = 10_000;
// A string, or a key with its value if that is one.
const JSON_STRING = /"((?:[^"\\\n]|\\.)*)"(\s*:\s*(?:"((?:[^"\\\n]|\\.)*)")?)?/dg;
const TEXT_KEY = /^(?:content|text|delta|textDelta|response|token|thinking|reasoning(?:_content)?)$/;
const KIND_KEY = /^(?:type|event|role)$/;

/** An event that adds some text. */
interface Delta {
  before: string;
  text: string;
  after: string;
  /** Equal for events that differ only in their texts, ids and numbers. */
  shape: string;
}

/** Makes one event of each series of deltas in a chunk, with all their text. Whether the page agrees has to be tried. */
export function withMergedDeltas(chunk: Uint8Array, framing: 'sse' | 'lines'): Uint8Array {
  const ends = eventEnds(chunk, framing);
  if (ends.length <= 2 * KEPT_EVENTS) return chunk;
  // A chunk may end inside a character, and in latin1 each byte survives.
  const whole = bufferOf(chunk).toString('latin1');
  const parts: (string | Delta)[] = [];
  for (const [index, end] of ends.entries()) {
    const event = whole.slice(ends[index - 1] ?? 0, end);
    const delta = index >= KEPT_EVENTS && index < ends.length - KEPT_EVENTS ? deltaIn(event) : undefined;
    const last = parts.at(-1);
    // The later event's numbers are those that the next one follows.
    if (delta && typeof last === 'object' && last.shape === delta.shape)
      parts[parts.length - 1] = { ...delta, text: last.text + delta.text };
    else parts.push(delta ?? event);
  }
  const merged = parts.map((part) => (typeof part === 'string' ? part : part.before + part.text + part.after));
  return Buffer.from(merged.join('') + whole.slice(ends.at(-1) ?? 0), 'latin1');
}

function deltaIn(event: string): Delta | undefined {
  if (event.length > MAX_DELTA_BYTES) return undefined;
  const strings = [...event.matchAll(JSON_STRING)];
  const texts = strings.filter(([, key, colon, value]) =>
    colon ? TEXT_KEY.test(key!) && value : strings.length === 1,
  );
  if (texts.length !== 1) return undefined;
  const [, key, colon] = texts[0]!;
  const [start, end] = texts[0]!.indices![colon ? 3 : 1]!;
  const blanked = event.replace(JSON_STRING, (all, name: string, isKey) =>
    isKey ? (KIND_KEY.test(name) ? all : name) : '',
  );
  // A line that starts with a number has its kind there.
  const shape = `${colon && key} ${blanked.replace(/(?<!^)\d+/g, '')}`;
  return { before: event.slice(0, start), text: event.slice(start, end), after: event.slice(end), shape };
}
