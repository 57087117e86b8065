import { lookup } from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SetupError } from '../format/errors.js';

export interface UpstreamOptions {
  /** The user's own proxy, as Playwright takes it. */
  proxy?: { server: string; bypass?: string; username?: string; password?: string };
  ignoreHTTPSErrors?: boolean;
}

/** What Chromium takes. Node's default is 16 KB, which a long policy or a few cookies pass. */
export const MAX_HEADER_BYTES = 256 * 1024;

// Browsers resolve every name under .localhost themselves; the system may not.
const lookupLikeBrowsers: LookupFunction = (hostname, options, callback) =>
  lookup(hostname.endsWith('.localhost') ? 'localhost' : hostname, options, callback);

/** The way from a client's proxy on to the real servers. */
export class Upstream {
  /** The origins to which the last attempt made no connection, each with the cause. */
  readonly unreachable = new Map<string, string>();
  /** Those that have answered at some time. */
  readonly reached = new Set<string>();
  private readonly plain = new http.Agent({ keepAlive: true });
  private readonly secure = new https.Agent({ keepAlive: true });
  private readonly chained?: { url: URL; tunnel: HttpsProxyAgent<string>; bypass: RegExp[] };

  constructor(private readonly options: UpstreamOptions) {
    if (!options.proxy) return;
    const { server, bypass = '', username, password } = options.proxy;
    const url = new URL(server.includes('://') ? server : `http://${server}`);
    if (!/^https?:$/.test(url.protocol))
      throw new SetupError(`replicas can chain to an HTTP proxy, but not to ${url.protocol}//.`);
    if (username)
      Object.assign(url, { username: encodeURIComponent(username), password: encodeURIComponent(password ?? '') });
    const hosts = bypass
      .split(',')
      .map((host) => host.trim().replace(/^\./, '*.'))
      .filter(Boolean);
    const patterns = hosts.map((host) => new RegExp(`^${host.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 'i'));
    this.chained = { url, tunnel: new HttpsProxyAgent(url, { keepAlive: true }), bypass: patterns };
  }

  /** How to connect to `url`, for `http.request` and for a WebSocket. */
  routeTo(url: URL): https.RequestOptions {
    const agent = this.proxyFor(url)?.tunnel ?? (url.protocol === 'https:' ? this.secure : this.plain);
    return {
      agent,
      lookup: lookupLikeBrowsers,
      maxHeaderSize: MAX_HEADER_BYTES,
      rejectUnauthorized: !this.options.ignoreHTTPSErrors,
    };
  }

  /** `headers` are names and values in turn, and go as they are. */
  request(url: URL, method: string | undefined, path: string, headers: string[]): http.ClientRequest {
    const proxy = url.protocol === 'http:' ? this.proxyFor(url)?.url : undefined;
    if (!proxy)
      return (url.protocol === 'https:' ? https : http).request(url, { ...this.routeTo(url), method, path, headers });
    // Proxies take plain HTTP by its whole URL, and many refuse to tunnel it.
    const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
    const authorized = proxy.username ? [...headers, 'Proxy-Authorization', `Basic ${login}`] : headers;
    const [client, agent] = proxy.protocol === 'https:' ? [https, this.secure] : [http, this.plain];
    return client.request(proxy.origin, {
      agent,
      method,
      path: url.origin + path,
      headers: authorized,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
  }

  noteReached(url: URL): void {
    this.unreachable.delete(url.origin);
    this.reached.add(url.origin);
  }

  noteError(url: URL, { code = '', message }: NodeJS.ErrnoException): void {
    if (/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CERT|SIGNATURE/.test(code)) this.unreachable.set(url.origin, message || code);
  }

  close(): void {
    for (const agent of [this.plain, this.secure, this.chained?.tunnel]) agent?.destroy();
  }

  private proxyFor(url: URL): Upstream['chained'] {
    return this.chained?.bypass.some((host) => host.test(url.hostname) || host.test(url.host))
      ? undefined
      : this.chained;
  }
}
