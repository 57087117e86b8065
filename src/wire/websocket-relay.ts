import type { ByteReader } from './byte-reader.js';
import { type Answer, type Hop, type Outlet, pour } from './hop.js';
import type { Connection, Direction, Link } from './link.js';
import { endpointPath } from './traffic.js';
import { type Unit, readUnits } from './websocket-frames.js';
import type { Wiring } from './wiring.js';

const EXPECTED_HANDSHAKE_MS = 400;

export function relayWebSocket(wiring: Wiring, hop: Hop): void {
  const link = wiring.traffic.isDataSocket(hop.request) ? wiring.link : wiring.spareLink;
  const relay = new SocketRelay(wiring, link, hop);
  link.admitHandshake(
    () => relay.connect(),
    () => hop.fail(),
  );
}

/** A page's WebSocket on its way to the server. */
class SocketRelay implements Connection {
  readonly endpoint: string;
  private readonly over = new AbortController();
  /** Where each direction goes. The page's is set once it has the answer to its handshake. */
  private readonly outlets: Partial<Record<Direction, Outlet>> = {};
  private isAccepted = false;
  private isStream = false;
  private hasGreeted = false;
  private endedCount = 0;

  constructor(
    private readonly wiring: Wiring,
    private link: Link,
    private readonly hop: Hop,
  ) {
    this.endpoint = `WebSocket ${endpointPath(hop.request.url)}`;
    hop.pageGone.addEventListener('abort', () => this.isAccepted || this.kill());
  }

  connect(): void {
    if (this.hop.pageGone.aborted) return;
    this.link.register(this);
    this.link.carry(this, 'up', () => void this.dial(), undefined, true);
  }

  kill(): void {
    if (this.over.signal.aborted) return;
    this.finish(true);
    if (this.outlets.down) this.outlets.down.fail();
    else this.hop.fail();
    // What the link has delivered still reaches the server.
    if (this.isAccepted) this.outlets.up?.fail();
    else this.over.abort();
  }

  private get isData(): boolean {
    return this.link === this.wiring.link;
  }

  private async dial(): Promise<void> {
    const { awaited, upstream, activity } = this.wiring;
    const { url } = this.hop.request;
    if (this.over.signal.aborted) return;
    if (this.isData) awaited.set(this, performance.now() + EXPECTED_HANDSHAKE_MS);
    const onSent = (outlet: Outlet): void => {
      this.outlets.up = outlet;
      activity.noteTold();
    };
    const answer = await this.hop
      .send(this.over.signal, onSent)
      .catch((error: unknown) => upstream.noteError(url, error));
    awaited.delete(this);
    if (!answer) return this.link.carry(this, 'down', () => this.kill());
    upstream.noteReached(url);
    activity.noteHeard();
    this.link.carry(this, 'down', () => this.relayAnswer(answer), undefined, true);
    if (answer.frames) await this.forward(answer.frames, 'down');
  }

  private relayAnswer(answer: Answer): void {
    if (this.over.signal.aborted) return;
    this.outlets.down = answer.relay();
    if (!answer.frames) {
      // The browser deals with it as with any response, such as by answering a challenge.
      this.finish(false);
      return void pour(answer.body, this.outlets.down);
    }
    this.isAccepted = this.isStream = true;
    this.link.recovery.streamOpened();
    void this.forward(this.hop.request.upload!, 'up');
  }

  private async forward(from: ByteReader, direction: Direction): Promise<void> {
    let isBroken = false;
    try {
      for await (const unit of readUnits(from)) {
        this.carry(unit, direction);
        await this.outlets[direction]?.drained();
      }
    } catch {
      isBroken = true;
    }
    if (direction === 'up') this.noteClosed(false);
    this.link.carry(this, direction, () => {
      this.noteClosed(true);
      // The other side may still have its close to send.
      if (++this.endedCount === 2 || isBroken || this.hop.pageGone.aborted) this.finish(true);
      this.outlets[direction]?.[isBroken ? 'fail' : 'end']();
    });
  }

  private carry(unit: Unit, direction: Direction): void {
    const { traffic, activity } = this.wiring;
    const { kind, body } = unit;
    const isMessage = kind === 'message';
    if (isMessage && direction === 'down') {
      if (!this.hasGreeted && traffic.isHotReloadGreeting(body)) this.spare();
      this.hasGreeted = true;
      if (this.isData) activity.noteHeard();
    }
    if (kind === 'close' && direction === 'up') this.noteClosed(false);
    const deliver = (): void => {
      // An app reconnects after any close that it did not ask for.
      if (kind === 'close') this.noteClosed(true);
      this.outlets[direction]?.write(unit.bytes());
      if (isMessage && direction === 'up' && this.isData) this.noteSentUp(body);
    };
    this.link.carry(this, direction, deliver, isMessage ? { label: 'message', body, isFramed: true } : undefined);
  }

  private noteSentUp(body: Buffer): void {
    const { link, activity, traffic } = this.wiring;
    activity.noteTold();
    if (link.recovery.awaitsWrite) link.recovery.resent(traffic.marksOf(body.toString()));
  }

  /** Moves this socket out of the reach of faults. */
  private spare(): void {
    this.finish(false);
    this.link = this.wiring.spareLink;
    this.link.register(this);
  }

  private noteClosed(wasLost: boolean): void {
    if (this.isStream) this.link.recovery.streamClosed(wasLost);
    this.isStream = false;
  }

  private finish(wasLost: boolean): void {
    this.noteClosed(wasLost);
    this.link.unregister(this);
    this.wiring.awaited.delete(this);
  }
}
