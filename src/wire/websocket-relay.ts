import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocket, WebSocketServer } from 'ws';
import type { Connection, Direction, Link } from './link.js';
import { type Wiring, endToEndHeaders } from './wiring.js';
import { endpointPath } from './traffic.js';

const EXPECTED_HANDSHAKE_MS = 400;
const BARRIER = Buffer.from('playwright-faults');
const HANDSHAKE_HEADER = /^sec-websocket-/i;
const NO_STATUS = 1005;
const ABNORMAL = 1006;
// Pings and pongs are the app's to answer, and are held like all else.
const TRANSPARENT = { autoPong: false, perMessageDeflate: false, maxPayload: 0 };

export function relayWebSocket(wiring: Wiring, url: URL, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const link = wiring.traffic.isDataSocket(request, url) ? wiring.link : wiring.spareLink;
  const relay = new SocketRelay(wiring, link, url, request, socket, head);
  link.admitHandshake(
    () => relay.connect(),
    () => socket.destroy(),
  );
}

/** A page's WebSocket, and its twin to the server. */
class SocketRelay implements Connection {
  readonly endpoint: string;
  private server?: WebSocket;
  private page?: WebSocket;
  private isStream = false;
  private onBarrierPassed?: () => void;

  constructor(
    private readonly wiring: Wiring,
    private link: Link,
    private readonly url: URL,
    private readonly request: IncomingMessage,
    private readonly socket: Duplex,
    private readonly head: Buffer,
  ) {
    this.endpoint = `WebSocket ${endpointPath(url)}`;
    // The HTTP server allows half-open sockets, so a page that gave up would go unnoticed.
    socket.on('end', () => this.page ?? socket.destroy());
    socket.on('close', () => this.page ?? this.end(false)).resume();
  }

  connect(): void {
    if (this.socket.destroyed) return;
    this.link.register(this);
    this.link.carry(this, 'up', () => this.dial(), undefined, true);
  }

  kill(): void {
    this.end(true);
  }

  private dial(): void {
    const { url, request, wiring } = this;
    if (this.socket.destroyed) return;
    const protocols = request.headers['sec-websocket-protocol']?.split(/\s*,\s*/);
    const pairs = endToEndHeaders(request.rawHeaders, HANDSHAKE_HEADER);
    const headers = Object.fromEntries(pairs.flatMap((name, index) => (index % 2 ? [] : [[name, pairs[index + 1]!]])));
    const server = (this.server = new WebSocket(url, protocols, {
      ...wiring.upstream.routeTo(url),
      ...TRANSPARENT,
      headers,
    }));
    if (this.link === wiring.link) wiring.awaited.set(this, performance.now() + EXPECTED_HANDSHAKE_MS);

    let answerHeaders: string[] = [];
    server.on('upgrade', ({ rawHeaders }) => (answerHeaders = endToEndHeaders(rawHeaders, HANDSHAKE_HEADER)));
    server.on('open', () => {
      wiring.awaited.delete(this);
      wiring.upstream.noteReached(url);
      this.link.carry(this, 'down', () => this.accept(server.protocol, answerHeaders), undefined, true);
    });
    server.on('error', (error) => wiring.upstream.noteError(url, error));
    server.once('message', (data: Buffer) => wiring.traffic.isHotReloadGreeting(data) && this.spare());
    this.forward(server, 'down');
  }

  private accept(protocol: string, headers: readonly string[]): void {
    const acceptor = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      handleProtocols: () => protocol || false,
      ...TRANSPARENT,
    });
    acceptor.on('headers', (lines) =>
      lines.push(...headers.flatMap((name, index) => (index % 2 ? [] : `${name}: ${headers[index + 1]}`))),
    );
    acceptor.handleUpgrade(this.request, this.socket, this.head, (page) => {
      this.page = page.on('error', () => {});
      this.isStream = true;
      this.link.recovery.streamOpened();
      this.forward(page, 'up');
    });
  }

  private forward(from: WebSocket, direction: Direction): void {
    const to = (): WebSocket | undefined => (direction === 'up' ? this.server : this.page);
    from.on('message', (body: Buffer, binary) => {
      const send = (): void => {
        to()?.send(body, { binary });
        if (direction === 'up') this.noteSentUp(body);
      };
      this.link.carry(this, direction, send, { label: 'message', body, isFramed: true });
    });
    from.on('ping', (data) => this.link.carry(this, direction, () => to()?.ping(data)));
    from.on('pong', (data) => {
      if (data.equals(BARRIER)) this.onBarrierPassed?.();
      else this.link.carry(this, direction, () => to()?.pong(data));
    });
    from.on('close', (code, reason) => {
      this.wiring.awaited.delete(this);
      if (direction === 'up') this.noteClosed(false);
      this.link.carry(this, direction, () => {
        if (code === ABNORMAL || !this.page) return this.end(direction === 'down');
        // An app reconnects after any close that it did not ask for.
        this.noteClosed(true);
        this.link.unregister(this);
        to()?.close(code === NO_STATUS ? undefined : code, reason);
      });
    });
  }

  private noteSentUp(body: Buffer): void {
    const { link, barriers, traffic } = this.wiring;
    if (this.link !== link) return;
    barriers.add(this.barrier);
    if (link.recovery.awaitsWrite) link.recovery.resent(traffic.marksOf(body.toString()));
  }

  /** A server answers a ping only after it has handled the messages before it. */
  private readonly barrier = (): Promise<void> =>
    new Promise((resolve) => {
      if (this.server?.readyState !== WebSocket.OPEN) return resolve();
      this.onBarrierPassed = resolve;
      this.server.ping(BARRIER);
    });

  /** Moves this socket out of the reach of faults. */
  private spare(): void {
    this.noteClosed(false);
    this.link.unregister(this);
    this.link = this.wiring.spareLink;
    this.link.register(this);
  }

  private noteClosed(wasLost: boolean): void {
    if (this.isStream) this.link.recovery.streamClosed(wasLost);
    this.isStream = false;
  }

  private end(wasLost: boolean): void {
    this.noteClosed(wasLost);
    this.link.unregister(this);
    this.wiring.awaited.delete(this);
    this.server?.terminate();
    this.socket.destroy();
  }
}
