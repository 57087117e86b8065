import { type Tape, type TapeEnd, type TapeStream, serverChunks } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import type { Recorder } from '../record/recorder.js';
import { endpointOf } from '../tape/catalogue.js';
import { learnSecretsOf } from '../tape/redact.js';

export const MAX_KEPT_BYTES = 64 * 1024 * 1024;
const MAX_PER_ENDPOINT = 20;
const MAX_STREAMS = 2000;

/** One stream of the source. It outlives the tab and the browser that it came from. */
export class SourceStream {
  /** Such as `POST example.com/c/:id/stream`. */
  readonly endpoint: string;
  readonly startedAt = performance.now();
  /** The renderer has had it, or has been given a later one. */
  isSpent = false;
  private readonly counted = { chunks: 0, bytes: 0 };

  constructor(
    readonly id: number,
    readonly feed: Feed,
    private readonly recorder: () => Recorder | undefined,
  ) {
    this.endpoint = endpointOf(feed.stream).replace(' ', ` ${new URL(feed.stream.url!).host}`);
  }

  get bytes(): number {
    const { counted } = this;
    for (const { data } of this.feed.stream.chunks.slice(counted.chunks)) counted.bytes += data.length;
    counted.chunks = this.feed.stream.chunks.length;
    return counted.bytes;
  }

  /** `cut`: the tab, or our view of it, went in mid-stream. */
  get state(): 'live' | 'complete' | 'cut' | 'reset' {
    const { how, closedBy } = this.feed.stream.end;
    if (!this.feed.hasEnded) return 'live';
    return how === 'open' || closedBy === 'unload' ? 'cut' : how === 'reset' ? 'reset' : 'complete';
  }

  /** Why this is not all that the source got, if so. */
  get gap(): Error | undefined {
    return this.recorder()?.gapIn(this.feed);
  }

  /** Without what the source sent: a password may be in there, under any name. */
  get received(): TapeStream {
    const { requestBody: _, ...stream } = this.feed.stream;
    return { ...stream, chunks: serverChunks(stream) };
  }

  release(): void {
    this.recorder()?.forget(this.feed);
  }
}

/** The source's streams in the order of their requests, within a limit on memory. */
export class SourceStreams {
  all: SourceStream[] = [];
  private lastId = 0;

  /** `onLost` is called if even an exposed stream had to go. */
  constructor(
    private readonly isExposed: (sourceStream: SourceStream) => boolean,
    private readonly onLost: (sourceStream: SourceStream) => void,
  ) {}

  add(feed: Feed, recorder: () => Recorder | undefined): void {
    const sourceStream = new SourceStream(++this.lastId, feed, recorder);
    this.all.push(sourceStream);
    void feed.changed.until(() => feed.hasEnded).then(() => this.trim(sourceStream));
  }

  /** Drops the oldest finished streams: first those that are not exposed, and never the one that has just ended. */
  private trim(newest: SourceStream): void {
    const finished = this.all.filter((sourceStream) => sourceStream.feed.hasEnded && sourceStream !== newest);
    const idle = finished.filter((sourceStream) => !this.isExposed(sourceStream));
    const dropped = new Set(idle.filter(({ endpoint }) => endpoint === newest.endpoint).slice(0, 1 - MAX_PER_ENDPOINT));
    let bytes = this.all.reduce((sum, sourceStream) => sum + (dropped.has(sourceStream) ? 0 : sourceStream.bytes), 0);
    for (const sourceStream of new Set([...idle, ...finished])) {
      if (bytes <= MAX_KEPT_BYTES && this.all.length - dropped.size <= MAX_STREAMS) break;
      if (dropped.has(sourceStream)) continue;
      dropped.add(sourceStream);
      bytes -= sourceStream.bytes;
      if (this.isExposed(sourceStream)) this.onLost(sourceStream);
    }
    for (const sourceStream of dropped) sourceStream.release();
    this.all = this.all.filter((sourceStream) => !dropped.has(sourceStream));
  }
}

/** The renderer cannot know that the source closed its socket, so the server closes the renderer's. */
export function mirroredEnd(end: TapeEnd): TapeEnd {
  return end.closedBy === 'client' ? { ...end, closedBy: undefined } : end;
}

/** These streams as a tape, not yet redacted. Throws if a byte of them is missing. */
export function tapeOfStreams(sourceStreams: readonly SourceStream[]): Tape {
  const answered = sourceStreams.filter(({ feed, state }) => feed.hasHead || state === 'reset');
  const gap = answered.find((sourceStream) => sourceStream.gap)?.gap;
  if (gap) throw gap;
  for (const { feed } of answered) learnSecretsOf(feed.stream);
  return { streams: answered.map((sourceStream) => sourceStream.received) };
}
