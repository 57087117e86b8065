import { EventEmitter } from 'node:events';
import type { CDPSession } from '@playwright/test';

export type Commands = Pick<CDPSession, 'send' | 'on'>;

interface Message {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: { sessionId?: string };
  result?: unknown;
  error?: { message: string };
}

/** One CDP session inside a tunnel. It emits the session's events, and `closed`. */
export class Channel extends EventEmitter {
  readonly send = ((method: string, params: object = {}) => this.call(method, params)) as Commands['send'];
  /** Resolves when the browser has taken all commands so far. Their target may not be running yet. */
  posted: Promise<unknown> = Promise.resolve();
  private readonly calls = new Map<number, (answer: Message) => void>();
  private readonly children = new Map<string, Channel>();
  private lastId = 0;
  private isClosed = false;

  constructor(
    private readonly post: (message: Message) => Promise<unknown>,
    private readonly sessionId?: string,
  ) {
    super();
  }

  /** The session that this one has attached under that id. */
  child(sessionId: string): Channel {
    const child = new Channel(this.post, sessionId);
    this.children.set(sessionId, child);
    return child;
  }

  receive(message: Message): void {
    if (message.sessionId !== this.sessionId) return this.children.forEach((child) => child.receive(message));
    if (message.id !== undefined) {
      this.calls.get(message.id)?.(message);
      this.calls.delete(message.id);
      return;
    }
    if (message.method === 'Target.detachedFromTarget') {
      this.children.get(message.params!.sessionId!)?.close();
      this.children.delete(message.params!.sessionId!);
    }
    this.emit(message.method!, message.params);
  }

  /** Fails the commands that wait for an answer, and ends the sessions below. */
  interrupt(): void {
    for (const answer of this.calls.values()) answer({ error: { message: 'The frame or worker has gone.' } });
    this.calls.clear();
    this.children.forEach((child) => child.close());
    this.children.clear();
  }

  close(): void {
    this.isClosed = true;
    this.interrupt();
    this.emit('closed');
  }

  private call(method: string, params: object): Promise<unknown> {
    if (this.isClosed) return Promise.reject(new Error('The frame or worker has gone.'));
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.calls.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      this.posted = this.post({ id, sessionId: this.sessionId, method, params }).catch(reject);
    });
  }
}

/**
 * Playwright drops the messages of flat sessions that it did not open, and only a flat session can keep a new worker
 * waiting after Playwright has let it go. So ours travel, as text, inside a session of the older kind.
 */
export class Tunnels {
  private readonly roots = new Map<string, Channel>();

  constructor(private readonly cdp: Commands) {
    cdp.on('Target.receivedMessageFromTarget', ({ sessionId, message }) =>
      this.roots.get(sessionId)?.receive(JSON.parse(message) as Message),
    );
    cdp.on('Target.detachedFromTarget', ({ sessionId }) => {
      this.roots.get(sessionId)?.close();
      this.roots.delete(sessionId);
    });
  }

  async open(targetId: string): Promise<Channel> {
    const { sessionId } = await this.cdp.send('Target.attachToTarget', { targetId, flatten: false });
    const root = new Channel((message) =>
      this.cdp.send('Target.sendMessageToTarget', { sessionId, message: JSON.stringify(message) }),
    );
    this.roots.set(sessionId, root);
    return root;
  }

  close(): void {
    this.roots.forEach((root) => root.close());
    this.roots.clear();
  }
}
