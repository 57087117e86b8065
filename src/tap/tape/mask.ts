import { isUtf8 } from 'node:buffer';
import { REDACTED } from '../../format/redact-url.js';
import { isInsideCharacter } from './events.js';

/** Text that a reader would get from some of a body's bytes, and where each piece of it lies. */
class MappedText {
  private readonly pieces: { at: number; start: number; end: number; text: string }[] = [];
  private length = 0;

  constructor(private readonly encoding: 'utf8' | 'latin1') {}

  add(text: string, start: number, end: number): void {
    if (text === '') return;
    this.pieces.push({ at: this.length, start, end, text });
    this.length += text.length;
  }

  /** The byte ranges of each match, or of its group named `secret`. */
  *find(patterns: RegExp[]): Generator<[number, number][]> {
    const whole = this.pieces.map((piece) => piece.text).join('');
    for (const pattern of patterns) {
      // Matches come in order, so the cursor only moves on, and a long body stays linear.
      const cursor = { piece: 0, at: 0, byte: 0 };
      for (const match of whole.matchAll(pattern)) {
        const [from, to] = match.indices?.groups?.secret ?? [match.index, match.index + match[0].length];
        const ranges: [number, number][] = [];
        for (let at = from; at < to;) {
          const piece = this.pieces[cursor.piece]!;
          const pieceEnd = piece.at + piece.text.length;
          if (at >= pieceEnd) {
            Object.assign(cursor, { piece: cursor.piece + 1, at: pieceEnd, byte: 0 });
            continue;
          }
          const start = piece.start + cursor.byte + Buffer.byteLength(whole.slice(cursor.at, at), this.encoding);
          const stop = Math.min(to, pieceEnd);
          // An escape is a piece of its own, and longer than the character that it stands for.
          const end = stop === pieceEnd ? piece.end : start + Buffer.byteLength(whole.slice(at, stop), this.encoding);
          ranges.push([start, end]);
          Object.assign(cursor, { at: stop, byte: end - piece.start });
          at = stop;
        }
        yield ranges;
      }
    }
  }
}

const JSON_STRING = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)"(\s*:\s*)?/g;
const ESCAPE_OR_RUN = /\\u[\da-fA-F]{4}|\\["\\/bfnrt]|\\|[^\\]+/g;
const SPACE = 0x20;
const DATA_LINES = 'data';
const DATA_LINE = /(?<=^data:)( ?)(.*)/gm;

/**
 * Overwrites secrets with a mask of the same length, in copies of the chunks. `patterns` are also found where a secret
 * is spread over the deltas of many events; `fields` only in the body as it stands.
 */
export function maskSecrets(chunks: Uint8Array[], patterns: RegExp[], fields: RegExp[]): Uint8Array[] {
  const body = Buffer.concat(chunks);
  // One binary message, or a split inside a character, must not hide a secret in the text around it.
  const found = isUtf8(body)
    ? secretsIn(body, 'utf8', patterns, fields)
    : [
        ...secretsIn(body, 'latin1', patterns, fields),
        ...(patterns.length > 0 ? secretsIn(wellFormed(body), 'utf8', patterns, []) : []),
      ];
  for (const ranges of found) {
    // It may be a JSON number, or part of one. Letters in its place would make a correct parser throw.
    const isNumber = ranges.every(([start, end]) => /^\d+$/.test(body.toString('latin1', start, end)));
    let masked = 0;
    for (const [start, end] of ranges) {
      if (isNumber) body.fill('1', start, end);
      else body.fill('*', start, end).write(REDACTED.slice(masked, masked + end - start), start);
      masked += end - start;
    }
  }
  let offset = 0;
  return chunks.map(({ length }) => body.subarray(offset, (offset += length)));
}

/** The byte ranges of each secret. */
function secretsIn(
  body: Buffer,
  encoding: 'utf8' | 'latin1',
  patterns: RegExp[],
  fields: RegExp[],
): [number, number][][] {
  const whole = new MappedText(encoding);
  whole.add(body.toString(encoding), 0, body.length);
  const deltas = patterns.length > 0 ? deltaTexts(body, encoding) : new Map<string, MappedText>();
  const inValues = [...deltas].flatMap(([key, text]) => (key === DATA_LINES ? [] : [...text.find(patterns)]));
  const inText = [...whole.find(patterns), ...(deltas.get(DATA_LINES)?.find(patterns) ?? [])];
  // A greedy pattern would run on through the JSON around a value, and leave an event that no longer parses.
  const starts = new Set(inValues.map((ranges) => ranges[0]?.[0]));
  return [...inValues, ...inText.filter((ranges) => !starts.has(ranges[0]?.[0])), ...whole.find(fields)];
}

/** A copy with a space for each byte that is no part of a UTF-8 character, so that every offset stays. */
function wellFormed(body: Buffer): Buffer {
  const copy = Buffer.from(body);
  for (let at = 0; at < copy.length; at++) {
    const lead = copy[at]!;
    if (lead < 0x80) continue;
    const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead >= 0xc2 && isInsideCharacter(copy, at + 1) && isUtf8(copy.subarray(at, at + length))) at += length - 1;
    else copy[at] = SPACE;
  }
  return copy;
}

/** For each JSON key, its string values joined, as a UI joins deltas; and the same for SSE's data lines. */
function deltaTexts(body: Buffer, encoding: 'utf8' | 'latin1'): Map<string, MappedText> {
  // In latin1 an index is a byte offset.
  const bytes = body.toString('latin1');
  const texts = new Map<string, MappedText>();
  function add(key: string, start: number, source: string, text?: string): void {
    if (!texts.has(key)) texts.set(key, new MappedText(encoding));
    const end = start + source.length;
    texts.get(key)!.add(text ?? body.toString(encoding, start, end), start, end);
  }

  let key = { name: '', end: -1 };
  for (const { 0: all, 1: content = '', 2: colon, index } of bytes.matchAll(JSON_STRING)) {
    if (colon) {
      key = { name: content, end: index + all.length };
      continue;
    }
    for (const { 0: part, index: within } of content.matchAll(ESCAPE_OR_RUN)) {
      const unescaped = /^\\./.test(part) ? (JSON.parse(`"${part}"`) as string) : undefined;
      add(`"${key.end === index ? key.name : ''}`, index + 1 + within, part, unescaped);
    }
  }
  for (const { 1: space = '', 2: data = '', index } of bytes.matchAll(DATA_LINE))
    add(DATA_LINES, index + space.length, data);
  return texts;
}
