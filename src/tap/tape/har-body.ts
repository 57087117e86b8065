import { isUtf8 } from 'node:buffer';
import { windows1252fromString } from '@exodus/bytes/single-byte.js';
import { SetupError } from '../../base/errors.js';
import { type TapeChunk, bufferOf } from '../../format/tape.js';
import { eventChunks } from './events.js';
import type { Exchange } from './har-exchange.js';
import type { EventMessage } from './har-file.js';
import { compressionOf } from './raw-body.js';

const FIREFOX_LIMIT_BYTES = 2 ** 20;
const STREAM_TYPE = /event-stream|ndjson|jsonl/i;

/** An HTTP response as a chunk for each event: at the times that Chrome noted, or else spread evenly. */
export function responseChunks(exchange: Exchange): TapeChunk[] {
  const { headers, headersMs, endMs } = exchange;
  const messages = exchange.entry._eventSourceMessages ?? [];
  const times = exchange.timesOf(messages, headersMs);
  const body = storedBody(exchange);
  const events = body.length > 0 ? eventChunks({ kind: 'http', headers, chunks: [{ ms: 0, data: body }] }) : [];
  const messageCount = events.filter(isMessage).length;

  // The body is better than the messages, which have no comments and no `retry`, unless it is only their beginning.
  if (messageCount < messages.length) {
    if (messages.some(({ data }) => data === undefined))
      throw exchange.lacks(
        'the events',
        'Chrome leaves their data out of a sanitized HAR. Export it with sensitive data',
      );
    return messages.map((message, index) => ({ ms: times[index]!, data: eventOf(message, messages[index - 1]) }));
  }
  if (body.length === 0 && !isKnownEmpty(exchange)) throw exchange.lacks('the body', adviceFor(exchange));

  let seen = 0;
  const noted = (event: TapeChunk): number => times[(isMessage(event) ? ++seen : seen) - 1] ?? headersMs;
  const spread = (index: number): number => headersMs + Math.round(((endMs - headersMs) * (index + 1)) / events.length);
  const isNoted = messages.length > 0 && messageCount === messages.length;
  return events.map((event, index) => ({ ms: isNoted ? noted(event) : spread(index), data: event.data }));
}

/** A redirect and the like have no body that a page could read. */
export function hasNoBody({ method, headers, entry: { response } }: Exchange): boolean {
  const { status, content } = response;
  if (status === 304) return !content?.text && !content?._file && (content?.size ?? 0) <= 0;
  const isRedirect = status >= 300 && status < 400 && 'location' in headers;
  return status <= 0 || method === 'HEAD' || status === 204 || status === 205 || isRedirect;
}

export function requestBodyOf(exchange: Exchange): string | undefined {
  const { text, _file: path } = exchange.entry.request.postData ?? {};
  // Playwright writes '' for a body that it leaves out.
  return path ? exchange.attached('the request body', path).toString() : text || undefined;
}

function storedBody(exchange: Exchange): Buffer {
  const { har, headers } = exchange;
  const { text = '', encoding, size = -1, _file: path } = exchange.entry.response.content ?? {};
  const body = path
    ? exchange.attached('the body', path)
    : Buffer.from(text, encoding === 'base64' ? 'base64' : 'utf8');
  if (har.creator === 'Firefox' && body.length >= FIREFOX_LIMIT_BYTES && size > body.length)
    throw exchange.lacks('the end of the body', 'Set devtools.netmonitor.responseBodyLimit to 0 and export it again');
  const compression = 'content-encoding' in headers && compressionOf(body);
  if (compression) {
    throw new SetupError(
      `${har.name} has ${exchange.describe('the body')} still compressed with ${compression}. Export it with decoded bodies.`,
    );
  }
  // The size on the wire says that nothing was decoded. Playwright's is that of the decoded text.
  return size === body.length && !exchange.isFromPlaywright ? body : undecoded(body, headers['content-type'] ?? '');
}

/** Chromium reads text with no charset as windows-1252, so that the HAR has "Ã©" for "é". This gives the bytes back. */
function undecoded(body: Buffer, type: string): Buffer {
  const isDeclared = /charset="?(iso-8859-1|latin1|windows-1252|us-ascii)\b/i.test(type);
  if (!isDeclared && (!/^text\//i.test(type) || /charset=/i.test(type))) return body;
  try {
    const bytes = bufferOf(windows1252fromString(body.toString()));
    return isDeclared || isUtf8(bytes) ? bytes : body;
  } catch {
    // It has a character that windows-1252 does not, so it was not read that way.
    return body;
  }
}

/** Writers give a size of 0, or an empty text, also for a body that they did not get. */
function isKnownEmpty({ entry, headers, failure, isFromPlaywright }: Exchange): boolean {
  const { size = -1, text, _file: path } = entry.response.content ?? {};
  if (headers['content-length'] === '0') return true;
  const isSaidEmpty = size === 0 || (size < 0 && (text ?? path) !== undefined);
  const isPromised = 'content-length' in headers && !('content-encoding' in headers);
  return (
    isSaidEmpty && !isPromised && !failure && (isFromPlaywright || !STREAM_TYPE.test(headers['content-type'] ?? ''))
  );
}

function adviceFor({ entry, failure, isFromPlaywright }: Exchange): string {
  if (failure) return `A HAR keeps no body of a request that ends with ${failure}. Record it with tap.record`;
  if (!isFromPlaywright) return 'Export it with content once the response has ended';
  return (entry.timings?.receive ?? -1) < 0
    ? 'It was still open when the HAR was written. Record it with tap.record'
    : "Record it with content: 'embed' or 'attach'";
}

function isMessage({ data }: TapeChunk): boolean {
  const text = bufferOf(data).toString();
  return /^\uFEFF?data(:|$)/m.test(text) && /(\n\r?\n|\r\r)$/.test(text);
}

/** Each message carries the last id so far, so only a change of it was sent. */
function eventOf({ eventName, eventId = '', data = '' }: EventMessage, before?: EventMessage): Buffer {
  const lines = [
    ...(eventId !== (before?.eventId ?? '') ? [`id: ${eventId}`] : []),
    ...(eventName && eventName !== 'message' ? [`event: ${eventName}`] : []),
    ...data.split(/\r\n?|\n/).map((line) => `data: ${line}`),
  ];
  return Buffer.from(`${lines.join('\n')}\n\n`);
}
