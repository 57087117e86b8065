import type { Locator } from '@playwright/test';
import { Signal } from '../signal.js';
import type { Probe } from './probe.js';
import type { Sighting } from './protocol.js';

const MIN_INTERVAL_MS = 50;
// A field's value and a style sheet change with no mutation.
const POLL_MS = 400;

/** Keeps finding the tagged elements of one page as it changes, and what they show. */
export class TagWatch {
  sightings = new Map<string, Sighting>();
  private tags = new Map<string, Locator>();
  private readonly changed = new Signal();
  private isStale = false;
  private isStopped = false;

  constructor(
    private readonly probe: Probe,
    private readonly onLook: () => void,
  ) {}

  async setTags(tags: Map<string, Locator>): Promise<void> {
    this.tags = tags;
    await this.probe.ask('keepTags', [...tags.keys()]);
    await this.look();
  }

  /** The page has changed. */
  nudge(): void {
    this.isStale = true;
    this.changed.notify();
  }

  async look(): Promise<void> {
    const { tags } = this;
    const seen = await Promise.all(
      [...tags].map(async ([tag, locator]) => {
        // In the middle of a navigation there is no answer, and so no news.
        const sighting = (await this.probe.askAbout(locator, 'bind', tag)) ?? this.sightings.get(tag);
        return [tag, sighting ?? { count: 0, shown: null }] as const;
      }),
    );
    if (this.isStopped || tags !== this.tags) return;
    this.sightings = new Map(seen);
    this.onLook();
  }

  async run(): Promise<void> {
    while (!this.isStopped) {
      await this.changed.until(() => this.isStale || this.isStopped, POLL_MS);
      this.isStale = false;
      if (this.tags.size > 0 && !this.isStopped) await this.look();
      await this.changed.until(() => this.isStopped, MIN_INTERVAL_MS);
    }
  }

  stop(): void {
    this.isStopped = true;
    this.sightings = new Map();
    this.changed.notify();
  }
}
