import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SetupError, messageOf } from '../../format/errors.js';
import { readText } from '../../format/files.js';
import { parseJson } from '../../format/json.js';
import { aUrlPattern, fields } from '../../format/options.js';
import { withoutQueries } from '../../format/redact-url.js';
import { validated } from '../../format/schema.js';
import { MAX_TAPE_FILE_BYTES } from '../../format/tape-file.js';
import type { Tape, TapeChunk, TapeStream } from '../../format/tape.js';
import { type UrlPattern, urlMatcher } from '../../format/url-pattern.js';
import { clipped } from '../../format/words.js';
import { isDataType } from './catalogue.js';
import { eventChunks } from './events.js';

type Headers = { name: string; value: string }[];

interface Entry {
  startedDateTime?: string;
  request: { method: string; url: string; headers?: Headers; postData?: { text?: string } };
  response: {
    status: number;
    headers?: Headers;
    content?: { size?: number; mimeType?: string; text?: string; encoding?: string; _file?: string };
  };
  timings?: { wait?: number; receive?: number };
  _resourceType?: string;
  _webSocketMessages?: { type: string; time: number; opcode: number; data: string }[];
}

const ASSET_TYPE = /^(image|font)\/|html|css|javascript/;

/**
 * A tape from a HAR file, or from its parsed content. Without `url`, it takes all but documents and their assets.
 * HAR keeps no chunks, so each event becomes one, spread evenly over the time that the response took.
 */
export function tapeFromHar(har: string | object, options: { url?: UrlPattern } = {}): Tape {
  fields({ url: aUrlPattern })(options, 'tapeFromHar');
  const file = typeof har === 'string' && !/^\s*\{/.test(har) ? har : undefined;
  const name = file ?? 'The HAR';
  const value =
    typeof har === 'string' ? parseJson(file ? readText(file, MAX_TAPE_FILE_BYTES) : har.trim(), name) : har;
  const { entries } = validated<{ log: { entries: Entry[] } }>('har', value, name).log;

  const matches = options.url === undefined ? undefined : urlMatcher(options.url);
  const chosen = entries.filter((entry) => (matches ? matches(urlOf(entry, file)) : isDataTraffic(entry)));
  const streams = chosen.filter(({ request }) => request.method !== 'OPTIONS').map((entry) => streamOf(entry, file));
  if (streams.length > 0) return { streams };
  throw new SetupError(`${name} has no ${matches ? `request to ${String(options.url)}` : 'data request'}.`);
}

function urlOf({ request: { url } }: Entry, name = 'The HAR'): URL {
  if (URL.canParse(url)) return new URL(url);
  throw new SetupError(
    `${name} has a request to ${JSON.stringify(clipped(withoutQueries(url), 80))}, which is not a URL.`,
  );
}

function isDataTraffic({ _resourceType: type, response }: Entry): boolean {
  return type ? isDataType(type) : !ASSET_TYPE.test(response.content?.mimeType ?? '');
}

function streamOf(entry: Entry, file: string | undefined): TapeStream {
  const { request, response, timings: { wait = 0, receive = 0 } = {} } = entry;
  const { mimeType } = response.content ?? {};
  const kind = /^wss?:$/.test(urlOf(entry, file).protocol) ? 'websocket' : 'http';
  const headers = { ...(mimeType && { 'content-type': mimeType }), ...headersOf(response.headers) };
  const headersMs = Math.max(0, Math.round(wait));
  const chunks =
    kind === 'websocket'
      ? messagesOf(entry)
      : eventChunks({ kind, headers, chunks: [{ ms: 0, data: contentOf(entry, file) }] }).map(
          ({ data }, index, all) => ({
            ms: headersMs + Math.round((Math.max(0, receive) * (index + 1)) / all.length),
            data,
          }),
        );
  return {
    kind,
    method: request.method.toUpperCase(),
    url: request.url,
    requestHeaders: headersOf(request.headers),
    ...(typeof request.postData?.text === 'string' && { requestBody: request.postData.text }),
    status: Math.max(0, response.status),
    headers,
    headersMs,
    chunks,
    end: {
      ms: chunks.at(-1)?.ms ?? headersMs,
      how: response.status <= 0 ? 'reset' : kind === 'http' ? 'complete' : 'open',
    },
  };
}

function contentOf(entry: Entry, file: string | undefined): Buffer {
  const { request, response } = entry;
  const { text, encoding, size = 0, _file: attached } = response.content ?? {};
  if (text !== undefined) return Buffer.from(text, encoding === 'base64' ? 'base64' : 'utf8');
  const what = `the body of ${request.method} ${urlOf(entry, file).pathname}`;
  try {
    if (attached && file) return readFileSync(join(dirname(file), basename(attached)));
  } catch (error) {
    throw new SetupError(`Cannot read ${what}, which ${file} keeps in a file beside it: ${messageOf(error)}`);
  }
  if (size <= 0 && !attached) return Buffer.alloc(0);
  throw new SetupError(
    `${file ?? 'The HAR'} lacks ${what}. Export it with content, or choose other entries with "url".`,
  );
}

function messagesOf({ _webSocketMessages: messages = [], startedDateTime = '' }: Entry): TapeChunk[] {
  const start = Date.parse(startedDateTime) || (messages[0]?.time ?? 0) * 1000;
  return messages.map(({ type, time, opcode, data }) => ({
    ms: Math.max(0, Math.round(time * 1000 - start)),
    data: Buffer.from(data, opcode === 2 ? 'base64' : 'utf8'),
    ...(type === 'send' && { from: 'client' as const }),
    ...(opcode === 2 && { binary: true as const }),
  }));
}

function headersOf(list: Headers = []): Record<string, string> {
  const headers = new Map<string, string>();
  for (const { name, value } of list) {
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier === undefined ? value : `${earlier}\n${value}`);
  }
  return Object.fromEntries(headers);
}
