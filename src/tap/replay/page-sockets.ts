import { setImmediate as nextTurn } from 'node:timers/promises';
import { within } from '../../browser/callback.js';
import type { Session } from '../../browser/sessions.js';
import { type CloseFrame, type TapeChunk, bufferOf } from '../../format/tape.js';
import { type Injection, type Realm, inject } from '../inject.js';
import { Signal } from '../signal.js';
import { PROTOCOL_HEADER } from '../tape/subprotocols.js';
import type { StreamRequest } from './library.js';
import { ABNORMAL_CLOSE, NORMAL_CLOSE, type Sink, chosenProtocol } from './sinks.js';
import {
  type SocketEvent,
  type SocketMessage,
  type SocketOrder,
  type SocketReport,
  standInForSockets,
} from './stand-in.js';

// A page that shows a dialog, or hangs, reads nothing.
const READ_TIMEOUT_MS = 2000;
// Waiting for each message of a burst would stretch it.
const MAX_UNREAD = 256;

/** Plays into the sink, and says so, if the socket is for the tape. */
type Claim = (request: StreamRequest, sink: Sink) => boolean;

/** Offers each new WebSocket of a session to `claim`. The others go to the network. */
export function interceptSockets(session: Session, claim: Claim): Injection<SocketOrder> {
  const sinks = new WeakMap<Realm<SocketOrder>, Map<number, StandInSink>>();

  function sinksOf(realm: Realm<SocketOrder>): Map<number, StandInSink> {
    if (sinks.has(realm)) return sinks.get(realm)!;
    const open = new Map<number, StandInSink>();
    realm.gone.addEventListener('abort', () => open.forEach((sink) => sink.leave()));
    sinks.set(realm, open);
    return open;
  }

  return inject<SocketReport, SocketOrder>(session, standInForSockets, (report, realm) => {
    const [open, { id }] = [sinksOf(realm), report];
    if (report.type === 'message') return open.get(id)?.hearMessage(report);
    if (report.type === 'close') return open.get(id)?.hearClose(report);
    const { protocols } = report;
    const sink = new StandInSink(protocols, (events) => realm.give({ type: 'play', id, events }));
    const offered = protocols.length > 0 && { [PROTOCOL_HEADER]: protocols.join(', ') };
    const headers = { origin: realm.origin || report.origin, ...offered };
    if (!claim({ kind: 'websocket', method: 'GET', url: new URL(report.url), headers, body: '' }, sink))
      return void realm.give({ type: 'play', id, events: [{ type: 'pass' }] });
    open.set(id, sink);
    void sink.changed.until(() => sink.isGone).then(() => open.delete(id));
  });
}

class StandInSink implements Sink {
  readonly changed = new Signal();
  readonly arrivals: number[] = [];
  isGone = false;
  closeAnswer: CloseFrame | undefined;
  passOn: Sink['passOn'];
  private unread = 0;
  private readonly queued: SocketEvent[] = [];
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly offered: string[],
    private readonly deliver: (events: SocketEvent[]) => Promise<unknown>,
  ) {}

  async head(status: number, headers: Record<string, string>): Promise<void> {
    // A page learns nothing of a refusal but that the socket failed, which the end tells it.
    if (status !== 101) return;
    this.give({ type: 'open', protocol: chosenProtocol(headers, this.offered) ?? '' });
    await this.hasArrived();
  }

  async send({ data, binary }: TapeChunk): Promise<void> {
    this.give({
      type: 'message',
      data: bufferOf(data).toString(binary ? 'base64' : 'utf8'),
      isBase64: !!binary,
    });
    if (++this.unread >= MAX_UNREAD) await this.hasArrived();
  }

  async hasArrived(): Promise<void> {
    this.unread = 0;
    await within(READ_TIMEOUT_MS, this.last);
  }

  async end(_text?: string, { code = NORMAL_CLOSE, reason }: CloseFrame = {}): Promise<void> {
    await this.finish({ code, reason }, true);
  }

  async reset(frame: CloseFrame = {}): Promise<void> {
    await this.finish(frame, false);
  }

  destroy(): void {
    void this.reset();
  }

  hearMessage({ data, isBase64 }: SocketMessage): void {
    this.passOn?.message(Buffer.from(data, isBase64 ? 'base64' : 'utf8'), isBase64);
    this.arrivals.push(performance.now());
    this.changed.notify();
  }

  hearClose(asked: CloseFrame): void {
    this.passOn?.close(asked);
    void this.end('', this.closeAnswer ?? asked);
  }

  leave(): void {
    this.isGone = true;
    this.changed.notify();
  }

  /** A burst goes in one command, since a command takes a millisecond or two. */
  private give(event: SocketEvent): void {
    if (this.queued.push(event) === 1) this.last = nextTurn().then(() => this.deliver(this.queued.splice(0)));
  }

  /** The sink is gone only once the page knows, or a run would be over before the page had seen its end. */
  private async finish({ code = ABNORMAL_CLOSE, reason = '' }: CloseFrame, isClean: boolean): Promise<void> {
    if (this.isGone) return;
    this.give({ type: 'close', code, reason, wasClean: isClean && code !== ABNORMAL_CLOSE });
    await this.hasArrived();
    this.leave();
  }
}
