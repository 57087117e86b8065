import type { ByteReader } from './byte-reader.js';
import { type Answer, type Hop, OVER, type Outlet, pour } from './hop.js';
import type { Link } from './link.js';
import type { Closer, Connection, Direction } from './observer.js';
import { endpointPath } from './traffic.js';
import { type Unit, readUnits } from './websocket-frames.js';
import type { Wiring } from './wiring.js';

const EXPECTED_HANDSHAKE_MS = 400;

export function relayWebSocket(wiring: Wiring, hop: Hop): void {
  const link = wiring.traffic.isDataSocket(hop.request) ? wiring.link : wiring.spareLink;
  new SocketRelay(wiring, link, hop).begin();
}

/** A page's WebSocket on its way to the server. */
class SocketRelay implements Connection {
  readonly endpoint: string;
  private readonly over = new AbortController();
  /** Where each direction goes. The page's is set once it has the answer to its handshake. */
  private readonly outlets: Partial<Record<Direction, Outlet>> = {};
  private isAccepted = false;
  private hasGreeted = false;
  private endedCount = 0;

  constructor(
    private readonly wiring: Wiring,
    private link: Link,
    private readonly hop: Hop,
  ) {
    this.endpoint = `WebSocket ${endpointPath(hop.request.url)}`;
  }

  begin(): void {
    const { link, wiring } = this;
    const { request, pageGone } = this.hop;
    link.noteBegan(this, { kind: 'socket', url: request.url, isOwn: wiring.traffic.isOwn(request.url) });
    if (pageGone.aborted) return this.kill('page');
    pageGone.addEventListener('abort', () => this.isAccepted || this.kill('page'));
    link.admitHandshake(this, () => {
      if (pageGone.aborted) return;
      link.register(this);
      link.carry(this, 'up', () => void this.dial(), undefined, true);
    });
  }

  kill(by: Closer = 'network'): void {
    if (this.over.signal.aborted) return;
    this.finish(by);
    if (this.outlets.down) this.outlets.down.fail();
    else this.hop.fail();
    // What the link has delivered still reaches the server.
    if (this.isAccepted) this.outlets.up?.fail();
    else this.over.abort(OVER);
  }

  private get isData(): boolean {
    return this.link === this.wiring.link;
  }

  private async dial(): Promise<void> {
    const { awaited, upstream, activity, clock } = this.wiring;
    const { url } = this.hop.request;
    if (this.over.signal.aborted) return;
    if (this.isData) awaited.set(this, clock.now() + EXPECTED_HANDSHAKE_MS);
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
    this.link.noteAnswered(this, answer.status, !!answer.frames);
    if (!answer.frames) {
      // The browser deals with it as with any response, such as by answering a challenge.
      this.finish('server');
      return void pour(answer.body, this.outlets.down);
    }
    this.isAccepted = true;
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
    if (direction === 'up') this.link.noteEnded(this, 'page');
    this.link.carry(this, direction, () => {
      // Unless a close frame came first, the server has broken off.
      this.link.noteEnded(this, 'network');
      // The other side may still have its close to send.
      if (++this.endedCount === 2 || isBroken || this.hop.pageGone.aborted) this.finish('network');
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
    if (kind === 'close' && direction === 'up') this.link.noteEnded(this, 'page');
    const deliver = (): void => {
      if (kind === 'close') this.link.noteEnded(this, 'server');
      this.outlets[direction]?.write(unit.bytes());
      if (isMessage && direction === 'up' && this.isData) activity.noteTold();
    };
    this.link.carry(this, direction, deliver, isMessage ? { label: 'message', body, isFramed: true } : undefined);
  }

  /** Moves this socket out of the reach of faults. */
  private spare(): void {
    this.finish('page');
    this.link = this.wiring.spareLink;
    this.link.register(this);
  }

  private finish(by: Closer): void {
    this.link.noteEnded(this, by);
    this.link.unregister(this);
    this.wiring.awaited.delete(this);
  }
}
