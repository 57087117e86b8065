import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Page, WebSocket } from '@playwright/test';
import { corsHeaders } from '../../format/cors.js';
import { loopbackUnreachable } from '../../format/errors.js';
import { lowerCased } from '../../format/tape.js';
import { noop } from '../noop.js';
import { type Session, watchSessions } from '../sessions.js';
import { endpointOf } from '../tape/catalogue.js';
import { type Warn, warnOnConsole } from '../warn.js';
import { type Listener, headersOf, listen } from './listener.js';
import { PageReader } from './page-reader.js';
import type { Play } from './play.js';
import type { Player } from './player.js';
import { HttpSink, type WebSocketSink, preflightHeaders } from './sinks.js';
import { redirectWebSockets } from './websocket-redirect.js';

// Chromium opens six connections to one origin, and one is kept free for a WebSocket's look-up.
const RESPONSES_PER_LISTENER = 5;
const SOCKET_READ_TIMEOUT_MS = 2000;

const OWN_PREFIX = '/.playwright-faults/';
const newPath = (): string => OWN_PREFIX + randomUUID();

/** Those that are running on each page, the oldest first. */
const interceptions = new WeakMap<Page, Interception[]>();

interface InterceptionOptions {
  /** A page on these reaches loopback with no permission, so the other pages of its context are given none. */
  localHosts?: RegExp;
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
  /** By the path that each was sent to. A reader counts messages here. */
  private readonly sockets = new Map<string, { url?: URL; reader: PageReader; gone: AbortController }>();
  private readonly socketPaths = new Map<string, string>();
  private readonly lookupPath = newPath();
  private detach = async (): Promise<void> => {};

  private constructor(
    private readonly player: Player,
    private readonly onPage: Interception[],
    private readonly localHosts: RegExp | undefined,
  ) {
    onPage.push(this);
  }

  static async start(page: Page, player: Player, options: InterceptionOptions = {}): Promise<Interception> {
    const { localHosts, warn = warnOnConsole } = options;
    if (!interceptions.has(page)) interceptions.set(page, []);
    const interception = new Interception(player, interceptions.get(page)!, localHosts);
    const { origin } = await interception.freeListener().ready;
    // Browsers and Playwright versions that do not know this permission do not need it.
    if (!localHosts) await page.context().grantPermissions(['local-network-access']).catch(noop);
    try {
      const detach = await watchSessions(page, (session) => interception.watch(session, origin));
      const onSocket = (socket: WebSocket): void => interception.warnIfEscaped(socket, warn);
      // A dead page reports no end of its requests, so their plays would wait for it.
      const onCrash = (): void => player.abortAll();
      page.on('websocket', onSocket).on('crash', onCrash);
      interception.detach = () => {
        page.off('websocket', onSocket).off('crash', onCrash);
        return detach();
      };
    } catch (error) {
      await interception.stop();
      throw error;
    }
    return interception;
  }

  async stop(): Promise<void> {
    if (this.onPage.includes(this)) this.onPage.splice(this.onPage.indexOf(this), 1);
    await this.detach();
    this.player.abortAll();
    await Promise.all(this.listeners.splice(0).map(async ({ ready }) => (await ready).close()));
  }

  private watch(session: Session, origin: string): Promise<unknown> {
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
      if (session.type !== 'service_worker') this.pageRequests.set(requestId, request.url);
    });
    session.on('Network.webSocketCreated', ({ requestId, url }) =>
      this.socketPaths.set(requestId, new URL(url).pathname),
    );
    session.on('Network.webSocketFrameReceived', ({ requestId }) =>
      this.sockets.get(this.socketPaths.get(requestId) ?? '')?.reader.saw(requestId, 1),
    );
    session.on('Network.webSocketClosed', ({ requestId }) => {
      const path = this.socketPaths.get(requestId) ?? '';
      this.sockets.get(path)?.gone.abort();
      this.sockets.delete(path);
      this.socketPaths.delete(requestId);
    });
    return Promise.all([
      // Only the counts are needed, so the browser need not keep bodies.
      session.send('Network.enable', { maxTotalBufferSize: 1, maxResourceBufferSize: 1 }),
      session.type !== 'worker' && session.send('Fetch.enable', { patterns: [{ resourceType: 'XHR' }] }),
      this.player.library.hasWebSockets && redirectWebSockets(session, origin + this.lookupPath, this.localHosts),
    ]);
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
    const [path, listener] = [newPath(), this.freeListener()];
    const exchange = { play, reader: new PageReader(play.gone, this.player.readTimeoutMs) };
    listener.plays.add(play);
    this.expected.set(path, exchange);
    // A service worker that passes a response on does not read it: the page does, under a request of its own.
    const passedOn = [...this.pageRequests].filter(
      ([id, its]) => session.type === 'service_worker' && its === sent.url && !this.readers.has(id),
    );
    const ids = [networkId, ...passedOn.slice(-1).map(([id]) => id)];
    for (const id of ids) this.readers.set(id, exchange);
    play.gone.addEventListener('abort', () => {
      listener.plays.delete(play);
      this.expected.delete(path);
      for (const id of ids) this.readers.delete(id);
    });
    const { origin } = await listener.ready;
    return session.send('Fetch.continueRequest', { requestId, url: origin + path }).catch(() => play.abort());
  }

  private claims(request: Parameters<Player['library']['claims']>[0]): boolean {
    if (request.url.pathname.startsWith(OWN_PREFIX)) return false;
    try {
      // As with `page.route`, the latest wins.
      const winner = this.onPage.findLast(({ player }) => player.library.claims(request));
      if (winner) return winner === this;
      this.passedOver.add(endpointOf({ ...request, url: request.url.href }));
    } catch (error) {
      // The user's predicate threw. The request must not stay paused for that.
      this.player.fail(error);
    }
    return false;
  }

  /** One that was redirected shows here under a path of ours, which is never claimed. */
  private warnIfEscaped(socket: WebSocket, warn: Warn): void {
    const request = { kind: 'websocket' as const, method: 'GET', url: new URL(socket.url()) };
    if (!this.player.library.hasWebSockets || !this.claims(request)) return;
    warn(
      `${endpointOf({ ...request, url: socket.url() })} went to the network: a new worker opened it before it could be watched, or the page was loaded before the replay began.`,
    );
  }

  private freeListener(): Interception['listeners'][number] {
    const free = this.listeners.find(({ plays }) => plays.size < RESPONSES_PER_LISTENER);
    if (free) return free;
    const ready = listen(0, {
      request: (request, response) => this.respond(request, response),
      upgrade: (request, sink) => this.upgrade(request, sink),
    });
    return this.listeners[this.listeners.push({ ready, plays: new Set() }) - 1]!;
  }

  private respond(request: IncomingMessage, response: ServerResponse): void {
    const [path = '', query = ''] = request.url!.split('?');
    if (path === this.lookupPath) return this.lookUp(new URLSearchParams(query).get('url') ?? '', request, response);
    const exchange = this.expected.get(path);
    if (!exchange) return void response.writeHead(404).end();
    this.expected.delete(path);
    const { play, reader } = exchange;
    request.resume().once('end', () => play.connect(new HttpSink(response, reader, play.request.headers.origin)));
  }

  /** Tells a page where to open a WebSocket instead, or nothing if it is not ours. */
  private lookUp(wanted: string, request: IncomingMessage, response: ServerResponse): void {
    response.writeHead(200, { ...corsHeaders(request.headers.origin), 'cache-control': 'no-store' });
    const url = URL.canParse(wanted) ? new URL(wanted) : undefined;
    if (!url || !this.claims({ kind: 'websocket', method: 'GET', url })) return void response.end();
    const path = newPath();
    const gone = new AbortController();
    this.sockets.set(path, { url, gone, reader: new PageReader(gone.signal, SOCKET_READ_TIMEOUT_MS) });
    response.end(`ws://127.0.0.1:${request.socket.localPort}${path}`);
  }

  private upgrade(request: IncomingMessage, sink: WebSocketSink): void {
    const socket = this.sockets.get(request.url!);
    const url = socket?.url;
    if (!url) return sink.destroy();
    delete socket.url;
    sink.reader = socket.reader;
    this.player.take({ kind: 'websocket', method: 'GET', url, headers: headersOf(request), body: '' }).connect(sink);
  }
}
