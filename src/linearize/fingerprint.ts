const identities = new WeakMap<object, number>();
let nextIdentity = 0;

/** A string that is the same for values that are equal, whatever the order of their keys, Maps and Sets. */
export function fingerprint(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return identityOf(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (value instanceof Map || value instanceof Set) {
    return `${value.constructor.name}(${Array.from<unknown>(value).map(fingerprint).sort().join()})`;
  }
  if (value instanceof Date) return `Date(${value.getTime()})`;
  const entries = Object.entries(value);
  // An instance that shows no field may hide some, so it only equals itself.
  if (entries.length === 0 && value.constructor && value.constructor !== Object) return identityOf(value);
  return `{${entries.map(fingerprint).sort().join()}}`;
}

function identityOf(value: object): string {
  if (!identities.has(value)) identities.set(value, nextIdentity++);
  return `#${identities.get(value)}`;
}
