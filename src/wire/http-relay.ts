import { corsHeaders } from '../format/cors.js';
import { codingsOf, decoded, encoding } from './content-coding.js';
import { EventSplitter } from './event-splitter.js';
import { type Answer, type Hop, type Outlet, pour } from './hop.js';
import type { Connection, Message, RequestFault } from './link.js';
import { withQuickReconnect } from './quick-reconnect.js';
import type { Write } from './recovery.js';
import { endpointPath } from './traffic.js';
import type { Wiring } from './wiring.js';

// A GET that takes longer may be a long poll, which would never let the link look quiet.
const EXPECTED_READ_MS = 30;
const EXPECTED_WRITE_MS = 400;

export async function relayHttp(wiring: Wiring, hop: Hop): Promise<void> {
  const kind = await wiring.traffic.kindOf(hop.request);
  const exchange = new Exchange(wiring, hop, kind === 'eventSource');
  await (kind === 'data' || kind === 'eventSource' ? exchange.carry() : exchange.passThrough(kind === 'unknown'));
}

/** One request and its response. */
class Exchange implements Connection {
  readonly endpoint: string;
  private readonly write?: Write;
  private readonly over = new AbortController();
  /** An answer that had to be seen to know that the request was for data. */
  private earlyAnswer?: Answer;
  /** Set once the page has the response's head. */
  private outlet?: Outlet;
  private isSent = false;
  private isStream = false;

  constructor(
    private readonly wiring: Wiring,
    private readonly hop: Hop,
    private readonly isEventSource: boolean,
  ) {
    const { method, url, body } = hop.request;
    this.endpoint = `${method} ${endpointPath(url)}`;
    if (method === 'GET' || method === 'HEAD') return;
    this.write = {
      endpoint: this.endpoint,
      marks: wiring.traffic.marksOf(url.pathname + url.search + body.toString()),
    };
  }

  async passThrough(mayBeData: boolean): Promise<void> {
    const { hop, over } = this;
    const hangUp = (): void => {
      if (!this.write || this.outlet || hop.hasGoneOut) over.abort();
    };
    if (hop.pageGone.aborted) hangUp();
    hop.pageGone.addEventListener('abort', hangUp);
    const answer = await this.send((outlet) => void pour(hop.request.upload!.pieces(), outlet)).catch(
      (error: unknown) => hop.fail(error),
    );
    if (!answer) return;
    if (mayBeData && this.wiring.traffic.turnsOutData(hop.request, answer)) {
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
    const mayResend = !!this.write && !upload && (traffic.isOwn(url) || (await upstream.isLocal(url)));
    const message = { label: this.endpoint, body };
    if (link.isOffline) {
      link.noteLost('up', message, 'offline');
      link.observer?.touched('offline', this.endpoint);
      return this.kill();
    }
    link.register(this);
    link.requestKinds.add(this.write ? 'write' : 'read');
    this.hop.pageGone.addEventListener('abort', () => this.onPageGone());
    const fault = link.spring(this, (trap) => {
      if (!('writesOnly' in trap) || (trap.writesOnly && !this.write)) return false;
      return trap.kind !== 'resend' || mayResend;
    }) as RequestFault | undefined;

    if (fault?.kind === 'httpError') {
      link.noteLost('up', message, 'httpError');
      return link.carry(this, 'down', () => this.answerWith(fault.status), {
        label: `${fault.status} ${this.endpoint}`,
      });
    }
    const opensStream = !this.write && headers.accept === 'text/event-stream';
    const ask = (onAnswer: (answer: Answer) => unknown): void =>
      link.carry(this, 'up', () => void this.sendAwaited(onAnswer), message, opensStream);
    const relay = (answer: Answer): Promise<void> => this.relayAnswer(answer);
    if (!fault) return ask(relay);
    ask((answer) => {
      link.noteLost('down', { label: `${answer.status} ${this.endpoint}` }, fault.kind);
      void pour(answer.body);
      if (fault.kind === 'resend') ask(relay);
      else this.breakOff();
    });
  }

  kill(cause?: unknown): void {
    if (this.isOver) return;
    if (!this.isStream) this.noteFailed();
    if (this.outlet) this.outlet.fail();
    else this.hop.fail(cause);
    this.finish(true);
  }

  private get isOver(): boolean {
    return this.over.signal.aborted;
  }

  private async sendAwaited(onAnswer: (answer: Answer) => unknown): Promise<void> {
    const { awaited } = this.wiring;
    awaited.set(this, performance.now() + (this.write ? EXPECTED_WRITE_MS : EXPECTED_READ_MS));
    this.isSent = true;
    if (this.hop.pageGone.aborted && !this.write) return this.finish(false);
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
    const { link, traffic } = this.wiring;
    const up = (deliver: () => void, message?: Message): void => link.carry(this, 'up', deliver, message);
    return pour(this.hop.request.upload!.pieces(), {
      write: (body) => {
        this.write?.marks.push(...traffic.marksOf(body.toString()));
        up(() => outlet.write(body), { label: this.endpoint, body });
      },
      drained: () => outlet.drained(),
      end: () => up(() => outlet.end()),
      fail: () => up(() => outlet.fail()),
    });
  }

  private relayAnswer(answer: Answer): Promise<void> {
    const { link, activity, isDisturbed } = this.wiring;
    const { status, headers } = answer;
    const isEvents = status === 200 && /^text\/event-stream/i.test(headers['content-type'] ?? '');
    // A fault on an event changes the body's length. With no fault, a declared one must stay.
    const mayChange = isEvents && (!headers['content-length'] || isDisturbed());
    const codings = mayChange ? codingsOf(headers['content-encoding']) : undefined;
    const isReadable = !!codings || !headers['content-encoding'];
    const label = isEvents ? 'event' : `${status} ${this.endpoint}`;
    const down = (deliver: () => void, message?: Message): void => link.carry(this, 'down', deliver, message);
    const write = (bytes: Buffer, isFramed = false): void =>
      down(() => this.outlet?.write(bytes), { label, body: isReadable ? bytes : undefined, isFramed });

    const isStream = isEvents && !this.write;
    const start = (): void => {
      if (this.hop.pageGone.aborted) return this.finish(false);
      const outlet = (codings ?? []).reduceRight(encoding, answer.relay({ mayChange: !!codings }));
      this.outlet = codings && this.isEventSource ? withQuickReconnect(outlet, isDisturbed) : outlet;
      this.noteAnswered(status, isStream);
    };
    link.carry(this, 'down', start, undefined, isStream);
    const events = codings && new EventSplitter(write);
    let isEmpty = true;
    return pour((codings ?? []).reduceRight<AsyncIterable<Buffer>>(decoded, answer.body), {
      write: (bytes) => {
        isEmpty = false;
        if (isStream) activity.noteHeard();
        if (events) events.add(bytes);
        else write(bytes);
      },
      drained: async () => this.outlet?.drained(),
      end: () => {
        events?.flush();
        const end = (): void => {
          if (!this.isOver) this.outlet?.end();
          this.finish(this.isEventSource);
        };
        down(end, isEmpty ? { label } : undefined);
      },
      fail: () => {
        events?.flush();
        this.breakOff();
      },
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
    const cors = corsHeaders(this.hop.request.headers.origin);
    this.noteAnswered(status, false);
    this.finish(false);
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
    const { link, isDisturbed } = this.wiring;
    if (this.write && !this.outlet) {
      link.recovery.writeFailed(this.write, false);
      if (this.hop.hasGoneOut && !isDisturbed()) this.finish(false);
    } else if (this.isSent) this.finish(false);
  }

  private finish(wasLost: boolean): void {
    if (this.isOver) return;
    const { link, awaited } = this.wiring;
    if (this.isStream) link.recovery.streamClosed(wasLost);
    link.unregister(this);
    awaited.delete(this);
    // Once its response has ended, this leaves the connection to the next request.
    this.over.abort();
  }
}
