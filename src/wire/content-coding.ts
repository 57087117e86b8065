// A fault on one event of a compressed stream needs the stream decoded. The page gets it in the server's coding again.
import { once } from 'node:events';
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import type { Outlet } from './hop.js';

export interface Coding {
  decoder(firstByte: number): Transform & zlib.Zlib;
  encoder(): Transform & zlib.Zlib;
}

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants;
// Browsers take a stream that ends without its last block.
const LENIENT = { finishFlush: Z_SYNC_FLUSH };
const AT_ONCE = { flush: Z_SYNC_FLUSH, level: 1 };
const ZLIB_METHOD = 8;

const gzip: Coding = { decoder: () => zlib.createGunzip(LENIENT), encoder: () => zlib.createGzip(AT_ONCE) };
const deflate: Coding = {
  // Some servers leave out the zlib header.
  decoder: (firstByte) => (firstByte % 16 === ZLIB_METHOD ? zlib.createInflate : zlib.createInflateRaw)(LENIENT),
  encoder: () => zlib.createDeflate(AT_ONCE),
};
const br: Coding = {
  decoder: () => zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH }),
  encoder: () => zlib.createBrotliCompress({ flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 1 } }),
};
const CODINGS = new Map(Object.entries({ gzip, 'x-gzip': gzip, deflate, br }));

/** The codings in the order in which they were applied, or undefined if one is not known. */
export function codingsOf(contentEncoding = ''): Coding[] | undefined {
  const names = contentEncoding.toLowerCase().match(/[^,\s]+/g) ?? [];
  const codings = names.filter((name) => name !== 'identity').map((name) => CODINGS.get(name));
  return codings.every((coding) => coding !== undefined) ? codings : undefined;
}

/** Each piece is decoded in full before the next is read, so a stream that breaks off loses nothing. */
export async function* decoded(body: AsyncIterable<Buffer>, coding: Coding): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  let decoder: Transform | undefined;
  try {
    for await (const piece of body) {
      const stream = (decoder ??= coding.decoder(piece[0]!).on('data', (bytes: Buffer) => output.push(bytes)));
      const error = await new Promise((resolve) => {
        stream.once('error', resolve).write(piece, () => (stream.off('error', resolve), resolve(undefined)));
      });
      yield* output.splice(0);
      if (error) throw error;
    }
  } finally {
    decoder?.destroy();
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
