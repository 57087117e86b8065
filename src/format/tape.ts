/** Recorded streams, in the order of their requests. */
export interface Tape {
  streams: TapeStream[];
}

/** One HTTP response with its request, or one WebSocket. Times are in milliseconds from the request. */
export interface TapeStream {
  kind: 'http' | 'websocket';
  /** Without one, it answers any method. */
  method?: string;
  /** A URL or a path. Without one, it answers any path. */
  url?: string;
  requestHeaders?: Record<string, string>;
  requestBody?: string;
  /** 0 if no response came. */
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** The time to the first byte of the response. */
  headersMs: number;
  chunks: TapeChunk[];
  end: TapeEnd;
}

/** What a server's close frame says. The code 1005 stands for a frame with none. */
export interface CloseFrame {
  code?: number;
  reason?: string;
}

/** A WebSocket that the server closed with no `code` here had 1000. One that the client closed got its own back. */
export interface TapeEnd extends CloseFrame {
  ms: number;
  how: TapeEnding;
  /**
   * Set with `closed` if the server is known not to have ended the stream, so that a replay does not either.
   * `client` called a WebSocket's `close()`. With `unload`, the page, frame or worker went away.
   */
  closedBy?: 'client' | 'unload';
}

/** A piece of a body as the page got it, after decompression; or a WebSocket message. */
export interface TapeChunk {
  ms: number;
  data: Uint8Array;
  /** Set on a WebSocket message that the page sent. */
  from?: 'client';
  /** Set on a binary WebSocket message. */
  binary?: true;
}

/**
 * - `complete`: the server ended it.
 * - `closed`: the page let go of it. Chromium also says so of some streams that were read to their end.
 * - `reset`: the connection broke.
 * - `open`: it had not ended when the tape was saved.
 */
export type TapeEnding = 'complete' | 'closed' | 'reset' | 'open';

/** Whether the server would have kept the stream open. */
export function isLeftOpen({ how, closedBy }: TapeEnd): boolean {
  return how === 'open' || (how === 'closed' && closedBy !== undefined);
}

/** The same bytes, with Buffer's methods. */
export function bufferOf(data: Uint8Array): Buffer {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

export function serverChunks({ chunks }: Pick<TapeStream, 'chunks'>): TapeChunk[] {
  return chunks.filter((chunk) => !chunk.from);
}

export function clientChunks({ chunks }: Pick<TapeStream, 'chunks'>): TapeChunk[] {
  return chunks.filter((chunk) => chunk.from);
}

/** All that the server sent. */
export function bodyOf(stream: Pick<TapeStream, 'chunks'>): Buffer {
  return Buffer.concat(serverChunks(stream).map((chunk) => chunk.data));
}

export function lowerCased(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** A stream's `url` may be a path alone. */
export function parseUrl(url: string): URL {
  return new URL(url, 'http://tape.invalid');
}
