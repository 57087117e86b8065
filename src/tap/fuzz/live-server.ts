// With `live`, each request goes on to the real server, and its answer is played as a tape's would be.
import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import type { Socket } from 'node:net';
import type { BrowserContext } from '@playwright/test';
import { parseSetCookie } from 'set-cookie-parser';
import { WebSocket } from 'ws';
import { SetupError, messageOf } from '../../base/errors.js';
import type { TapeStream } from '../../format/tape.js';
import { codingsOf, decoded } from '../../wire/content-coding.js';
import { SWITCHING_PROTOCOLS } from '../../wire/http1-framing.js';
import { Upstream, type UpstreamOptions } from '../../wire/upstream.js';
import { Feed } from '../feed.js';
import { noop } from '../noop.js';
import type { Answer, StreamRequest } from '../replay/library.js';
import { ABNORMAL_CLOSE, type Sink } from '../replay/sinks.js';
import { eventEnds, framingOf } from '../tape/events.js';
import { PROTOCOL_HEADER, protocolsIn } from '../tape/subprotocols.js';

// The only codes that a page can close with.
const isPagesCode = (code = 0): boolean => code === 1000 || code >= 3000;

export class LiveServer {
  /** Those of this run. */
  streams: TapeStream[] = [];
  /** Why the server could not be reached in this run, if so. */
  error: SetupError | undefined;
  private readonly upstream: Upstream;

  constructor(
    private readonly context: BrowserContext,
    options: UpstreamOptions,
  ) {
    this.upstream = new Upstream(options);
  }

  rewind(): void {
    [this.streams, this.error] = [[], undefined];
  }

  /** The server sees the connection end when the page's does. */
  answer(request: StreamRequest, gone: AbortSignal): Pick<Answer, 'feed' | 'start'> {
    const { kind, method, url, headers, body } = request;
    const feed = Feed.awaiting({ kind, method, url: url.href, requestHeaders: headers, requestBody: body });
    this.streams.push(feed.stream);
    const start = async (sink: Sink): Promise<void> => {
      const socket = await this.connect(url);
      if (gone.aborted) return void socket.destroy();
      await (kind === 'http'
        ? this.askHttp(request, socket, sink, feed, gone)
        : this.askSocket(request, socket, sink, feed, gone));
    };
    return { feed, start: (sink) => void start(sink).catch(() => feed.end('reset')) };
  }

  close(): void {
    this.upstream.close();
  }

  private connect(url: URL): Promise<Socket> {
    const origin = new URL(url.origin.replace(/^ws/, 'http'));
    return this.upstream.connect(origin, { needsTunnel: true }).catch((error: unknown) => {
      this.error = new SetupError(
        `With "live", the test itself asks ${origin.origin}, and cannot: ${messageOf(error)}`,
      );
      throw error;
    });
  }

  private async askHttp(
    request: StreamRequest,
    socket: Socket,
    sink: Sink,
    feed: Feed,
    gone: AbortSignal,
  ): Promise<void> {
    const { method, url } = request;
    const headers = { ...request.headers, host: url.host, 'accept-encoding': 'identity' };
    const path = url.pathname + url.search;
    const sent = httpRequest({ method, path, headers, signal: gone, createConnection: () => socket }).on('error', noop);
    const [response] = (await once(sent.end(sink.requestBody), 'response')) as [IncomingMessage];
    await this.keepCookies(response, url);
    const location = response.headers.location && { location: new URL(response.headers.location, url).href };
    feed.head(response.statusCode!, { ...headersOf(response), ...location }, 0);

    const codings = codingsOf(response.headers['content-encoding']) ?? [];
    let rest: Buffer = Buffer.of();
    try {
      for await (const piece of codings.reduceRight<AsyncIterable<Buffer>>(decoded, response))
        rest = pushEvents(feed, Buffer.concat([rest, piece]));
    } finally {
      if (rest.length > 0) feed.push({ ms: 0, data: rest });
    }
    feed.end('complete');
  }

  private async askSocket(
    request: StreamRequest,
    socket: Socket,
    sink: Sink,
    feed: Feed,
    gone: AbortSignal,
  ): Promise<void> {
    const { url, headers } = request;
    const cookies = await this.context.cookies(url.href.replace(/^ws/, 'http'));
    const cookie = cookies.map(({ name, value }) => `${name}=${value}`).join('; ');
    const options = { origin: headers.origin, headers: cookie ? { cookie } : {}, createConnection: () => socket };
    const server = new WebSocket(url, protocolsIn(headers), options).on('error', noop);
    server.on('open', () =>
      feed.head(SWITCHING_PROTOCOLS, server.protocol ? { [PROTOCOL_HEADER]: server.protocol } : {}, 0),
    );
    server.on('message', (data: Buffer, binary) => feed.push({ ms: 0, data, ...(binary && { binary }) }));
    server.on('close', (code, reason) =>
      feed.end(code === ABNORMAL_CLOSE ? 'reset' : 'complete', 0, { code, reason: String(reason) }),
    );
    sink.passOn = {
      message: (data, binary) => server.send(data, { binary }),
      close: ({ code, reason }) => (isPagesCode(code) ? server.close(code, reason) : server.close()),
    };
    gone.addEventListener('abort', () => server.readyState !== WebSocket.CLOSING && server.terminate());
  }

  /** The page gets its answer from another address, for which the browser would store them. */
  private async keepCookies(response: IncomingMessage, url: URL): Promise<void> {
    const cookies = parseSetCookie(response.headers['set-cookie'] ?? [], { decodeValues: false }).map((cookie) => ({
      name: cookie.name,
      value: cookie.value,
      domain: cookie.domain ? cookie.domain.replace(/^\.?/, '.') : url.hostname,
      path: cookie.path ?? (url.pathname.replace(/\/[^/]*$/, '') || '/'),
      expires: expiryOf(cookie),
      httpOnly: cookie.httpOnly,
      secure: cookie.secure,
      sameSite: (['Strict', 'Lax', 'None'] as const).find(
        (each) => each.toLowerCase() === cookie.sameSite?.toLowerCase(),
      ),
    }));
    // A browser ignores a cookie that it does not like.
    await Promise.all(cookies.map((cookie) => this.context.addCookies([cookie]).catch(noop)));
  }
}

/** In seconds. One in the past removes the cookie. */
function expiryOf({ maxAge, expires }: { maxAge?: number; expires?: Date }): number | undefined {
  const ms = maxAge === undefined ? expires?.getTime() : Date.now() + maxAge * 1000;
  return ms === undefined ? undefined : Math.max(1, ms / 1000);
}

function headersOf({ headers }: IncomingMessage): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat().join('\n')]));
}

/** Gives the feed a chunk for each event, and gives back half an SSE event. Other text may never have a line's end. */
function pushEvents(feed: Feed, bytes: Buffer): Buffer {
  const { stream } = feed;
  const framing = framingOf({ ...stream, chunks: [...stream.chunks.slice(0, 1), { ms: 0, data: bytes }] });
  const ends = [
    ...(framing === 'chunks' ? [] : eventEnds(bytes, framing)),
    ...(framing === 'sse' ? [] : [bytes.length]),
  ];
  let start = 0;
  for (const end of new Set(ends)) feed.push({ ms: 0, data: bytes.subarray(start, (start = end)) });
  return bytes.subarray(start);
}
