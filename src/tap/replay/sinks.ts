import { type IncomingMessage, STATUS_CODES, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { corsHeaders } from '../../base/cors.js';
import { within } from '../../browser/callback.js';
import type { CloseFrame, TapeChunk } from '../../format/tape.js';
import { REDACTED } from '../../secrets/redact.js';
import { Signal } from '../signal.js';
import { PROTOCOL_HEADER, isSecretProtocol } from '../tape/subprotocols.js';

/** The connection that a stream is played into. */
export interface Sink {
  /** Notified when the client sends a message, or goes. */
  readonly changed: Signal;
  readonly isGone: boolean;
  /** When each of the client's WebSocket messages came, on the clock of `performance.now()`. */
  readonly arrivals: readonly number[];
  /** What to answer if the client closes its WebSocket. Default: what it sent. */
  closeAnswer?: CloseFrame;
  /** The exact bytes that a page sent with its request. */
  readonly requestBody?: Buffer;
  /** Gets each message that a page sends on its WebSocket, and how it closes it. */
  passOn?: { message(data: Buffer, isBinary: boolean): void; close(frame: CloseFrame): void };
  /** `mayBreak` if the response may end in a reset. */
  head(status: number, headers: Record<string, string>, mayBreak?: boolean): Promise<void>;
  /** Resolves when the next chunk can follow without the two merging. */
  send(chunk: TapeChunk): Promise<void>;
  /** For a sink whose `send` does not wait: resolves when the client has all that was sent. */
  hasArrived?(): Promise<void>;
  /** `text` is the whole body of a refusal, and `frame` closes a WebSocket. */
  end(text?: string, frame?: CloseFrame): Promise<void>;
  /** Lets the client read what was sent, and then resets the connection. */
  reset(frame?: CloseFrame): Promise<void>;
  destroy(): void;
}

/** Knows how far the other end has read. */
export interface Reader {
  /** It may take a reset for the body's end after `connection: close`, as Node's fetch does. */
  readonly missesResets?: boolean;
  hasRead(bytes: number): Promise<unknown>;
  /** It has dealt with all that was sent. `isOver` once the end was sent too. */
  hasCaughtUp(isOver: boolean): Promise<unknown>;
}

// They describe the recorded connection, or hold what was redacted.
const NOT_REPLAYED =
  /^(connection|keep-alive|transfer-encoding|trailer|upgrade|content-(length|encoding)|set-cookie|alt-svc|strict-transport-security|clear-site-data|cache-control|access-control-.*)$/;
const DRAIN_MS = 30;
const MAX_REASON_BYTES = 123;
const NO_CODE = 1005;
export const [NORMAL_CLOSE, ABNORMAL_CLOSE] = [1000, 1006];

abstract class SocketSink {
  readonly changed = new Signal();
  readonly arrivals: number[] = [];
  isGone: boolean;

  constructor(protected readonly socket: Socket) {
    this.isGone = socket.destroyed;
    socket.setNoDelay().on('error', () => {});
    socket.once('close', () => {
      this.isGone = true;
      this.changed.notify();
    });
  }

  destroy(): void {
    // A socket that is already shutting down cannot be reset.
    if (this.socket.writable) this.socket.resetAndDestroy();
    else this.socket.destroy();
  }

  /** A write to a socket that dies may never call back. */
  protected async written(write: (done: () => void) => void): Promise<void> {
    let isDone = false;
    write(() => ((isDone = true), this.changed.notify()));
    await this.changed.until(() => isDone || this.isGone);
  }
}

export class HttpSink extends SocketSink implements Sink {
  private sent = 0;

  /** `origin` is that of the page which may read the response. */
  constructor(
    private readonly response: ServerResponse,
    private readonly reader: Reader,
    private readonly origin: string | undefined,
    readonly requestBody?: Buffer,
  ) {
    super(response.req.socket);
  }

  async head(status: number, recorded: Record<string, string>, mayBreak = false): Promise<void> {
    const kept = Object.entries(recorded).filter(([name]) => /^[\w-]+$/.test(name) && !NOT_REPLAYED.test(name));
    const headers = {
      ...Object.fromEntries(kept.map(([name, value]) => [name, value.replace(/[^\n -~\x80-\xff]/g, '').split('\n')])),
      ...corsHeaders(this.origin),
      'access-control-expose-headers': kept.map(([name]) => name).join(', '),
      // Otherwise Chromium holds bytes back to sniff them, reads ahead of the page, and resends a request that was reset.
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
      // Neither lets a client use the connection again.
      ...(mayBreak && this.reader.missesResets
        ? { connection: 'keep-alive', 'keep-alive': 'timeout=1' }
        : { connection: 'close' }),
    };
    this.response.writeHead(status, headers).flushHeaders();
  }

  async send({ data }: TapeChunk): Promise<void> {
    await this.written((done) => this.response.write(data, done));
    await this.reader.hasRead((this.sent += data.length));
  }

  async end(text = ''): Promise<void> {
    await this.written((done) => this.response.end(text, done));
    this.socket.end();
    await this.reader.hasCaughtUp(true);
  }

  async reset(): Promise<void> {
    await this.reader.hasCaughtUp(false);
    this.destroy();
    await this.reader.hasCaughtUp(true);
  }
}

export class WebSocketSink extends SocketSink implements Sink {
  closeAnswer: CloseFrame | undefined;
  private webSocket: WebSocket | undefined;
  private hasClosed = false;

  constructor(
    private readonly request: IncomingMessage,
    socket: Duplex,
    private readonly firstBytes: Buffer,
  ) {
    super(socket as Socket);
  }

  async head(status: number, headers: Record<string, string>): Promise<void> {
    if (status !== 101) {
      const retry = headers['retry-after'] ? `retry-after: ${Number(headers['retry-after'])}\r\n` : '';
      this.socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${retry}connection: close\r\n\r\n`);
      return;
    }
    const handleProtocols = (offered: Set<string>): string => chosenProtocol(headers, [...offered])!;
    const server = new WebSocketServer({ noServer: true, clientTracking: false, handleProtocols });
    await this.written((done) =>
      server.handleUpgrade(this.request, this.socket, this.firstBytes, (webSocket) => {
        this.webSocket = webSocket.on('error', () => {});
        webSocket.on('message', () => (this.arrivals.push(performance.now()), this.changed.notify()));
        // `ws` calls this to answer the client's close frame.
        webSocket.close = (code = NO_CODE, reason = '') => {
          this.sendClose(this.closeAnswer ?? { code, reason: String(reason) });
          this.socket.end();
        };
        done();
      }),
    );
  }

  send({ data, binary }: TapeChunk): Promise<void> {
    return this.written((done) =>
      this.webSocket ? this.webSocket.send(data, { binary: !!binary }, done) : this.socket.write(data, done),
    );
  }

  async end(text = '', { code = NORMAL_CLOSE, reason }: CloseFrame = {}): Promise<void> {
    if (!this.webSocket) this.socket.end(text);
    else if (code === ABNORMAL_CLOSE) return this.reset();
    else this.sendClose({ code, reason });
    await this.changed.until(() => this.isGone, 1000);
  }

  async reset(frame: CloseFrame = {}): Promise<void> {
    const { webSocket } = this;
    if (webSocket) await within(1000, new Promise((resolve) => webSocket.once('pong', resolve).ping()));
    // The client's answer must not lead to a clean end.
    webSocket?.pause();
    if (webSocket) this.sendClose(frame);
    // A browser answers a ping before the page has its messages, and discards those on a reset.
    await sleep(DRAIN_MS);
    this.destroy();
  }

  /** `ws` refuses to send some codes that real servers do. */
  private sendClose({ code = ABNORMAL_CLOSE, reason = '' }: CloseFrame): void {
    if (this.hasClosed || code === ABNORMAL_CLOSE) return;
    this.hasClosed = true;
    const payload = Buffer.alloc(2 + MAX_REASON_BYTES);
    // Redaction may have made the reason longer. `write` leaves no half character.
    const length = code === NO_CODE ? 0 : payload.writeUInt16BE(code) + payload.write(reason, 2);
    this.socket.write(Buffer.concat([Buffer.of(0x88, length), payload.subarray(0, length)]));
  }
}

/** Of the subprotocols that a client offers, the one on the tape, or else the first. */
export function chosenProtocol(headers: Record<string, string>, offered: string[]): string | undefined {
  const recorded = headers[PROTOCOL_HEADER];
  const isChosen = (protocol: string): boolean =>
    recorded === REDACTED ? isSecretProtocol(protocol, offered) : protocol === recorded;
  return offered.find(isChosen) ?? offered[0];
}

/** The answer to a CORS preflight with these headers. */
export function preflightHeaders(headers: Record<string, string>): Record<string, string> {
  return {
    ...corsHeaders(headers.origin),
    'access-control-allow-methods': headers['access-control-request-method'] ?? '',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-allow-private-network': 'true',
    // The browser would otherwise skip the real server's preflight after the replay has stopped.
    'access-control-max-age': '0',
  };
}
