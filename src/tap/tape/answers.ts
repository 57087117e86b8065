import { isRecord } from '../../format/options.js';
import { type TapeStream, bodyOf, bufferOf, serverChunks } from '../../format/tape.js';
import { eventChunks, framingOf } from './events.js';

/** Why a recorded response is not the answer that was asked for. */
export interface NonAnswer {
  /** Completes "POST /api/chat ...". */
  what: string;
  /** Nothing went wrong, as with the 204 of a stream that has nothing to resume. */
  isEmpty?: true;
}

interface Payload {
  name: string;
  data: string;
}

const HTML_START = /^\s*(<!--[^]*?-->\s*)*<(!doctype html|html|head|body)\b/i;
const LOGIN = /type=["']?password|\b(log|sign)[ -]?(in|on)\b/i;
const ERROR_NAME = /(^|[._-])(error|failed|unauthorized|forbidden)$/i;
// What a protocol says around its content.
const FRAME_NAME =
  /(^|[._-])(start|started|created|in_progress|finish|stop|end|done|ping|pong|heartbeat|ack)([_-]step)?$/i;
// The lines of the AI SDK's data stream: an error, and the start and the end of a step.
const DATA_STREAM = { error: /^3:"/, frame: /^[fed]:\{/ };
// A page that is written while it is sent takes longer than this.
const AT_ONCE_MS = 100;

export function nonAnswerOf(stream: TapeStream): NonAnswer | undefined {
  const { status, headers } = stream;
  if (status === 0) return { what: 'got no response' };
  if (status >= 300) return { what: `got ${status < 400 ? 'the redirect' : 'the status'} ${status}` };
  const text = bodyOf(stream).toString();
  if (HTML_START.test(text)) {
    const chunks = serverChunks(stream);
    const signs = [/html/i.test(headers['content-type'] ?? ''), chunks.at(-1)!.ms - chunks[0]!.ms < AT_ONCE_MS];
    const isLogin = LOGIN.test(text);
    if (isLogin ? signs.some(Boolean) : signs.every(Boolean))
      return { what: `got a ${isLogin ? 'login' : 'web'} page` };
  }
  const payloads = payloadsOf(stream).filter(({ name, data }) => name || !/^\s*(\[DONE\]\s*)?$/.test(data));
  if (payloads.length === 0) return { what: 'got an empty response', isEmpty: true };
  const isOnlyError = payloads.some(isError) && payloads.every((each) => isError(each) || isFrame(each));
  // Events that were never asked for were written by hand, and so on purpose.
  const isWritten = framingOf(stream) === 'sse' && stream.requestHeaders === undefined;
  return isOnlyError && !isWritten ? { what: 'got an error and no content' } : undefined;
}

/** Whether a response is one JSON value, and so no stream. */
export function isDocument(stream: TapeStream): boolean {
  const isJson = stream.kind === 'http' && /^application\/json\b/i.test(stream.headers['content-type'] ?? '');
  return isJson && parsed(bodyOf(stream).toString()) !== undefined;
}

export function asksForStream({ kind, requestHeaders = {}, requestBody = '' }: TapeStream): boolean {
  return (
    kind === 'websocket' ||
    /event-stream|ndjson/i.test(requestHeaders.accept ?? '') ||
    /"stream":\s*true/.test(requestBody)
  );
}

function payloadsOf(stream: TapeStream): Payload[] {
  if (isDocument(stream)) return [{ name: '', data: bodyOf(stream).toString() }];
  const events = eventChunks(stream).map(({ data }) => bufferOf(data).toString());
  if (framingOf(stream) !== 'sse') return events.map((data) => ({ name: '', data }));
  const field = (event: string, name: string): string =>
    Array.from(event.matchAll(new RegExp(`^\uFEFF?${name}: ?(.*)$`, 'gm')), (match) => match[1]).join('\n');
  // A server that fails before its first event may write plain text under the stream's type.
  const stray = (event: string): string => event.replace(/^\uFEFF?(event|id|retry|data|):.*$/gm, '').trim();
  return events.map((event) => ({ name: field(event, 'event'), data: field(event, 'data') || stray(event) }));
}

function isError(payload: Payload): boolean {
  const value = parsed(payload.data);
  if (ERROR_NAME.test(nameOf(payload)) || DATA_STREAM.error.test(payload.data)) return true;
  if (!isRecord(value)) return false;
  const hasErrors = Array.isArray(value.errors) && value.errors.length > 0 && !value.data;
  return !!value.error || hasErrors || value.success === false || value.ok === false;
}

function isFrame(payload: Payload): boolean {
  return FRAME_NAME.test(nameOf(payload)) || DATA_STREAM.frame.test(payload.data);
}

function nameOf({ name, data }: Payload): string {
  const value = parsed(data);
  return isRecord(value) && typeof value.type === 'string' && !ERROR_NAME.test(name) ? value.type : name;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
