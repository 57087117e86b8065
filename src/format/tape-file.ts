import { isUtf8 } from 'node:buffer';
import { SetupError } from '../base/errors.js';
import { readText } from '../base/files.js';
import { count } from '../base/words.js';
import { checkFormat, parseJson } from './json.js';
import { validated } from './schema.js';
import {
  type Tape,
  type TapeChunk,
  type TapeEnd,
  type TapeEnding,
  type TapeStream,
  bufferOf,
  lowerCased,
} from './tape.js';

export const MAX_TAPE_FILE_BYTES = 500 * 1024 * 1024;

type StreamLine = { stream: TapeStream['kind'] } & Partial<Omit<TapeStream, 'kind' | 'chunks' | 'end'>>;
type ChunkLine = Omit<TapeChunk, 'data'> & ({ text: string } | { base64: string });
type EndLine = Omit<TapeEnd, 'how'> & { end: TapeEnding };
type Line = { streams: number } | StreamLine | ChunkLine | EndLine;

export function tapeText({ streams }: Tape): string {
  const lines: object[] = [{ format: 'playwright-faults/tape', version: 1, streams: streams.length }];
  for (const { kind, method, url, status, headersMs, headers, requestHeaders, requestBody, chunks, end } of streams) {
    lines.push({ stream: kind, method, url, status, headersMs, headers, requestHeaders, requestBody });
    for (const { ms, from, binary, data } of chunks) {
      const bytes = bufferOf(data);
      const content = isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
      lines.push({ ms, from, binary, ...content });
    }
    lines.push({ ms: end.ms, end: end.how, closedBy: end.closedBy, code: end.code, reason: end.reason });
  }
  return `${lines.map((line) => JSON.stringify(line)).join('\n')}\n`;
}

export function readTapeFile(file: string): Tape {
  return parseTape(readText(file, MAX_TAPE_FILE_BYTES, { mayBeTorn: true }), file);
}

export function parseTape(text: string, file: string): Tape {
  const streams: TapeStream[] = [];
  let promised: number | undefined;
  let open: TapeStream | undefined;
  let where = `${file}, line 1,`;

  for (const [index, source] of text.split(/\r\n?|\n/).entries()) {
    if (source.trim() === '') continue;
    where = `${file}, line ${index + 1},`;
    // A file of another kind, such as a HAR, may be one value over many lines.
    if (promised === undefined && source.trim() === '{') checkFormat(parseJson(text, where), 'tape', 1, file);
    const value = parseJson(source, where);
    if (promised === undefined) checkFormat(value, 'tape', 1, where);
    const line = validated<Line>('tape', value, where);
    if (promised === undefined) {
      promised = (line as { streams: number }).streams;
    } else if ('streams' in line) {
      throw new SetupError(`${where} is a second header. A file holds one tape.`);
    } else if ('stream' in line) {
      if (open) throw new SetupError(`${where} starts a stream, but the one before it has no "end" line.`);
      streams.push((open = streamOf(line, where)));
    } else if (!open) {
      throw new SetupError(`${where} belongs to no stream: a "stream" line must come before it.`);
    } else if ('end' in line) {
      open.end = endOf(line);
      open = undefined;
    } else {
      open.chunks.push(chunkOf(line, where));
    }
  }

  if (promised === undefined) throw new SetupError(`${where} should be a tape's header, but the file is empty.`);
  if (open) throw new SetupError(`${where} is the last line, and its stream has no "end" line: the tape is torn.`);
  if (streams.length < promised) {
    throw new SetupError(
      `${where} is the last line, after ${streams.length} of ${count(promised, 'stream')}: the tape is torn. If you removed a stream, correct "streams" in the header.`,
    );
  }
  return { streams };
}

function streamOf(line: StreamLine, where: string): TapeStream {
  const { stream: kind, method, url, requestHeaders, requestBody, headers = {}, headersMs = 0 } = line;
  if (url !== undefined && !url.startsWith('/') && !URL.canParse(url)) {
    throw new SetupError(`${where} has the url ${JSON.stringify(url)}, which is neither a URL nor a path.`);
  }
  return {
    kind,
    ...(method !== undefined && { method: method.toUpperCase() }),
    ...(url !== undefined && { url }),
    ...(requestHeaders && { requestHeaders: lowerCased(requestHeaders) }),
    ...(requestBody !== undefined && { requestBody }),
    status: line.status ?? (kind === 'http' ? 200 : 101),
    headers: lowerCased(headers),
    headersMs,
    chunks: [],
    end: { ms: 0, how: 'open' },
  };
}

function endOf({ ms, end: how, closedBy, code, reason }: EndLine): TapeEnd {
  return { ms, how, ...(closedBy && { closedBy }), ...(code !== undefined && { code }), ...(reason && { reason }) };
}

function chunkOf(line: ChunkLine, where: string): TapeChunk {
  const { ms, from, binary } = line;
  const data = 'text' in line ? Buffer.from(line.text) : Buffer.from(line.base64, 'base64');
  // Node skips what is not base64, which would shorten the stream in silence.
  if (!('text' in line) && data.toString('base64') !== line.base64) {
    throw new SetupError(`${where} has a "base64" that is not valid base64.`);
  }
  return { ms, data, ...(from && { from }), ...(binary && { binary }) };
}
