import type { Locator } from '@playwright/test';
import { count } from '../../base/words.js';
import { Recorder } from '../record/recorder.js';
import { type Ask, Probe } from './probe.js';
import type { Action, FoundElement, Report } from './protocol.js';
import { Side } from './side.js';
import { MAX_KEPT_BYTES, type SourceStreams } from './source-streams.js';
import { TagWatch } from './tag-watch.js';

// Finished streams are dropped well before this, so only streams that go on and on reach it.
const MAX_RECORDED_BYTES = 2 * MAX_KEPT_BYTES;

/** The tab with the real app. It is watched over CDP, and gets our script only from `probed()`. */
export class Source extends Side {
  watch: TagWatch | undefined;
  /** Gets each action, in order, and the time at which the user did it. */
  onAction: (action: Action, doneAt: number) => Promise<void> = async () => {};
  onPicked: (element?: FoundElement) => void = () => {};
  private recorder: Recorder | undefined;
  private probe: Promise<Probe> | undefined;
  private actions = Promise.resolve();

  async record(sourceStreams: SourceStreams, matches: (url: URL) => boolean): Promise<void> {
    let recorder: Recorder | undefined;
    await this.setUp(async () => {
      this.recorder = recorder = await Recorder.start(this.page, {
        matches,
        maxBytes: MAX_RECORDED_BYTES,
        onFeed: (feed) => {
          sourceStreams.add(feed, () => recorder);
          void feed.changed.until(() => (this.hooks.notify(), feed.hasEnded));
        },
      });
    });
    void recorder!.changed.until(() => recorder!.unseen).then(() => this.hooks.warn(recorder!.unseen!.message));
    void recorder!.changed
      .until(() => recorder!.isStopped)
      .then(async () => {
        if (this.isGone) return;
        this.hooks.warn(
          `The source's streams went past the limit of ${count(MAX_RECORDED_BYTES, 'byte')}, so those that were open are cut there. New ones are recorded.`,
        );
        await this.record(sourceStreams, matches).catch(() => {});
      });
  }

  get hasScript(): boolean {
    return this.probe !== undefined;
  }

  probed(): Promise<Probe> {
    return (this.probe ??= this.startProbe());
  }

  async setTags(tags: Map<string, Locator>): Promise<void> {
    if (this.isGone || (tags.size === 0 && !this.hasScript)) return;
    await this.probed();
    await this.watch!.setTags(tags);
  }

  /** Resolves when all that the user has done so far has been forwarded. */
  async forwarded(): Promise<void> {
    await this.actions;
  }

  protected async letGo(): Promise<void> {
    this.watch?.stop();
    await Promise.allSettled([this.recorder?.stop(), this.probe?.then((probe) => probe.stop())]);
  }

  private async startProbe(): Promise<Probe> {
    const probe = await Probe.start(this.page, 'source', (report, ask) => this.hear(report, ask));
    const watch = (this.watch = new TagWatch(probe, () => this.hooks.sighted()));
    if (this.isGone) watch.stop();
    void this.hooks.hide(() => watch.run());
    return probe;
  }

  private hear(report: Report, ask: Ask): void {
    if (report.type === 'changed' || report.type === 'loaded') this.watch?.nudge();
    if (report.type === 'loaded') this.onPicked();
    if (report.type === 'picked') this.onPicked(report.element);
    if (report.type !== 'action') return;
    const doneAt = performance.now();
    const { doubt } = report;
    // Asked at once, and not in its turn: the page goes on changing.
    const settled =
      doubt === undefined ? undefined : this.hooks.hide(async () => (await this.watch?.look(), ask('settle', doubt)));
    const forward = async (): Promise<void> => {
      const action = (await settled) ?? report.action;
      if (action && !this.isGone) await this.onAction(action, doneAt);
    };
    this.actions = this.actions.then(() => this.hooks.hide(forward)).catch(() => {});
  }
}
