import { clipped, commonLength } from '../../base/words.js';
import type { Json } from '../../format/codec.js';

/** A value is written as a word, or as entries between brackets. */
type Form = string | { open: string; close: string; size: number; entry(index: number): [prefix: string, value: Json] };

const LINE_WIDTH = 52;
const MAX_LEVELS = 40;

export function isRecord(value: Json | undefined): value is Record<string, Json> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An encoded value on one line. It costs no more than `maxLength` asks for, however large the value is. */
export function inline(value: Json, maxLength: number): string {
  if (maxLength < 1) return '…';
  const form = formOf(value, maxLength);
  if (typeof form === 'string') return clipped(form, maxLength);
  let text = form.open;
  for (let index = 0; index < form.size && text.length <= maxLength; index++) {
    const [prefix, item] = form.entry(index);
    text += `${index ? ', ' : ''}${prefix}`;
    text += inline(item, maxLength - text.length + 1);
  }
  return clipped(text + form.close, maxLength);
}

/** An encoded value in full. A string stands as it is, so that a document reads as one, and fields need no braces. */
export function pretty(value: Json): string {
  if (typeof value === 'string') return value;
  const text = prettyAt(value, 0);
  return text.startsWith('{\n') ? text.slice(2, -2).replace(/^ {2}/gm, '') : text;
}

/** `pretty`, with short fields side by side, so that the states of several lanes fit on a screen. */
export function packed(value: Json): string {
  const text = pretty(value);
  if (!isRecord(value)) return text;
  const isField = (line: string): boolean => /^[\w$"].*[^[{]$/.test(line);
  const lines: string[] = [];
  for (const line of text.split('\n')) {
    const last = lines.at(-1) ?? '';
    const fits = isField(last) && isField(line) && last.length + line.length + 2 <= LINE_WIDTH;
    lines.push(fits ? `${lines.pop()}, ${line}` : line);
  }
  return lines.join('\n');
}

function prettyAt(value: Json, level: number): string {
  const form = formOf(value, Infinity);
  if (typeof form === 'string') return form;
  const short = inline(value, LINE_WIDTH + 1);
  // A state's own fields get a line each, so that a diff of lines is a diff of fields.
  const staysShort = short.length <= LINE_WIDTH && (level > 0 || form.size < 2);
  if (staysShort || level > MAX_LEVELS) return short;
  const indent = '  '.repeat(level);
  const lines = Array.from({ length: form.size }, (_, index) => {
    const [prefix, item] = form.entry(index);
    return `${indent}  ${prefix}${prettyAt(item, level + 1)}\n`;
  });
  return `${form.open}\n${lines.join('')}${indent}${form.close}`;
}

function formOf(value: Json, maxLength: number): Form {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, maxLength));
  if (Array.isArray(value)) return { open: '[', close: ']', size: value.length, entry: (at) => ['', value[at]!] };
  if (!isRecord(value)) return String(value);
  const { $type: type, value: inner = null } = value;
  if (type === 'undefined') return 'undefined';
  if (typeof inner === 'string') {
    if (type === 'bytes') return `bytes "${escapedBytes(inner.slice(0, 4 * maxLength))}"`;
    if (type === 'bigint') return `${inner}n`;
    if (type === 'number' || type === 'Date') return inner;
  }
  if (Array.isArray(inner)) {
    const size = inner.length;
    if (type === 'Set') return { open: 'Set {', close: '}', size, entry: (at) => ['', inner[at]!] };
    if ((type === 'Map' || type === 'object') && inner.every(Array.isArray)) {
      const entry = (at: number): [string, Json] => {
        const [key = null, item = null] = inner[at] as Json[];
        return [`${inline(key, 200)}${type === 'Map' ? ' => ' : ': '}`, item];
      };
      return { open: type === 'Map' ? 'Map {' : '{', close: '}', size, entry };
    }
  }
  const keys = Object.keys(value);
  const nameOf = (key: string): string => (/^[\w$]+$/.test(key) ? key : JSON.stringify(key));
  return { open: '{', close: '}', size: keys.length, entry: (at) => [`${nameOf(keys[at]!)}: `, value[keys[at]!]!] };
}

function escapedBytes(base64: string): string {
  return binaryOf(base64).replace(/[^ -~]|["\\]/g, (byte) =>
    /["\\\n\r\t]/.test(byte)
      ? JSON.stringify(byte).slice(1, -1)
      : `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

function binaryOf(base64: string): string {
  try {
    return atob(base64);
  } catch {
    return base64;
  }
}

/** The keys, words and bytes in a value, for finding a token or what the user searches for. */
export function wordsIn(value: Json | undefined): string {
  if (value === undefined) return '';
  if (Array.isArray(value)) return value.map(wordsIn).join(' ');
  if (!isRecord(value)) return String(value);
  if (value.$type === 'bytes' && typeof value.value === 'string') return binaryOf(value.value);
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${wordsIn(item)}`)
    .join(' ');
}

/** `value` on one line, from just before the place where it starts to differ from `other`. */
export function inlineFromChange(value: Json, other: Json | undefined, maxLength: number): string {
  const whole = inline(value, maxLength + 1);
  if (whole.length <= maxLength || other === undefined) return clipped(whole, maxLength);
  const [text, otherText] = [inline(value, 100_000), inline(other, 100_000)];
  const same = commonLength(text, otherText);
  const start = Math.min(same - Math.floor(maxLength / 3), text.length - maxLength + 1);
  return clipped(start > 0 ? `…${text.slice(start)}` : text, maxLength);
}
