import { type Json, encode } from '../../format/codec.js';
import type { PatchOperation } from '../../format/trace.js';
import { isPlain } from './copy.js';

type Fields = Record<string, unknown>;
type JsonFields = Record<string, Json>;

const MAX_DEPTH = 100;

function isJsonAtom(value: unknown): value is Json {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  return typeof value === 'string' || typeof value === 'boolean' || value === null;
}

/** The outermost level of a value, as the codec would write it. A state may hold anything, so nothing is refused. */
function shapeOf(value: unknown, ancestors: unknown[]): unknown {
  if (isJsonAtom(value)) return value;
  if (typeof value === 'function' || typeof value === 'symbol') return `[${typeof value}]`;
  if (typeof value !== 'object') return encode(value);
  if (ancestors.includes(value)) return '[circular]';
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
  if (Array.isArray(shape)) json = Array.from(shape, (item) => snapshot(item, ancestors));
  else {
    const fields = { ...shape } as JsonFields;
    let isFlat = true;
    for (const key in fields) {
      if (isJsonAtom(fields[key])) continue;
      fields[key] = snapshot(fields[key], ancestors);
      isFlat = false;
    }
    // What cannot change stands for itself, so a log of frozen entries is compared by identity alone.
    json = isFlat && Object.isFrozen(shape) && isPlain(shape) ? (shape as JsonFields) : fields;
  }
  ancestors.pop();
  return json;
}

/** Follows one node's state, and says how it has changed since it was last asked. */
export class StateFollower {
  private readonly path: (string | number)[] = [];
  private readonly ancestors: unknown[] = [];
  private patch: PatchOperation[] = [];

  constructor(public known: Json) {}

  /** The operations share their values with `known`: write them out before the next call. */
  patchTo(state: unknown): PatchOperation[] {
    if (this.patch.length > 0) this.patch = [];
    this.known = this.follow(this.known, state);
    return this.patch;
  }

  private follow(known: Json, value: unknown): Json {
    const shape = shapeOf(value, this.ancestors);
    if (shape === known) return known;
    const areAlike =
      typeof shape === 'object' &&
      typeof known === 'object' &&
      shape !== null &&
      known !== null &&
      Array.isArray(shape) === Array.isArray(known) &&
      !Object.isFrozen(known);
    if (!areAlike) return this.put('replace', value);
    this.ancestors.push(value);
    if (Array.isArray(known)) this.followItems(known, shape as unknown[]);
    else this.followFields(known, shape as Fields);
    this.ancestors.pop();
    return known;
  }

  private followItems(known: Json[], items: unknown[]): void {
    const common = Math.min(known.length, items.length);
    for (let index = 0; index < common; index++) {
      if (known[index] !== items[index]) known[index] = this.followChild(index, known[index], items[index]);
    }
    while (known.length < items.length) known.push(this.followChild(known.length, undefined, items[known.length]));
    for (; known.length > items.length; known.pop()) this.remove(known.length - 1);
  }

  private followFields(known: JsonFields, fields: Fields): void {
    for (const key in known) {
      if (Object.hasOwn(fields, key)) continue;
      this.remove(key);
      delete known[key];
    }
    for (const key in fields) {
      const before = known[key];
      if (before === fields[key] && before !== undefined) continue;
      if (Object.hasOwn(known, key)) known[key] = this.followChild(key, before, fields[key]);
      else {
        // Plain assignment would lose a field that is named "__proto__".
        const value = this.followChild(key, undefined, fields[key]);
        Object.defineProperty(known, key, { value, writable: true, enumerable: true, configurable: true });
      }
    }
  }

  private followChild(key: string | number, known: Json | undefined, value: unknown): Json {
    this.path.push(key);
    const json = known === undefined ? this.put('add', value) : this.follow(known, value);
    this.path.pop();
    return json;
  }

  private put(op: 'add' | 'replace', value: unknown): Json {
    const json = snapshot(value, this.ancestors);
    this.patch.push({ op, path: this.pointer(), value: json });
    return json;
  }

  private remove(key: string | number): void {
    this.patch.push({ op: 'remove', path: `${this.pointer()}/${escaped(key)}` });
  }

  private pointer(): string {
    let pointer = '';
    for (const key of this.path) pointer += `/${escaped(key)}`;
    return pointer;
  }
}

function escaped(key: string | number): string | number {
  return typeof key === 'number' || !/[~/]/.test(key) ? key : key.replaceAll('~', '~0').replaceAll('/', '~1');
}
