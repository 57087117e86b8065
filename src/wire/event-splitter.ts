import type { Clock } from '../base/clock.js';
import { CR, LF, eventEnds } from '../format/sse.js';

// The rest of an event comes at once, if it comes. A heartbeat of one line, or NDJSON under this type, has no rest.
const REST_WAIT_MS = 25;
// Enough to tell whether a line ending that comes next makes a blank line.
const CONTEXT_BYTES = 3;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Passes an event stream on event by event. `isWhole` is false for a piece of one that could not wait for its rest. */
export class EventSplitter {
  /** The unfinished event. Of what has been passed on, only the last bytes are kept. */
  private pending = Buffer.alloc(0);
  private passedBytes = 0;
  /** What may yet come of a byte order mark. */
  private restOfMark = BYTE_ORDER_MARK;
  private cancelWait?: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly pass: (bytes: Buffer, isWhole: boolean) => void,
  ) {}

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.pending, this.afterMark(chunk)]);
    let start = this.passedBytes;
    for (const end of eventEnds(bytes).filter((each) => each > start)) {
      const event = bytes.subarray(start, end);
      // A blank line alone is no event. Nor is the LF of a CRLF that came apart.
      this.pass(event, this.passedBytes === 0 && event.some((byte) => byte !== CR && byte !== LF));
      [start, this.passedBytes] = [end, 0];
      this.stopWaiting();
    }
    this.pending = bytes.subarray(start - this.passedBytes);
    if (start < bytes.length) this.cancelWait ??= this.clock.after(REST_WAIT_MS, () => this.flush());
  }

  flush(): void {
    this.stopWaiting();
    if (this.pending.length === this.passedBytes) return;
    this.pass(this.pending.subarray(this.passedBytes), false);
    this.pending = this.pending.subarray(-CONTEXT_BYTES);
    this.passedBytes = this.pending.length;
  }

  /** The mark is one only at the very start, so it must not move with the first event. */
  private afterMark(chunk: Buffer): Buffer {
    const size = Math.min(chunk.length, this.restOfMark.length);
    if (size === 0) return chunk;
    const isMark = chunk.subarray(0, size).equals(this.restOfMark.subarray(0, size));
    this.restOfMark = this.restOfMark.subarray(isMark ? size : BYTE_ORDER_MARK.length);
    if (isMark) this.pass(chunk.subarray(0, size), false);
    return chunk.subarray(isMark ? size : 0);
  }

  private stopWaiting(): void {
    this.cancelWait?.();
    this.cancelWait = undefined;
  }
}
