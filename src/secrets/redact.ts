// Every text that we write or print goes through one of these. Tapes add only masks that keep their lengths.
import { isUtf8 } from 'node:buffer';
import { isRecord } from '../base/options.js';
import {
  CLIENT_FIELDS,
  FIELDS,
  LOGGED_HEADERS,
  PARAMETERS,
  PRINTED_FIELDS,
  RANDOM_WORDS,
  isSecretField,
  isUnnamedRandom,
} from './fields.js';
import { type Finder, replaceFound } from './finder.js';
import { KNOWN } from './known.js';
import { isCredentialName } from './names.js';
import { REDACTED, SHAPES } from './shapes.js';

export { REDACTED };

const USER_AND_PASSWORD = /(?<=:\/\/)[^\s"'\\/?#@<>]+@/g;
// The end of a patch's path, and the key of an entry of a Map.
const NAME_APART_FROM_VALUE = /(?:\/|\[")([\w -]{1,64})(?:(?:\/\d+)*","value":|",)/g;
const IN_TEXT: readonly Finder[] = [...SHAPES, ...FIELDS, PRINTED_FIELDS, LOGGED_HEADERS, PARAMETERS, KNOWN];
export const IN_MESSAGES: readonly Finder[] = [...SHAPES, ...CLIENT_FIELDS, PARAMETERS, RANDOM_WORDS];

/** Text without the secrets that are known by their name, their shape or their origin. */
export function redactText(text: string): string {
  return replaceFound(text.replace(USER_AND_PASSWORD, ''), IN_TEXT, () => REDACTED);
}

/** What crossed the network, as text to read. A login may have any form, so all that is random goes, but for ids. */
export function redactMessage(bytes: Buffer): string {
  const text = bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
  return replaceFound(text.replace(USER_AND_PASSWORD, ''), [...IN_MESSAGES, KNOWN], () => REDACTED);
}

/** A copy of a JSON value with every string redacted, also those that the codec stores as bytes. */
export function redactJson<T>(json: T, redact: (text: string, name: string) => string = redactField): T {
  function copy(value: unknown, name: string): unknown {
    if (typeof value === 'string') return redact(value, name);
    if (Array.isArray(value)) return value.map((item) => copy(item, name));
    if (!isRecord(value)) return value;
    if (value.$type === 'bytes' && typeof value.value === 'string') {
      const text = redact(Buffer.from(value.value, 'base64').toString('latin1'), name);
      return { ...value, value: Buffer.from(text, 'latin1').toString('base64') };
    }
    if (value.$type === 'Map' && Array.isArray(value.value)) return { ...value, value: value.value.map(copyEntry) };
    const nameOf = (key: string): string => (key === 'value' && patchedField(value)) || key;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [redact(key, ''), copy(item, nameOf(key))]));
  }
  function copyEntry(entry: unknown): unknown {
    const isNamed = Array.isArray(entry) && typeof entry[0] === 'string';
    return isNamed ? [copy(entry[0], ''), copy(entry[1], entry[0] as string)] : copy(entry, '');
  }
  return copy(json, '') as T;
}

/** The field that an operation of a JSON Patch sets. Items of a list go by the list's name. */
function patchedField({ op, path }: Record<string, unknown>): string | undefined {
  return op && typeof path === 'string' ? path.split('/').findLast((part) => !/^\d*$/.test(part)) : undefined;
}

function redactField(text: string, name: string): string {
  // A picture holds no text, but may match by chance.
  if (name === 'base64') return text;
  return text !== '' && isSecretField(text, name) ? REDACTED : redactText(text);
}

/** JSON Lines. A line with no secret keeps its bytes. */
export function redactLines(text: string): string {
  const mayHoldSecret = (part: string): boolean =>
    part.includes('"bytes"') || namesCredential(part) || redactText(part) !== part;
  if (!mayHoldSecret(text)) return text;
  return text.replace(/[^\r\n]+/g, (line) => {
    if (!mayHoldSecret(line)) return line;
    try {
      return JSON.stringify(redactJson(JSON.parse(line)));
    } catch {
      // The last line of a trace may be torn.
      return redactText(line);
    }
  });
}

function namesCredential(json: string): boolean {
  for (const [, name] of json.matchAll(NAME_APART_FROM_VALUE)) if (isCredentialName(name!)) return true;
  return false;
}

/** The URL without its user, password and fragment, and with its secrets replaced. `maskRandom` is for what may be none. */
export function redactUrl(url: string | URL, maskRandom: (value: string) => string = () => REDACTED): URL {
  const redacted = new URL(url);
  redacted.username = redacted.password = redacted.hash = '';
  const parameters = [...redacted.searchParams];
  function safeValue(value: string, name: string): string {
    const text = isCredentialName(name) ? REDACTED : redactText(value);
    if (!isUnnamedRandom(value, name)) return text;
    return text === value ? maskRandom(value) : REDACTED;
  }
  const safe = parameters.map(([name, value]) => [redactText(name), safeValue(value, name)]);
  if (String(safe) !== String(parameters)) redacted.search = new URLSearchParams(safe).toString();
  redacted.pathname = replaceFound(redacted.pathname, [...SHAPES, KNOWN], () => REDACTED);
  return redacted;
}

/** Text in which no URL has its query, which may carry a credential. */
export function withoutQueries(text: string): string {
  return text.replace(/\b((?:http|ws)s?:\/\/[^\s?'"]*)\?[^\s:)'"]*/g, '$1');
}

/** Redacts an error in place, with its causes: Playwright prints them all, and puts them into its reports. */
export function redactError<T>(error: T, redact = redactText): T {
  const seen = new Set<Error>();
  for (let each: unknown = error; each instanceof Error && !seen.has(each); each = each.cause) {
    seen.add(each);
    for (const field of ['message', 'stack'] as const) {
      const value = each[field] && redact(each[field]);
      // Some errors, such as a DOMException, have no setter.
      if (value !== each[field]) Object.defineProperty(each, field, { value, writable: true, configurable: true });
    }
  }
  return error;
}
