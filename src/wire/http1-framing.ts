// Finds where HTTP/1.1 messages end, by Chromium's rules. Node's parser refuses much that a browser sends and takes:
// methods that it has not heard of, a repeated Content-Length, lines that end in LF.
import type { ByteReader } from './byte-reader.js';
import { type Headers, MAX_HEAD_BYTES, type PageRequest, headersOf, whole } from './hop.js';

export const SWITCHING_PROTOCOLS = 101;

const HEAD_END = /\n\r?\n/;
const LINE_END = /\n/;
const CRLF = Buffer.from('\r\n');
const BODILESS_STATUSES = [204, 205, 304];

export interface Head {
  bytes: Buffer;
  startLine: string;
  headers: Headers;
}

/** A body's size in bytes, or how its end is marked. */
export type Framing = number | 'chunked' | 'untilClose';

async function readHead(reader: ByteReader): Promise<Head> {
  const bytes = await reader.through(HEAD_END, MAX_HEAD_BYTES);
  if (bytes.length === 0) throw new Error('The connection ended.');
  const text = bytes.toString('latin1').trim();
  const [startLine = '', ...lines] = text.replace(/\r?\n[ \t]+/g, ' ').split(/[\r\n]+/);
  const fields = lines.flatMap((line) => {
    const colon = line.indexOf(':');
    return colon > 0 ? [[line.slice(0, colon).trim(), line.slice(colon + 1).trim()] as const] : [];
  });
  return { bytes, startLine, headers: headersOf(fields) };
}

/** Throws as soon as the first bytes are not those of a response. */
export async function readResponseHead(reader: ByteReader): Promise<Head & { status: number }> {
  if (!/http/i.test((await reader.peek(8)).toString('latin1'))) throw new Error('The server does not speak HTTP.');
  const head = await readHead(reader);
  return { ...head, status: Number(/ +(\d+)/.exec(head.startLine)?.[1] ?? 200) };
}

/** A request with its whole body. A WebSocket's frames stay in the reader, which is then its `upload`. */
export async function readRequest(
  reader: ByteReader,
): Promise<Omit<PageRequest, 'url'> & { target: string; head: Buffer; framing: Framing }> {
  const head = await readHead(reader);
  const [method = '', target = ''] = head.startLine.split(' ');
  const { headers, bytes } = head;
  const framing = declaredFraming(head) ?? 0;
  const body = await whole(readBody(reader, framing));
  const isWebSocket = headers.upgrade?.toLowerCase() === 'websocket';
  return { method, target, headers, isWebSocket, body, upload: isWebSocket ? reader : undefined, head: bytes, framing };
}

export function hasBody(method: string, status: number): boolean {
  return method !== 'HEAD' && !BODILESS_STATUSES.includes(status);
}

export function responseFraming(method: string, head: Head & { status: number }): Framing {
  if (!hasBody(method, head.status)) return 0;
  return declaredFraming(head) ?? 'untilClose';
}

function declaredFraming({ startLine, headers }: Head): Framing | undefined {
  const knowsChunks = !/^HTTP\/1\.0/i.test(startLine);
  if (knowsChunks && /(?:^|,)\s*chunked\s*(?:,|$)/i.test(headers['transfer-encoding'] ?? '')) return 'chunked';
  const length = /^(\d+)\s*(?:,|$)/.exec(headers['content-length'] ?? '');
  return length ? Number(length[1]) : undefined;
}

/** The body without its framing. `onTrailers` gets the lines after the last chunk. */
export async function* readBody(
  reader: ByteReader,
  framing: Framing,
  onTrailers?: (lines: Buffer) => void,
): AsyncGenerator<Buffer> {
  if (framing !== 'chunked') return yield* reader.pieces(framing === 'untilClose' ? Infinity : framing);
  for (;;) {
    const line = await readLine(reader);
    if (!/^[\da-f]+ *(?:;|$)/i.test(line)) throw new Error('A chunk has no size.');
    const size = parseInt(line, 16);
    if (size === 0) break;
    yield* reader.pieces(size);
    if ((await readLine(reader)) !== '') throw new Error('A chunk is longer than its size.');
  }
  let trailers = '';
  for (let line; (line = await readLine(reader));) trailers += `${line}\r\n`;
  onTrailers?.(Buffer.from(trailers, 'latin1'));
}

async function readLine(reader: ByteReader): Promise<string> {
  const line = (await reader.through(LINE_END, MAX_HEAD_BYTES)).toString('latin1');
  if (!line.endsWith('\n')) throw new Error('The connection ended before the last chunk.');
  return line.replace(/\r?\n$/, '');
}

export function chunk(bytes: Buffer): Buffer {
  return bytes.length === 0 ? bytes : Buffer.concat([Buffer.from(bytes.length.toString(16)), CRLF, bytes, CRLF]);
}

export function lastChunk(trailers: Buffer = Buffer.alloc(0)): Buffer {
  return Buffer.concat([Buffer.from('0'), CRLF, trailers, CRLF]);
}

export function withoutLength(head: Buffer): Buffer {
  return Buffer.from(head.toString('latin1').replace(/^content-length\s*:.*\r?\n/gim, ''), 'latin1');
}
