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
  end: { ms: number; how: TapeEnding };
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
