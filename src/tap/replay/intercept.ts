import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Page } from '@playwright/test';
import { SetupError, loopbackUnreachable } from '../../base/errors.js';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { type Session, watchSessions } from '../../browser/sessions.js';
import { lowerCased } from '../../format/tape.js';
import type { Injection } from '../inject.js';
import { noop } from '../noop.js';
import { endpointOf } from '../tape/catalogue.js';
import type { Warn } from '../warn.js';
import { watchEscapes } from './escapes.js';
import type { Address, StreamRequest } from './library.js';
import { type Listener, listen } from './listener.js';
import { PageReader } from './page-reader.js';
import { interceptSockets } from './page-sockets.js';
import type { Play } from './play.js';
import type { Player } from './player.js';
import { HttpSink, type Sink, preflightHeaders } from './sinks.js';
import type { SocketOrder } from './stand-in.js';

// Chromium opens six connections to one origin.
const RESPONSES_PER_LISTENER = 5;

const STOP_LIMIT_MS = 1000;
// A page's request may be reported this much later than the one that its service worker makes for it.
const PAGE_EVENT_LAG_MS = 500;
const OWN_PREFIX = '/.playwright-faults/';

/** Those that are running on each page, the oldest first. */
const interceptions = new WeakMap<Page, Interception[]>();

interface InterceptionOptions {
  /** Only pages on these get WebSockets. They reach loopback with no permission, so their context is given none. */
  localHosts?: RegExp;
  /** Told of a request that was for the tape and went to the network. By default that fails the replay. */
  warn?: Warn;
}

interface Paused {
  requestId: string;
  networkId?: string;
  request: { method: string; url: string; headers: Record<string, string>; postData?: string };
}

/**
 * Sends the requests that the player's library claims to a server on loopback, below the page's notice.
 * Each gets a path that works once and that no page is told, so no other page can read a stream.
 */
export class Interception {
  /** The endpoints that went to the network, for messages. */
  readonly passedOver = new Set<string>();
  private readonly listeners: { ready: Promise<Listener>; plays: Set<Play> }[] = [];
  private readonly expected = new Map<string, { play: Play; reader: PageReader }>();
  private readonly readers = new Map<string, { play: Play; reader: PageReader }>();
  /** The URL of each open request of a page. */
  private readonly pageRequests = new Map<string, string>();
  /** By URL, what a service worker has asked for before any page was heard to ask for it. */
  private readonly askedEarly = new Map<string, (pagesRequestId: string) => void>();
  private readonly standIns = new Set<Injection<SocketOrder>>();
  private searched = Promise.resolve();
  private readonly escapes = new Set<Error>();
  /** The sockets of other hosts' pages, which are meant to go to the network. */
  private readonly strangers = new Set<string>();
  private detach = async (): Promise<void> => {};

  private constructor(
    private readonly player: Player,
    private readonly onPage: Interception[],
    private readonly options: InterceptionOptions,
  ) {
    onPage.push(this);
  }

  static async start(page: Page, player: Player, options: InterceptionOptions = {}): Promise<Interception> {
    if (!interceptions.has(page)) interceptions.set(page, []);
    const interception = new Interception(player, interceptions.get(page)!, options);
    await interception.freeListener().ready;
    // Browsers and Playwright versions that do not know this permission do not need it.
    if (!options.localHosts) await page.context().grantPermissions(['local-network-access']).catch(noop);
    try {
      const detach = await watchSessions(page, (session) => interception.watch(session));
      // A dead page reports no end of its requests, so their plays would wait for it.
      const onCrash = (): void => player.abortAll();
      page.on('crash', onCrash);
      interception.detach = () => {
        page.off('crash', onCrash);
        return detach();
      };
    } catch (error) {
      await interception.stop();
      throw error;
    }
    return interception;
  }

  /** Throws if a request escaped, and nobody has been told. */
  async stop(): Promise<void> {
    await this.searched;
    if (this.onPage.includes(this)) this.onPage.splice(this.onPage.indexOf(this), 1);
    this.player.abortAll();
    // A busy page has to learn of the stop when it wakes, or its new sockets would wait for us for ever.
    const told = Promise.all([...this.standIns].map((standIns) => standIns.stop({ type: 'stop' })));
    const detached = told.then(() => this.detach());
    if ((await within(STOP_LIMIT_MS, told)) !== TIMED_OUT) await detached;
    this.player.abortAll();
    await Promise.all(this.listeners.splice(0).map(async ({ ready }) => (await ready).close()));
    const untold = this.player.misses.find((miss) => this.escapes.has(miss));
    this.escapes.clear();
    if (untold) throw untold;
  }

  private async watch(session: Session): Promise<unknown> {
    if (!this.onPage.includes(this)) return;
    session.on('Fetch.requestPaused', (paused) => void this.route(session, paused).catch(noop));
    session.on('Network.responseReceived', ({ requestId }) => this.readers.get(requestId)?.reader.sawHead());
    session.on('Network.dataReceived', ({ requestId, dataLength }) =>
      this.readers.get(requestId)?.reader.saw(requestId, dataLength),
    );
    session.on('Network.loadingFinished', ({ requestId }) => {
      this.pageRequests.delete(requestId);
      this.readers.get(requestId)?.reader.sawEnd();
    });
    session.on('Network.loadingFailed', ({ requestId, errorText }) => {
      this.pageRequests.delete(requestId);
      if (this.readers.has(requestId) && errorText === 'net::ERR_CONNECTION_REFUSED')
        this.player.fail(loopbackUnreachable('the server that replays the tape'));
      this.readers.get(requestId)?.play.abort();
    });
    session.on('Network.requestWillBeSent', ({ requestId, request }) => {
      if (session.type === 'service_worker') return;
      this.pageRequests.set(requestId, request.url);
      this.askedEarly.get(request.url)?.(requestId);
      this.askedEarly.delete(request.url);
    });
    const ready = Promise.all([
      // Only the counts are needed, so the browser need not keep bodies.
      session.send('Network.enable', { maxTotalBufferSize: 1, maxResourceBufferSize: 1 }),
      session.type !== 'worker' && session.send('Fetch.enable', { patterns: [{ resourceType: 'XHR' }] }),
      this.player.library.hasWebSockets && this.watchSockets(session),
    ]);
    const searched = watchEscapes(
      session,
      (request) => !this.strangers.has(request.url.href) && this.claims(request),
      this.player.library.hasWebSockets,
      (message) => this.noteEscape(message),
    );
    this.searched = Promise.all([this.searched, searched]).then(noop);
    return ready;
  }

  private watchSockets(session: Session): Promise<unknown> {
    const standIns = interceptSockets(session, (request, sink) => this.takeSocket(request, sink));
    this.standIns.add(standIns);
    void session.closed.then(() => this.standIns.delete(standIns));
    return standIns.ready;
  }

  private takeSocket(request: StreamRequest, sink: Sink): boolean {
    const { origin = '' } = request.headers;
    const isStranger = origin.startsWith('http') && this.options.localHosts?.test(new URL(origin).hostname) === false;
    if (isStranger) this.strangers.add(request.url.href);
    if (isStranger || !this.claims(request)) return false;
    this.player.take(request).connect(sink);
    return true;
  }

  private noteEscape(message: string): void {
    if (this.options.warn) return this.options.warn(message);
    const error = new SetupError(message);
    this.escapes.add(error);
    this.player.fail(error);
  }

  private async route(session: Session, { requestId, networkId = requestId, request: sent }: Paused): Promise<unknown> {
    const headers = lowerCased(sent.headers);
    const asked = sent.method === 'OPTIONS' ? headers['access-control-request-method'] : undefined;
    const url = new URL(sent.url);
    const request = { kind: 'http' as const, method: asked ?? sent.method, url, headers, body: sent.postData ?? '' };
    if (!this.claims(request)) return session.send('Fetch.continueRequest', { requestId });
    if (asked) {
      const answer = Object.entries(preflightHeaders(headers));
      const responseHeaders = answer.map(([name, value]) => ({ name, value }));
      return session.send('Fetch.fulfillRequest', { requestId, responseCode: 204, responseHeaders });
    }

    const play = this.player.take(request);
    const [path, listener] = [OWN_PREFIX + randomUUID(), this.freeListener()];
    const exchange = { play, reader: new PageReader(play.gone, this.player.readTimeoutMs) };
    listener.plays.add(play);
    this.expected.set(path, exchange);
    // A service worker that passes a response on does not read it: the page does, under a request of its own.
    const passedOn = [...this.pageRequests].filter(
      ([id, its]) => session.type === 'service_worker' && its === sent.url && !this.readers.has(id),
    );
    const ids = [networkId, ...passedOn.slice(-1).map(([id]) => id)];
    for (const id of ids) this.readers.set(id, exchange);
    if (session.type === 'service_worker' && passedOn.length === 0) {
      const follow = (id: string): void => {
        if (play.gone.aborted) return;
        ids.push(id);
        this.readers.set(id, exchange);
      };
      this.askedEarly.set(sent.url, follow);
      const forget = (): unknown => this.askedEarly.get(sent.url) === follow && this.askedEarly.delete(sent.url);
      setTimeout(forget, PAGE_EVENT_LAG_MS).unref();
    }
    play.gone.addEventListener('abort', () => {
      listener.plays.delete(play);
      this.expected.delete(path);
      for (const id of ids) this.readers.delete(id);
    });
    const { origin } = await listener.ready;
    return session.send('Fetch.continueRequest', { requestId, url: origin + path }).catch(() => play.abort());
  }

  private claims(request: Address): boolean {
    if (!this.onPage.includes(this) || request.url.pathname.startsWith(OWN_PREFIX)) return false;
    try {
      // As with `page.route`, the latest wins.
      const able = this.onPage.filter(({ player }) => request.kind === 'http' || player.library.hasWebSockets);
      const winner =
        able.findLast(({ player }) => player.library.claims(request)) ??
        able.findLast(({ player }) => player.library.catchesStray?.(request));
      if (winner) return winner === this;
      this.passedOver.add(endpointOf({ ...request, url: request.url.href }));
    } catch (error) {
      // The user's predicate threw. The request must not stay paused for that.
      this.player.fail(error);
    }
    return false;
  }

  private freeListener(): Interception['listeners'][number] {
    const free = this.listeners.find(({ plays }) => plays.size < RESPONSES_PER_LISTENER);
    if (free) return free;
    const ready = listen(0, { request: (request, response) => this.respond(request, response) });
    return this.listeners[this.listeners.push({ ready, plays: new Set() }) - 1]!;
  }

  private respond(request: IncomingMessage, response: ServerResponse): void {
    const [path = ''] = request.url!.split('?');
    const exchange = this.expected.get(path);
    if (!exchange) return void response.writeHead(404).end();
    this.expected.delete(path);
    const { play, reader } = exchange;
    buffer(request).then(
      (body) => play.connect(new HttpSink(response, reader, play.request.headers.origin, body)),
      () => play.abort(),
    );
  }
}
