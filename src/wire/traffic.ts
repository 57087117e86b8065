import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { getDomain } from 'tldts';

export interface TrafficOptions {
  /** The user's `url` option. */
  matches?: (url: URL) => boolean;
  /** What tells one write from another in a request's text. */
  marksOf?: (text: string) => string[];
}

const ASSET_PATH = /\.(?:[cm]?js|css|wasm|map|woff2?|ttf|otf)$/;
const ASSET_ACCEPT = /^(?:text\/html|text\/css|image\/)/;
const HOT_RELOAD_PATH =
  /\/(?:_next\/(?:webpack-)?hmr|__webpack_hmr|ng-cli-ws|sockjs-node|browser-sync|livereload|__vite_ping|_nuxt\/hmr)\b/;
const HOT_RELOAD_PROTOCOL = /\b(?:vite-hmr|vite-ping|esm-hmr)\b/;
// webpack-dev-server's socket has the plain path /ws, and is only known by its greeting.
const HOT_RELOAD_GREETING = /^\{"type":"(?:hot|liveReload)"\}$/;
const DATA_RESOURCE_TYPES = ['fetch', 'xhr', 'eventsource', 'ping'];
// Playwright tells a request's type a few milliseconds after the proxy has seen it, and never for a shared worker's.
const RESOURCE_TYPE_WAITS_MS = [1, 2, 4, 8, 16, 32];
const MAX_REMEMBERED_URLS = 500;

/** Tells data traffic, which faults touch, from documents, scripts, styles and hot reloading, which they never do. */
export class Traffic {
  private readonly resourceTypes = new Map<string, string>();
  private appSite?: string;

  constructor(private readonly options: TrafficOptions) {}

  /** The page that a tab shows. One that it only passed through, such as a login provider's, is not the app. */
  noteAppPage(url: string): void {
    if (url.startsWith('http')) this.appSite = siteOf(new URL(url));
  }

  noteBrowserRequest(url: string, resourceType: string): void {
    if (this.resourceTypes.size === MAX_REMEMBERED_URLS)
      this.resourceTypes.delete(this.resourceTypes.keys().next().value!);
    this.resourceTypes.set(url, resourceType);
  }

  async isData({ method, headers }: IncomingMessage, url: URL): Promise<boolean> {
    const isPreflight = method === 'OPTIONS' && 'access-control-request-method' in headers;
    if (isPreflight || HOT_RELOAD_PATH.test(url.pathname) || !this.isChosen(url)) return false;
    if (method === 'GET' && (ASSET_PATH.test(url.pathname) || headers.accept === 'text/x-vite-ping')) return false;
    // Browsers send this header only to secure origins, of which loopback is one.
    if (headers['sec-fetch-dest']) return headers['sec-fetch-dest'] === 'empty';
    const resourceType = await this.resourceTypeOf(url);
    return resourceType ? DATA_RESOURCE_TYPES.includes(resourceType) : !ASSET_ACCEPT.test(headers.accept ?? '');
  }

  isDataSocket({ headers }: IncomingMessage, url: URL): boolean {
    const isHotReload =
      HOT_RELOAD_PATH.test(url.pathname) || HOT_RELOAD_PROTOCOL.test(headers['sec-websocket-protocol'] ?? '');
    return !isHotReload && this.isChosen(new URL(url.href.replace(/^http/, 'ws')));
  }

  isHotReloadGreeting(message: Buffer): boolean {
    return message.length < 32 && HOT_RELOAD_GREETING.test(message.toString());
  }

  /** The browser's own EventSource, as opposed to a script that reads the same stream with fetch. */
  async isEventSource({ headers }: IncomingMessage, url: URL): Promise<boolean> {
    return headers.accept === 'text/event-stream' && (await this.resourceTypeOf(url)) === 'eventsource';
  }

  /** A third party never gets a request twice, unless the user's `url` names it. */
  mayResend(url: URL): boolean {
    return this.options.matches !== undefined || this.appSite === siteOf(url);
  }

  marksOf(text: string): string[] {
    return this.options.marksOf?.(text) ?? [];
  }

  private isChosen(url: URL): boolean {
    return this.options.matches?.(url) ?? true;
  }

  private async resourceTypeOf(url: URL): Promise<string | undefined> {
    for (const ms of RESOURCE_TYPE_WAITS_MS) if (!this.resourceTypes.has(url.href)) await sleep(ms);
    return this.resourceTypes.get(url.href);
  }
}

function siteOf({ hostname }: URL): string {
  return getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
}

/** The path with its ids as parameters, so that the same endpoint has the same name in every run. */
export function endpointPath({ pathname }: URL): string {
  return pathname.replace(/(?<=\/)(?:\d+|(?=[^/]*\d)[^/]{8,})(?=\/|$)/g, ':id');
}
