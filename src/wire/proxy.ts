import { once } from 'node:events';
import { type IncomingMessage, type Server, createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { proxyCertificate } from './certificate.js';
import { relayHttp } from './http-relay.js';
import { Link } from './link.js';
import type { Wiring } from './wiring.js';
import { Traffic, type TrafficOptions } from './traffic.js';
import { MAX_HEADER_BYTES, Upstream, type UpstreamOptions } from './upstream.js';
import { relayWebSocket } from './websocket-relay.js';

const TLS_HANDSHAKE = 0x16;

export interface ProxyOptions extends TrafficOptions, UpstreamOptions {
  /** Comes before the proxy shows the browser its certificate. */
  onTls?: () => Promise<void>;
}

/** One client's proxy, on loopback. All of a browser context's traffic crosses it, its workers' too. */
export class ClientProxy {
  readonly wiring: Wiring;
  private readonly server: Server;
  private readonly sockets = new Set<Duplex>();
  /** For sockets that came through CONNECT. */
  private readonly origins = new WeakMap<Duplex, string>();

  private constructor(private readonly options: ProxyOptions) {
    const [traffic, upstream] = [new Traffic(options), new Upstream(options)];
    this.wiring = {
      link: new Link(),
      spareLink: new Link(),
      traffic,
      upstream,
      awaited: new Map(),
      barriers: new Set(),
    };
    // A request may be held for as long as a test likes.
    this.server = createServer({
      requestTimeout: 0,
      keepAliveTimeout: 0,
      maxHeaderSize: MAX_HEADER_BYTES,
      noDelay: true,
    });
    this.server.on('connection', (socket) => this.track(socket));
    this.server.on('connect', (request, socket) => void this.tunnel(request, socket).catch(() => socket.destroy()));
    this.server.on('request', (request, response) => {
      const relay = async (): Promise<void> => relayHttp(this.wiring, this.urlOf(request), request, response);
      relay().catch(() => response.destroy());
    });
    this.server.on('upgrade', (request, socket, head) => {
      try {
        relayWebSocket(this.wiring, this.urlOf(request), request, socket, head);
      } catch {
        socket.destroy();
      }
    });
  }

  static async start(options: ProxyOptions): Promise<ClientProxy> {
    const proxy = new ClientProxy(options);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get address(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** A server that has gone away, or the first one of all. An analytics host that never answered is neither. */
  get unreachableAppServer(): { origin: string; cause: string } | undefined {
    const { unreachable, reached } = this.wiring.upstream;
    const [origin, cause] = [...unreachable].find(([each]) => reached.size === 0 || reached.has(each)) ?? [];
    return origin ? { origin, cause: cause! } : undefined;
  }

  close(): void {
    this.wiring.link.close();
    this.wiring.spareLink.close();
    this.wiring.upstream.close();
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private track(socket: Duplex): void {
    if (this.sockets.has(socket)) return;
    this.sockets.add(socket);
    socket.on('error', () => {}).on('close', () => this.sockets.delete(socket));
  }

  /** HTTPS, `ws://` and Playwright's own requests all come as CONNECT. What is inside is served like any other request. */
  private async tunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    await once(socket, 'readable');
    const first = socket.read() as Buffer | null;
    if (!first) return void socket.destroy();
    socket.unshift(first);
    const isTls = first[0] === TLS_HANDSHAKE;
    if (isTls) await this.options.onTls?.();
    const inner = isTls
      ? new TLSSocket(socket as Socket, { isServer: true, secureContext: await proxyCertificate() })
      : socket;
    this.origins.set(inner, `${isTls ? 'https' : 'http'}://${request.url}`);
    this.server.emit('connection', inner);
  }

  private urlOf({ url = '', socket }: IncomingMessage): URL {
    return new URL(url.startsWith('/') ? this.origins.get(socket) + url : url);
  }
}
