import { type Answer, type Headers, headersOf } from '../../../wire/hop.js';
import { SWITCHING_PROTOCOLS, responseFraming } from '../../../wire/http1-framing.js';
import { ByteQueue } from './byte-queue.js';
import { PieceQueue } from './piece-queue.js';

const CRLF = Buffer.from('\r\n');
const BLANK_LINE = Buffer.from('\r\n\r\n');

export interface ResponseListener {
  answered(answer: Omit<Answer, 'relay'>): void;
  /** The connection has ended with no head. */
  failed(error: Error): void;
  /** The body is whole, and the connection is free for another request. */
  completed(): void;
}

/**
 * Reads one response of a Node server as its bytes come. The proxy's reader, which must take any server's and awaits
 * each line, would be a quarter of the time of a run.
 */
export class ResponseParser {
  private readonly body = new PieceQueue();
  private frames?: ByteQueue;
  private state: 'head' | 'data' | 'chunkSize' | 'chunkEnd' | 'trailers' | 'over' = 'head';
  private isChunked = false;
  private keepsAlive = false;
  /** Of the body, or of its chunk. */
  private bytesLeft = 0;
  private unread?: Buffer;

  constructor(
    private readonly method: string,
    private readonly listener: ResponseListener,
  ) {}

  write(piece: Buffer): void {
    const bytes = this.unread ? Buffer.concat([this.unread, piece]) : piece;
    let at = 0;
    for (let next; at < bytes.length && (next = this.read(bytes, at)) > at;) at = next;
    this.unread = at < bytes.length ? bytes.subarray(at) : undefined;
  }

  end(): void {
    if (this.state === 'over') return;
    this.frames?.end();
    if (this.state === 'data' && this.bytesLeft === Infinity) this.body.end();
    else if (this.state === 'head') this.listener.failed(new Error('The server hung up.'));
    else this.body.end(new Error('The server broke off.'));
    this.state = 'over';
  }

  /** Gives the offset up to which it has read. */
  private read(bytes: Buffer, at: number): number {
    if (this.state === 'over') return bytes.length;
    if (this.state === 'data') return at + this.readData(bytes.subarray(at, at + this.bytesLeft));
    const mark = this.state === 'head' ? BLANK_LINE : CRLF;
    const end = bytes.indexOf(mark, at);
    if (end < 0) return at;
    if (this.state === 'head') this.readHead(bytes.subarray(at, end));
    else if (this.state === 'chunkEnd') this.state = 'chunkSize';
    else if (this.state === 'chunkSize') this.readChunkSize(bytes.toString('latin1', at, end));
    else if (end === at) this.complete();
    return end + mark.length;
  }

  private readHead(bytes: Buffer): void {
    const [startLine = '', ...lines] = bytes.toString('latin1').split('\r\n');
    const status = Number(startLine.split(' ')[1]);
    if (!startLine.startsWith('HTTP/') || Number.isNaN(status)) return this.end();
    if (status < 200 && status !== SWITCHING_PROTOCOLS) return;
    const headers = fieldsOf(lines);
    if (status === SWITCHING_PROTOCOLS) this.frames = new ByteQueue();
    const framing = this.frames ? 'untilClose' : responseFraming(this.method, { bytes, startLine, headers, status });
    this.isChunked = framing === 'chunked';
    this.keepsAlive = headers.connection === 'keep-alive';
    this.bytesLeft = typeof framing === 'number' ? framing : Infinity;
    this.state = this.isChunked ? 'chunkSize' : 'data';
    this.listener.answered({ status, headers, body: this.body, frames: this.frames?.reader });
    if (this.bytesLeft === 0) this.complete();
  }

  private readChunkSize(line: string): void {
    this.bytesLeft = parseInt(line, 16);
    if (this.bytesLeft >= 0) this.state = this.bytesLeft > 0 ? 'data' : 'trailers';
    else this.end();
  }

  private readData(bytes: Buffer): number {
    (this.frames ?? this.body).write(bytes);
    this.bytesLeft -= bytes.length;
    if (this.bytesLeft === 0 && this.isChunked) this.state = 'chunkEnd';
    else if (this.bytesLeft === 0) this.complete();
    return bytes.length;
  }

  private complete(): void {
    this.state = 'over';
    this.body.end();
    if (this.keepsAlive) this.listener.completed();
  }
}

function fieldsOf(lines: string[]): Headers {
  // Node writes the real time into Date.
  const fields = lines.filter((line) => !line.startsWith('Date:')).map((line) => [line, line.indexOf(':')] as const);
  return headersOf(fields.map(([line, colon]) => [line.slice(0, colon), line.slice(colon + 1).trim()]));
}
