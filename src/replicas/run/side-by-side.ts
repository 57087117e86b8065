import type { Spec } from '../options.js';
import type { Run } from '../types.js';

// A run spends about half its time waiting on its own pages. More at once would only upset each other's timing.
const MAX_BUSY = 2;

/** Knows whether runs may overlap, and lets only a few be busy at a time. */
export class SideBySide {
  private readonly busy = new Set<Promise<void>>();
  private lastAddress?: string;
  private hasOwnAddress?: boolean;

  constructor(private readonly spec: Spec) {}

  /** Each of those callbacks may touch what all runs share. */
  get width(): number {
    const { setup, teardown, server } = this.spec;
    return this.hasOwnAddress && !setup && !teardown && !server ? MAX_BUSY : 1;
  }

  /** An address that names neither `runId` nor `doc` may come from a variable, which the next run would overwrite. */
  noteAddress(address: string, { runId, doc }: Run<unknown>): void {
    if (address === this.lastAddress) this.hasOwnAddress = false;
    else if (address.includes(runId) || (this.lastAddress && names(address, doc))) this.hasOwnAddress ??= true;
    this.lastAddress = address;
  }

  /** Resolves when a run may start. Call the result once that run is over, or only waits. */
  async turn(): Promise<() => void> {
    while (this.busy.size >= MAX_BUSY) await Promise.race(this.busy);
    let end!: () => void;
    const busy = new Promise<void>((resolve) => (end = resolve));
    this.busy.add(busy);
    return () => {
      this.busy.delete(busy);
      end();
    };
  }
}

function names(address: string, doc: unknown): boolean {
  const parts: unknown[] = typeof doc === 'object' && doc !== null ? Object.values(doc) : [doc];
  return parts.some(
    (part) => (typeof part === 'string' || typeof part === 'number') && part !== '' && address.includes(String(part)),
  );
}
