import type { Json } from '../../format/codec.js';
import { isCredentialName } from '../../secrets/names.js';
import { jsonText, remembered } from './json-text.js';
import { isConstant, shapeOf, snapshot } from './snapshot.js';

type Fields = Record<string, unknown>;
type JsonFields = Record<string, Json>;

/** Follows one node's state, and says how it has changed since it was last asked. */
export class StateFollower {
  private readonly path: (string | number)[] = [];
  private readonly ancestors: unknown[] = [];
  private patch = '';

  constructor(private known: Json) {}

  /** The operations of a JSON Patch, as text with commas between them. */
  patchTo(state: unknown): string {
    this.patch = '';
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
      Array.isArray(shape) === Array.isArray(known);
    if (!areAlike) return this.put('replace', value);
    const before = this.patch;
    this.ancestors.push(value);
    if (Array.isArray(known)) this.followItems(known, shape as unknown[]);
    else this.followFields(known, shape as Fields);
    this.ancestors.pop();
    if (this.patch === before || !namesCredential(value)) return known;
    // A path into a Map has no key in it, and the key is what gets the value masked.
    this.patch = before;
    return this.put('replace', value);
  }

  private followItems(known: Json[], items: unknown[]): void {
    const common = Math.min(known.length, items.length);
    for (let index = 0; (index = firstDifference(known, items, index, common)) < common; index++) {
      const isReplaced = isConstant(known[index]) || isConstant(items[index]);
      known[index] = isReplaced
        ? this.putItem('replace', index, items[index])
        : this.followChild(index, known[index], items[index]);
    }
    while (known.length < items.length) known.push(this.putItem('add', known.length, items[known.length]));
    for (; known.length > items.length; known.pop()) this.remove(known.length - 1);
  }

  private followFields(known: JsonFields, fields: Fields): void {
    let common = 0;
    let size = 0;
    for (const _ in known) size++;
    for (const key in fields) {
      const value = fields[key];
      const before = known[key];
      // No JSON is undefined or a function, and `__proto__` is the only other thing that an object inherits.
      if (key === '__proto__' ? Object.hasOwn(known, key) : before !== undefined && typeof before !== 'function') {
        common++;
        if (before !== value) known[key] = this.followChild(key, before, value);
      } else {
        const json = this.followChild(key, undefined, value);
        Object.defineProperty(known, key, { value: json, writable: true, enumerable: true, configurable: true });
      }
    }
    if (common === size) return;
    for (const key in known) {
      if (Object.hasOwn(fields, key)) continue;
      this.remove(key);
      delete known[key];
    }
  }

  private followChild(key: string | number, known: Json | undefined, value: unknown): Json {
    this.path.push(key);
    const json = known === undefined ? this.put('add', value) : this.follow(known, value);
    this.path.pop();
    return json;
  }

  private putItem(op: 'add' | 'replace', index: number, item: unknown): Json {
    this.path.push(index);
    const json = this.put(op, item, isConstant(item) ? item : undefined);
    this.path.pop();
    return json;
  }

  private put(op: 'add' | 'replace', value: unknown, json = snapshot(value, this.ancestors)): Json {
    const start = op === 'add' ? '{"op":"add","path":"' : '{"op":"replace","path":"';
    this.note(`${start}${this.pointer()}","value":${jsonText(json)}}`);
    return json;
  }

  private remove(key: string | number): void {
    this.note(`{"op":"remove","path":"${this.pointer()}${segmentOf(key)}"}`);
  }

  private note(operation: string): void {
    this.patch += this.patch === '' ? operation : `,${operation}`;
  }

  private pointer(): string {
    let pointer = '';
    for (const key of this.path) pointer += segmentOf(key);
    return pointer;
  }
}

function namesCredential(value: unknown): boolean {
  return value instanceof Map && [...value.keys()].some((key) => typeof key === 'string' && isCredentialName(key));
}

/** The hot loop for a long log. It stands three times, so that the compiler can fit each `===` to one type. */
function firstDifference(a: unknown[], b: unknown[], from: number, end: number): number {
  let index = from;
  if (typeof b[from] === 'number') while (index < end && a[index] === b[index]) index++;
  else if (typeof b[from] === 'object') while (index < end && a[index] === b[index]) index++;
  else while (index < end && a[index] === b[index]) index++;
  return index;
}

const segmentOfName = remembered(
  (key) => `/${JSON.stringify(key.replaceAll('~', '~0').replaceAll('/', '~1')).slice(1, -1)}`,
);

/** A key as a part of a JSON Pointer, inside a JSON string. */
function segmentOf(key: string | number): string {
  return typeof key === 'number' ? `/${key}` : segmentOfName(key);
}
