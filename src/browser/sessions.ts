import type { Page } from '@playwright/test';
import { within } from './callback.js';
import { type Channel, type Commands, Tunnels } from './tunnel.js';

/** A CDP session on a page, or on a cross-site frame or a worker of it. */
export interface Session extends Commands {
  /** `page`, `iframe`, `worker`, `shared_worker` or `service_worker`. */
  readonly type: string;
  /** For a page or a frame, also the id of its top frame. */
  readonly targetId: string;
  /** The page, frame or worker that made it. A shared worker has none. */
  readonly parent?: Session;
  /** Whether it was first started after the watching began. */
  readonly isNew: boolean;
  /** Resolves when the target has gone. A shared or service worker that starts again gets a new session. */
  readonly closed: Promise<void>;
}

/** Sets a session up. A new frame or worker does not run until it has the commands that this sends at once. */
type Prepare = (session: Session) => Promise<unknown>;

interface SharedWorkers {
  isWanted(url: string): boolean;
  /** Whether a new one's script is kept back until it is watched. Nothing else makes a shared worker wait. */
  areHeld: boolean;
}

// What was running before may be busy or stuck.
const ADOPTION_LIMIT_MS = 2000;
const SHARED_WORKERS = [{ type: 'shared_worker' }];
const ignore = (): void => {};

/** Calls `prepare` for the page, and for each frame and worker that it has or gets. Returns the way to let go. */
export async function watchSessions(page: Page, prepare: Prepare): Promise<() => Promise<void>> {
  const cdp = await page.context().newCDPSession(page);
  // A `data:` URL has no origin to tell its page by.
  const isWanted = (url: string): boolean =>
    url.startsWith('data:') || page.frames().some((frame) => originOf(frame.url()) === originOf(url));
  const family = new Family(cdp, prepare, { isWanted, areHeld: true });
  const onGone = (): void => family.close();
  const onNavigated = (): void => family.reviewSharedWorkers();
  page.on('close', onGone).on('crash', onGone).on('framenavigated', onNavigated);
  await family.start();
  return async () => {
    page.off('close', onGone).off('crash', onGone).off('framenavigated', onNavigated);
    // A page that has closed, or hangs, has no session worth waiting for.
    await within(1000, cdp.detach().catch(ignore));
    family.close();
  };
}

/** The same for as long as a page's own session lasts, with all shared workers of its context, which do not wait. */
export function watchSessionsOf(cdp: Commands, prepare: Prepare): Promise<void> {
  return new Family(cdp, prepare, { isWanted: () => true, areHeld: false }).start();
}

export function hasDocument({ type }: Pick<Session, 'type'>): boolean {
  return type === 'page' || type === 'iframe';
}

function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : url;
}

type Identity = Pick<Session, 'type' | 'targetId' | 'parent' | 'isNew'>;

interface Target {
  targetId: string;
  url: string;
  browserContextId?: string;
}

/** A page with its frames and workers. */
class Family {
  close = ignore;
  private readonly tunnels: Tunnels;
  private readonly adoptions = new Set<Promise<unknown>>();
  /** Resolves when every shared worker so far will find our commands as it starts. */
  private sharedWorkersReached: Promise<unknown> = Promise.resolve();
  /** The shared workers of the context: the URL of each that is not wanted so far, and the ids of all. */
  private readonly passedOver = new Map<string, string>();
  private readonly met = new Set<string>();
  private contextId: string | undefined;
  private hasStarted = false;

  constructor(
    private readonly cdp: Commands,
    private readonly prepare: Prepare,
    private readonly sharedWorkers: SharedWorkers,
  ) {
    this.tunnels = new Tunnels(cdp);
  }

  async start(): Promise<void> {
    const { cdp, tunnels } = this;
    const closed = new Promise<void>((resolve) => (this.close = () => (resolve(), tunnels.close())));
    const { targetId, browserContextId } = (await cdp.send('Target.getTargetInfo')).targetInfo;
    this.contextId = browserContextId;
    const commands = { send: cdp.send.bind(cdp), on: cdp.on.bind(cdp) };
    const page: Session = { ...commands, type: 'page', targetId, isNew: false, closed };
    await Promise.all([
      this.prepare(page),
      tunnels.open(targetId).then((root) => Promise.all([this.adoptChildren(root, page), this.holdScripts(root)])),
      this.adoptSharedWorkers(),
    ]);
    await within(ADOPTION_LIMIT_MS, this.adopted());
    this.hasStarted = true;
  }

  /** A page that has come to another origin may connect to a shared worker that runs there already. */
  reviewSharedWorkers(): void {
    for (const [targetId, url] of this.passedOver) this.reach(targetId, url, false);
  }

  private async adopted(): Promise<void> {
    while (this.adoptions.size > 0) await Promise.all(this.adoptions);
  }

  private track(work: Promise<unknown>): void {
    const adoption: Promise<unknown> = work.catch(ignore).then(() => this.adoptions.delete(adoption));
    this.adoptions.add(adoption);
  }

  private adoptChildren(channel: Channel, parent: Session): Promise<unknown> {
    channel.on('Target.attachedToTarget', ({ sessionId, targetInfo }: { sessionId: string; targetInfo: Identity }) =>
      this.adopt(channel.child(sessionId), {
        type: targetInfo.type,
        targetId: targetInfo.targetId,
        parent,
        isNew: this.hasStarted,
      }),
    );
    return channel.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
  }

  /** A shared worker belongs to no page, so it is not attached by itself. */
  private adoptSharedWorkers(): Promise<unknown> {
    this.cdp.on('Target.targetCreated', ({ targetInfo }) => this.meet(targetInfo));
    return this.cdp.send('Target.setDiscoverTargets', { discover: true, filter: SHARED_WORKERS });
  }

  private meet({ targetId, url, browserContextId }: Target): void {
    if (browserContextId !== this.contextId || this.met.has(targetId)) return;
    this.met.add(targetId);
    this.passedOver.set(targetId, url);
    this.reach(targetId, url, this.hasStarted);
  }

  private reach(targetId: string, url: string, isNew: boolean): void {
    if (!this.sharedWorkers.isWanted(url)) return;
    this.passedOver.delete(targetId);
    const identity = { type: 'shared_worker', targetId, isNew };
    const reached = this.tunnels.open(targetId).then((root) => (this.adopt(root, identity), root.posted));
    this.track(reached);
    this.awaitBeforeScripts(reached);
  }

  private awaitBeforeScripts(work: Promise<unknown>): void {
    this.sharedWorkersReached = Promise.allSettled([this.sharedWorkersReached, work]).then(ignore);
  }

  /** `channel` is one that nobody else pauses requests in. A shared worker is a target before its script loads. */
  private async holdScripts(channel: Channel): Promise<void> {
    if (!this.sharedWorkers.areHeld) return;
    channel.on('Fetch.requestPaused', ({ requestId }: { requestId: string }) => {
      // One that starts again is not announced, if another session has been on it since before it ended.
      this.cdp
        .send('Target.getTargets', { filter: SHARED_WORKERS })
        .then(({ targetInfos }) => (targetInfos.forEach((target) => this.meet(target)), this.sharedWorkersReached))
        .finally(() => channel.send('Fetch.continueRequest', { requestId }))
        .catch(ignore);
    });
    await channel.send('Fetch.enable', { patterns: [{ resourceType: 'Other' }] });
  }

  private adopt(channel: Channel, identity: Identity, isStopped = false): void {
    const { type, targetId } = identity;
    let endLife = ignore;
    const closed = new Promise<void>((resolve) => (endLife = resolve));
    const on = channel.on.bind(channel) as unknown as Session['on'];
    const session: Session = { ...identity, closed, send: channel.send, on };
    channel.once('closed', endLife);
    const prepared = Promise.allSettled([
      this.prepare(session),
      this.adoptChildren(channel, session),
      type === 'iframe' &&
        this.sharedWorkers.areHeld &&
        this.tunnels.open(targetId).then((own) => this.holdScripts(own)),
    ]);
    const resume = (): Promise<unknown> => channel.send('Runtime.runIfWaitingForDebugger');
    if (type !== 'shared_worker' && type !== 'service_worker') return this.track(prepared.then(resume));

    // Commands run in order, and these workers answer none until they are let go.
    if (isStopped) channel.once('Inspector.targetReloadedAfterCrash', () => void resume().catch(ignore));
    else this.track(Promise.all([prepared, resume()]));
    // It may start again in the same CDP session. What is sent now is there before anybody can let it go.
    channel.once('Inspector.targetCrashed', () => {
      channel.interrupt();
      endLife();
      this.adopt(channel.removeAllListeners(), { ...identity, isNew: false }, true);
    });
  }
}
