import { SetupError } from '../base/errors.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export const MAX_DEPTH = 500;
const TAG = '$type';

/**
 * Turns a value into JSON that `decode` turns back. What JSON lacks becomes `{ "$type": ..., "value": ... }`.
 * `name` starts the path in the error for a value that cannot be stored.
 */
export function encode(value: unknown, name = 'value'): Json {
  return encodeAt(value, [name]);
}

function encodeAt(value: unknown, path: (string | number)[]): Json {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return tagged('number', '-0');
    return Number.isFinite(value) ? value : tagged('number', String(value));
  }
  if (typeof value === 'bigint') return tagged('bigint', String(value));
  if (value === undefined) return tagged('undefined', null);
  if (typeof value !== 'object') throw cannotStore(path, `a ${typeof value}`);
  if (path.length > MAX_DEPTH) throw cannotStore(path.slice(0, 6), `circular, or nested over ${MAX_DEPTH} deep`);

  const child = (item: unknown, key: string | number): Json => {
    path.push(key);
    const encoded = encodeAt(item, path);
    path.pop();
    return encoded;
  };
  if (Array.isArray(value)) return Array.from(value, child);
  if (value instanceof Uint8Array)
    return tagged('bytes', btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join('')));
  if (value instanceof Map) return tagged('Map', Array.from(value, child));
  if (value instanceof Set) return tagged('Set', Array.from(value, child));
  if (value instanceof Date) return tagged('Date', value.toJSON());
  if ('waitFor' in value && typeof value.waitFor === 'function') throw cannotStore(path, 'a Playwright locator');
  if (Object.prototype.toString.call(value) !== '[object Object]')
    throw cannotStore(path, `a ${value.constructor.name}`);

  const entries = Object.entries(value).map(([key, item]): [string, Json] => [key, child(item, key)]);
  return Object.hasOwn(value, TAG) ? tagged('object', entries) : Object.fromEntries(entries);
}

export function decode(json: Json): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map(decode);
  if (!Object.hasOwn(json, TAG))
    return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, decode(item)]));

  const { [TAG]: type, value = null } = json;
  if (type === 'undefined') return undefined;
  const content = Array.isArray(value) ? value.map(decode) : value;
  const revived = revive(type, content);
  if (revived !== undefined) return revived;
  throw new SetupError(
    `A stored value has the ${TAG} ${JSON.stringify(type)}, which is unknown or does not fit its value.`,
  );
}

/** Undefined if the type is unknown, or `content` does not fit it. */
function revive(type: Json | undefined, content: unknown): unknown {
  if (type === 'Date' && content === null) return new Date(NaN);
  try {
    if (typeof content === 'string') {
      if (type === 'number') return Number(content);
      if (type === 'bigint') return BigInt(content);
      if (type === 'bytes') return Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
      if (type === 'Date') return new Date(content);
    }
    if (Array.isArray(content)) {
      if (type === 'Set') return new Set(content);
      if (type === 'Map') return new Map(content as [unknown, unknown][]);
      if (type === 'object') return Object.fromEntries(content as [string, unknown][]);
    }
  } catch {
    // No digits, no base64, or no pairs.
  }
  return undefined;
}

function tagged(type: string, value: Json): Json {
  return { [TAG]: type, value };
}

function cannotStore(path: (string | number)[], what: string): SetupError {
  const where = path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('');
  return new SetupError(
    `${where} is ${what}, which cannot be stored. Use plain data, bytes, bigint, Date, Map or Set.`,
  );
}
