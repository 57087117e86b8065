import { count } from '../../base/words.js';
import type { Session } from '../../browser/sessions.js';
import type { TapeEnd, TapeEnding } from '../../format/tape.js';
import type { Feed } from '../feed.js';

interface Piece {
  ms: number;
  length: number;
  data?: Buffer;
}

// What an empty body can take on the wire: its framing, and the header of its compression.
const EMPTY_WIRE_BYTES = { plain: 9, compressed: 48 };

/** Gets the bytes of one HTTP response out of the browser and into a feed, with no gap. */
export class Capture {
  /** Resolves once the browser sends each chunk's bytes with its length. */
  readonly armed: Promise<void>;
  /** Chunks wait here behind one whose bytes are still missing. */
  private readonly waiting: Piece[] = [];
  private delivered = 0;
  private wireBytes = 0;

  constructor(
    private readonly session: Session,
    private readonly requestId: string,
    private readonly feed: Feed,
  ) {
    this.armed = session.send('Network.streamResourceContent', { requestId }).then(
      ({ bufferedData }) => this.fillFrom(Buffer.from(bufferedData, 'base64')),
      () => {},
    );
  }

  add(ms: number, length: number, wireBytes: number, base64?: string): void {
    this.wireBytes += wireBytes;
    if (length === 0) return;
    const data = base64 === undefined ? undefined : Buffer.from(base64, 'base64');
    this.waiting.push({ ms, length, data: data?.length === length ? data : undefined });
    if (this.waiting.length === 1) this.flush();
  }

  /** Ends the feed, after telling `onGap` what is missing from it, if anything is. */
  async finish({ how, ms, ...details }: TapeEnd, onGap: (missing: string) => void): Promise<void> {
    await this.armed;
    if (this.waiting.length > 0) {
      const body = await this.wholeBody();

      if (body?.length === this.announced) this.fillFrom(body);
    }
    const missing = this.missing(how);
    if (!missing) return this.feed.end(how, ms, details);
    onGap(missing);
    this.feed.end('reset', ms);
  }

  /** Says so if the browser has told of bytes that it did not hand over. */
  missing(how: TapeEnding): string | undefined {
    const { headers, method, status } = this.feed.stream;
    const hasLength = how === 'complete' && !headers['content-encoding'] && method !== 'HEAD' && status !== 304;
    const expected = Math.max(this.announced, hasLength ? Number(headers['content-length']) || 0 : 0);
    if (expected > this.delivered) return `only ${this.delivered} of its ${count(expected, 'byte')} could be seen`;
    // A response that goes straight into a Blob shows only in the count of bytes on the wire.
    const isHidden =
      expected === 0 && this.wireBytes > EMPTY_WIRE_BYTES[headers['content-encoding'] ? 'compressed' : 'plain'];
    return isHidden ? 'none of its bytes could be seen' : undefined;
  }

  private get announced(): number {
    return this.waiting.reduce((sum, piece) => sum + piece.length, this.delivered);
  }

  private async wholeBody(): Promise<Buffer | undefined> {
    try {
      const { body, base64Encoded } = await this.session.send('Network.getResponseBody', { requestId: this.requestId });
      // Text comes decoded, so its bytes are only known if nothing was replaced.
      return base64Encoded ? Buffer.from(body, 'base64') : body.includes('\uFFFD') ? undefined : Buffer.from(body);
    } catch {
      return undefined;
    }
  }

  /** `start` is the body from its first byte on. */
  private fillFrom(start: Buffer): void {
    let offset = this.delivered;
    for (const piece of this.waiting) {
      if (offset + piece.length <= start.length) piece.data ??= start.subarray(offset, offset + piece.length);
      offset += piece.length;
    }
    this.flush();
  }

  private flush(): void {
    const ready = this.waiting.findIndex((piece) => !piece.data);
    for (const { ms, data } of this.waiting.splice(0, ready < 0 ? Infinity : ready)) {
      this.delivered += data!.length;
      this.feed.push({ ms, data: data! });
    }
  }
}
