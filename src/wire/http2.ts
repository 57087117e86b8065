import { once } from 'node:events';
import http2, {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import { ByteReader } from './byte-reader.js';
import {
  type Answer,
  type Hop,
  MAX_HEAD_BYTES,
  type Outlet,
  type PageRequest,
  headersOf,
  outletTo,
  whole,
} from './hop.js';
import type { Upstream } from './upstream.js';

const { NGHTTP2_CANCEL, NGHTTP2_FLAG_END_STREAM, NGHTTP2_HTTP_1_1_REQUIRED, NGHTTP2_REFUSED_STREAM } = http2.constants;
// Node takes far less than a browser does.
const LIMITS = {
  maxHeaderListPairs: 65_535,
  maxSendHeaderBlockLength: 2 * MAX_HEAD_BYTES,
  maxSessionMemory: 4096,
  // Else a header whose value starts or ends with a space is dropped. Older versions have no such option.
  strictFieldWhitespaceValidation: false,
};
const SETTINGS = { maxHeaderListSize: MAX_HEAD_BYTES, initialWindowSize: 6 * 1024 * 1024 };
// As in Chromium.
const MAX_RETRIES = 2;

/** Node gives these to the listeners of a head, after the parsed one: its flags, and its names and values in turn. */
type RawHead = [parsed: unknown, flags: number, raw: string[]];

class StreamReset extends Error {
  constructor(readonly resetCode: number) {
    super(`The stream was reset with code ${resetCode}.`);
  }
}

/** One HTTP/2 connection of the browser, and its twin to the server, which is made anew if the server has closed it. */
export class Http2Connection {
  private connecting?: Promise<ClientHttp2Session>;
  private current?: ClientHttp2Session;
  private isClosed = false;
  /** The sessions on which the server has answered. */
  readonly proven = new WeakSet<ClientHttp2Session>();

  constructor(
    private readonly origin: URL,
    private readonly upstream: Upstream,
  ) {}

  /** Starts with a connection to the server that has been made already. */
  async adopt(socket: Socket): Promise<void> {
    await this.start(socket).catch(() => {});
  }

  serve(page: Socket, relay: (hop: Hop) => void): void {
    const { enableConnectProtocol = false, maxConcurrentStreams = 100 } = this.current?.remoteSettings ?? {};
    const settings = { ...SETTINGS, enableConnectProtocol, maxConcurrentStreams };
    const session = http2.performServerHandshake(page, { ...LIMITS, settings }).on('error', () => {});
    session.on('stream', (stream: ServerHttp2Stream, ...[, flags, raw]: RawHead) => {
      stream.on('error', () => {});
      this.hopFor(stream, raw, !!(flags & NGHTTP2_FLAG_END_STREAM)).then(relay, () => reset(stream));
    });
  }

  async session(): Promise<ClientHttp2Session> {
    const { current, origin } = this;
    if (current && !current.closed && !current.destroyed) return current;
    const connect = async (): Promise<ClientHttp2Session> =>
      this.start(await this.upstream.connect(origin, { protocols: ['h2'] }));
    return (this.connecting ??= connect().finally(() => (this.connecting = undefined)));
  }

  /** The requests that are under way go on. */
  close(): void {
    this.isClosed = true;
    this.current?.close();
  }

  private async start(socket: Socket): Promise<ClientHttp2Session> {
    const settings = { ...SETTINGS, enablePush: false };
    const session = http2.connect(this.origin, { ...LIMITS, settings, createConnection: () => socket });
    await new Promise((resolve, reject) => {
      session.on('remoteSettings', resolve).on('error', reject);
      session.on('close', () => reject(new Error('The server closed the connection.')));
    });
    session.setLocalWindowSize(SETTINGS.initialWindowSize);
    return this.isClosed ? session : (this.current = session);
  }

  private async hopFor(stream: ServerHttp2Stream, raw: string[], hasNoBody: boolean): Promise<Hop> {
    const headers = headersOf(pairs(raw));
    const isWebSocket = headers[':protocol'] === 'websocket';
    const reader = readerOf(stream);
    const isStreamed = !hasNoBody && headers['content-length'] === undefined;
    const request = {
      method: headers[':method']!,
      url: new URL(this.origin.origin + headers[':path']),
      headers,
      isWebSocket,
      body: isStreamed || hasNoBody ? Buffer.alloc(0) : await whole(reader.pieces()),
      upload: isStreamed ? reader : undefined,
    };
    return new Http2Hop(this, stream, request, raw);
  }
}

class Http2Hop implements Hop {
  readonly pageGone: AbortSignal;
  hasGoneOut = false;

  constructor(
    private readonly connection: Http2Connection,
    private readonly page: ServerHttp2Stream,
    readonly request: PageRequest,
    private readonly head: string[],
  ) {
    const leaving = new AbortController();
    this.pageGone = leaving.signal;
    if (page.destroyed) leaving.abort();
    page.on('close', () => leaving.abort());
  }

  async send(signal: AbortSignal, onUpload?: (outlet: Outlet) => void): Promise<Answer> {
    const { connection } = this;
    const { body, upload, isWebSocket } = this.request;
    for (let retries = 0; ; retries++) {
      const session = await connection.session();
      const endStream = !upload && body.length === 0;
      const stream = session.request(outgoing(this.head), { endStream, signal });
      if (upload) onUpload?.(outletTo(stream, () => reset(stream)));
      else if (endStream) this.hasGoneOut = true;
      else stream.end(body, () => (this.hasGoneOut = true));
      try {
        const answer = await this.answerOn(stream);
        connection.proven.add(session);
        return answer;
      } catch (error) {
        // The server did not take the request, or closed a connection just as it was reused. Browsers try again, too.
        const wasClosed = endedWithSession(stream, session) && connection.proven.has(session);
        const mayRetry = retries < MAX_RETRIES && !signal.aborted && (!upload || isWebSocket);
        if (!mayRetry || !(wasClosed || stream.rstCode === NGHTTP2_REFUSED_STREAM)) throw error;
      }
    }
  }

  reply(status: number, headers: Record<string, string>, body: string): void {
    const outlet = this.respond({ ':status': status, ...headers }, false);
    outlet.write(Buffer.from(body));
    outlet.end();
  }

  fail(cause?: unknown): void {
    // On this one the browser asks again over HTTP/1.1.
    if (cause instanceof StreamReset && cause.resetCode === NGHTTP2_HTTP_1_1_REQUIRED) this.page.close(cause.resetCode);
    else reset(this.page);
  }

  private async answerOn(stream: ClientHttp2Stream): Promise<Answer> {
    const { page, request } = this;
    const reader = readerOf(stream);
    let trailers: string[] = [];
    stream.on('trailers', (...[, , raw]: RawHead) => (trailers = raw));
    stream.on('headers', (...[, , raw]: RawHead) => this.isListening && page.additionalHeaders(outgoing(raw)));
    const closed = new Promise<never>((_, reject) => stream.on('close', () => reject(new StreamReset(stream.rstCode))));
    const [, flags, raw] = (await Promise.race([once(stream, 'response').catch(() => closed), closed])) as RawHead;
    const headers = headersOf(pairs(raw));
    const status = Number(headers[':status']);
    return {
      status,
      headers,
      body: reader.pieces(),
      frames: request.isWebSocket && status === 200 ? reader : undefined,
      relay: (length) => {
        const head = outgoing(raw);
        if (length?.mayChange) delete head['content-length'];
        return this.respond(head, !!(flags & NGHTTP2_FLAG_END_STREAM), () => trailers);
      },
    };
  }

  private get isListening(): boolean {
    return !this.page.destroyed && !this.page.closed;
  }

  private respond(head: OutgoingHttpHeaders, hasNoBody: boolean, trailers = (): string[] => []): Outlet {
    const { page } = this;
    // With no trailers to send, this just ends the stream.
    page.on('wantTrailers', () => this.isListening && page.sendTrailers(outgoing(trailers())));
    const options = { sendDate: false, waitForTrailers: !hasNoBody };
    try {
      if (this.isListening) page.respond(head, options);
    } catch {
      reset(page);
    }
    return outletTo(page, () => reset(page));
  }
}

/** Node cancels the streams of a connection that closes. After a GOAWAY, any other code is the server's own reset. */
function endedWithSession(stream: ClientHttp2Stream, session: ClientHttp2Session): boolean {
  return session.closed ? stream.rstCode === NGHTTP2_CANCEL : session.destroyed;
}

/** `close(code)` would first end the stream in good order. */
function reset(stream: ServerHttp2Stream | ClientHttp2Stream): void {
  stream.destroy(new Error('The proxy broke the stream off.'));
}

function readerOf(stream: ServerHttp2Stream | ClientHttp2Stream): ByteReader {
  return new ByteReader(stream, () => (stream.rstCode ? new StreamReset(stream.rstCode) : undefined));
}

function pairs(raw: readonly string[]): [name: string, value: string][] {
  return raw.flatMap((name, index) => (index % 2 ? [] : [[name, raw[index + 1]!] as [string, string]]));
}

// Node refuses to repeat many fields, so repeats go as a list. That would change the meaning of these.
const NEVER_A_LIST = /^(?:cookie|set-cookie|(?:www|proxy)-authenticate)$/;
const SAME_IF_REPEATED = /^(?:location|content-disposition)$/;

function outgoing(raw: readonly string[]): OutgoingHttpHeaders {
  const values = new Map<string, string[]>();
  for (const [name, value] of pairs(raw)) values.set(name, [...(values.get(name) ?? []), value]);
  const fields = [...values].map(([name, all]) => {
    if (NEVER_A_LIST.test(name)) return [name, all];
    return [name, (SAME_IF_REPEATED.test(name) ? [...new Set(all)] : all).join(', ')];
  });
  return Object.fromEntries(fields) as OutgoingHttpHeaders;
}
