import { once } from 'node:events';
import { type AddressInfo, type Socket, createServer } from 'node:net';
import { type TLSSocket, createServer as createTlsServer } from 'node:tls';
import { REAL_CLOCK } from '../base/clock.js';
import { ByteReader } from './byte-reader.js';
import { proxyCertificate } from './certificate.js';
import { acceptSocks, offeredProtocols } from './first-bytes.js';
import type { Hop } from './hop.js';
import { relayHttp } from './http-relay.js';
import { Http1Connection } from './http1.js';
import { Http2Connection } from './http2.js';
import { Link } from './link.js';
import { Activity } from './quiet.js';
import { Traffic, type TrafficOptions } from './traffic.js';
import { Upstream, type UpstreamOptions, speaksHttp2 } from './upstream.js';
import { relayWebSocket } from './websocket-relay.js';
import type { Wiring } from './wiring.js';

export interface ProxyOptions extends TrafficOptions, UpstreamOptions {
  /** Comes before the proxy shows the browser its certificate. */
  onTls?: () => Promise<void>;
}

/**
 * One client's proxy, on loopback. All of a browser context's traffic crosses it, its workers' too. It is a SOCKS
 * proxy, through which a browser sends just what it would send to the server.
 */
export class ClientProxy {
  readonly wiring: Wiring & { traffic: Traffic; upstream: Upstream };
  private readonly server = createServer({ noDelay: true });
  private readonly sockets = new Set<Socket>();
  /** The origins that chose HTTP/2 when they were last offered it. */
  private readonly http2Origins = new Set<string>();

  private constructor(private readonly options: ProxyOptions) {
    this.wiring = {
      clock: REAL_CLOCK,
      link: new Link(REAL_CLOCK),
      spareLink: new Link(REAL_CLOCK),
      traffic: new Traffic(options),
      upstream: new Upstream(options),
      awaited: new Map(),
      activity: new Activity(REAL_CLOCK),
    };
    this.server.on('connection', (socket) => {
      this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
      this.serve(socket).catch(() => socket.destroy());
    });
  }

  static async start(options: ProxyOptions): Promise<ClientProxy> {
    const proxy = new ClientProxy(options);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get address(): string {
    return `socks5://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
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

  private async serve(socket: Socket): Promise<void> {
    const { activity, upstream } = this.wiring;
    const reader = new ByteReader(socket);
    const host = await activity.connecting(acceptSocks(socket, reader));
    const protocols = await offeredProtocols(reader);
    if (protocols) {
      reader.release();
      return this.serveTls(socket, new URL(`https://${host}`), protocols);
    }
    const connection = new Http1Connection(new URL(`http://${host}`), upstream);
    whenClosed(socket, () => connection.close());
    await connection.serve({ socket, reader, tcp: socket }, this.relay);
  }

  /** The server chooses among the protocols that the browser offers, and the proxy speaks that one to both. */
  private async serveTls(tcp: Socket, origin: URL, protocols: string[]): Promise<void> {
    const { activity, upstream } = this.wiring;
    // Without a server the browser still gets to send its request, so that the link sees what failed.
    const server = await activity.connecting(upstream.connect(origin, { protocols }).catch(() => undefined));
    const offersHttp2 = protocols.includes('h2');
    if (server && offersHttp2) this.http2Origins[speaksHttp2(server) ? 'add' : 'delete'](origin.host);
    const isHttp2 = offersHttp2 && this.http2Origins.has(origin.host);

    const connection = isHttp2 ? new Http2Connection(origin, upstream) : new Http1Connection(origin, upstream);
    if (server) await activity.connecting(Promise.resolve(connection.adopt(server)));
    whenClosed(tcp, () => connection.close());
    const socket = await activity.connecting(this.acceptTls(tcp, isHttp2 ? 'h2' : 'http/1.1'));
    if (connection instanceof Http2Connection) connection.serve(socket, this.relay);
    else await connection.serve({ socket, reader: new ByteReader(socket), tcp }, this.relay);
  }

  private async acceptTls(tcp: Socket, protocol: string): Promise<TLSSocket> {
    const [certificate] = await Promise.all([proxyCertificate(), this.options.onTls?.()]);
    return new Promise((resolve, reject) => {
      whenClosed(tcp, () => reject(new Error('The browser closed the connection.')));
      if (tcp.destroyed) return;
      const acceptor = createTlsServer({ ...certificate, ALPNProtocols: [protocol] }, resolve);
      acceptor.on('tlsClientError', reject).emit('connection', tcp);
    });
  }

  private readonly relay = (hop: Hop): void => {
    const relay = async (): Promise<void> => (hop.request.isWebSocket ? relayWebSocket : relayHttp)(this.wiring, hop);
    relay().catch(() => hop.fail());
  };
}

function whenClosed(socket: Socket, listener: () => void): void {
  if (socket.destroyed) listener();
  else socket.on('close', listener);
}
