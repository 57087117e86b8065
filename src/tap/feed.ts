import type { TapeChunk, TapeEnd, TapeEnding, TapeStream } from '../format/tape.js';
import { Signal } from './signal.js';

/** A stream that may still be growing. The recorder fills one, and the player follows it. */
export class Feed {
  /** Notified at the head, at each chunk and at the end. */
  readonly changed = new Signal();
  hasHead = false;
  hasEnded = false;

  /** Until the feed ends, the stream's `end` says `open`. */
  constructor(readonly stream: TapeStream) {}

  static of(stream: TapeStream): Feed {
    return Object.assign(new Feed(stream), { hasHead: stream.status !== 0, hasEnded: true });
  }

  static awaiting(request: Pick<TapeStream, 'kind' | 'method' | 'url' | 'requestHeaders' | 'requestBody'>): Feed {
    return new Feed({ ...request, status: 0, headers: {}, headersMs: 0, chunks: [], end: { ms: 0, how: 'open' } });
  }

  head(status: number, headers: Record<string, string>, ms: number): void {
    Object.assign(this.stream, { status, headers, headersMs: ms });
    this.stream.end.ms = ms;
    this.hasHead = true;
    this.changed.notify();
  }

  push(chunk: TapeChunk): void {
    if (this.hasEnded) return;
    const { chunks, end } = this.stream;
    end.ms = Math.max(chunk.ms, end.ms);
    chunks.push({ ...chunk, ms: end.ms });
    this.changed.notify();
  }

  end(how: TapeEnding, ms = 0, details: Omit<TapeEnd, 'how' | 'ms'> = {}): void {
    if (this.hasEnded) return;
    this.stream.end = { ...details, ms: Math.max(ms, this.stream.end.ms), how };
    this.hasEnded = true;
    this.changed.notify();
  }
}
