import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { SetupError } from '../base/errors.js';
import { ByteReader } from './byte-reader.js';
import { readResponseHead } from './http1-framing.js';
import { hostOf, isLocalhost, isLoopback, resolvesToLoopback } from './loopback.js';

export interface UpstreamOptions {
  /** The user's own proxy, as Playwright takes it. */
  proxy?: { server: string; bypass?: string; username?: string; password?: string };
  ignoreHTTPSErrors?: boolean;
}

export interface ConnectOptions {
  /** What to offer in a TLS handshake. */
  protocols?: string[];
  /** For a WebSocket. Proxies take other plain HTTP by its whole URL, and many refuse to tunnel it. */
  needsTunnel?: boolean;
}

interface UsersProxy {
  url: URL;
  /** A line of a head, or nothing. */
  login: string;
  bypass: RegExp[];
}

/** The way from a client's proxy on to the real servers. */
export class Upstream {
  /** The origins to which the last attempt made no connection, each with the cause. */
  readonly unreachable = new Map<string, string>();
  /** Those that have answered at some time. */
  readonly reached = new Set<string>();
  private readonly sockets = new Set<Socket>();
  private readonly lookups = new Map<string, Promise<boolean>>();
  private readonly chained?: UsersProxy;
  private isClosed = false;

  constructor(private readonly options: UpstreamOptions) {
    this.chained = options.proxy && usersProxy(options.proxy);
  }

  async connect(origin: URL, { protocols, needsTunnel }: ConnectOptions): Promise<Socket> {
    const proxy = this.proxyFor(origin);
    const isSecure = origin.protocol === 'https:';
    let socket = await this.dial(proxy?.url ?? origin);
    if (proxy?.url.protocol === 'https:') socket = await this.secure(socket, proxy.url);
    if (proxy && (isSecure || needsTunnel)) await tunnel(socket, origin, proxy);
    return isSecure ? this.secure(socket, origin, protocols) : socket;
  }

  /** A request's head as it goes on a connection that is no tunnel. */
  addressed(origin: URL, head: Buffer): Buffer {
    const proxy = origin.protocol === 'http:' && this.proxyFor(origin);
    if (!proxy) return head;
    const lines = head
      .toString('latin1')
      .replace(' ', () => ` ${origin.origin}`)
      .replace('\r\nConnection:', '\r\nProxy-Connection:');
    return Buffer.from(`${lines.slice(0, -2)}${proxy.login}\r\n`, 'latin1');
  }

  /** Whether the server is on loopback. A name that goes to the user's proxy is for that to resolve. */
  async isLocal(url: URL): Promise<boolean> {
    const host = hostOf(url);
    if (isLoopback(host)) return true;
    if (this.proxyFor(url)) return false;
    if (!this.lookups.has(host)) this.lookups.set(host, resolvesToLoopback(host));
    return this.lookups.get(host)!;
  }

  noteReached(url: URL): void {
    this.unreachable.delete(url.origin);
    this.reached.add(url.origin);
  }

  noteError(url: URL, error: unknown): void {
    const { code = '', message } = error as NodeJS.ErrnoException;
    if (/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CERT|SIGNATURE/.test(code)) this.unreachable.set(url.origin, message || code);
  }

  close(): void {
    this.isClosed = true;
    for (const socket of this.sockets) socket.destroy();
  }

  private dial(url: URL): Promise<Socket> {
    const port = portOf(url);
    const to = async (host: string): Promise<Socket> =>
      this.opened(net.connect({ host, port, noDelay: true }), 'connect');
    const host = hostOf(url);
    return isLocalhost(host) ? to('::1').catch(() => to('127.0.0.1')) : to(host);
  }

  private secure(socket: Socket, url: URL, protocols?: string[]): Promise<Socket> {
    const host = hostOf(url);
    const secured = tls.connect({
      socket,
      host,
      servername: net.isIP(host) ? undefined : host,
      ALPNProtocols: protocols,
      rejectUnauthorized: !this.options.ignoreHTTPSErrors,
    });
    return this.opened(secured, 'secureConnect');
  }

  private async opened(socket: Socket, event: string): Promise<Socket> {
    this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
    if (this.isClosed) socket.destroy(new Error('The proxy has closed.'));
    await once(socket, event);
    return socket;
  }

  private proxyFor(url: URL): UsersProxy | undefined {
    return this.chained?.bypass.some((host) => host.test(url.hostname) || host.test(url.host))
      ? undefined
      : this.chained;
  }
}

/** Whether the server chose HTTP/2 in its TLS handshake. */
export function speaksHttp2(socket: Socket): boolean {
  return socket instanceof tls.TLSSocket && socket.alpnProtocol === 'h2';
}

function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}

function usersProxy({ server, bypass = '', username, password }: NonNullable<UpstreamOptions['proxy']>): UsersProxy {
  const url = new URL(server.includes('://') ? server : `http://${server}`);
  if (!/^https?:$/.test(url.protocol))
    throw new SetupError(`Requests can be passed on to an HTTP proxy, but not to ${url.protocol}//.`);
  const credentials = username
    ? `${username}:${password ?? ''}`
    : url.username && decodeURIComponent(`${url.username}:${url.password}`);
  const hosts = bypass
    .split(',')
    .map((host) => host.trim().replace(/^\./, '*.'))
    .filter(Boolean);
  return {
    url,
    login: credentials && `Proxy-Authorization: Basic ${Buffer.from(credentials).toString('base64')}\r\n`,
    bypass: hosts.map((host) => new RegExp(`^${host.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 'i')),
  };
}

async function tunnel(socket: Socket, origin: URL, { login }: UsersProxy): Promise<void> {
  const target = `${origin.hostname}:${portOf(origin)}`;
  socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${login}\r\n`);
  const reader = new ByteReader(socket);
  const { status } = await readResponseHead(reader);
  if (status === 200) return reader.release();
  socket.destroy();
  throw new Error(`The proxy answered ${status} to CONNECT ${target}.`);
}
