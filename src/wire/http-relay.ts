import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { corsHeaders } from '../format/cors.js';
import { EventSplitter } from './event-splitter.js';
import type { Connection, Message, RequestFault } from './link.js';
import type { Write } from './recovery.js';
import { type Wiring, endToEndHeaders } from './wiring.js';
import { endpointPath } from './traffic.js';

// A GET that takes longer may be a long poll, which would never let the link look quiet.
const EXPECTED_READ_MS = 30;
const EXPECTED_WRITE_MS = 400;
// EventSource waits 3 s before it reconnects, unless its stream says otherwise. The server's own `retry` comes later, and wins.
const QUICK_RECONNECT = 'retry: 100\n';
// After a plain reset, Chromium would silently send the request again. This it reports as a network error.
const UNREADABLE_RESPONSE = 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n';

export async function relayHttp(
  wiring: Wiring,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  response.sendDate = false;
  const [body, isData] = await Promise.all([buffer(request), wiring.traffic.isData(request, url)]);
  const exchange = new Exchange(wiring, url, request, body, response);
  if (isData) exchange.carry(await wiring.traffic.isEventSource(request, url));
  else exchange.passThrough();
}

/** One request and its response. */
class Exchange implements Connection {
  readonly endpoint: string;
  private readonly write?: Write;
  private outgoing?: ClientRequest;
  private isStream = false;
  private isOver = false;

  constructor(
    private readonly wiring: Wiring,
    private readonly url: URL,
    private readonly request: IncomingMessage,
    private readonly body: Buffer,
    private readonly response: ServerResponse,
  ) {
    this.endpoint = `${request.method} ${endpointPath(url)}`;
    if (request.method === 'GET' || request.method === 'HEAD') return;
    this.write = {
      endpoint: this.endpoint,
      marks: wiring.traffic.marksOf(url.pathname + url.search + body.toString()),
    };
  }

  passThrough(): void {
    this.response.on('close', () => this.response.writableFinished || this.outgoing?.destroy());
    this.send(
      (answer) => {
        this.writeHead(answer);
        pipeline(answer, this.response, () => {});
      },
      () => this.failPage(),
    );
  }

  carry(isEventSource: boolean): void {
    const { link, traffic } = this.wiring;
    const message = { label: this.endpoint, body: this.body };
    if (link.isOffline) {
      link.noteLost('up', message, 'offline');
      link.observer?.touched('offline', this.endpoint);
      return this.kill();
    }
    link.register(this);
    link.requestKinds.add(this.write ? 'write' : 'read');
    this.response.on('close', () => this.onPageGone());
    const fault = link.spring(this, (trap) => {
      if (!('writesOnly' in trap) || (trap.writesOnly && !this.write)) return false;
      return trap.kind !== 'resend' || traffic.mayResend(this.url);
    }) as RequestFault | undefined;

    if (fault?.kind === 'httpError') {
      link.noteLost('up', message, 'httpError');
      return link.carry(this, 'down', () => this.answerWith(fault.status), {
        label: `${fault.status} ${this.endpoint}`,
      });
    }
    const opensStream = !this.write && this.request.headers.accept === 'text/event-stream';
    const ask = (onAnswer: (answer: IncomingMessage) => void): void =>
      link.carry(this, 'up', () => this.sendAwaited(onAnswer), message, opensStream);
    const relay = (answer: IncomingMessage): void => this.relayAnswer(answer, isEventSource);
    if (!fault) return ask(relay);
    ask((answer) => {
      link.noteLost('down', { label: `${answer.statusCode} ${this.endpoint}` }, fault.kind);
      answer.on('error', () => {}).resume();
      if (fault.kind === 'resend') ask(relay);
      else this.breakOff();
    });
  }

  kill(): void {
    if (this.isOver) return;
    if (!this.isStream) this.noteFailed();
    this.finish(true);
    this.failPage();
  }

  private sendAwaited(onAnswer: (answer: IncomingMessage) => void): void {
    const { awaited } = this.wiring;
    awaited.set(this, performance.now() + (this.write ? EXPECTED_WRITE_MS : EXPECTED_READ_MS));
    this.send(
      (answer) => {
        awaited.delete(this);
        onAnswer(answer);
      },
      () => this.breakOff(),
    );
    // The page may have given up while the request was held, but that was on its way by then.
    if (this.response.destroyed && !this.write) this.finish(false);
  }

  private send(onAnswer: (answer: IncomingMessage) => void, onError: () => void): void {
    const { url, request, body } = this;
    const { upstream } = this.wiring;
    const length = 'transfer-encoding' in request.headers ? ['Content-Length', String(body.length)] : [];
    const path = request.url!.replace(/^https?:\/\/[^/]*/, '');
    const outgoing = (this.outgoing = upstream.request(url, request.method, path, [
      ...endToEndHeaders(request.rawHeaders),
      ...length,
    ]));
    let isAnswered = false;
    outgoing.on('response', (answer) => {
      isAnswered = true;
      upstream.noteReached(url);
      onAnswer(answer);
    });
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      if (isAnswered || this.isOver || (this.response.destroyed && !this.write)) return;
      // The server closed an idle connection just as it was reused. Browsers try again, too.
      if (outgoing.reusedSocket && error.code === 'ECONNRESET') return this.send(onAnswer, onError);
      upstream.noteError(url, error);
      onError();
    });
    outgoing.end(body);
  }

  private relayAnswer(answer: IncomingMessage, isEventSource: boolean): void {
    const { link } = this.wiring;
    const { statusCode = 0, headers } = answer;
    const isPlain = !headers['content-encoding'];
    const isEvents = statusCode === 200 && !!headers['content-type']?.startsWith('text/event-stream');
    const reconnectsQuickly = isEventSource && isEvents && isPlain && !headers['content-length'];
    const label = isEvents ? 'event' : `${statusCode} ${this.endpoint}`;
    const down = (deliver: () => void, message?: Message): void => link.carry(this, 'down', deliver, message);
    const write = (bytes: Buffer, isFramed = false): void =>
      down(() => this.response.write(bytes), { label, body: isPlain ? bytes : undefined, isFramed });

    const isStream = isEvents && !this.write;
    const start = (): void => {
      if (this.response.destroyed) return this.finish(false);
      this.writeHead(answer);
      this.noteAnswered(statusCode, isStream);
      if (reconnectsQuickly) this.response.write(QUICK_RECONNECT);
    };
    link.carry(this, 'down', start, undefined, isStream);
    const events = isEvents && isPlain ? new EventSplitter(write) : undefined;
    let isEmpty = true;
    answer.on('data', (chunk: Buffer) => {
      // A byte order mark is one only at the very start, where our `retry` now is.
      const hasMark = isEmpty && reconnectsQuickly && chunk.toString('utf8', 0, 3) === '\ufeff';
      isEmpty = false;
      if (events) events.add(chunk.subarray(hasMark ? 3 : 0));
      else write(chunk);
    });
    answer.on('error', () => {
      events?.flush();
      this.breakOff();
    });
    answer.on('end', () => {
      events?.flush();
      const end = (): void => {
        this.finish(isEventSource);
        this.response.end();
      };
      down(end, isEmpty ? { label } : undefined);
    });
  }

  private noteAnswered(status: number, isStream: boolean): void {
    const { recovery } = this.wiring.link;
    this.isStream = isStream;
    if (status >= 500 || status === 429) return this.noteFailed();
    if (this.write) recovery.resent(this.write.marks, this.endpoint);
    else recovery.readAnswered(this.endpoint);
    if (isStream) recovery.streamOpened();
    if (status >= 400 && this.write) recovery.writeFailed(this.write, false);
  }

  private noteFailed(): void {
    const { recovery } = this.wiring.link;
    if (this.write) recovery.writeFailed(this.write);
    else recovery.readFailed(this.endpoint);
  }

  private answerWith(status: number): void {
    const cors = corsHeaders(this.request.headers.origin);
    this.noteAnswered(status, false);
    this.finish(false);
    this.response
      .writeHead(status, { 'content-type': 'text/plain', 'cache-control': 'no-store', ...cors })
      .end(`${status}\n`);
  }

  private writeHead({ statusCode = 502, statusMessage, rawHeaders }: IncomingMessage): void {
    this.response.writeHead(statusCode, statusMessage, endToEndHeaders(rawHeaders)).flushHeaders();
  }

  /** The page gets a network error, after all that is on its way down. */
  private breakOff(): void {
    this.wiring.awaited.delete(this);
    this.wiring.link.carry(this, 'down', () => this.kill());
  }

  private failPage(): void {
    const { headersSent, socket } = this.response;
    if (headersSent) socket?.destroySoon();
    else socket?.end(UNREADABLE_RESPONSE);
  }

  /** A write that is still on its way goes on to the server. Anything else ends with the page's interest in it. */
  private onPageGone(): void {
    if (this.isOver) return;
    if (this.write && !this.response.headersSent) this.wiring.link.recovery.writeFailed(this.write, false);
    else if (this.outgoing) this.finish(false);
  }

  private finish(wasLost: boolean): void {
    if (this.isOver) return;
    this.isOver = true;
    const { link, awaited } = this.wiring;
    if (this.isStream) link.recovery.streamClosed(wasLost);
    link.unregister(this);
    awaited.delete(this);
    // Once its response has ended, this leaves the socket to the agent.
    this.outgoing?.destroy();
  }
}
