import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { ByteReader } from './byte-reader.js';
import { type Answer, type Hop, type Outlet, type PageRequest, outletTo } from './hop.js';
import {
  type Framing,
  SWITCHING_PROTOCOLS,
  chunk,
  lastChunk,
  readBody,
  readRequest,
  readResponseHead,
  responseFraming,
  withoutLength,
} from './http1-framing.js';
import type { Upstream } from './upstream.js';

// After a plain reset, Chromium would silently send the request again. This it reports as a network error.
const UNREADABLE_RESPONSE = 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n';

interface Peer {
  socket: Socket;
  reader: ByteReader;
}

interface ServerPeer extends Peer {
  isReused: boolean;
}

/** The browser's end. `tcp` is what carries `socket`, or is the same. */
interface PagePeer extends Peer {
  tcp: Socket;
}

/** One HTTP/1.1 connection of the browser, and its twin to the server, which is made anew if the server has closed it. */
export class Http1Connection {
  private idle?: ServerPeer;

  constructor(
    readonly origin: URL,
    readonly upstream: Upstream,
  ) {}

  /** Starts with a connection to the server that has been made already. */
  adopt(socket: Socket): void {
    this.idle = newPeer(socket);
  }

  /** Rejects when the browser closes the connection. */
  async serve(page: PagePeer, relay: (hop: Hop) => void): Promise<void> {
    let hop: Http1Hop | undefined;
    page.socket.on('close', () => hop?.leave());
    do {
      const { target, head, framing, ...parts } = await readRequest(page.reader);
      const request = { ...parts, url: new URL(this.origin.origin + target) };
      const framedBody = framing === 'chunked' ? Buffer.concat([chunk(request.body), lastChunk()]) : request.body;
      relay((hop = new Http1Hop(this, page, request, head, framedBody)));
    } while (!hop.request.isWebSocket || !(await hop.isUpgraded));
  }

  async take({ isWebSocket }: PageRequest): Promise<ServerPeer> {
    const { idle, origin, upstream } = this;
    this.idle = undefined;
    if (idle?.reader.isIdle) return idle;
    idle?.socket.destroy();
    return newPeer(await upstream.connect(origin, { protocols: ['http/1.1'], needsTunnel: isWebSocket }));
  }

  keep(server: ServerPeer): void {
    this.close();
    this.idle = { ...server, isReused: true };
  }

  /** A request that is under way keeps its connection. */
  close(): void {
    this.idle?.socket.destroy();
    this.idle = undefined;
  }
}

function newPeer(socket: Socket): ServerPeer {
  return { socket, reader: new ByteReader(socket), isReused: false };
}

class Http1Hop implements Hop {
  private readonly leaving = new AbortController();
  readonly pageGone = this.leaving.signal;
  hasGoneOut = false;
  private settleUpgrade!: (isUpgraded: boolean) => void;
  readonly isUpgraded = new Promise<boolean>((resolve) => (this.settleUpgrade = resolve));

  constructor(
    private readonly connection: Http1Connection,
    private readonly page: PagePeer,
    readonly request: PageRequest,
    private readonly head: Buffer,
    private readonly framedBody: Buffer,
  ) {
    if (page.socket.destroyed) this.leave();
  }

  leave(): void {
    this.leaving.abort();
  }

  async send(signal: AbortSignal, onUpload?: (outlet: Outlet) => void): Promise<Answer> {
    const { connection, request } = this;
    const server = await connection.take(request);
    const { socket, reader } = server;
    const hangUp = (): void => void socket.destroy();
    if (signal.aborted) hangUp();
    signal.addEventListener('abort', hangUp);
    socket.cork();
    socket.write(request.isWebSocket ? this.head : connection.upstream.addressed(connection.origin, this.head));
    socket.write(this.framedBody, () => (this.hasGoneOut = true));
    socket.uncork();
    if (request.upload) onUpload?.(outletTo(socket, hangUp));

    // The server closed an idle connection just as it was reused. Browsers try again, too.
    const wasClosed = server.isReused && !(await reader.peek(1).catch(() => [])).length;
    if (wasClosed && !signal.aborted) return this.send(signal, onUpload);
    let head = await readResponseHead(reader);
    while (head.status < 200 && head.status >= 100 && head.status !== SWITCHING_PROTOCOLS) {
      this.page.socket.write(head.bytes);
      head = await readResponseHead(reader);
    }

    const { status, headers, bytes } = head;
    const isUpgraded = request.isWebSocket && status === SWITCHING_PROTOCOLS;
    const framing = isUpgraded ? 'untilClose' : responseFraming(request.method, head);
    // After the server's end come a WebSocket's last frames, or the look for a reset.
    socket.allowHalfOpen = framing === 'untilClose';
    let trailers: Buffer | undefined;
    const { pageGone } = this;
    async function* body(): AsyncGenerator<Buffer> {
      yield* readBody(reader, framing, (lines) => (trailers = lines));
      if (framing === 'untilClose') await assertNotReset(socket);
      signal.removeEventListener('abort', hangUp);
      if (pageGone.aborted || framing === 'untilClose') hangUp();
      else connection.keep(server);
    }
    const relay: Answer['relay'] = (length) => {
      this.settleUpgrade(isUpgraded);
      if (length?.mayChange && typeof framing === 'number') return this.respond(withoutLength(bytes), 'untilClose');
      return this.respond(bytes, framing, () => trailers);
    };
    return { status, headers, body: body(), frames: isUpgraded ? reader : undefined, relay };
  }

  reply(status: number, headers: Record<string, string>, body: string): void {
    const fields = Object.entries({ ...headers, 'content-length': body.length }).map((field) => field.join(': '));
    const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, ...fields].join('\r\n');
    this.page.socket.write(`${head}\r\n\r\n${this.request.method === 'HEAD' ? '' : body}`, 'latin1');
  }

  fail(): void {
    this.settleUpgrade(false);
    this.page.socket.end(UNREADABLE_RESPONSE);
  }

  private respond(head: Buffer, framing: Framing, trailers?: () => Buffer | undefined): Outlet {
    const { socket, tcp } = this.page;
    // A body that ends with its connection would look whole after an orderly close.
    const needsReset = framing === 'untilClose' && !this.request.isWebSocket;
    const outlet = outletTo(socket, () => (needsReset && !tcp.destroyed ? tcp.resetAndDestroy() : socket.destroy()));
    outlet.write(head);
    if (framing === 'untilClose') return outlet;
    let left = framing === 'chunked' ? Infinity : framing;
    return {
      ...outlet,
      write(bytes) {
        left -= bytes.length;
        outlet.write(framing === 'chunked' ? chunk(bytes) : bytes);
      },
      end() {
        if (framing === 'chunked') outlet.write(lastChunk(trailers?.()));
        left = 0;
      },
      // Once the browser has the whole body, the connection may carry its next request.
      fail() {
        if (left > 0) outlet.fail();
      },
    };
  }
}

/** Node takes a reset that comes right behind the last bytes for an orderly end. An empty write sends nothing, and tells. */
async function assertNotReset(socket: Socket): Promise<void> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) => socket.write('', resolve));
  if (error?.code === 'ECONNRESET') throw error;
}
