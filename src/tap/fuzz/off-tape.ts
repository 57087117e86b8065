import type { Page, Request, Response, WebSocket } from '@playwright/test';
import { endpointOf, isDataType } from '../tape/catalogue.js';
import { type Limits, Activity } from './activity.js';

/** An endpoint that the page asks again and again. */
export interface Loop {
  endpoint: string;
  activity: Activity;
}

// No app polls as fast as this on purpose.
const RAPID_MS = 250;
const HABIT_RETRIES = 3;

/**
 * The retries of one run at endpoints that are not on the tape. A request counts if it fails or follows the last at
 * once, so an app may fall back to polling.
 */
export class OffTapeRetries {
  /** When the last one came after a fault. */
  lastAt = -Infinity;
  private readonly askedAt = new Map<string, number>();
  private readonly beforeHarm = new Map<string, number>();
  private readonly afterHarm = new Map<string, Activity>();

  /** `habits` are the endpoints that are retried without faults too, as a blocked beacon is. Each run adds to them. */
  constructor(private readonly habits: Set<string>) {}

  note(endpoint: string, { hasFailed, isHarmed }: { hasFailed: boolean; isHarmed: boolean }, now: number): void {
    const isRapid = now - (this.askedAt.get(endpoint) ?? -Infinity) < RAPID_MS;
    this.askedAt.set(endpoint, now);
    if (!(hasFailed || isRapid) || this.habits.has(endpoint)) return;
    if (isHarmed) {
      const activity = this.afterHarm.get(endpoint) ?? new Activity();
      this.afterHarm.set(endpoint, activity);
      activity.noteRequest((this.lastAt = now));
    } else {
      const retries = (this.beforeHarm.get(endpoint) ?? 0) + 1;
      this.beforeHarm.set(endpoint, retries);
      if (retries >= HABIT_RETRIES) this.habits.add(endpoint);
    }
  }

  loop(limits: Limits): Loop | undefined {
    for (const [endpoint, activity] of this.afterHarm) if (activity.verdict(limits, 0)) return { endpoint, activity };
    return undefined;
  }
}

/** Tells of each of the page's requests for data, once it is known whether it failed. Gives the function that stops that. */
export function watchRequests(
  page: Page,
  tell: (endpoint: string, hasFailed: boolean, request?: Request) => void,
): () => void {
  function note(request: Request, hasFailed: boolean): void {
    if (!isDataType(request.resourceType())) return;
    tell(endpointOf({ kind: 'http', method: request.method(), url: request.url() }), hasFailed, request);
  }
  const onResponse = (response: Response): void => note(response.request(), response.status() >= 400);
  // The page gave that one up itself.
  const onFailure = (request: Request): unknown =>
    request.failure()?.errorText !== 'net::ERR_ABORTED' && note(request, true);
  const onSocket = (socket: WebSocket): unknown =>
    socket.once('socketerror', () => tell(endpointOf({ kind: 'websocket', url: socket.url() }), true));
  page.on('response', onResponse).on('requestfailed', onFailure).on('websocket', onSocket);
  return () => void page.off('response', onResponse).off('requestfailed', onFailure).off('websocket', onSocket);
}
