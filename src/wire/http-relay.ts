import { corsHeaders } from '../base/cors.js';
import { codingsOf, decoded, encoding, pieceReader } from './content-coding.js';
import { EventSplitter } from './event-splitter.js';
import { type Answer, type Hop, OVER, type Outlet, pour } from './hop.js';
import type { RequestFault } from './link.js';
import type { Closer, Connection, Message } from './observer.js';
import { withQuickReconnect } from './quick-reconnect.js';
import { type RequestKind, endpointPath } from './traffic.js';
import type { Wiring } from './wiring.js';

// A GET that takes longer may be a long poll, which would never let the link look quiet.
const EXPECTED_READ_MS = 30;
const EXPECTED_WRITE_MS = 400;

export async function relayHttp(wiring: Wiring, hop: Hop): Promise<void> {
  const kind = await wiring.traffic.kindOf(hop.request);
  const exchange = new Exchange(wiring, hop, kind);
  await (kind === 'spared' || kind === 'unknown' ? exchange.passThrough() : exchange.carry());
}

/** One request and its response. */
class Exchange implements Connection {
  readonly endpoint: string;
  private readonly isWrite: boolean;
  private readonly over = new AbortController();
  /** An answer that had to be seen to know that the request was for data. */
  private earlyAnswer?: Answer;
  /** Set once the page has the response's head. */
  private outlet?: Outlet;
  private isSent = false;

  constructor(
    private readonly wiring: Wiring,
    private readonly hop: Hop,
    private readonly kind: RequestKind,
  ) {
    const { method, url } = hop.request;
    this.endpoint = `${method} ${endpointPath(url)}`;
    this.isWrite = method !== 'GET' && method !== 'HEAD';
  }

  async passThrough(): Promise<void> {
    const { hop, over } = this;
    const hangUp = (): void => {
      if (!this.isWrite || this.outlet || hop.hasGoneOut) over.abort(OVER);
    };
    if (hop.pageGone.aborted) hangUp();
    hop.pageGone.addEventListener('abort', hangUp);
    const answer = await this.send((outlet) => void pour(hop.request.upload!.pieces(), outlet)).catch(
      (error: unknown) => hop.fail(error),
    );
    if (!answer) return;
    if (this.kind === 'unknown' && this.wiring.traffic.turnsOutData(hop.request, answer)) {
      hop.pageGone.removeEventListener('abort', hangUp);
      this.earlyAnswer = answer;
      return this.carry();
    }
    this.outlet = answer.relay();
    if (hop.pageGone.aborted) hangUp();
    await pour(answer.body, this.outlet);
  }

  async carry(): Promise<void> {
    const { link, traffic, upstream } = this.wiring;
    const { url, headers, body, upload } = this.hop.request;
    // No browser or proxy can send a streamed body again. No third party is on this machine.
    const mayResend = this.isWrite && !upload && (traffic.isOwn(url) || (await upstream.isLocal(url)));
    const message = { label: this.endpoint, body };
    const kind = this.kind === 'beacon' ? 'beacon' : this.isWrite ? 'write' : 'read';
    link.noteBegan(this, { kind, url, isOwn: traffic.isOwn(url), body });
    if (link.isOffline) {
      link.noteLost(this, 'up', message, link.disconnections[0]!);
      for (const cause of link.disconnections) link.observer?.touched(cause, this);
      return this.kill();
    }
    link.register(this);
    if (this.hop.pageGone.aborted) link.noteEnded(this, 'page');
    this.hop.pageGone.addEventListener('abort', () => this.onPageGone());
    const fault = link.spring(this, (trap) => {
      if (!('writesOnly' in trap) || (trap.writesOnly && !this.isWrite)) return false;
      return trap.kind !== 'resend' || mayResend;
    }) as RequestFault | undefined;

    if (fault?.kind === 'httpError') {
      link.noteLost(this, 'up', message, 'httpError');
      return link.carry(this, 'down', () => this.answerWith(fault.status), {
        label: `${fault.status} ${this.endpoint}`,
      });
    }
    const opensStream = (!this.isWrite && headers.accept === 'text/event-stream') || link.hasStreamed(this.endpoint);
    const ask = (onAnswer: (answer: Answer) => unknown): void =>
      link.carry(this, 'up', () => void this.sendAwaited(onAnswer), message, opensStream);
    const relay = (answer: Answer): Promise<void> => this.relayAnswer(answer);
    if (!fault) return ask(relay);
    ask((answer) => {
      link.noteLost(this, 'down', { label: `${answer.status} ${this.endpoint}` }, fault.kind);
      void pour(answer.body);
      if (fault.kind === 'resend') ask(relay);
      else this.breakOff();
    });
  }

  kill(cause?: unknown): void {
    if (this.isOver) return;
    if (this.outlet) this.outlet.fail();
    else this.hop.fail(cause);
    this.finish('network');
  }

  private get isOver(): boolean {
    return this.over.signal.aborted;
  }

  private async sendAwaited(onAnswer: (answer: Answer) => unknown): Promise<void> {
    const { awaited, clock } = this.wiring;
    awaited.set(this, clock.now() + (this.isWrite ? EXPECTED_WRITE_MS : EXPECTED_READ_MS));
    this.isSent = true;
    if (this.hop.pageGone.aborted && !this.isWrite) return this.finish('page');
    const answer =
      this.earlyAnswer ??
      (await this.send((outlet) => void this.relayUpload(outlet)).catch((error: unknown) => this.breakOff(error)));
    awaited.delete(this);
    if (answer && !this.isOver) onAnswer(answer);
  }

  private async send(onUpload: (outlet: Outlet) => void): Promise<Answer> {
    const { upstream } = this.wiring;
    const { url } = this.hop.request;
    try {
      const answer = await this.hop.send(this.over.signal, onUpload);
      upstream.noteReached(url);
      return answer;
    } catch (error) {
      if (!this.isOver) upstream.noteError(url, error);
      throw error;
    }
  }

  private relayUpload(outlet: Outlet): Promise<void> {
    const { link } = this.wiring;
    const up = (deliver: () => void, message?: Message): void => link.carry(this, 'up', deliver, message);
    return pour(this.hop.request.upload!.pieces(), {
      write: (body) => {
        up(() => outlet.write(body), { label: this.endpoint, body });
      },
      drained: () => outlet.drained(),
      end: () => up(() => outlet.end()),
      fail: () => up(() => outlet.fail()),
    });
  }

  private relayAnswer(answer: Answer): Promise<void> {
    const { link, activity, clock } = this.wiring;
    const { status, headers } = answer;
    const isEvents = status === 200 && /^text\/event-stream/i.test(headers['content-type'] ?? '');
    // A fault on an event changes the body's length. With no fault, a declared one must stay.
    const mayChange = isEvents && (!headers['content-length'] || link.isDisturbed);
    const codings = mayChange ? codingsOf(headers['content-encoding']) : undefined;
    const read = pieceReader(codings ? undefined : headers['content-encoding']);
    const label = isEvents ? 'event' : `${status} ${this.endpoint}`;
    const down = (deliver: () => void, message?: Message): void => link.carry(this, 'down', deliver, message);
    const write = (bytes: Buffer, isFramed = false): void =>
      down(() => this.outlet?.write(bytes), { label, body: read(bytes), isFramed });

    const start = (): void => {
      if (this.hop.pageGone.aborted) return this.finish('page');
      const outlet = (codings ?? []).reduceRight(encoding, answer.relay({ mayChange: !!codings }));
      this.outlet =
        codings && this.kind === 'eventSource' ? withQuickReconnect(outlet, () => link.isDisturbed) : outlet;
      link.noteAnswered(this, status, isEvents);
    };
    link.carry(this, 'down', start, undefined, isEvents && !this.isWrite);
    const events = codings && new EventSplitter(clock, write);
    let isEmpty = true;
    return pour((codings ?? []).reduceRight<AsyncIterable<Buffer>>(decoded, answer.body), {
      write: (bytes) => {
        isEmpty = false;
        if (isEvents) activity.noteHeard();
        if (events) events.add(bytes);
        else write(bytes);
      },
      drained: async () => this.outlet?.drained(),
      end: () => {
        events?.flush();
        const end = (): void => {
          if (!this.isOver) this.outlet?.end();
          this.finish('server');
        };
        down(end, isEmpty ? { label } : undefined);
      },
      fail: () => {
        events?.flush();
        this.breakOff();
      },
    });
  }

  private answerWith(status: number): void {
    const cors = corsHeaders(this.hop.request.headers.origin);
    this.wiring.link.noteAnswered(this, status, false);
    this.finish('server');
    this.hop.reply(status, { 'content-type': 'text/plain', 'cache-control': 'no-store', ...cors }, `${status}\n`);
  }

  /** The page gets a network error, after all that is on its way down. */
  private breakOff(cause?: unknown): void {
    this.wiring.awaited.delete(this);
    this.wiring.link.carry(this, 'down', () => this.kill(cause));
  }

  /**
   * The server sees the page hang up, but a write that is still on its way goes on to it. Under a fault, the write
   * also gets its answer, for which the checks then wait.
   */
  private onPageGone(): void {
    if (this.isOver) return;
    const { link } = this.wiring;
    link.noteEnded(this, 'page');
    const isDone = this.isWrite && !this.outlet ? this.hop.hasGoneOut && !link.isDisturbed : this.isSent;
    if (isDone) this.finish('page');
  }

  private finish(by: Closer): void {
    if (this.isOver) return;
    const { link, awaited } = this.wiring;
    link.noteEnded(this, by);
    link.unregister(this);
    awaited.delete(this);
    // Once its response has ended, this leaves the connection to the next request.
    this.over.abort(OVER);
  }
}
