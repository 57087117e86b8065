import type { Locator, Page } from '@playwright/test';
import { SetupError, messageOf } from '../../base/errors.js';
import { count } from '../../base/words.js';
import type { Recorder } from '../record/recorder.js';
import type { Play, PlayEvent } from '../replay/play.js';
import { Player } from '../replay/player.js';
import { Signal } from '../signal.js';
import { type LiveAnswer, LiveLibrary } from './live-library.js';
import { isLocal, notLocalError } from './local.js';
import { recordOwnRequests } from './own-requests.js';
import type { Action, Delivery } from './protocol.js';
import { Renderer } from './renderer.js';
import { type MirroredEndpoint, Route } from './routes.js';
import { Showing } from './script.js';
import type { SideHooks } from './side.js';
import { MAX_KEPT_BYTES, type SourceStream, SourceStreams } from './source-streams.js';
import { Source } from './source.js';
import { Timeline } from './timeline.js';

/** Finds a tag's elements in whichever tab is the source. */
export type Locate = (source: Page) => Locator;

export interface MirrorSetup extends Pick<SideHooks, 'warn' | 'hide'> {
  /** Whether to record endpoints that are not exposed: the source's for a catalogue, the renderer's for a spec. */
  recordsAll: boolean;
  /** Told of a request of the renderer that was for the mirror and went to the network. By default `stop` throws. */
  onEscape?: SideHooks['warn'];
}

const EXCUSES: Partial<Record<Delivery, string>> = {
  missing: 'has no element for it',
  disabled: 'has it disabled',
  secret: 'has a password field there',
};

/** Gives a renderer the streams and the actions of a source. Either tab can go and be replaced; the rest stays. */
export class Mirror {
  readonly changed = new Signal();
  readonly timeline = new Timeline();
  readonly sourceStreams: SourceStreams;
  readonly library: LiveLibrary;
  readonly player: Player;
  source: Source | undefined;
  renderer: Renderer | undefined;
  /** Why a tag's last action did not reach the renderer. */
  readonly undelivered = new Map<string, string>();
  isForwarding = true;
  /** When the renderer last got a chunk. */
  lastChunkAt = -Infinity;
  private tags = new Map<string, Locate>();
  private readonly escapes: string[] = [];
  private ownRequests: Recorder | undefined;
  private readonly showings = new WeakMap<Play, Showing>();
  private readonly hooks: SideHooks;

  constructor(private readonly setup: MirrorSetup) {
    const { changed } = this;
    this.hooks = { ...setup, notify: () => changed.notify(), sighted: () => this.compare() };
    this.sourceStreams = new SourceStreams(
      (sourceStream) => this.isExposed(sourceStream),
      ({ endpoint }) =>
        setup.warn(`The oldest stream of ${endpoint} was dropped, to keep within ${count(MAX_KEPT_BYTES, 'byte')}.`),
    );
    this.library = new LiveLibrary({
      sourceStreams: this.sourceStreams,
      changed,
      hasSource: () => this.source?.isGone === false,
      isRendererLocal: () => !!this.renderer?.isLocal,
      checkAsker: (request) => this.renderer?.checkAsker(request),
    });
    this.player = new Player(this.library);
    this.player.onEvent = (play, event) => this.follow(play, event);
    this.player.onMiss = () => setup.warn(messageOf(this.player.misses.pop()));
  }

  get exposedStreams(): SourceStream[] {
    return this.sourceStreams.all.filter((sourceStream) => this.isExposed(sourceStream));
  }

  isExposed({ feed }: SourceStream): boolean {
    return this.library.routes.some((route) => route.carries(feed.stream));
  }

  expose(endpoints: readonly MirroredEndpoint[]): void {
    const onError = (error: unknown): void => this.setup.warn(`An endpoint's predicate threw: ${messageOf(error)}`);
    this.library.routes = endpoints.map((endpoint) => new Route(endpoint, onError));
    this.changed.notify();
  }

  async setSource(page: Page): Promise<void> {
    this.refuseBoth(page, this.renderer);
    const [before, source] = [this.source, new Source(page, this.hooks)];
    source.onAction = (action, doneAt) => this.forward(action, doneAt);
    this.source = source;
    await before?.stop();
    const { routes } = this.library;
    await source.record(
      this.sourceStreams,
      (url) => this.setup.recordsAll || routes.some((route) => route.isFrom(url)),
    );
    await source.setTags(this.locatorsIn(page));
    this.changed.notify();
  }

  async setRenderer(page: Page): Promise<void> {
    this.refuseBoth(page, this.source);
    if (!isLocal(page.url())) throw notLocalError(page.url());
    await Promise.all([this.renderer?.stop(), this.ownRequests?.stop()]);
    const renderer = (this.renderer = new Renderer(page, this.hooks));
    await renderer.feed(this.player, this.setup.onEscape ?? ((message) => this.escapes.push(message)));
    if (this.setup.recordsAll) this.ownRequests = await recordOwnRequests(renderer, this.library);
    await renderer.setTags(this.tags.keys());
    this.changed.notify();
  }

  async setTags(tags: Map<string, Locate>): Promise<void> {
    const { source, renderer } = this;
    this.tags = tags;
    await Promise.all([source?.setTags(this.locatorsIn(source.page)), renderer?.setTags(tags.keys())]);
    this.changed.notify();
  }

  async stop(): Promise<void> {
    await Promise.all([this.renderer?.stop(), this.ownRequests?.stop(), this.source?.stop()]);
    const [escape] = this.escapes.splice(0);
    if (escape) throw new SetupError(escape);
  }

  private refuseBoth(page: Page, other: Source | Renderer | undefined): void {
    if (other?.page === page && !other.isGone) throw new SetupError('The source and the renderer must be two pages.');
  }

  private locatorsIn(page: Page): Map<string, Locator> {
    return new Map([...this.tags].map(([tag, locate]) => [tag, locate(page)]));
  }

  private async forward(action: Action, doneAt: number): Promise<void> {
    const { renderer, library } = this;
    const { tag, event } = action;
    if (!renderer || renderer.isGone || !this.isForwarding || !this.tags.has(tag)) return;
    const maySend = event.type === 'keydown' ? event.key === 'Enter' : ['click', 'submit'].includes(event.type);
    const delivery = await renderer.perform(action, () => maySend && library.expect(doneAt));
    const excuse = renderer.isLocal ? EXCUSES[delivery] : 'is not local';
    if (delivery === 'done') this.undelivered.delete(tag);
    if (excuse && !renderer.isGone && this.undelivered.get(tag) !== excuse) {
      this.undelivered.set(tag, excuse);
      this.setup.warn(`The ${event.type} on "${tag}" was not forwarded: the renderer ${excuse}.`);
    }
    this.changed.notify();
  }

  private follow(play: Play, event: PlayEvent): void {
    const answer = play.answered as LiveAnswer | undefined;
    if (event.type === 'request') this.begin(play);
    if (event.type === 'chunk') this.lastChunkAt = performance.now();
    const showing = this.showings.get(play);
    if (showing) {
      showing.sourceStream = answer?.sourceStream;
      showing.refusal = this.library.refusals.get(play.request);
      if (event.type === 'head') showing.hasHead = true;
      if (event.type === 'fault') showing.faults.push(event.fault);
      if (event.type === 'chunk') showing.chunkTimes.push(this.lastChunkAt);
      if (event.type === 'end') showing.end = { at: performance.now(), how: event.how };
    }
    // No more can come of a stream whose tab has gone, and the renderer should not wait for it.
    if (event.type === 'end' && event.how === 'open' && answer?.sourceStream.state === 'cut') play.abort();
    this.changed.notify();
  }

  private begin(play: Play): void {
    const { kind, method, url } = play.request;
    const route = this.library.routes.find((each) => each.isTo(url));
    if (!route) return;
    const showing = new Showing({ kind, method, url }, String(route.endpoint.to));
    this.showings.set(play, showing);
    this.renderer?.script.begin(showing);
  }

  private compare(): void {
    const [source, renderer] = [this.source, this.renderer].map((side) => side?.watch?.sightings);
    for (const tag of this.tags.keys()) {
      const [theirs, ours] = [source?.get(tag), renderer?.get(tag)];
      if (theirs && ours) this.timeline.note(tag, theirs.shown, ours.shown);
    }
    this.changed.notify();
  }
}
