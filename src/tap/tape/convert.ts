import { SetupError } from '../../base/errors.js';
import {
  aListOf,
  aNumber,
  aRecordOf,
  aString,
  anInteger,
  anObject,
  fields,
  isRecord,
  oneOf,
  rule,
} from '../../base/options.js';
import { count } from '../../base/words.js';
import { type Tape, type TapeChunk, type TapeStream, lowerCased, serverChunks } from '../../format/tape.js';
import { eventChunks, framingOf, textOrBytes } from './events.js';
import { bareBody } from './raw-body.js';

/** What a bare body does not say. */
export interface StreamOptions {
  /** A URL or a path. Without one, the stream answers any path. */
  url?: string;
  /** Without one, the stream answers any method. */
  method?: string;
  /** Default: 200. */
  status?: number;
  /** The default `content-type` is told from the body. */
  headers?: Record<string, string>;
}

export interface TimedChunk {
  data: string | Uint8Array;
  ms: number;
}

/** `offsets`: `ms` counts from the request. `gaps`: from the chunk before. */
export type Timing = 'offsets' | 'gaps';

const STREAM_RULES = {
  url: rule('a URL or a path', (url) => typeof url === 'string' && (url.startsWith('/') || URL.canParse(url))),
  method: aString,
  status: anInteger(200, 599),
  headers: aRecordOf(aString),
};
const CONTENT_TYPES = { sse: 'text/event-stream', lines: 'application/x-ndjson' };
const aBody = rule('a string or bytes', (value) => typeof value === 'string' || value instanceof Uint8Array);
const aTiming = oneOf(['offsets', 'gaps']);

/**
 * A tape of one response from its raw SSE or NDJSON body: a chunk for each event, `intervalMs` apart (default 0).
 * Throws for a body that is compressed, in UTF-16, or saved with its headers.
 */
export function tapeFromBody(body: string | Uint8Array, options: StreamOptions & { intervalMs?: number } = {}): Tape {
  aBody(body, 'The body');
  fields({ ...STREAM_RULES, intervalMs: aNumber(0, 1e9) })(options, 'tapeFromBody');
  const data = bareBody(body, lowerCased(options.headers ?? {})['content-type']);
  const whole = streamOf([{ ms: 0, data }], options);
  const chunks = eventChunks(whole).map(({ data }, index) => ({ ms: index * (options.intervalMs ?? 0), data }));
  return { streams: [streamOf(chunks, options)] };
}

/** A tape of one response with exactly these chunks. */
export function tapeFromChunks(list: readonly TimedChunk[], options: StreamOptions & { timing?: Timing } = {}): Tape {
  aListOf(anObject)(list, 'chunks');
  fields({ ...STREAM_RULES, timing: aTiming })(options, 'tapeFromChunks');
  let before = 0;
  const chunks = list.map(({ data, ms }, index) => {
    aBody(data, `chunks[${index}].data`);
    aNumber(0, 1e9)(ms, `chunks[${index}].ms`);
    if (options.timing !== 'gaps' && ms < before) {
      throw new SetupError(
        `chunks[${index}].ms is ${ms}, which is before the ${before} of the chunk before it. If these are delays, pass { timing: 'gaps' }.`,
      );
    }
    before = options.timing === 'gaps' ? before + ms : ms;
    return { ms: before, data: Buffer.from(data) };
  });
  return { streams: [streamOf(chunks, options)] };
}

/** What the server sent in one stream of a tape. `data` is a string where a chunk is valid UTF-8. */
export function chunksOf(tape: Tape, options: { stream?: number; timing?: Timing } = {}): TimedChunk[] {
  aTape(tape, 'The tape');
  fields({ stream: anInteger(0, tape.streams.length - 1), timing: aTiming })(options, 'chunksOf');
  if (options.stream === undefined && tape.streams.length !== 1) {
    throw new SetupError(`The tape has ${count(tape.streams.length, 'stream')}. Choose one with { stream: 0 }.`);
  }
  return serverChunks(tape.streams[options.stream ?? 0]!).map(({ data, ms }, index, all) => ({
    data: textOrBytes(data),
    ms: options.timing === 'gaps' ? Number((ms - (all[index - 1]?.ms ?? 0)).toFixed(3)) : ms,
  }));
}

export function isTape(value: unknown): boolean {
  const isChunk = (chunk: unknown): boolean => isRecord(chunk) && ArrayBuffer.isView(chunk.data);
  const isStream = (stream: unknown): boolean =>
    isRecord(stream) &&
    Array.isArray(stream.chunks) &&
    stream.chunks.every(isChunk) &&
    isRecord(stream.headers) &&
    isRecord(stream.end);
  return isRecord(value) && Array.isArray(value.streams) && value.streams.every(isStream);
}

export const aTape = rule('a tape, as readTape gives it', isTape);

function streamOf(chunks: TapeChunk[], { url, method, status = 200, headers = {} }: StreamOptions): TapeStream {
  const framing = framingOf({ kind: 'http', headers: {}, chunks });
  const isText = (): boolean => typeof textOrBytes(Buffer.concat(chunks.map(({ data }) => data))) === 'string';
  const type =
    framing !== 'chunks' ? CONTENT_TYPES[framing] : isText() ? 'text/plain; charset=utf-8' : 'application/octet-stream';
  return {
    kind: 'http',
    ...(method !== undefined && { method: method.toUpperCase() }),
    ...(url !== undefined && { url }),
    status,
    headers: { 'content-type': type, ...lowerCased(headers) },
    headersMs: 0,
    chunks,
    end: { ms: chunks.at(-1)?.ms ?? 0, how: 'complete' },
  };
}
