import { type Json, encode } from './codec.js';

/** A state as JSON in which two are the same if `toEqual` says so: order of keys, and undefined fields, do not count. */
export function canonical(state: unknown, name = 'state'): Json {
  return sortedJson(encode(state, name));
}

/** The same for a state that is encoded already. */
export function sortedJson(json: Json): Json {
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map(sortedJson);
  if (json.$type === 'Map' || json.$type === 'Set' || json.$type === 'object') {
    return { ...json, value: sortedBy((json.value as Json[]).map(sortedJson), (item) => JSON.stringify(item)) };
  }
  const entries = Object.entries(json).filter(([, item]) => (item as { $type?: Json } | null)?.$type !== 'undefined');
  return Object.fromEntries(sortedBy(entries, ([key]) => key).map(([key, item]) => [key, sortedJson(item)]));
}

function sortedBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  return items.toSorted((one, other) => (keyOf(one) < keyOf(other) ? -1 : 1));
}
