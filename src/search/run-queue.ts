import type { Plan } from '../format/counterexample.js';
import type { Failed, Outcome } from './driver.js';

/** A run that has ended. */
export interface Ended<P extends Plan> {
  outcome: Outcome<P>;
  /** Its failure, unless that is a known one. */
  failed?: Failed<P>;
  /** A remark for each known failure that it met. */
  remarks: Set<string>;
}

interface Entry<P extends Plan> {
  controller: AbortController;
  ending: Promise<Ended<P>>;
  failed?: Failed<P>;
}

/** Runs that are under way side by side. They are taken in the order of their start, whichever ends first. */
export class RunQueue<P extends Plan> {
  private readonly entries: Entry<P>[] = [];

  constructor(
    /** Nothing after the first failure is wanted. */
    private readonly stopsAtFailure: boolean,
    private readonly onFailure: () => void,
  ) {}

  get length(): number {
    return this.entries.length;
  }

  /** Of the runs that have ended. */
  get failures(): Failed<P>[] {
    return this.entries.flatMap(({ failed }) => failed ?? []);
  }

  start(run: (signal: AbortSignal) => Promise<Ended<P>>): void {
    const controller = new AbortController();
    const entry: Entry<P> = {
      controller,
      ending: run(controller.signal).then((ended) => {
        if (!ended.failed || controller.signal.aborted) return ended;
        entry.failed = ended.failed;
        if (this.stopsAtFailure) abortAll(this.entries.slice(this.entries.indexOf(entry) + 1));
        this.onFailure();
        return ended;
      }),
    };
    // Its error is thrown when its turn comes.
    entry.ending.catch(() => {});
    this.entries.push(entry);
  }

  first(): Promise<Ended<P>> {
    return this.entries[0]!.ending;
  }

  dropFirst(): void {
    this.entries.shift();
  }

  /** Waits until none is under way. */
  async rest(): Promise<void> {
    await Promise.allSettled(this.entries.map(({ ending }) => ending));
  }

  async abort(): Promise<void> {
    abortAll(this.entries);
    await this.rest();
  }
}

function abortAll(entries: readonly { controller: AbortController }[]): void {
  for (const { controller } of entries) controller.abort();
}
