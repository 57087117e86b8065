import { setTimeout as sleep } from 'node:timers/promises';
import { Interception } from '../replay/intercept.js';
import type { StreamRequest } from '../replay/library.js';
import type { Player } from '../replay/player.js';
import { LOOPBACK_HOST, isLocal, notLocalError } from './local.js';
import { Probe } from './probe.js';
import { type Action, type Agent, type Delivery, type Report, pairSelector } from './protocol.js';
import { Script } from './script.js';
import { Side } from './side.js';
import { TagWatch } from './tag-watch.js';

// The renderer may need a moment to show or enable what the source already has.
const PATIENCE_MS = 2000;
const RETRY_MS = 25;

/** The tab with the user's own UI. It gets the streams and the forwarded actions, for as long as it is local. */
export class Renderer extends Side {
  watch: TagWatch | undefined;
  /** What has happened here since the page loaded. */
  script = new Script(this.page.url());
  private interception: Interception | undefined;
  private probe: Probe | undefined;
  /** Tags whose last action did not arrive. The next is not waited for, or typing would pile up. */
  private readonly unreachable = new Set<string>();

  get isLocal(): boolean {
    return isLocal(this.page.url());
  }

  /** Its requests that went to the network, such as `POST /api/chat`. */
  get otherRequests(): string[] {
    return [...(this.interception?.passedOver ?? [])];
  }

  feed(player: Player, onEscape: (message: string) => void): Promise<void> {
    return this.setUp(async () => {
      this.interception = await Interception.start(this.page, player, { localHosts: LOOPBACK_HOST, warn: onEscape });
      this.probe = await Probe.start(this.page, 'renderer', (report) => this.hear(report));
      const watch = (this.watch = new TagWatch(this.probe, () => this.hooks.sighted()));
      void this.hooks.hide(() => watch.run());
    });
  }

  async setTags(names: Iterable<string>): Promise<void> {
    await this.watch?.setTags(new Map([...names].map((tag) => [tag, this.page.locator(pairSelector(tag))])));
  }

  /** Throws for a request from a page that the tab has moved on to, or from another site's frame in it. */
  checkAsker({ headers }: StreamRequest): void {
    const asker = [headers.origin, headers.referer].find((address) => address && address !== 'null');
    const suspects = asker ? [this.page.url(), asker] : this.page.frames().map((frame) => frame.url());
    const stranger = suspects.find((address) => !isLocal(address));
    if (stranger) throw notLocalError(stranger);
  }

  /** `beforeEach` is called before each try. */
  async perform(action: Action, beforeEach: () => void): Promise<Delivery> {
    const deadline = performance.now() + (this.unreachable.has(action.tag) ? 0 : PATIENCE_MS);
    const locator = this.page.locator(pairSelector(action.tag));
    const isPatient = action.event.type !== 'keyup';
    for (;;) {
      if (this.isGone || !this.isLocal) return 'missing';
      beforeEach();
      const delivery = await this.probe?.askAbout(locator, 'perform', action);
      // With no answer it may have happened, and must not happen twice.
      if (delivery === undefined) return 'needless';
      const hasArrived = delivery !== 'missing' && delivery !== 'disabled';
      if (hasArrived) this.unreachable.delete(action.tag);
      if (hasArrived || !isPatient) return hasArrived ? delivery : 'needless';
      if (performance.now() >= deadline) return (this.unreachable.add(action.tag), delivery);
      await sleep(RETRY_MS);
    }
  }

  async tagNames(): Promise<string[]> {
    return (this.isLocal && (await this.probe?.ask('tagNames'))) || [];
  }

  async texts(): Promise<ReturnType<Agent['texts']>> {
    return (await this.probe?.ask('texts')) ?? [];
  }

  protected async letGo(): Promise<void> {
    this.watch?.stop();
    await Promise.allSettled([this.interception?.stop(), this.probe?.stop()]);
  }

  private hear(report: Report): void {
    if (report.type === 'loaded') this.script = new Script(report.url);
    if (report.type === 'step') this.script.act(report.step);
    else this.watch?.nudge();
    if (report.type === 'loaded') this.hooks.notify();
  }
}
