import type { Page, Request, Response, WebSocket } from '@playwright/test';
import { endpointOf, isDataType } from '../tape/catalogue.js';
import type { Warn } from '../warn.js';

type Asked = Parameters<typeof endpointOf>[0] & { url: string };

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
      if (this.tickOff(request) || !matches(new URL(request.url))) return;
      warn(
        `${endpointOf(request)} was not recorded: it began before it could be watched, as a new worker's first request can.`,
      );
    };
    const started = new WeakMap<Request, Asked>();
    const onRequest = (request: Request): void => {
      if (isDataType(request.resourceType()) && request.url().startsWith('http') && !request.redirectedFrom())
        started.set(request, { kind: 'http', method: request.method(), url: request.url() });
    };
    const endWith = (request: Request, act: (asked: Asked) => unknown): void => {
      const asked = started.get(request);
      if (asked && started.delete(request)) act(asked);
    };
    // By its response, our session has heard of a request if it ever will.
    const onResponse = (response: Response): void => endWith(response.request(), check);
    const onFailure = (request: Request): void => endWith(request, (asked) => this.tickOff(asked));
    const onSocket = (socket: WebSocket): void => check({ kind: 'websocket', url: socket.url() });
    page.on('request', onRequest).on('response', onResponse).on('requestfailed', onFailure).on('websocket', onSocket);
    return () => {
      page.off('request', onRequest).off('response', onResponse);
      page.off('requestfailed', onFailure).off('websocket', onSocket);
    };
  }

  /** False if no such request was seen. */
  private tickOff(request: Asked): boolean {
    const endpoint = endpointOf(request);
    const seen = this.seen.get(endpoint) ?? 0;
    if (seen > 1) this.seen.set(endpoint, seen - 1);
    else this.seen.delete(endpoint);
    return seen > 0;
  }
}
