import type { Host } from './engine/host.js';
import type { Adversary } from './engine/simulation.js';

/**
 * Notices cheaply which top-level fields of a node's state have changed. It compares a collection by its size and any
 * other object by its own top-level values, so it misses deeper changes: that costs aim, never correctness.
 */
export class ChangeWatcher {
  private readonly marks: unknown[] = [];

  /** A change is named by its field, and by the new value too if that is a word or a flag: `role=leader`. */
  changesIn(state: unknown): string[] | undefined {
    const fields = (typeof state === 'object' && state !== null ? state : { state }) as Record<string, unknown>;
    const isFirstLook = this.marks.length === 0;
    let changes: string[] | undefined;
    let place = 0;
    for (const field in fields) {
      const mark = markOf(fields[field]);
      if (!this.differs(place++, mark) || isFirstLook) continue;
      const isLabel = typeof mark === 'boolean' || (typeof mark === 'string' && mark.length <= MAX_LABEL_LENGTH);
      (changes ??= []).push(isLabel ? `${field}=${String(mark)}` : field);
    }
    return changes;
  }

  private differs(place: number, mark: unknown): boolean {
    if (Object.is(this.marks[place], mark)) return false;
    this.marks[place] = mark;
    return true;
  }
}

/** Counts the changes in a run, and does nothing to it. */
export class ChangeCounter implements Adversary {
  readonly counts = new Map<string, number>();
  private readonly watchers: ChangeWatcher[] = [];

  begin(): void {}

  onSend(): undefined {}

  afterHandler({ id, view }: Host): void {
    for (const change of (this.watchers[id] ??= new ChangeWatcher()).changesIn(view.state) ?? []) {
      this.counts.set(change, (this.counts.get(change) ?? 0) + 1);
    }
  }
}

const MAX_LABEL_LENGTH = 20;
const MAX_FIELDS_READ = 16;

function markOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Map || value instanceof Set) return value.size;
  if (value.constructor !== Object) return value;
  let mark = 0;
  let read = 0;
  for (const key in value) {
    const item = (value as Record<string, unknown>)[key];
    if (++read > MAX_FIELDS_READ || (typeof item === 'object' && !Array.isArray(item))) continue;
    const part = typeof item === 'string' ? item.length : markOf(item);
    if (typeof part === 'number' || part === true) mark = (mark * 31 + Number(part)) | 0;
  }
  return mark + read;
}
