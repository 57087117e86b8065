import { isUtf8 } from 'node:buffer';
import { clipped } from '../../base/words.js';
import { type TapeStream, bodyOf, bufferOf, serverChunks } from '../../format/tape.js';
import { redactUrl } from '../../secrets/redact.js';
import type { SourceStream } from '../../tap/mirror/source-streams.js';
import { eventEnds, framingOf } from '../../tap/tape/events.js';
import { CHUNKS_PER_PAGE, type Inspection } from './model.js';

const MAX_TEXT = 2000;
const SLICES = 120;
const CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[^\n -~]/g;

export function inspectionOf({ feed: { stream }, gap }: SourceStream, skipped: number): Inspection {
  const rate = Array.from({ length: SLICES }, () => 0);
  for (const { ms, data } of stream.chunks)
    rate[Math.min(SLICES - 1, Math.floor((ms / (stream.end.ms || 1)) * SLICES))]! += data.length;
  const eventsOfNext = eventsOfChunks(stream, skipped);
  return {
    url: redactUrl(stream.url!).href,
    contentType: stream.headers['content-type'] ?? '',
    headersMs: stream.headersMs,
    gap: gap?.message,
    skipped,
    rate,
    chunks: stream.chunks.slice(skipped, skipped + CHUNKS_PER_PAGE).map(({ ms, data, from }) => {
      // What the source sends may hold a password.
      return {
        ms,
        bytes: data.length,
        ...(from ? { text: '' } : { text: readable(data), events: eventsOfNext(data) }),
      };
    }),
  };
}

/**
 * Each call gives the first and the last event of the server's next chunk on this page of chunks.
 * A live stream is inspected again as it grows, so the bytes after the page are not read.
 */
function eventsOfChunks(stream: TapeStream, skipped: number): (chunk: Uint8Array) => [number, number] {
  const framing = framingOf(stream);
  const before = serverChunks({ chunks: stream.chunks.slice(0, skipped) });
  let event = framing === 'chunks' ? before.length : 0;
  if (framing === 'chunks') return () => [event, event++];

  const ends = eventEnds(bodyOf({ chunks: stream.chunks.slice(0, skipped + CHUNKS_PER_PAGE) }), framing);
  let offset = before.reduce((sum, { data }) => sum + data.length, 0);
  function eventAt(byte: number): number {
    while ((ends[event] ?? Infinity) <= byte) event++;
    return event;
  }
  return ({ length }) => [eventAt(offset), eventAt((offset += length) - 1)];
}

/** Half a character, or a control character, shows as its bytes. */
function readable(data: Uint8Array): string {
  const latin1 = bufferOf(data).toString('latin1', 0, 4 * MAX_TEXT);
  const text = latin1.replace(CHARACTER, (found) => {
    const bytes = Buffer.from(found, 'latin1');
    if (found.length > 1 && isUtf8(bytes)) return bytes.toString();
    return found === '\r' ? '\\r' : bytes.toString('hex').replace(/../g, '\\x$&');
  });
  return clipped(text.replaceAll('\n', '\\n'), MAX_TEXT);
}
