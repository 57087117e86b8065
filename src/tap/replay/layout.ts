import { isUtf8 } from 'node:buffer';
import { CR, LF } from '../../format/sse.js';
import { type TapeChunk, type TapeStream, bodyOf, isLeftOpen, serverChunks } from '../../format/tape.js';
import { type Framing, eventChunks, framingOf } from '../tape/events.js';
import type { LineEnding, PlacedFault, Position } from './faults.js';

const ENDINGS = { crlf: '\r\n', lf: '\n', cr: '\r' };

/** Where the chunks and events of a stream lie among the bytes that its server sent. */
export class Layout {
  readonly body: Buffer;
  readonly framing: Framing;
  readonly chunks: TapeChunk[];
  readonly chunkEnds: number[];
  readonly eventEnds: number[];
  private isUtf8?: boolean;

  constructor(readonly stream: TapeStream) {
    this.body = bodyOf(stream);
    this.framing = framingOf(stream);
    this.chunks = serverChunks(stream);
    this.chunkEnds = endsOf(this.chunks);
    this.eventEnds = endsOf(eventChunks(stream));
  }

  /** The layout after the `lineEndings` among these faults. */
  static under(stream: TapeStream, faults: readonly PlacedFault[]): Layout {
    let layout = new Layout(stream);
    for (const fault of faults) {
      if (fault.kind !== 'lineEndings' || layout.framing !== 'sse') continue;
      layout = new Layout({ ...stream, chunks: layout.withEndings(fault.to ?? 'crlf', layout.offsetOf(fault.at)) });
    }
    return layout;
  }

  get isText(): boolean {
    return (this.isUtf8 ??= this.framing !== 'chunks' || isUtf8(this.body));
  }

  /** Infinity for a place past the end. */
  offsetOf(at: Position = { byte: 0 }): number {
    if ('byte' in at) return at.byte <= this.body.length ? at.byte : Infinity;
    if ('event' in at) return at.event === 0 ? 0 : (this.eventEnds[at.event - 1] ?? Infinity);
    const next = this.chunks.findIndex(({ ms }) => ms >= at.ms);
    if (next >= 0) return this.chunkEnds[next - 1] ?? 0;
    return at.ms <= this.stream.end.ms || isLeftOpen(this.stream.end) ? this.body.length : Infinity;
  }

  /** The number of the event at this place, or -1. */
  eventAt(at: Position = { event: 0 }): number {
    if ('event' in at) return at.event < this.eventEnds.length ? at.event : -1;
    const offset = this.offsetOf(at);
    return this.eventEnds.findIndex((end) => end > offset);
  }

  spanOf(event: number): [start: number, end: number] {
    return [this.eventEnds[event - 1] ?? 0, this.eventEnds[event]!];
  }

  private withEndings(to: LineEnding, from: number): TapeChunk[] {
    const { body } = this;
    const isInsideEnding = (offset: number): boolean => body[offset - 1] === CR && body[offset] === LF;
    const start = isInsideEnding(from) ? from + 1 : from;
    return this.chunks.map(({ ms }, index) => {
      // Line endings change whole, so a recorded boundary between CR and LF moves past them.
      const [left, right] = [this.chunkEnds[index - 1] ?? 0, this.chunkEnds[index]!].map((offset) =>
        offset >= start && isInsideEnding(offset) ? offset + 1 : offset,
      ) as [number, number];
      const middle = Math.min(right, Math.max(left, start));
      const changed = body.toString('latin1', middle, right).replace(/\r\n?|\n/g, ENDINGS[to]);
      return { ms, data: Buffer.concat([body.subarray(left, middle), Buffer.from(changed, 'latin1')]) };
    });
  }
}

function endsOf(chunks: TapeChunk[]): number[] {
  let end = 0;
  return chunks.map(({ data }) => (end += data.length));
}
