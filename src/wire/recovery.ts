/** An HTTP request that is not a GET. `marks` tell it from other writes to its endpoint, even once it is batched. */
export interface Write {
  endpoint: string;
  marks: string[];
}

/** What a client has yet to get over: connections that have not come back, and writes that were not sent again. */
export class Recovery {
  /** Open WebSockets and event streams. */
  streams = 0;
  /** When a write last failed or was refused, on the clock of `performance.now()`. */
  lastFailedWriteAt = -Infinity;
  /** The longest so far from a setback, or from the network's return, to getting over it. */
  slowestMs = 0;
  /** When the last setback came, or the network last returned. */
  setbackAt = 0;
  /** A write that fails now has no page to take its edit back. */
  isPageGone = false;
  private expectedStreams = 0;
  private hasFailedRead = false;
  private failedWrites: Write[] = [];
  /** The streams that were still expected when the checks passed without them. */
  private overdueStreams = 0;
  /** Endpoints whose last read failed. Even a first read may be tried again after a back-off. */
  private readonly failedReads = new Set<string>();

  get awaitsStream(): boolean {
    return this.streams < this.expectedStreams;
  }

  get awaitsConnection(): boolean {
    return this.awaitsStream || this.hasFailedRead;
  }

  get awaitsWrite(): boolean {
    return this.failedWrites.length > 0;
  }

  /** Something that was cut has not come back. Even if no pass waits for it any more, it may be why a check fails. */
  get isCutOff(): boolean {
    return this.awaitsConnection || this.streams < this.overdueStreams || this.failedReads.size > 0;
  }

  streamOpened(): void {
    if (this.awaitsStream || this.streams < this.overdueStreams) this.noteProgress();
    if (++this.streams >= this.expectedStreams) this.expectedStreams = 0;
    if (this.streams >= this.overdueStreams) this.overdueStreams = 0;
    this.hasFailedRead = false;
  }

  /** `wasLost`: the page did not ask for the close, so the stream is expected back. */
  streamClosed(wasLost: boolean): void {
    if (wasLost) this.expectStreams(this.streams);
    this.streams--;
  }

  /** A page that opens is not caught up until it has this many streams. */
  expectStreams(amount: number): void {
    this.restartClock();
    this.expectedStreams = Math.max(this.expectedStreams, amount);
  }

  /** One of two tabs has closed, and the `share` of streams that each has will not come back for it. */
  tabClosed(share: number): void {
    if (this.expectedStreams > share) this.expectedStreams = Math.max(share, this.expectedStreams - share);
  }

  readFailed(endpoint: string): void {
    this.restartClock();
    this.hasFailedRead = true;
    this.failedReads.add(endpoint);
  }

  readAnswered(endpoint: string): void {
    this.hasFailedRead = false;
    if (this.failedReads.delete(endpoint)) this.noteProgress();
  }

  writeFailed(write: Write, mayBeRetried = true): void {
    this.restartClock();
    if (!this.isPageGone) this.lastFailedWriteAt = performance.now();
    if (mayBeRetried) this.failedWrites.push(write);
  }

  /** A write may also come again by another route, such as a socket that has reconnected. */
  resent(marks: readonly string[], endpoint?: string): void {
    const before = this.failedWrites.length;
    this.failedWrites = this.failedWrites.filter((failed) => {
      if (failed.marks.length === 0) return failed.endpoint !== endpoint;
      failed.marks = failed.marks.filter((mark) => !marks.includes(mark));
      return failed.marks.length > 0;
    });
    if (this.failedWrites.length < before) this.noteProgress();
  }

  restartClock(): void {
    this.setbackAt = performance.now();
  }

  /** The checks have passed without what is still missing. */
  forgive(): void {
    if (this.awaitsStream) this.overdueStreams = Math.max(this.overdueStreams, this.expectedStreams);
    this.expectedStreams = 0;
    this.hasFailedRead = false;
    this.failedWrites = [];
  }

  private noteProgress(): void {
    this.slowestMs = Math.max(this.slowestMs, performance.now() - this.setbackAt);
  }
}
