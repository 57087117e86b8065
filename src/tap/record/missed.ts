import type { Page, Request, Response, WebSocket } from '@playwright/test';
import { endpointOf } from '../tape/catalogue.js';
import type { Warn } from '../warn.js';

type Asked = Parameters<typeof endpointOf>[0] & { url: string };

const DATA_TYPES = ['fetch', 'xhr', 'eventsource'];

/** Playwright can let a new worker run before our session watches it. It sees that worker's requests all the same. */
export class MissedRequests {
  /** By endpoint: how many requests our sessions have seen that Playwright has yet to tell of. */
  private readonly seen = new Map<string, number>();

  saw(request: Asked): void {
    const endpoint = endpointOf(request);
    this.seen.set(endpoint, (this.seen.get(endpoint) ?? 0) + 1);
  }

  /** Warns of each request that starts from now on, matches, and is not seen. Returns the way to stop. */
  watch(page: Page, matches: (url: URL) => boolean, warn: Warn): () => void {
    const check = (request: Asked): void => {
      const endpoint = endpointOf(request);
      const seen = this.seen.get(endpoint) ?? 0;
      if (seen > 1) this.seen.set(endpoint, seen - 1);
      else this.seen.delete(endpoint);
      if (seen === 0 && matches(new URL(request.url)))
        warn(`${endpoint} was not recorded: it began before it could be watched, as a new worker's first request can.`);
    };
    const started = new WeakMap<Request, Asked>();
    const onRequest = (request: Request): void => {
      if (DATA_TYPES.includes(request.resourceType()) && request.url().startsWith('http') && !request.redirectedFrom())
        started.set(request, { kind: 'http', method: request.method(), url: request.url() });
    };
    // By its response, our session has heard of a request if it ever will.
    const onResponse = (response: Response): void => {
      const request = started.get(response.request());
      if (request) check(request);
    };
    const onSocket = (socket: WebSocket): void => check({ kind: 'websocket', url: socket.url() });
    page.on('request', onRequest).on('response', onResponse).on('websocket', onSocket);
    return () => void page.off('request', onRequest).off('response', onResponse).off('websocket', onSocket);
  }
}
