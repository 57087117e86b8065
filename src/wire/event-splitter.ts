import { eventEnds } from '../format/sse.js';

// The rest of an event comes at once, if it comes. A heartbeat of one line, or NDJSON under this type, has no rest.
const REST_WAIT_MS = 25;
// Enough to tell whether a line ending that comes next makes a blank line.
const CONTEXT_BYTES = 3;

/** Passes an event stream on event by event. `isWhole` is false for a piece of one that could not wait for its rest. */
export class EventSplitter {
  /** The unfinished event. Of what has been passed on, only the last bytes are kept. */
  private pending = Buffer.alloc(0);
  private passedBytes = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly pass: (bytes: Buffer, isWhole: boolean) => void) {}

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.pending, chunk]);
    let start = this.passedBytes;
    for (const end of eventEnds(bytes).filter((each) => each > start)) {
      this.pass(bytes.subarray(start, end), this.passedBytes === 0);
      [start, this.passedBytes] = [end, 0];
      this.stopWaiting();
    }
    this.pending = bytes.subarray(start - this.passedBytes);
    if (start < bytes.length) this.timer ??= setTimeout(() => this.flush(), REST_WAIT_MS);
  }

  flush(): void {
    this.stopWaiting();
    if (this.pending.length === this.passedBytes) return;
    this.pass(this.pending.subarray(this.passedBytes), false);
    this.pending = this.pending.subarray(-CONTEXT_BYTES);
    this.passedBytes = this.pending.length;
  }

  private stopWaiting(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
