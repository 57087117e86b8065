import { urlMatcher } from '../../base/url-pattern.js';
import type { TapeStream } from '../../format/tape.js';
import { Feed } from '../feed.js';
import { asDelivered } from '../replay/delivered.js';
import type { PlacedFault } from '../replay/faults.js';
import { type Redact, maskerFor, redactTape } from '../tape/redact.js';
import type { Script, Showing } from './script.js';
import { mirroredEnd, tapeOfStreams } from './source-streams.js';

/** What follows within this time is taken to be caused by what came before, and what comes later by a timer. */
export const AT_ONCE_MS = 400;

/** One stream of a spec's tape, and when the renderer got it. */
export interface Played {
  stream: TapeStream;
  /** The renderer's URL pattern that it is replayed under. */
  pattern: string;
  /** What the replay has to add, for the renderer to get the same. */
  faults: PlacedFault[];
  url: URL;
  askedAt: number;
  /** One for each chunk that the replay sends. */
  chunkTimes: number[];
  endedAt: number | undefined;
  /** The renderer hung up while more was to come, and no action made it. */
  isGivenUp: boolean;
}

/**
 * The streams for a spec's tape, redacted: one for each request of the renderer, under the renderer's own URL and only
 * as far as it came. So it does not matter how exposures have changed, or that a stream has stalled.
 * `masked` hides in a text what the tape hides.
 */
export function playedIn(script: Script, redact: Redact): { played: Played[]; masked: (text: string) => string } {
  const patterns = [...new Set(script.showings.map(({ exposedAs }) => exposedAs!))];
  const matchers = patterns.map((pattern) => urlMatcher(replayGlob(pattern, true)));
  const patternOf = ({ request }: Showing): string | undefined =>
    patterns[matchers.findIndex((matches) => matches(request.url))];
  const showings = [...script.showings, ...script.own]
    .filter((showing) => patternOf(showing) !== undefined && !isCalledOff(showing))
    .sort((one, other) => one.askedAt - other.askedAt);
  const streams = showings.map(answerTo);

  // Redacted before faults act on it, since a fault may leave half of a secret.
  const played = redactTape({ streams }, redact).streams.map((answer, index): Played => {
    const showing = showings[index]!;
    const { request, askedAt, chunkTimes, end } = showing;
    const pattern = patternOf(showing)!;
    const delivered = asDelivered(answer, showing.faults);
    const lastAt = chunkTimes.at(-1) ?? askedAt;
    const hasHungUp = end?.how === 'closed' && !script.steps.some(({ at }) => at > lastAt && at < end.at);
    const hasAll = showing.hasHead && chunkTimes.length >= delivered.chunks.length;
    const isWhole = end !== undefined && (end.how !== 'closed' || (hasHungUp && hasAll));
    // After a fault that ends a stream, a replay takes the next request for a retry. So only the last keeps its faults.
    const keepsFaults = isWhole && showing === showings.findLast((each) => patternOf(each) === pattern);
    const stream = !isWhole ? soFar(delivered, showing) : keepsFaults ? answer : delivered;
    const { method, url } = request;
    const address = url.origin + url.pathname + (pattern.includes('?') ? url.search : '');
    const isCounted = keepsFaults && showing.faults.length > 0;
    return {
      stream: { ...stream, url: address, ...(stream.kind === 'http' && { method }) },
      pattern,
      faults: keepsFaults ? showing.faults : [],
      url,
      askedAt,
      chunkTimes: isCounted ? chunkTimes : stream.chunks.map((_, chunk) => chunkTimes[chunk] ?? lastAt),
      endedAt: end?.at,
      isGivenUp: hasHungUp && !isWhole,
    };
  });
  return { played, masked: maskerFor({ streams }, redact) };
}

/** The mirror's globs match on any origin and with any query; those of `tap.replay` have to say so. */
export function replayGlob(pattern: string, hasQuery: boolean): string {
  return `${pattern.startsWith('/') ? '**' : ''}${pattern}${hasQuery && !pattern.includes('?') ? '{,?**}' : ''}`;
}

/** As React's strict mode does. Such a request may never leave the page, and takes no stream if it does. */
function isCalledOff({ hasHead, askedAt, end }: Showing): boolean {
  return !hasHead && end?.how === 'closed' && end.at - askedAt < AT_ONCE_MS;
}

function answerTo({ sourceStream, refusal, request, exposedAs }: Showing): TapeStream {
  // Unlike the source's, the renderer's own stream may have a gap: a body that the page did not read.
  if (sourceStream && exposedAs === undefined) return sourceStream.received;
  if (sourceStream) {
    const [stream = sourceStream.received] = tapeOfStreams([sourceStream]).streams;
    // The renderer saw the connection break where the source's tab went.
    return {
      ...stream,
      end: sourceStream.state === 'cut' ? { ms: stream.end.ms, how: 'reset' } : mirroredEnd(stream.end),
    };
  }
  const { stream } = Feed.awaiting({ kind: request.kind });
  if (!refusal) return stream;
  const { status, headers, body } = refusal;
  const chunks = request.kind === 'http' ? [{ ms: 0, data: Buffer.from(body) }] : [];
  return { ...stream, status, headers, chunks, end: { ms: 0, how: 'complete' } };
}

function soFar(stream: TapeStream, { hasHead, chunkTimes }: Showing): TapeStream {
  const chunks = stream.chunks.slice(0, chunkTimes.length);
  const end = { ms: chunks.at(-1)?.ms ?? stream.headersMs, how: 'open' as const };
  return { ...stream, ...(!hasHead && { status: 0, headers: {} }), chunks, end };
}
