import { createLogUpdate } from 'log-update';
import type { Journal } from '../src/search/journal.js';

const POLL_MS = 100;
const PLAIN_STATUS_EVERY_MS = 10_000;

interface Watched {
  title: string;
  journal: Journal;
  headline?: string;
  status?: string;
  printedAt: number;
}

/** Shows what running campaigns are doing. It reads their journals, so that nothing of it ends up in a report. */
export class ProgressDisplay {
  private readonly watched = new Map<string, Watched>();
  private readonly live?: ReturnType<typeof createLogUpdate>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly output: NodeJS.WriteStream,
    ownsTerminal: boolean,
  ) {
    if (ownsTerminal && output.isTTY) this.live = createLogUpdate(output, { showCursor: true });
  }

  watch(id: string, title: string, journal: Journal): void {
    // The last attempt's news has been told.
    this.watched.set(id, { title, journal, headline: journal.readProgress()?.headline, printedAt: performance.now() });
    this.timer ??= setInterval(() => this.poll(), POLL_MS).unref();
  }

  unwatch(id: string): void {
    this.poll();
    this.watched.delete(id);
    this.live?.clear();
  }

  /** Makes room for other output. The next poll draws the status again. */
  clear(): void {
    this.live?.clear();
  }

  stop(): void {
    clearInterval(this.timer);
    this.live?.clear();
  }

  private poll(): void {
    for (const watched of this.watched.values()) {
      const progress = watched.journal.readProgress();
      if (!progress) continue;
      const isDue =
        !this.live &&
        progress.status !== watched.status &&
        performance.now() - watched.printedAt > PLAIN_STATUS_EVERY_MS;
      if (progress.headline !== watched.headline) this.print(watched, progress.headline);
      else if (isDue) this.print(watched, progress.status);
      Object.assign(watched, progress);
    }
    const lines = [...this.watched.values()]
      .filter(({ status }) => status)
      .map(({ title, status }) => `  ${title}: ${status}`);
    if (lines.length > 0) this.live?.(lines.join('\n'));
    else this.live?.clear();
  }

  private print(watched: Watched, text: string): void {
    watched.printedAt = performance.now();
    this.live?.clear();
    this.output.write(`  ${watched.title}: ${text}\n`);
  }
}
