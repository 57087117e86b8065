import { setTimeout as sleep } from 'node:timers/promises';
import { getDomain } from 'tldts';
import type { Answer, Headers, PageRequest } from './hop.js';

export interface TrafficOptions {
  /** The user's `url` option. */
  matches?: (url: URL) => boolean;
}

/** With `unknown`, only the answer tells whether a fetch is for data or for a part of the app. */
export type RequestKind = 'data' | 'eventSource' | 'beacon' | 'spared' | 'unknown';

// Pages have no other way to load these than to fetch them.
const FETCHED_ASSET_PATH = /\.(?:wasm|woff2?|ttf|otf)$/;
// A service worker also fetches these, to keep them or to hand them to a page.
const ASSET_PATH = /\.(?:[cm]?js|css|map|html|png|jpe?g|gif|svg|webp|avif|ico)$/;
const ASSET_TYPE = /^(?:text\/(?:html|css)|image\/|font\/|[^;]*(?:javascript|ecmascript|wasm|font|octet-stream))/i;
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
  /** What pages have asked for. `unclaimed` counts those of a URL's requests that the proxy has yet to ask about. */
  private readonly pageRequests = new Map<string, { resourceType: string; unclaimed: number }>();
  /** URLs whose answers have shown them to be data. */
  private readonly dataUrls = new Set<string>();
  private readonly serviceWorkerUrls = new Set<string>();
  /** For each endpoint that pages have posted to, whether they did so only with beacons. */
  private readonly takesOnlyBeacons = new Map<string, boolean>();
  private appSite?: string;
  /** The first that `matches` threw. */
  matchError?: { error: unknown };

  constructor(private readonly options: TrafficOptions) {}

  get hasServiceWorker(): boolean {
    return this.serviceWorkerUrls.size > 0;
  }

  /** The page that a tab shows. One that it only passed through, such as a login provider's, is not the app. */
  noteAppPage(url: string): void {
    if (url.startsWith('http')) this.appSite = siteOf(new URL(url));
  }

  notePageRequest(method: string, url: string, resourceType: string): void {
    const { pageRequests, takesOnlyBeacons } = this;
    if (method === 'POST') {
      const endpoint = endpointOf(new URL(url));
      takesOnlyBeacons.set(endpoint, resourceType === 'ping' && takesOnlyBeacons.get(endpoint) !== false);
    }
    if (pageRequests.size === MAX_REMEMBERED_URLS) pageRequests.delete(pageRequests.keys().next().value!);
    pageRequests.set(url, { resourceType, unclaimed: (pageRequests.get(url)?.unclaimed ?? 0) + 1 });
  }

  async kindOf({ method, url, headers }: PageRequest): Promise<RequestKind> {
    const { accept = '', referer = '', 'sec-fetch-dest': destination } = headers;
    if (headers['service-worker'] === 'script') this.serviceWorkerUrls.add(url.href);
    const isPreflight = method === 'OPTIONS' && 'access-control-request-method' in headers;
    const isHotReload = HOT_RELOAD_PATH.test(url.pathname) || accept === 'text/x-vite-ping';
    if (isPreflight || isHotReload || 'sec-purpose' in headers || !this.isChosen(url)) return 'spared';
    // Browsers send this header only to secure origins, of which loopback is one.
    if (destination && destination !== 'empty') return 'spared';

    const isGet = method === 'GET';
    const hasAssetPath = isGet && ASSET_PATH.test(url.pathname);
    // What a service worker passes on for its page has lost its destination. What it asks for itself names it as referer.
    const mayBePassedOn =
      isGet && this.serviceWorkerUrls.size > 0 && (hasAssetPath || !this.serviceWorkerUrls.has(referer));
    const needsType = !destination || mayBePassedOn || accept === 'text/event-stream';
    const resourceType = needsType ? await this.resourceTypeOf(url) : 'fetch';
    if (resourceType === 'eventsource') return 'eventSource';
    if (resourceType ? !DATA_RESOURCE_TYPES.includes(resourceType) : ASSET_ACCEPT.test(accept)) return 'spared';
    if (method === 'POST' && (resourceType === 'ping' || this.looksLikeBeacon(url, headers))) return 'beacon';
    const mayBeAsset = (isGet && FETCHED_ASSET_PATH.test(url.pathname)) || (hasAssetPath && !resourceType);
    return mayBeAsset && !this.dataUrls.has(url.href) ? 'unknown' : 'data';
  }

  /** For a request of an `unknown` kind. An answer with no type, such as a 304, leaves it spared. */
  turnsOutData({ url }: PageRequest, { headers: { 'content-type': type } }: Answer): boolean {
    const isData = !!type && !ASSET_TYPE.test(type);
    if (isData) this.dataUrls.add(url.href);
    return isData;
  }

  isDataSocket({ url, headers }: PageRequest): boolean {
    const isHotReload =
      HOT_RELOAD_PATH.test(url.pathname) || HOT_RELOAD_PROTOCOL.test(headers['sec-websocket-protocol'] ?? '');
    return !isHotReload && this.isChosen(new URL(url.href.replace(/^http/, 'ws')));
  }

  isHotReloadGreeting(message: Buffer): boolean {
    return message.length < 32 && HOT_RELOAD_GREETING.test(message.toString());
  }

  /** Whether data traffic goes to the app's own site, or to one that the user's `url` names. */
  isOwn(url: URL): boolean {
    return this.options.matches !== undefined || this.appSite === siteOf(url);
  }

  /**
   * Waiting for its type would let a reload's first read overtake a beacon that was sent on unload. A beacon goes
   * without CORS, unless its body has a type such as JSON.
   */
  private looksLikeBeacon(url: URL, headers: Headers): boolean {
    return headers['sec-fetch-mode'] === 'no-cors' || !!this.takesOnlyBeacons.get(endpointOf(url));
  }

  private isChosen(url: URL): boolean {
    try {
      return this.options.matches?.(url) ?? true;
    } catch (error) {
      this.matchError ??= { error };
      return false;
    }
  }

  private async resourceTypeOf(url: URL): Promise<string | undefined> {
    for (const ms of RESOURCE_TYPE_WAITS_MS) if (!this.pageRequests.get(url.href)?.unclaimed) await sleep(ms);
    const known = this.pageRequests.get(url.href);
    if (known?.unclaimed) known.unclaimed--;
    return known?.resourceType;
  }
}

function endpointOf(url: URL): string {
  return url.origin + endpointPath(url);
}

function siteOf({ hostname }: URL): string {
  return getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
}

/** The path with its ids as parameters, so that the same endpoint has the same name in every run. */
export function endpointPath({ pathname }: URL): string {
  return pathname.replace(/(?<=\/)(?:\d+|[^/]*(?:\d{3}|[-_]\d+)|(?=[^/]*\d)[^/]{8,})(?=\/|$)/g, ':id');
}
