import { isUtf8 } from 'node:buffer';
import { LF, eventEnds as sseEventEnds } from '../../format/sse.js';
import { type TapeChunk, type TapeStream, bodyOf, bufferOf, serverChunks } from '../../format/tape.js';

/** What an event is: an SSE event, a line, or a recorded chunk, as for binary bodies and WebSocket messages. */
export type Framing = 'sse' | 'lines' | 'chunks';

const SNIFFED_BYTES = 256;

export function framingOf({ kind, headers, chunks }: Pick<TapeStream, 'kind' | 'headers' | 'chunks'>): Framing {
  if (kind === 'websocket') return 'chunks';
  const type = headers['content-type'] ?? '';
  const first = chunks.slice(0, SNIFFED_BYTES).map((chunk) => chunk.data.subarray(0, SNIFFED_BYTES));
  const start = Buffer.concat(first).toString();
  // Some servers send events under another type. Other text may start with "id:" too, but has no "data:" line.
  const looksLikeEvents = /^\uFEFF?\s*(data|event|id|retry|):/.test(start) && (!type || /^\uFEFF?data:/m.test(start));
  if (/event-stream/i.test(type) || looksLikeEvents) return 'sse';
  return /^text\/|json/i.test(type) || /^\s*\{\s*"/.test(start) ? 'lines' : 'chunks';
}

/** The offset after each whole event of `bytes`, which start at an event's start. */
export function eventEnds(bytes: Uint8Array, framing: 'sse' | 'lines'): number[] {
  if (framing === 'sse') return sseEventEnds(bytes);
  const ends: number[] = [];
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) ends.push(at + 1);
  return ends;
}

/** The server's side of a stream, a chunk for each event. An event has the time of its last byte. */
export function eventChunks(stream: Pick<TapeStream, 'kind' | 'headers' | 'chunks'>): TapeChunk[] {
  const framing = framingOf(stream);
  const recorded = serverChunks(stream);
  if (framing === 'chunks') return recorded;
  const body = bodyOf(stream);
  const ends = eventEnds(body, framing);
  if ((ends.at(-1) ?? 0) < body.length) ends.push(body.length);

  let [index, covered] = [-1, 0];
  return ends.map((end, event) => {
    while (covered < end) covered += recorded[++index]!.data.length;
    return { ms: recorded[index]!.ms, data: body.subarray(ends[event - 1] ?? 0, end) };
  });
}

export function isInsideCharacter(bytes: Uint8Array, offset: number): boolean {
  return ((bytes[offset] ?? 0) & 0xc0) === 0x80;
}

export function textOrBytes(data: Uint8Array): string | Uint8Array {
  return isUtf8(data) ? bufferOf(data).toString() : new Uint8Array(data);
}
