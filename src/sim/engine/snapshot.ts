import { type Json, encode } from '../../format/codec.js';
import { isPlain } from './copy.js';
import { isJsonAtom } from './json-text.js';

const MAX_DEPTH = 100;

/** The outermost level of a value, as the codec would write it. A state may hold anything, so nothing is refused. */
export function shapeOf(value: unknown, ancestors: unknown[]): unknown {
  if (isJsonAtom(value)) return value;
  if (typeof value === 'function' || typeof value === 'symbol') return `[${typeof value}]`;
  if (typeof value !== 'object') return encode(value);
  if (ancestors.length > 0 && ancestors.includes(value)) return '[circular]';
  if (ancestors.length > MAX_DEPTH) return '[too deep]';
  if (Array.isArray(value)) return value;
  if (value.constructor !== Object && !isPlain(value)) {
    if (value instanceof Map) return { $type: 'Map', value: [...value] };
    if (value instanceof Set) return { $type: 'Set', value: [...value] };
    if (value instanceof Uint8Array || value instanceof Date) return encode(value);
    // A library's objects are large, and may hold ids that differ from run to run and do no harm.
    if (ancestors.length > 0) return `[${value.constructor?.name}]`;
  }
  return '$type' in value ? { $type: 'object', value: Object.entries(value) } : value;
}

/** A value as JSON that shares nothing with it that could change. */
export function snapshot(value: unknown, ancestors: unknown[] = []): Json {
  const shape = shapeOf(value, ancestors);
  if (typeof shape !== 'object' || shape === null) return shape as Json;
  ancestors.push(value);
  let json: Json;
  if (Array.isArray(shape)) {
    json = [];
    for (const item of shape) json.push(isConstant(item) ? item : snapshot(item, ancestors));
  } else {
    json = { ...shape } as Record<string, Json>;
    for (const key in json) if (!isJsonAtom(json[key])) json[key] = snapshot(json[key], ancestors);
  }
  ancestors.pop();
  return json;
}

/** An item of a list that cannot change stands for itself, so a log of frozen entries is compared by identity alone. */
export function isConstant(item: unknown): item is Json {
  if (typeof item !== 'object' || item === null) return isJsonAtom(item);
  return Object.isFrozen(item) && isPlain(item) && !('$type' in item) && Object.values(item).every(isJsonAtom);
}
