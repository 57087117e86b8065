/* oxlint-disable no-control-regex -- Control characters are what tells these files from text. */
import { isUtf8 } from 'node:buffer';
import { brotliDecompressSync, constants, inflateRawSync, inflateSync } from 'node:zlib';
import { SetupError } from '../../base/errors.js';

const SNIFFED_BYTES = 16 * 1024;
const MAX_TRIAL_BYTES = 32 * 1024 * 1024;
const TEXT_TYPE = /^text\/|json/i;
const CONTROL = /[\0-\x08\x0e-\x1a\x1c-\x1f]/;

// These are tried on a string as it is, and on bytes as Latin-1. U+FFFD is what UTF-8 decoding leaves of a stray byte.
const SIGNATURES = { gzip: /^\x1f[\x8b‹\uFFFD]\x08/, zstd: /^\([\xb5\uFFFD]\/[\xfd\uFFFD]/ };
const ASCII = '[\\t\\n\\r -~]';
const WIDE_TEXT = new RegExp(
  `^(?:[\\xfe\\xff\\uFFFD]{2}(?:\\0?(?:${ASCII}\\0){2}|[^\\n]*(?:\\n\\0|\\0\\n))|\\0?(?:\\{\\0"\\0|(?:${ASCII}\\0){4})|[^]{0,7}(?:${ASCII}\\0{3}){4})`,
);
const WRAPPINGS: [RegExp, string][] = [
  [
    WIDE_TEXT,
    "is UTF-16 or UTF-32, as PowerShell's > writes it. Save it as UTF-8 (curl -o <file> does), or decode it first: new TextDecoder('utf-16').decode(bytes)",
  ],
  [
    /^\s*HTTP\/\d(\.\d)? \d{3}\b/,
    'begins with an HTTP status line and headers, as curl -i writes them. Save it without -i, or remove each head up to its blank line, and give "status" and "headers" as options',
  ],
  [
    /^\s*% Total +% Received|^\s*(\* |> )[^]*^(< HTTP\/\d|> [A-Z]+ \S+ HTTP\/\d)/m,
    'has the log of curl -v, or its progress meter, in it. Save it with curl -o <file>, which writes only the body',
  ],
  [
    /^[\da-f]+(?:\r?\n(?:(?:data|event|id|retry|):|\x1f)|\r\n[{[])|^[\da-f]+\r\n[^]*\r\n0\r\n\r\n$/i,
    "still has the chunk sizes of HTTP's chunked transfer encoding, as curl --raw writes them. Save it without --raw",
  ],
  [/^(ï»¿|\uFFFE)/, 'is a string that was decoded with the wrong encoding. Give the bytes, from readFileSync(file)'],
];

/**
 * The bytes of a saved body, without a byte order mark. Throws if what was saved is not the body as a page gets it.
 * With a content type that is not text, all bytes are taken as they are.
 */
export function bareBody(body: string | Uint8Array, type: string | undefined): Buffer {
  const saved = Buffer.from(body);
  if (type !== undefined && !TEXT_TYPE.test(type)) return saved;
  const bytes = saved.subarray(saved.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0);
  const start = typeof body === 'string' ? body.replace(/^\uFEFF/, '') : bytes.toString('latin1', 0, SNIFFED_BYTES);
  const cause = causeOf(typeof body === 'string' ? body : bytes, start.slice(0, SNIFFED_BYTES), type);
  if (!cause) return bytes;
  throw new SetupError(`The body ${cause}. To keep exactly these bytes, use tapeFromChunks.`);
}

function causeOf(body: string | Buffer, start: string, type: string | undefined): string | undefined {
  const compression = compressionOf(body);
  if (compression)
    return `is compressed with ${compression}. Save it with curl --compressed, or decompress the file's bytes with node:zlib`;
  const [, wrapping] = WRAPPINGS.find(([pattern]) => pattern.test(start)) ?? [];
  if (wrapping || !CONTROL.test(start)) return wrapping;
  if (typeof body === 'string' && start.includes('\uFFFD'))
    return 'is binary or compressed, and was garbled when it was read as text. Give the bytes, from readFileSync(file)';
  return type && start.includes('\0')
    ? `is not text, though its content type is ${type}. Is it compressed?`
    : undefined;
}

/** The name of the compression, if that can be told. zlib and Brotli have no signature, so they are tried. */
export function compressionOf(body: string | Buffer): string | undefined {
  const start = typeof body === 'string' ? body.slice(0, SNIFFED_BYTES) : body.toString('latin1', 0, SNIFFED_BYTES);
  const [signed] = Object.entries(SIGNATURES).find(([, pattern]) => pattern.test(start)) ?? [];
  const isText = !CONTROL.test(start) && (typeof body === 'string' ? !/[\x80-\x9f]/.test(start) : isUtf8(body));
  if (signed || isText) return signed;
  const bytes = Buffer.from(start, 'latin1');
  // The stream may have been cut off, here or when it was saved.
  const partly = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_TRIAL_BYTES };
  if (givesText(() => inflateSync(bytes, partly))) return 'zlib (deflate)';
  if (givesText(() => inflateRawSync(bytes, partly))) return 'raw deflate';
  const finishFlush = constants.BROTLI_OPERATION_FLUSH;
  return givesText(() => brotliDecompressSync(bytes, { ...partly, finishFlush })) ? 'Brotli (br)' : undefined;
}

function givesText(decompress: () => Buffer): boolean {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(decompress(), { stream: true });
    return /^[^]*\S[^]*\n|[{:"].{6}/.test(text.slice(0, 1000)) && !CONTROL.test(text);
  } catch {
    return false;
  }
}
