import type { Readable } from 'node:stream';

// Past this, the sender waits until what it sent has been read.
const MAX_UNREAD_BYTES = 1024 * 1024;

/** Reads a stream in pieces of a chosen size. What came before an error is still read, and the error after it. */
export class ByteReader {
  private chunks: Buffer[] = [];
  private length = 0;
  private ending?: { error?: Error };
  private wake?: () => void;

  /** `errorAtEnd` is for a stream that ends in the same way whether or not it was broken off. */
  constructor(
    private readonly stream: Readable,
    errorAtEnd?: () => Error | undefined,
  ) {
    const end = (error?: Error): void => {
      this.ending ??= { error: errorAtEnd?.() ?? error };
      this.wake?.();
    };
    stream.on('data', this.onData).on('end', end).on('error', end).resume();
    stream.on('close', () => end(new Error('The connection was closed.')));
  }

  /** Nothing is unread, and more may come. */
  get isIdle(): boolean {
    return this.length === 0 && !this.ending;
  }

  /** The next `size` bytes, which stay unread. There are fewer only at the end. */
  async peek(size: number): Promise<Buffer> {
    while (this.length < size && (await this.more()));
    if ((this.chunks[0]?.length ?? -1) < size) this.chunks = [Buffer.concat(this.chunks)];
    return this.chunks[0]!.subarray(0, size);
  }

  async take(size: number): Promise<Buffer> {
    const bytes = await this.peek(size);
    if (bytes.length < size) throw new Error('The connection ended in the middle of a message.');
    return this.consume(size);
  }

  /** All up to the end of the first match, or up to the end of the stream. */
  async through(pattern: RegExp, maxBytes: number): Promise<Buffer> {
    for (let size = 1; ; size = Math.min(this.length, Math.max(256, 2 * size))) {
      const match = pattern.exec((await this.peek(size)).toString('latin1'));
      if (match) return this.consume(match.index + match[0].length);
      if (size > maxBytes) throw new Error(`A line or a head is longer than ${maxBytes} bytes.`);
      if (size >= this.length && !(await this.more())) return this.consume(this.length);
    }
  }

  /** The next `size` bytes as they come, or all that are left. */
  async *pieces(size = Infinity): AsyncGenerator<Buffer> {
    for (let left = size; left > 0;) {
      if ((await this.peek(1)).length === 0 && size === Infinity) return;
      const piece = await this.take(Math.min(left, this.chunks[0]!.length || 1));
      left -= piece.length;
      yield piece;
    }
  }

  /** Gives what is unread back to the stream, for another reader. */
  release(): void {
    this.stream.off('data', this.onData).pause().unshift(Buffer.concat(this.chunks));
  }

  private readonly onData = (chunk: Buffer): void => {
    this.chunks.push(chunk);
    this.length += chunk.length;
    if (this.length > MAX_UNREAD_BYTES) this.stream.pause();
    this.wake?.();
  };

  private consume(size: number): Buffer {
    const [first = Buffer.alloc(0)] = this.chunks;
    if (size < first.length) this.chunks[0] = first.subarray(size);
    else this.chunks.shift();
    this.length -= size;
    return first.subarray(0, size);
  }

  /** False at the end of the stream. */
  private async more(): Promise<boolean> {
    if (this.ending?.error) throw this.ending.error;
    if (this.ending) return false;
    this.stream.resume();
    await new Promise<void>((resolve) => (this.wake = resolve));
    return true;
  }
}
