import { Signal } from '../signal.js';
import type { Reader } from './sinks.js';

const END_TIMEOUT_MS = 30;

/** How much of a response the page has read, as the browser reports it. Chunks that it has not read yet would merge. */
export class PageReader implements Reader {
  private readonly changed = new Signal();
  private readonly counts = new Map<string, number>();
  private read = 0;
  private awaited = 0;
  private hasHead = false;
  private hasEnded = false;

  constructor(
    private readonly gone: AbortSignal,
    private readonly timeoutMs: number,
  ) {
    gone.addEventListener('abort', () => this.changed.notify());
  }

  sawHead(): void {
    this.hasHead = true;
    this.changed.notify();
  }

  /** A service worker and its page may each report the same bytes. */
  saw(requestId: string, bytes: number): void {
    const count = (this.counts.get(requestId) ?? 0) + bytes;
    this.counts.set(requestId, count);
    this.read = Math.max(this.read, count);
    this.changed.notify();
  }

  sawEnd(): void {
    this.hasEnded = true;
    this.changed.notify();
  }

  async hasRead(bytes: number): Promise<void> {
    // A page that has fallen behind is not waited for again until it has caught up.
    if (this.read < this.awaited) return;
    this.awaited = bytes;
    await this.until(() => this.read >= bytes, this.timeoutMs);
  }

  hasCaughtUp(isOver: boolean): Promise<boolean> {
    return isOver ? this.until(() => false, END_TIMEOUT_MS) : this.until(() => this.hasHead, this.timeoutMs);
  }

  private until(condition: () => boolean, limitMs: number): Promise<boolean> {
    return this.changed.until(() => this.gone.aborted || this.hasEnded || condition(), limitMs);
  }
}
