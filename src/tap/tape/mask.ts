import { isUtf8 } from 'node:buffer';
import type { Finder } from '../../secrets/finder.js';
import { REDACTED } from '../../secrets/redact.js';
import { isInsideCharacter } from './events.js';

/** Where one secret lies in a body: deltas may spread it over many places. */
type Ranges = [start: number, end: number][];

export interface Secrets {
  /** Also found where they are spread over the deltas of many events. */
  anywhere: readonly Finder[];
  /** The same, unless one event holds a whole one: these have no end of their own, and would run on into the next. */
  shapes: readonly Finder[];
  /** Found only in the body as it stands. */
  fields: readonly Finder[];
  masks: Masks;
}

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

  /** The byte ranges of each secret. */
  *find(finders: readonly Finder[]): Generator<Ranges> {
    const whole = this.pieces.map((piece) => piece.text).join('');
    for (const find of finders) {
      // Matches come in order, so the cursor only moves on, and a long body stays linear.
      const cursor = { piece: 0, at: 0, byte: 0 };
      for (const [from, to] of find(whole)) {
        const ranges: Ranges = [];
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

// A string with more escapes is no delta, and would overflow the stack.
const JSON_STRING = /(?<!\\)"([^"\\\n]*(?:\\.[^"\\\n]*){0,200000})"(\s*:\s*)?/g;
const ESCAPE_OR_RUN = /\\u[\da-fA-F]{4}|\\["\\/bfnrt]|\\|[^\\]+/g;
// Or the mask of one.
const JWT = /^((?:eyJ|e30)[\w-]+)\.([\w-]{3,})\.([\w*-]+)$/;
const SPACE = 0x20;
const DATA_LINES = 'data';
const DATA_LINE = /(?<=^data:)( ?)(.*)/gm;

/** Overwrites secrets with a mask of the same length, in copies of the chunks. */
export function maskSecrets(chunks: Uint8Array[], secrets: Secrets): Uint8Array[] {
  const body = Buffer.concat(chunks);
  // One binary message, or a split inside a character, must not hide a secret in the text around it.
  const found = isUtf8(body)
    ? secretsIn(body, 'utf8', secrets)
    : [...secretsIn(body, 'latin1', secrets), ...secretsIn(wellFormed(body), 'utf8', { ...secrets, fields: [] })];
  const original = Buffer.from(body);
  for (const ranges of found) {
    const mask = secrets.masks.for(ranges.map(([start, end]) => original.toString('latin1', start, end)).join(''));
    let masked = 0;
    for (const [start, end] of ranges) body.write(mask.slice(masked, (masked += end - start)), start, 'latin1');
  }
  let offset = 0;
  return chunks.map(({ length }) => body.subarray(offset, (offset += length)));
}

/** A UI may use secrets as keys, as in a list of sessions. So the second of a length gets a mask that ends in 2. */
export class Masks {
  private readonly given = new Map<string, string>();
  private readonly counts = new Map<string, number>();

  for(secret: string): string {
    if (!this.given.has(secret))
      this.given.set(secret, secret.startsWith(REDACTED) ? secret : this.next(maskFor(secret)));
    return this.given.get(secret)!;
  }

  private next(mask: string): string {
    const count = (this.counts.get(mask) ?? 0) + 1;
    this.counts.set(mask, count);
    const number = String(count);
    return count > 1 && mask.endsWith('*'.repeat(number.length)) ? mask.slice(0, -number.length) + number : mask;
  }
}

/** It has the secret's length, and as much of its form as a correct parser needs not to throw. */
function maskFor(secret: string): string {
  if (/^\d+$/.test(secret)) return '1'.repeat(secret.length);
  const [, header, claims, signature] = JWT.exec(secret) ?? [];
  if (!header) return REDACTED.padEnd(secret.length, '*').slice(0, secret.length);
  const emptyObject = ({ length }: string): string =>
    Buffer.from('{}'.padEnd(length)).toString('base64url').slice(0, length);
  return [emptyObject(header), emptyObject(claims!), maskFor(signature!)].join('.');
}

function secretsIn(body: Buffer, encoding: 'utf8' | 'latin1', { anywhere, shapes, fields }: Secrets): Ranges[] {
  const whole = new MappedText(encoding);
  whole.add(body.toString(encoding), 0, body.length);
  const deltas = deltaTexts(body, encoding);
  const inValues = [...deltas].flatMap(([key, text]) => (key === DATA_LINES ? [] : [...text.find(anywhere)]));
  const inText = [...whole.find(anywhere), ...(deltas.get(DATA_LINES)?.find(anywhere) ?? [])];
  const wholeShapes = [...whole.find(shapes)];
  const spreadShapes = [...deltas.values()].flatMap((text) => [...text.find(shapes)]);
  return [
    // A greedy pattern would run on through the JSON around a value, and leave an event that no longer parses.
    ...preferring(inValues, inText),
    ...preferring(wholeShapes, spreadShapes),
    ...whole.find(fields),
  ];
}

/** All of `first`, and those of `others` that start elsewhere. */
function preferring(first: Ranges[], others: Ranges[]): Ranges[] {
  const starts = new Set(first.map((ranges) => ranges[0]?.[0]));
  return [...first, ...others.filter((ranges) => !starts.has(ranges[0]?.[0]))];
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
