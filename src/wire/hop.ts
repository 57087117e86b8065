// What the relays need of HTTP/1.1 and HTTP/2. Heads stay inside a hop, which passes them on as they came.
import type { Writable } from 'node:stream';
import type { ByteReader } from './byte-reader.js';

/** What Chromium takes. */
export const MAX_HEAD_BYTES = 256 * 1024;

/** A reason to abort with. Given none, Node builds an error with a stack for each request. */
export const OVER = new Error('The exchange is over.');

/** By lower-case name, with repeats joined. */
export type Headers = Record<string, string | undefined>;

export interface PageRequest {
  method: string;
  url: URL;
  headers: Headers;
  isWebSocket: boolean;
  body: Buffer;
  /** In place of `body`: a WebSocket's frames, or a body that the page streams. */
  upload?: ByteReader;
}

export interface Answer {
  status: number;
  headers: Headers;
  /** It throws where the server breaks off. */
  body: AsyncIterable<Buffer>;
  /** Set if the server has accepted a WebSocket. */
  frames?: ByteReader;
  /** Gives the page the head, without its Content-Length if that `mayChange`. The body goes into the result. */
  relay(length?: { mayChange: boolean }): Outlet;
}

/** One request of a page, with the ways on to the server and back to the page. */
export interface Hop {
  readonly request: PageRequest;
  /** Aborts when the page stops listening. */
  readonly pageGone: AbortSignal;
  /** The request has gone out to the server, so hanging up no longer loses it. */
  readonly hasGoneOut: boolean;
  /** May be called again. `onUpload` gets the way for what the page streams. */
  send(signal: AbortSignal, onUpload?: (outlet: Outlet) => void): Promise<Answer>;
  /** Answers in the server's place. */
  reply(status: number, headers: Record<string, string>, body: string): void;
  /** A network error in place of an answer, after which the browser does not send the request again by itself. */
  fail(cause?: unknown): void;
}

/** Where a body goes. */
export interface Outlet {
  write(bytes: Buffer): void;
  /** Resolves once its reader has room for more. */
  drained(): Promise<void>;
  end(): void;
  /** Breaks off, after what has been written. */
  fail(): void;
}

export function outletTo(stream: Writable, breakOff: () => void): Outlet {
  let flushed: Promise<unknown> = Promise.resolve();
  const isOpen = (): boolean => !stream.destroyed && !stream.writableEnded;
  return {
    write(bytes) {
      if (isOpen()) flushed = new Promise((resolve) => stream.write(bytes, resolve));
    },
    async drained() {
      if (stream.writableNeedDrain) await flushed;
    },
    end() {
      if (isOpen()) stream.end();
    },
    fail: () => void flushed.then(breakOff),
  };
}

export function headersOf(fields: Iterable<readonly [name: string, value: string]>): Headers {
  const headers = Object.create(null) as Headers;
  for (const [name, value] of fields) {
    const key = name.toLowerCase();
    headers[key] = key in headers ? `${headers[key]}, ${value}` : value;
  }
  return headers;
}

export async function whole(pieces: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  for await (const piece of pieces) all.push(piece);
  return Buffer.concat(all);
}

/** Writes a body into an outlet, and ends that as the body ends. With no outlet, the body is read and thrown away. */
export async function pour(body: AsyncIterable<Buffer>, outlet?: Outlet): Promise<void> {
  try {
    for await (const piece of body) {
      outlet?.write(piece);
      await outlet?.drained();
    }
  } catch {
    return outlet?.fail();
  }
  outlet?.end();
}
