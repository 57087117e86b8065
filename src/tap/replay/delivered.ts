import type { TapeChunk, TapeEnding, TapeStream } from '../../format/tape.js';
import { cuesOf } from './cues.js';
import type { PlacedFault } from './faults.js';
import { rateLimited } from './refusals.js';

/** The stream that gives a client, with no faults, what this one gives under them. Their delays are left out. */
export function asDelivered(stream: TapeStream, faults: readonly PlacedFault[]): TapeStream {
  const limit = faults.find((fault) => fault.kind === 'rateLimit');
  if (limit) {
    const { status, headers, body } = rateLimited(limit);
    const chunks = stream.kind === 'http' ? [{ ms: 0, data: Buffer.from(body) }] : [];
    return { ...stream, status, headers, headersMs: 0, chunks, end: { ms: 0, how: 'complete' } };
  }
  const chunks: TapeChunk[] = [];
  for (const cue of cuesOf(stream, faults, true)) {
    if (!('fault' in cue)) chunks.push(cue);
    const how = 'fault' in cue && endingBy(cue.fault);
    if (how) return { ...stream, chunks, end: { ms: cue.ms, how } };
  }
  return { ...stream, chunks };
}

function endingBy(fault: PlacedFault): TapeEnding | undefined {
  if (fault.kind === 'stall') return (fault.forMs ?? Infinity) === Infinity ? 'open' : undefined;
  return fault.kind === 'cut' ? 'reset' : fault.kind === 'truncate' ? 'complete' : undefined;
}
