const identities = new WeakMap<object, number>();
const symbols = new Map<symbol, number>();
let nextIdentity = 0;

const TypedArray: unknown = Object.getPrototypeOf(Uint8Array);

/**
 * A string that is the same for plain data that is equal, whatever the order of its keys, Maps and Sets. What may hide
 * something, as any instance of a class may, only equals itself.
 */
export function fingerprint(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function' || typeof value === 'symbol') return identityOf(value);
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);

  const prototype = Object.getPrototypeOf(value) as { constructor?: { name: string } } | null;
  if (ArrayBuffer.isView(value)) {
    const Class = prototype?.constructor?.name === 'Buffer' ? Uint8Array : value.constructor;
    if (Object.getPrototypeOf(Class) === TypedArray) return `${Class.name}(${(value as Uint8Array).join()})`;
  }
  const fields = Reflect.ownKeys(value).length;
  if (Array.isArray(value) && prototype === Array.prototype && fields <= value.length + 1) {
    return `[${Array.from(value, fingerprint).join()}]`;
  }
  if (prototype === Date.prototype && fields === 0) return `Date(${(value as Date).getTime()})`;
  if ((prototype === Map.prototype || prototype === Set.prototype) && fields === 0) {
    return `${value.constructor.name}(${inAnyOrder(value as Iterable<unknown>)})`;
  }
  const entries = Object.entries(value);
  const isPlain = (prototype === null || prototype === Object.prototype) && fields === entries.length;
  // What an instance does show still tells whether it was changed in place.
  return `${isPlain ? '' : identityOf(value)}{${inAnyOrder(entries)}}`;
}

function inAnyOrder(items: Iterable<unknown>): string {
  return Array.from(items, fingerprint).sort().join();
}

function identityOf(value: object | symbol): string {
  const known = (typeof value === 'symbol' ? symbols : identities) as Map<unknown, number>;
  if (!known.has(value)) known.set(value, nextIdentity++);
  return `#${known.get(value)}`;
}
