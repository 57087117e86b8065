import { parseSetCookie, splitCookiesString } from 'set-cookie-parser';

interface Cookie {
  name: string;
  value: string;
  host: string;
  path: string;
  expiresAt: number;
}

/** One client's cookies. A simulation has one site, so `Domain`, `Secure` and `SameSite` change nothing. */
export class Cookies {
  private readonly all = new Map<string, Cookie>();

  /** `field` is the answer's `Set-Cookie` headers, joined by commas. */
  keep(url: URL, field: string | undefined, now: number): void {
    if (!field) return;
    for (const cookie of parseSetCookie(splitCookiesString(field), { decodeValues: false })) {
      const { name, value, maxAge, expires, path = url.pathname.replace(/\/[^/]*$/, '') || '/' } = cookie;
      const expiresAt = maxAge === undefined ? expires?.getTime() : now + maxAge * 1000;
      const host = url.hostname;
      this.all.set(`${host}${path} ${name}`, { name, value, host, path, expiresAt: expiresAt ?? Infinity });
    }
  }

  /** The `Cookie` header of a request, or no header. */
  headersFor({ hostname, pathname }: URL, now: number): { cookie?: string } {
    const sent = [...this.all.values()].filter(
      ({ host, path, expiresAt }) =>
        host === hostname && !(expiresAt <= now) && `${pathname}/`.startsWith(path.replace(/\/?$/, '/')),
    );
    return sent.length > 0 ? { cookie: sent.map(({ name, value }) => `${name}=${value}`).join('; ') } : {};
  }
}
