import { isRecord } from '../../base/options.js';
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

// A comment stops at its first end. If it could run on, a body of many comments would take exponential time.
const HTML_START = /^\s*(?:(?=(<!--[^]*?-->))\1\s*)*<(!doctype html|html|head|body)\b/i;
const LOGIN = /type=["']?password|\b(log|sign)[ -]?(in|on)\b/i;
const ERROR_NAME = /(^|[._-])(error|failed|unauthorized|forbidden)$/i;
// What a protocol says around its content.
const FRAME_NAME =
  /(^|[._-])(start|started|created|in_progress|finish|stop|end|done|ping|pong|heartbeat|ack|connected|open|ready|welcome|hello|metadata)([_-]step)?$/i;
// Lines of the AI SDK's data stream and packets of Socket.IO: an error, and what opens or closes a step or a session.
const PREFIXED = { error: /^(3:"|44\{)/, frame: /^([fed]:|4?0)\{/ };
// How a short message begins that is nothing but an error.
const ERROR_TEXT =
  /^\s*(\[error\]|\w*error:|(\d{3} )?(unauthori[sz]ed|forbidden|not authenticated|internal server error|bad gateway|service unavailable|too many requests|(invalid|incorrect|missing|no) api[ _-]?key)\s*([.:!]|$))/i;
const MAX_ERROR_LENGTH = 300;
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
  const said = payloads.filter((each) => isError(each) || !isFrame(each));
  const isOnlyError =
    /problem\+json/i.test(headers['content-type'] ?? '') ||
    (said.length === 1 && readsAsError(said[0]!)) ||
    (said.length > 0 && said.every(isError));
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
  if (ERROR_NAME.test(nameOf(payload)) || PREFIXED.error.test(payload.data)) return true;
  const fields = fieldsOf(payload);
  const { error, errors, data } = fields;
  // An empty `error` may stand beside content. Alone, it is an Error that JSON.stringify has emptied.
  const isAlone = Object.keys(fields).length === 1;
  return (isAlone ? !!error : isFilled(error)) || (isFilled(errors) && !data);
}

/** Weaker signs, which count only if nothing else was said: a stream of results may report failures so. */
function readsAsError(payload: Payload): boolean {
  const { success, ok, status, statusCode, code, errorMessage, message, detail, msg } = fieldsOf(payload);
  const isErrorStatus = (value: unknown): boolean =>
    typeof value === 'number' ? value >= 400 && value < 600 : typeof value === 'string' && ERROR_NAME.test(value);
  const isErrorText = (text: unknown): boolean =>
    typeof text === 'string' && text.length < MAX_ERROR_LENGTH && ERROR_TEXT.test(text);
  return (
    [success, ok].includes(false) ||
    isFilled(errorMessage) ||
    [status, statusCode, code].some(isErrorStatus) ||
    [payload.data, message, detail, msg].some(isErrorText)
  );
}

function isFrame(payload: Payload): boolean {
  if (FRAME_NAME.test(nameOf(payload)) || PREFIXED.frame.test(payload.data)) return true;
  const fields = fieldsOf(payload);
  // A chat completion opens with a delta that only names the role.
  const delta: unknown = Array.isArray(fields.choices) && fields.choices[0]?.delta;
  if (isRecord(delta)) return Object.entries(delta).every(([key, value]) => key === 'role' || !isFilled(value));
  return Object.keys(fields).join() === 'done';
}

function nameOf(payload: Payload): string {
  const { type, event } = fieldsOf(payload);
  const named = type ?? event;
  return typeof named === 'string' && !ERROR_NAME.test(payload.name) ? named : payload.name;
}

/** Some servers send their one value in a list. */
function fieldsOf({ data }: Payload): Record<string, unknown> {
  const value = parsed(data);
  const only: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
  return isRecord(only) ? only : {};
}

function isFilled(value: unknown): boolean {
  return !!value && (typeof value !== 'object' || Object.keys(value).length > 0);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
