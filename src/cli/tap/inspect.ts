import { isUtf8 } from 'node:buffer';
import { clipped } from '../../base/words.js';
import { bufferOf } from '../../format/tape.js';
import { redactUrl } from '../../secrets/redact.js';
import type { SourceStream } from '../../tap/mirror/source-streams.js';
import { Layout } from '../../tap/replay/layout.js';
import { CHUNKS_PER_PAGE, type Inspection } from './model.js';

const MAX_TEXT = 2000;
const SLICES = 120;
const CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[^\n -~]/g;

export function inspectionOf({ feed: { stream }, gap }: SourceStream, skipped: number): Inspection {
  const rate = Array.from({ length: SLICES }, () => 0);
  for (const { ms, data } of stream.chunks)
    rate[Math.min(SLICES - 1, Math.floor((ms / (stream.end.ms || 1)) * SLICES))]! += data.length;
  const layout = new Layout(stream);
  let sentByServer = stream.chunks.slice(0, skipped).filter(({ from }) => !from).length;
  function eventsOfNext(): [number, number] {
    const index = sentByServer++;
    if (layout.framing === 'chunks') return [index, index];
    const [start = 0, end] = [layout.chunkEnds[index - 1], layout.chunkEnds[index]!];
    return [layout.eventAt({ byte: start }), layout.eventAt({ byte: end - 1 })];
  }
  return {
    url: redactUrl(stream.url!).href,
    contentType: stream.headers['content-type'] ?? '',
    headersMs: stream.headersMs,
    gap: gap?.message,
    skipped,
    rate,
    chunks: stream.chunks.slice(skipped, skipped + CHUNKS_PER_PAGE).map(({ ms, data, from }) => {
      // What the source sends may hold a password.
      return { ms, bytes: data.length, ...(from ? { text: '' } : { text: readable(data), events: eventsOfNext() }) };
    }),
  };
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
