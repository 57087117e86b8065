import { SetupError, messageOf } from '../../base/errors.js';
import { clipped } from '../../base/words.js';
import { withoutQueries } from '../../secrets/redact.js';
import type { Har, HarEntry, HarHeaders } from './har-file.js';

// As milliseconds since 1970 this is 1973, and as seconds the year 5138.
const MIN_EPOCH_MS = 1e11;
const CLOCK_SKEW_MS = 1000;

/** One request of a HAR, with what its writers spell in different ways made alike. */
export class Exchange {
  readonly url: URL;
  readonly method: string;
  readonly requestHeaders: Record<string, string>;
  readonly headers: Record<string, string>;
  /** Why the request failed, such as `net::ERR_ABORTED`. */
  readonly failure: string | undefined;

  constructor(
    readonly har: Har,
    readonly entry: HarEntry,
  ) {
    const { request, response } = entry;
    if (!URL.canParse(request.url)) {
      const address = JSON.stringify(clipped(withoutQueries(request.url), 80));
      throw new SetupError(`${har.name} has a request to ${address}, which is not a URL.`);
    }
    const { mimeType = 'x-unknown' } = response.content ?? {};
    this.url = new URL(request.url);
    this.method = request.method.toUpperCase();
    this.requestHeaders = headersOf(request.headers);
    this.headers = {
      ...(mimeType && mimeType !== 'x-unknown' && { 'content-type': mimeType }),
      ...headersOf(response.headers),
    };
    this.failure = response._error || response._failureText || undefined;
  }

  get isSocket(): boolean {
    return /^wss?:$/.test(this.url.protocol) || this.entry.response.status === 101;
  }

  get isFromPlaywright(): boolean {
    return this.har.creator === 'Playwright';
  }

  /** The time from the request to the first byte of the response. */
  get headersMs(): number {
    const { blocked, dns, connect, send, wait } = this.entry.timings ?? {};
    return Math.round([blocked, dns, connect, send, wait].reduce<number>((sum, ms) => sum + Math.max(0, ms ?? 0), 0));
  }

  /** The time from the request to the last byte, or to the failure. */
  get endMs(): number {
    const { time, timings } = this.entry;
    const receive = timings?.receive ?? -1;
    return Math.round(receive >= 0 ? this.headersMs + receive : Math.max(this.headersMs, time ?? 0));
  }

  /** When messages came, from the request. Chrome counts in seconds, Playwright in milliseconds, or gives -1. */
  timesOf(messages: readonly { time: number }[], earliest: number): number[] {
    const times = messages.map(({ time }) => (time < MIN_EPOCH_MS ? time * 1000 : time));
    const started = Date.parse(this.entry.startedDateTime ?? '');
    const isSameClock = times.some((time) => time >= started - CLOCK_SKEW_MS);
    const start = isSameClock ? started : times[0]! - earliest;
    let latest = earliest;
    return times.map((time) => (latest = Math.max(latest, Math.round(time - start))));
  }

  /** `what` is such as `the body`. */
  attached(what: string, path: string): Buffer {
    try {
      return this.har.attached(path);
    } catch (error) {
      throw new SetupError(
        `${this.har.name} keeps ${this.describe(what)} in ${clipped(path, 80)}, which cannot be read: ${messageOf(error)}`,
      );
    }
  }

  lacks(what: string, advice: string): SetupError {
    return new SetupError(
      `${this.har.name} lacks ${this.describe(what)}. ${advice}, or choose other entries with "url".`,
    );
  }

  describe(what: string): string {
    const place = this.har.entries.indexOf(this.entry) + 1;
    return `${what} of ${this.isSocket ? 'WS' : this.method} ${this.url.pathname} (entry ${place})`;
  }
}

/** Without HTTP/2's pseudo-headers, such as `:path`. */
function headersOf(list: HarHeaders = []): Record<string, string> {
  const headers = new Map<string, string>();
  for (const { name, value } of list) {
    if (name.startsWith(':')) continue;
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier === undefined ? value : `${earlier}\n${value}`);
  }
  return Object.fromEntries(headers);
}
