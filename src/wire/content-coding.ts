// A fault on one event of a compressed stream needs the stream decoded. The page gets it in the server's coding again.
import { once } from 'node:events';
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import type { Outlet } from './hop.js';

export interface Coding {
  /** How many bytes come before those that the decoder takes. It may be more than have come. */
  headLength(start: Buffer): number;
  decoder(): Transform & zlib.Zlib;
  encoder(): Transform & zlib.Zlib;
  /** Decodes as much as has come of a body, after its head. */
  decodeNow(bytes: Buffer): Buffer;
}

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants;
// Browsers take a stream that ends without its last block.
const LENIENT = { finishFlush: Z_SYNC_FLUSH };
const AT_ONCE = { flush: Z_SYNC_FLUSH, level: 1 };
const MAX_READ_BYTES = { encoded: 256 * 1024, decoded: 4 * 1024 * 1024 };
const BOUNDED = { maxOutputLength: MAX_READ_BYTES.decoded };
const ZLIB_HEAD = { method: 8, length: 2 };
// RFC 1952.
const GZIP_HEAD = { magic: 0x1f8b, flagsAt: 3, length: 10, checksum: 2, extra: 4, name: 8, comment: 16 };

// Chromium ignores all that follows the first compressed stream. Node's gunzip would decode it, or throw.
const inflater = (): zlib.InflateRaw => zlib.createInflateRaw(LENIENT);
const inflateNow = (bytes: Buffer): Buffer => zlib.inflateRawSync(bytes, { ...LENIENT, ...BOUNDED });
const gzip: Coding = {
  headLength: gzipHeadLength,
  decoder: inflater,
  encoder: () => zlib.createGzip(AT_ONCE),
  decodeNow: inflateNow,
};
const deflate: Coding = {
  // Some servers leave out the zlib header.
  headLength: (start) => (start[0]! % 16 === ZLIB_HEAD.method ? ZLIB_HEAD.length : 0),
  decoder: inflater,
  encoder: () => zlib.createDeflate(AT_ONCE),
  decodeNow: inflateNow,
};
const br: Coding = {
  headLength: () => 0,
  decoder: () => zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH }),
  encoder: () => zlib.createBrotliCompress({ flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 1 } }),
  decodeNow: (bytes) => zlib.brotliDecompressSync(bytes, { finishFlush: BROTLI_OPERATION_FLUSH, ...BOUNDED }),
};
const CODINGS = new Map(Object.entries({ gzip, 'x-gzip': gzip, deflate, br }));

function gzipHeadLength(start: Buffer): number {
  let at = GZIP_HEAD.length;
  if (start.length < at) return Infinity;
  if (start.readUInt16BE() !== GZIP_HEAD.magic) throw new Error('The body is not in gzip.');
  const has = (flag: number): boolean => !!(start[GZIP_HEAD.flagsAt]! & flag);
  if (has(GZIP_HEAD.extra)) at += start.length < at + 2 ? Infinity : 2 + start.readUInt16LE(at);
  for (const text of [GZIP_HEAD.name, GZIP_HEAD.comment]) if (has(text)) at = start.indexOf(0, at) + 1 || Infinity;
  return has(GZIP_HEAD.checksum) ? at + 2 : at;
}

/** The codings in the order in which they were applied, or undefined if one is not known. */
export function codingsOf(contentEncoding = ''): Coding[] | undefined {
  const names = contentEncoding.toLowerCase().match(/[^,\s]+/g) ?? [];
  const codings = names.filter((name) => name !== 'identity').map((name) => CODINGS.get(name));
  return codings.every((coding) => coding !== undefined) ? codings : undefined;
}

/**
 * For a body that passes as it came. The result takes each piece in turn, and gives what that adds to the decoded body,
 * or undefined once the body is too long or cannot be decoded.
 */
export function pieceReader(contentEncoding?: string): (piece: Buffer) => Buffer | undefined {
  const codings = codingsOf(contentEncoding);
  if (codings?.length === 0) return (piece) => piece;
  let encoded: Buffer | undefined = codings && Buffer.alloc(0);
  let readBytes = 0;
  return (piece) => {
    if (!encoded || encoded.length + piece.length > MAX_READ_BYTES.encoded) return (encoded = undefined);
    encoded = Buffer.concat([encoded, piece]);
    try {
      // A streaming decoder would answer later, and hold the piece up.
      const all = codings!.reduceRight(
        (bytes, each) => each.decodeNow(bytes.subarray(each.headLength(bytes))),
        encoded,
      );
      const added = Buffer.from(all.subarray(readBytes));
      readBytes = all.length;
      return added;
    } catch {
      return (encoded = undefined);
    }
  };
}

/** Each piece is decoded in full before the next is read, so a stream that breaks off loses nothing. */
export async function* decoded(body: AsyncIterable<Buffer>, coding: Coding): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  const decoder = coding.decoder().on('data', (bytes: Buffer) => output.push(bytes));
  try {
    for await (const piece of afterHead(body, coding)) {
      const error = await new Promise((resolve) => {
        decoder.once('error', resolve).write(piece, () => (decoder.off('error', resolve), resolve(undefined)));
      });
      yield* output.splice(0);
      if (error) throw error;
    }
  } finally {
    decoder.destroy();
  }
}

async function* afterHead(body: AsyncIterable<Buffer>, coding: Coding): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (let piece of body) {
    if (start) {
      start = Buffer.concat([start, piece]);
      piece = start.subarray(coding.headLength(start));
      if (piece.length === 0) continue;
      start = undefined;
    }
    yield piece;
  }
}

export function encoding(outlet: Outlet, coding: Coding): Outlet {
  const encoder = coding.encoder().on('data', (bytes: Buffer) => outlet.write(bytes));
  let flushed: Promise<unknown> = Promise.resolve();
  return {
    write(bytes) {
      if (encoder.writable) flushed = new Promise((resolve) => encoder.write(bytes, resolve));
    },
    drained: () => outlet.drained(),
    end: () => void once(encoder.end(), 'end').then(() => outlet.end()),
    fail: () => void flushed.then(() => outlet.fail()),
  };
}
