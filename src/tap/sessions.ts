import { EventEmitter } from 'node:events';
import type { CDPSession, Page } from '@playwright/test';
import { within } from '../browser/callback.js';
import { noop } from './noop.js';

/** A CDP session on a page, or on a cross-site frame or a worker of it. */
export interface Session extends Pick<CDPSession, 'send' | 'on'> {
  /** `page`, `iframe`, `worker`, `shared_worker` or `service_worker`. */
  readonly type: string;
  /** Resolves when the target has gone. */
  readonly closed: Promise<void>;
}

/** Sets a session up. A new frame or worker does not run until this is done. */
type Prepare = (session: Session) => Promise<unknown>;

/** Calls `prepare` for the page, and for each frame and worker that it has or gets. Returns the way to let go. */
export async function watchSessions(page: Page, prepare: Prepare): Promise<() => Promise<void>> {
  const cdp = await page.context().newCDPSession(page);
  let markClosed = (): void => {};
  const closed = new Promise<void>((resolve) => (markClosed = resolve));
  page.on('close', markClosed).on('crash', markClosed);
  await adopt({ type: 'page', closed, send: cdp.send.bind(cdp), on: cdp.on.bind(cdp) }, prepare, () =>
    attachSharedWorkers(page, cdp),
  );
  return async () => {
    page.off('close', markClosed).off('crash', markClosed);
    // A page that has closed, or hangs, has no session worth waiting for.
    await within(1000, cdp.detach().catch(noop));
    markClosed();
  };
}

/** A shared worker belongs to no page, so it is not attached by itself, and does not wait for us as it starts. */
async function attachSharedWorkers(page: Page, cdp: CDPSession): Promise<void> {
  const { browserContextId } = (await cdp.send('Target.getTargetInfo')).targetInfo;
  const attaching: Promise<unknown>[] = [];
  cdp.on('Target.targetCreated', ({ targetInfo: { targetId, url, browserContextId: itsContext } }) => {
    const isOurs = page.frames().some((frame) => originOf(frame.url()) === originOf(url));
    if (itsContext === browserContextId && isOurs)
      attaching.push(cdp.send('Target.attachToTarget', { targetId }).catch(noop));
  });
  await cdp.send('Target.setDiscoverTargets', { discover: true, filter: [{ type: 'shared_worker' }] });
  await Promise.all(attaching);
}

function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : url;
}

export function hasDocument({ type }: Session): boolean {
  return type === 'page' || type === 'iframe';
}

async function adopt(session: Session, prepare: Prepare, attachOthers?: () => Promise<void>): Promise<void> {
  const children = new Map<string, ChildSession>();
  const adoptions = new Set<Promise<unknown>>();
  session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
    const child = new ChildSession(session, sessionId, targetInfo.type);
    children.set(sessionId, child);
    const adopted = adopt(child as unknown as Session, prepare).catch(noop);
    // Commands run in order, and a service worker answers none until it is let go.
    void (child.type === 'service_worker' ? Promise.resolve() : adopted)
      .then(() => child.send('Runtime.runIfWaitingForDebugger'))
      .catch(noop);
    adoptions.add(adopted);
    void adopted.then(() => adoptions.delete(adopted));
  });
  session.on('Target.receivedMessageFromTarget', ({ sessionId, message }) => children.get(sessionId)?.receive(message));
  session.on('Target.detachedFromTarget', ({ sessionId }) => {
    children.get(sessionId)?.close();
    children.delete(sessionId);
  });
  void session.closed.then(() => children.forEach((child) => child.close()));

  // Playwright drops messages of flat sessions that it did not open, so ours travel inside their parent's.
  await Promise.all([
    prepare(session),
    session.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: false }),
    attachOthers?.(),
  ]);
  await within(2000, Promise.all(adoptions));
}

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

class ChildSession extends EventEmitter {
  readonly closed = new Promise<void>((resolve) => this.once('closed', resolve));
  private readonly calls = new Map<number, (answer: Message) => void>();
  private lastId = 0;

  constructor(
    private readonly parent: Session,
    private readonly sessionId: string,
    readonly type: string,
  ) {
    super();
  }

  send(method: string, params: object = {}): Promise<unknown> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.calls.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      const message = JSON.stringify({ id, method, params });
      this.parent.send('Target.sendMessageToTarget', { sessionId: this.sessionId, message }).catch(reject);
    });
  }

  receive(text: string): void {
    const message = JSON.parse(text) as Message;
    if (message.id === undefined) return void this.emit(message.method!, message.params);
    this.calls.get(message.id)?.(message);
    this.calls.delete(message.id);
  }

  close(): void {
    for (const answer of this.calls.values()) answer({ error: { message: `The ${this.type} has gone.` } });
    this.calls.clear();
    this.emit('closed');
  }
}
