import { SetupError } from '../../base/errors.js';
import { listed } from '../../base/words.js';
import { Feed } from '../feed.js';
import type { Answer, Library, StreamRequest } from '../replay/library.js';
import { type Refusal, missed } from '../replay/refusals.js';
import type { Signal } from '../signal.js';
import type { Route } from './routes.js';
import { type SourceStream, type SourceStreams, mirroredEnd } from './source-streams.js';

export const DEFAULT_WAIT_MS = 2000;
// A request this soon after a forwarded action is taken to follow from it, and so will the source's own.
const CAUSED_WITHIN_MS = 3000;
const CAUSED_WAIT_MS = 10_000;
// An action and the request that it causes are reported over different sessions.
const SKEW_MS = 50;

export interface LiveAnswer extends Answer {
  sourceStream: SourceStream;
}

interface Surroundings {
  sourceStreams: SourceStreams;
  /** Notified when a stream starts, and when the source goes. */
  changed: Signal;
  hasSource(): boolean;
  isRendererLocal(): boolean;
  /** Throws unless the request comes from a local page. */
  checkAsker(request: StreamRequest): void;
}

/** Pairs each request of the renderer with a stream of the source. */
export class LiveLibrary implements Library {
  readonly hasWebSockets = true;
  routes: Route[] = [];
  /** How long a request waits for a new stream before it gets the last one again. */
  waitMs = DEFAULT_WAIT_MS;
  /** The user's choice for the next request. */
  pinned: SourceStream | undefined;
  /** The renderer's requests that have no stream yet. */
  readonly waiting = new Set<StreamRequest>();
  /** What each request got for which there was no stream. */
  readonly refusals = new WeakMap<StreamRequest, Refusal>();
  private causes: { doneAt: number; forwardedAt: number }[] = [];

  constructor(private readonly world: Surroundings) {}

  /** An action that the user did in the source at `doneAt` is about to happen in the renderer. */
  expect(doneAt: number): void {
    this.causes = [...this.recentCauses(), { doneAt, forwardedAt: performance.now() }];
  }

  claims({ url }: Pick<StreamRequest, 'url'>): boolean {
    return this.world.isRendererLocal() && this.routes.some((route) => route.isTo(url));
  }

  async answer(request: StreamRequest, gone: AbortSignal): Promise<LiveAnswer> {
    const { changed } = this.world;
    this.world.checkAsker(request);
    const since = this.recentCauses()[0]?.doneAt;
    const deadline = performance.now() + (since === undefined ? this.waitMs : Math.max(this.waitMs, CAUSED_WAIT_MS));
    const fitting = (): SourceStream[] =>
      this.world.sourceStreams.all.filter((sourceStream) => this.fits(request, sourceStream));
    const isHopeless = (): boolean => gone.aborted || !this.world.hasSource() || !this.claims(request);
    gone.addEventListener('abort', () => changed.notify());

    this.waiting.add(request);
    changed.notify();
    try {
      // Another request may take the stream that woke this one.
      while (!this.next(fitting(), since) && !isHopeless()) {
        const left = fitting().length > 0 ? deadline - performance.now() : Infinity;
        if (left <= 0) break;
        const known = this.world.sourceStreams.all.at(-1);
        await changed.until(
          () => isHopeless() || this.next(fitting(), since) || this.world.sourceStreams.all.at(-1) !== known,
          left,
        );
      }
    } finally {
      this.waiting.delete(request);
    }
    // Nobody is left to hear an answer, and no stream should be spent on it.
    if (gone.aborted) return new Promise(() => {});
    const sourceStream = this.next(fitting(), since) ?? fitting().at(-1);
    if (sourceStream) return this.spend(sourceStream, fitting());
    const error = this.nothingFor(request);
    this.refusals.set(request, missed(error));
    throw error;
  }

  /** The stream that a request gets with no wait. What an action causes comes after it; otherwise live comes first. */
  private next(fitting: SourceStream[], since: number | undefined): SourceStream | undefined {
    if (this.pinned && fitting.includes(this.pinned)) return this.pinned;
    const fresh = fitting.filter((sourceStream) => !sourceStream.isSpent);
    if (since !== undefined) return fresh.find((sourceStream) => sourceStream.startedAt >= since - SKEW_MS);
    return fresh.find((sourceStream) => sourceStream.state === 'live') ?? fresh[0];
  }

  private spend(sourceStream: SourceStream, fitting: SourceStream[]): LiveAnswer {
    const giveBack = sourceStream.isSpent ? undefined : (): void => void (sourceStream.isSpent = false);
    const passed =
      sourceStream === this.pinned ? [] : fitting.filter((each) => each.id < sourceStream.id && each.feed.hasEnded);
    for (const each of [...passed, sourceStream]) each.isSpent = true;
    if (sourceStream === this.pinned) this.pinned = undefined;
    const feed = sourceStream.feed.stream.kind === 'websocket' ? serverSideOf(sourceStream.feed) : sourceStream.feed;
    return { sourceStream, feed, giveBack, speed: sourceStream.feed.hasEnded ? undefined : Infinity };
  }

  private fits({ kind, url }: StreamRequest, { feed: { stream } }: SourceStream): boolean {
    return stream.kind === kind && this.routes.some((route) => route.isTo(url) && route.carries(stream));
  }

  private recentCauses(): LiveLibrary['causes'] {
    return this.causes.filter(({ forwardedAt }) => performance.now() - forwardedAt < CAUSED_WITHIN_MS);
  }

  private nothingFor({ url }: StreamRequest): SetupError {
    const from = this.routes.filter((route) => route.isTo(url)).map(({ endpoint }) => String(endpoint.from));
    const cause =
      from.length > 0
        ? `there is no source tab, and nothing was recorded from ${listed(from)}`
        : 'it is no longer exposed';
    return new SetupError(`The renderer asked for ${url.pathname}, but ${cause}.`);
  }
}

/** The renderer gets the server's messages as they come, whatever it sends itself. */
function serverSideOf(socket: Feed): Feed {
  const feed = Feed.awaiting({ kind: 'websocket', url: socket.stream.url });
  let copied = 0;
  void socket.changed.until(() => {
    const { status, headers, headersMs, chunks, end } = socket.stream;
    if (socket.hasHead && !feed.hasHead) feed.head(status, headers, headersMs);
    for (const chunk of chunks.slice(copied)) if (!chunk.from) feed.push(chunk);
    copied = chunks.length;
    if (socket.hasEnded) feed.end(end.how, end.ms, mirroredEnd(end));
    return socket.hasEnded;
  });
  return feed;
}
