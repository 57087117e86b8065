import type { Json } from '../../format/codec.js';
import type { PatchOperation } from '../../format/trace.js';
import { isRecord } from './values.js';

type Container = Json[] | Record<string, Json>;

const CHANGES_PER_CHECKPOINT = 128;

/** The states that one lane goes through. Any of them is at most a checkpoint's worth of changes away. */
export class StateHistory {
  /** The indexes of the events that changed it. */
  readonly changedAt: number[] = [];
  private readonly changes: (readonly PatchOperation[])[] = [];
  private readonly checkpoints: (Json | undefined)[] = [];
  private patcher = new Patcher(undefined);

  /** Valid until the next change. */
  get latest(): Json | undefined {
    return this.patcher.value;
  }

  /** False if a part of the patch did not apply. */
  change(index: number, patch: readonly PatchOperation[]): boolean {
    if (this.changes.length % CHANGES_PER_CHECKPOINT === 0) {
      this.checkpoints.push(this.latest);
      this.patcher = new Patcher(this.latest);
    }
    this.changedAt.push(index);
    this.changes.push(patch);
    return this.patcher.apply(patch);
  }

  /** The state once the event at `index` has happened. */
  at(index: number): Json | undefined {
    const last = countUpTo(this.changedAt, index) - 1;
    if (last < 0) return undefined;
    const checkpoint = Math.floor(last / CHANGES_PER_CHECKPOINT);
    const patcher = new Patcher(this.checkpoints[checkpoint]);
    for (const patch of this.changes.slice(checkpoint * CHANGES_PER_CHECKPOINT, last + 1)) patcher.apply(patch);
    return patcher.value;
  }

  /** Every state in turn, each valid until the next. */
  *all(): Generator<[index: number, state: Json | undefined]> {
    const patcher = new Patcher(undefined);
    for (const [position, patch] of this.changes.entries()) {
      patcher.apply(patch);
      yield [this.changedAt[position]!, patcher.value];
    }
  }
}

/** How many of the sorted numbers are at most `limit`. */
export function countUpTo(sorted: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function keysOf(path: string): string[] {
  const keys = path.split('/').slice(1);
  return path.includes('~') ? keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) : keys;
}

/** Patches a value without touching the original. It copies a container once, so a growing log stays cheap. */
class Patcher {
  private readonly copies = new Set<Container>();

  constructor(public value: Json | undefined) {}

  apply(patch: readonly PatchOperation[]): boolean {
    return patch.reduce((didAll, operation) => this.applyOne(operation) && didAll, true);
  }

  private applyOne(operation: PatchOperation): boolean {
    const keys = keysOf(operation.path);
    const lastKey = keys.pop();
    if (lastKey === undefined) {
      this.value = operation.op === 'remove' ? undefined : operation.value;
      return true;
    }
    let parent = this.own(this.value);
    if (!parent) return false;
    this.value = parent;
    for (const key of keys) {
      const child = this.own(Object.hasOwn(parent, key) ? (parent as Record<string, Json>)[key] : undefined);
      if (!child) return false;
      put(parent, key, child);
      parent = child;
    }
    if (Array.isArray(parent)) return spliceIn(parent, lastKey, operation);
    if (operation.op === 'remove') delete parent[lastKey];
    else put(parent, lastKey, operation.value);
    return true;
  }

  private own(value: Json | undefined): Container | undefined {
    if (!Array.isArray(value) && !isRecord(value)) return undefined;
    if (this.copies.has(value)) return value;
    const copy = Array.isArray(value) ? [...value] : { ...value };
    this.copies.add(copy);
    return copy;
  }
}

function put(container: Container, key: string, value: Json): void {
  if (key !== '__proto__') (container as Record<string, Json>)[key] = value;
  else Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
}

function spliceIn(list: Json[], key: string, operation: PatchOperation): boolean {
  const at = key === '-' ? list.length : /^\d+$/.test(key) ? Number(key) : Infinity;
  if (at > list.length - (operation.op === 'add' ? 0 : 1)) return false;
  if (operation.op === 'remove') list.splice(at, 1);
  else list.splice(at, operation.op === 'add' ? 0 : 1, operation.value);
  return true;
}
