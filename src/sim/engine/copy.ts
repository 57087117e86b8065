import { SetupError } from '../../base/errors.js';
import { MAX_DEPTH } from '../../format/codec.js';

class Refusal {
  readonly path: string[] = [];
  constructor(readonly what: string) {}
}

/** A deep copy that shares nothing with `value`. `name` starts the path in the error for what cannot be copied. */
export function copyOf<T>(value: T, name: string): T {
  try {
    return copy(value, 0) as T;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const path = error.path.reverse().slice(0, 12).join('');
    throw new SetupError(
      `${name}${path} is ${error.what}, which cannot be sent or stored. Use plain data, bytes, bigint, Date, Map or Set.`,
    );
  }
}

function isAtom(value: unknown): boolean {
  return typeof value === 'object' ? value === null : typeof value !== 'function' && typeof value !== 'symbol';
}

function copy(value: unknown, depth: number): unknown {
  if (isAtom(value)) return value;
  if (typeof value !== 'object') throw new Refusal(`a ${typeof value}`);
  if (depth > MAX_DEPTH) throw new Refusal(`circular, or nested over ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) return copyItems(value, depth);
  // Reading `constructor` is several times faster than asking for the prototype.
  if (value!.constructor === Object || isPlain(value!)) {
    const fields: Record<string, unknown> = { ...value };
    for (const key in fields) if (!isAtom(fields[key])) fields[key] = copyChild(fields[key], key, depth);
    return fields;
  }
  // A Buffer's own `slice` shares its memory.
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value);
  if (value instanceof Date) return new Date(value);
  if (value!.constructor === Set) return new Set(copyItems([...(value as Set<unknown>)], depth));
  if (value!.constructor !== Map) throw new Refusal(`an instance of ${value!.constructor?.name || 'a class'}`);
  const entries = Array.from(value as Map<unknown, unknown>, ([key, item], index) => {
    const label = typeof key === 'string' || typeof key === 'number' ? key : index;
    return [copyChild(key, index, depth), copyChild(item, label, depth)] as const;
  });
  return new Map(entries);
}

export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

function copyItems(items: unknown[], depth: number): unknown[] {
  const copies = items.slice();
  for (let index = 0; index < copies.length; index++) {
    if (!isAtom(copies[index])) copies[index] = copyChild(copies[index], index, depth);
  }
  return copies;
}

function copyChild(value: unknown, key: string | number, depth: number): unknown {
  try {
    return copy(value, depth + 1);
  } catch (error) {
    if (error instanceof Refusal) error.path.push(typeof key === 'number' ? `[${key}]` : `.${key}`);
    throw error;
  }
}
