import type { Page } from '@playwright/test';
import { HarnessError, SetupError } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { within } from '../../browser/callback.js';
import { type Session, hasDocument, watchSessions } from '../../browser/sessions.js';
import { type TapeEnd, lowerCased } from '../../format/tape.js';
import { Feed } from '../feed.js';
import { type Unseen, findUnseen } from '../late-worker.js';
import { noop } from '../noop.js';
import { Signal } from '../signal.js';
import { endpointOf, isDataType, normalizedPath } from '../tape/catalogue.js';
import { Capture } from './capture.js';
import { ServiceWorkerRequests } from './service-worker-requests.js';
import { watchWebSockets } from './websockets.js';

const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;

// A synchronous XHR blocks the thread that would arm its capture.
const MAX_HOLD_MS = 1000;
const BROWSER_HEADER = /^(sec-|user-agent$|accept-(encoding|language)$|referer$|origin$)/;

export interface RecorderOptions {
  matches: (url: URL) => boolean;
  /** For all bodies together. Past it, recording stops. */
  maxBytes?: number;
  /** Called as each request starts. Its feed then fills, live. */
  onFeed?(feed: Feed): void;
}

interface Exchange {
  feed: Feed;
  capture: Capture;
  session: Session;
  frameId: string | undefined;
  loaderId: string;
  msAt(timestamp: number): number;
}

/** Watches a page's data traffic over CDP. It sends and changes no request, and its only script listens for WebSockets that close. */
export class Recorder {
  /** In the order of their requests. */
  readonly feeds = new Set<Feed>();
  /** Notified whenever a feed starts, grows or ends. */
  readonly changed = new Signal();
  /** Why a feed is not all that the page got. Such a feed ends as `reset`, and must not be saved. */
  readonly gaps = new Map<Feed, Error>();
  /** The feeds of an `EventSource`, which has no end of its own. */
  readonly eventSources = new WeakSet<Feed>();
  /** The endpoints that did not match, for messages. */
  readonly passedOver = new Set<string>();
  /** Set once the limit has stopped the recording. */
  overflow: Error | undefined;
  /** Set if a request began before it could be watched, so that the feeds are not all that the page got. */
  unseen: Error | undefined;
  /** Resolves when `unseen` holds for all workers so far. */
  searched = Promise.resolve();
  isStopped = false;
  private readonly exchanges = new Map<string, Exchange>();
  private readonly sizes = new Map<Feed, number>();
  private readonly unseenAt = new Map<string, Error>();
  private readonly workerRequests = new ServiceWorkerRequests();
  private bytes = 0;
  private detach = async (): Promise<void> => {};

  private constructor(private readonly options: RecorderOptions) {}

  static async start(page: Page, options: RecorderOptions): Promise<Recorder> {
    const recorder = new Recorder(options);
    recorder.detach = await watchSessions(page, (session) => recorder.watch(session));
    return recorder;
  }

  /** The requests of service workers that become feeds if their answers show them to be data of their own. */
  get undecided(): Feed[] {
    return [...this.exchanges]
      .filter(([id, { feed }]) => !feed.hasHead && this.workerRequests.isOwn(id))
      .map(([, { feed }]) => feed);
  }

  /** Drops a feed, whose bytes then no longer count against the limit. */
  forget(feed: Feed): void {
    this.bytes -= this.sizes.get(feed) ?? 0;
    for (const holder of [this.feeds, this.sizes, this.gaps]) holder.delete(feed);
  }

  /** The gap in a feed so far, also while it is open. */
  gapIn(feed: Feed): Error | undefined {
    const missing = [...this.exchanges.values()].find((each) => each.feed === feed)?.capture.missing('open');
    return (
      this.gaps.get(feed) ??
      this.unseenAt.get(normalizedPath(feed.stream.url!)) ??
      (missing ? gapError(feed, missing) : undefined)
    );
  }

  /** What was recorded stays. Streams that are still going end as `open`. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await this.detach();
    this.changed.notify();
  }

  private async watch(session: Session): Promise<unknown> {
    this.workerRequests.watch(session);
    this.watchHttp(session);
    const sockets = watchWebSockets(session, {
      open: (url) => this.list(this.feedFor({ kind: 'websocket', url })),
      grew: (feed, bytes) => this.grew(feed, bytes),
      lost: () => this.lost(),
      missedClose: (feed) => this.gaps.set(feed, missedCloseError(feed)),
    });
    const ready = Promise.all([
      sockets,
      session.send('Network.enable'),
      hasDocument(session) && session.send('Page.enable'),
      // A dedicated worker's requests pause in its page's session.
      session.type !== 'worker' && session.send('Fetch.enable', { patterns: [{ resourceType: 'XHR' }] }),
    ]);
    this.searched = Promise.all([this.searched, findUnseen(session, (request) => this.noteUnseen(request))]).then(noop);
    return ready;
  }

  private watchHttp(session: Session): void {
    session.on('Network.requestWillBeSent', ({ requestId, request, type, timestamp, frameId, loaderId, ...rest }) => {
      if (rest.redirectResponse || !isDataType(type ?? '') || !request.url.startsWith('http')) return;
      const { method, url, postData: requestBody } = request;
      const feed = this.feedFor({
        kind: 'http',
        method,
        url,
        requestHeaders: appHeaders(request.headers),
        requestBody,
      });
      if (!feed) return;
      // Whether a service worker asks for itself is known by the time of the answer.
      if (session.type !== 'service_worker') this.list(feed);
      if (type === 'EventSource') this.eventSources.add(feed);
      const msAt = (later: number): number => Math.max(0, Math.round((later - timestamp) * 10_000) / 10);
      const capture = new Capture(session, requestId, feed);
      this.exchanges.set(requestId, { feed, capture, session, frameId, loaderId, msAt });
      this.changed.notify();
    });
    session.on('Fetch.requestPaused', ({ requestId, networkId = '', request }) => {
      void this.armed(networkId, request)
        .finally(() => session.send('Fetch.continueRequest', { requestId }))
        .catch(noop);
    });
    session.on('Network.responseReceivedExtraInfo', ({ requestId, headers }) => {
      const cookies = lowerCased(headers)['set-cookie'];
      const stream = this.exchanges.get(requestId)?.feed.stream;
      if (stream && cookies) stream.headers['set-cookie'] = cookies;
    });
    session.on('Network.responseReceived', ({ requestId, response, timestamp }) => {
      const exchange = this.exchanges.get(requestId);
      if (exchange && session.type === 'service_worker') {
        if (this.workerRequests.isOwn(requestId, response.mimeType)) this.list(exchange.feed);
        else return (this.exchanges.delete(requestId), this.changed.notify());
      }
      const headers = { ...lowerCased(response.headers), ...exchange?.feed.stream.headers };
      exchange?.feed.head(response.status, headers, exchange.msAt(timestamp));
    });
    session.on('Network.dataReceived', ({ requestId, dataLength, encodedDataLength, data, timestamp }) => {
      const exchange = this.exchanges.get(requestId);
      if (exchange && this.grew(exchange.feed, dataLength))
        exchange.capture.add(exchange.msAt(timestamp), dataLength, encodedDataLength, data);
    });
    session.on('Network.loadingFinished', ({ requestId, timestamp }) =>
      this.finish(requestId, { how: 'complete' }, timestamp),
    );
    session.on('Network.loadingFailed', ({ requestId, canceled, timestamp }) => {
      const exchange = this.exchanges.get(requestId);
      if (session.type === 'service_worker' && exchange?.feed.hasHead === false && this.workerRequests.isOwn(requestId))
        this.list(exchange.feed);
      const finish = (): void => this.finish(requestId, { how: canceled ? 'closed' : 'reset' }, timestamp);
      const isInFrame = hasDocument(session) && (session.parent || exchange?.frameId !== session.targetId);
      // A frame that goes cancels its requests first, and is reported gone right after.
      if (exchange && canceled && isInFrame) session.send('Runtime.evaluate', { expression: '0' }).then(finish, noop);
      else finish();
    });
    // A document takes the frames in it along.
    session.on('Page.frameNavigated', ({ frame }) =>
      this.abandon(
        (exchange) =>
          exchange.loaderId !== frame.loaderId &&
          (exchange.frameId === frame.id || (exchange.session === session && frame.id === session.targetId)),
      ),
    );
    session.on('Page.frameDetached', ({ frameId }) =>
      this.abandon((exchange) => exchange.session === session && exchange.frameId === frameId),
    );
    void session.closed.then(() => this.abandon((exchange) => exchange.session === session));
  }

  /** A request waits for this, or an instant response would be over before its capture began. */
  private async armed(id: string, request: { url: string; headers: Record<string, string> }): Promise<void> {
    const headers = appHeaders(request.headers);
    if (!id || headers['access-control-request-method']) return;
    // A route or a replay may have changed the URL since the page asked.
    if (!this.exchanges.has(id) && !this.options.matches(new URL(request.url))) return;
    await this.changed.until(() => this.exchanges.has(id) || this.isStopped, MAX_HOLD_MS);
    const exchange = this.exchanges.get(id);
    if (!exchange) return;
    // Cookies are only known here. Redaction needs them, to find their echoes.
    Object.assign(exchange.feed.stream.requestHeaders!, headers);
    await within(MAX_HOLD_MS, exchange.capture.armed);
  }

  private feedFor(request: Parameters<typeof Feed.awaiting>[0] & { url: string }): Feed | undefined {
    if (this.isStopped) return undefined;
    if (!this.options.matches(new URL(request.url))) return void this.passedOver.add(endpointOf(request));
    return Feed.awaiting(request);
  }

  private list(feed: Feed | undefined): Feed | undefined {
    if (!feed) return undefined;
    this.feeds.add(feed);
    void feed.changed.until(() => (this.changed.notify(), feed.hasEnded));
    this.options.onFeed?.(feed);
    return feed;
  }

  private grew(feed: Feed, bytes: number): boolean {
    if (this.overflow || !this.feeds.has(feed)) return false;
    const { maxBytes = DEFAULT_MAX_BYTES } = this.options;
    this.sizes.set(feed, (this.sizes.get(feed) ?? 0) + bytes);
    if ((this.bytes += bytes) <= maxBytes) return true;
    this.overflow = new SetupError(
      `Recording stopped in ${endpointOf(feed.stream)}: it went past the limit of ${count(maxBytes, 'byte')}. Narrow "url", or raise "maxBytes" of tap.record.`,
    );
    void this.stop();
    return false;
  }

  private noteUnseen({ url }: Unseen): void {
    if (url && !this.options.matches(new URL(url))) return;
    const error = new HarnessError(
      `The recording ${url ? `lacks a request to ${normalizedPath(url)}` : 'may lack a request'}: a shared worker ran before it could be watched. Load the worker from an http(s) URL, or start it before the recording.`,
    );
    this.unseen ??= error;
    if (url) this.unseenAt.set(normalizedPath(url), error);
    this.changed.notify();
  }

  /** How a stream ends that is no longer seen: we have stopped looking, or its page, frame or worker has gone. */
  private lost(): Omit<TapeEnd, 'ms'> {
    return this.isStopped ? { how: 'open' } : { how: 'closed', closedBy: 'unload' };
  }

  private finish(requestId: string, ending: Omit<TapeEnd, 'ms'>, timestamp?: number): void {
    const exchange = this.exchanges.get(requestId);
    if (!exchange) return;
    this.exchanges.delete(requestId);
    if (!this.feeds.has(exchange.feed)) return this.changed.notify();
    const { feed, capture } = exchange;
    void capture.finish({ ...ending, ms: timestamp ? exchange.msAt(timestamp) : 0 }, (missing) =>
      this.gaps.set(feed, gapError(feed, missing)),
    );
  }

  private abandon(isGone: (exchange: Exchange) => boolean): void {
    for (const [requestId, exchange] of this.exchanges) if (isGone(exchange)) this.finish(requestId, this.lost());
  }
}

function appHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(lowerCased(headers)).filter(([name]) => !BROWSER_HEADER.test(name)));
}

function missedCloseError(feed: Feed): Error {
  return new HarnessError(
    `The recording of ${endpointOf(feed.stream)} lacks how it was closed: the app made the socket out of our sight. Start the recording before the page loads.`,
  );
}

function gapError(feed: Feed, missing: string): Error {
  return new HarnessError(
    `The recording of ${endpointOf(feed.stream)} has a gap: ${missing}. Chromium hides some bodies, such as one that the page takes with blob(). Leave it out with "url".`,
  );
}
