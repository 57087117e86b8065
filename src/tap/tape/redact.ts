import { aListOf, rule } from '../../format/options.js';
import { REDACTED, isCredentialName, redactUrl } from '../../format/redact-url.js';
import {
  type Tape,
  type TapeChunk,
  type TapeStream,
  clientChunks,
  lowerCased,
  parseUrl,
  serverChunks,
} from '../../format/tape.js';
import { escapeRegExp } from '../../format/words.js';
import { maskSecrets } from './mask.js';
import { CLIENT_FIELDS, SERVER_FIELDS, secretsInFields } from './secret-fields.js';
import { PROTOCOL_HEADER, isSecretProtocol, keysInProtocols, protocolsIn } from './subprotocols.js';

/** Secrets of your own: exact text, or a pattern. */
export type Redact = string | RegExp | readonly (string | RegExp)[];

const aSecret = rule(
  'a RegExp or a string that is not empty',
  (value) => value instanceof RegExp || (typeof value === 'string' && value !== ''),
);
export function aRedact(value: unknown, name: string): void {
  (Array.isArray(value) ? aListOf(aSecret) : aSecret)(value, name);
}

const URL_HEADERS = ['referer', 'location', 'content-location', ':path'];
// Their names sound like credentials, and apps read them.
const HARMLESS_HEADER = /^(access-control-|:authority$|(\w+-)*ratelimit-)/;

/** A copy with no credentials. Chunks keep their lengths, so every position on the tape stays what it was. */
export function redactTape(tape: Tape, redact: Redact = []): Tape {
  const streams = tape.streams.map(withLowerCasedHeaders);
  const patterns = patternsFor(streams, redact);
  return { streams: streams.map((stream) => redactStream(stream, patterns)) };
}

/** Gives any text the masks that this tape's streams get. */
export function maskerFor(tape: Tape, redact: Redact): (text: string) => string {
  const patterns = patternsFor(tape.streams.map(withLowerCasedHeaders), redact);
  return (text) => Buffer.concat(maskSecrets([Buffer.from(text)], patterns, SERVER_FIELDS)).toString();
}

function withLowerCasedHeaders(stream: TapeStream): TapeStream {
  const { headers, requestHeaders } = stream;
  return {
    ...stream,
    headers: lowerCased(headers),
    ...(requestHeaders && { requestHeaders: lowerCased(requestHeaders) }),
  };
}

function patternsFor(streams: TapeStream[], redact: Redact): RegExp[] {
  // A credential may come again anywhere, under any name.
  const found = [credentialsOf, keysInProtocols, secretsInFields].flatMap((find) => streams.flatMap(find));
  const echoes = new Set(found.filter(looksRandom));
  const own = [redact].flat();
  const texts = [...own.filter((secret) => typeof secret === 'string'), ...echoes].sort((a, b) => b.length - a.length);
  const spellings = new Set(
    texts.flatMap((text) => [text, encodeURIComponent(text), JSON.stringify(text).slice(1, -1)]),
  );
  return [
    ...(spellings.size > 0 ? [new RegExp([...spellings].map(escapeRegExp).join('|'), 'g')] : []),
    ...own.flatMap((each) => (each instanceof RegExp ? new RegExp(each, `${each.flags.replace(/[gy]/g, '')}g`) : [])),
  ];
}

function redactStream(stream: TapeStream, patterns: RegExp[]): TapeStream {
  const clean = (text: string): string =>
    patterns.reduce((rest, pattern) => rest.replace(pattern, (found) => found && REDACTED), text);
  const cleanHeaders = (headers: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(headers).map(([name, value]) => {
        if (isSecretHeader(name)) return [name, REDACTED];
        return [name, clean(URL_HEADERS.includes(name) ? cleanUrl(value) : value)];
      }),
    );
  const cleanBody = (body: string): string =>
    CLIENT_FIELDS.reduce(
      (rest, field) => rest.replace(field, (all, secret: string) => replaceLast(all, secret)),
      clean(body),
    );

  const chunks = stream.chunks.map((chunk) => ({ ...chunk }));
  const maskSide = (side: TapeChunk[], fields: RegExp[]): void => {
    const masked = maskSecrets(
      side.map((chunk) => chunk.data),
      patterns,
      fields,
    );
    side.forEach((chunk, index) => (chunk.data = masked[index]!));
  };
  maskSide(serverChunks({ chunks }), SERVER_FIELDS);
  maskSide(clientChunks({ chunks }), CLIENT_FIELDS);

  const { url, requestHeaders, requestBody } = stream;
  const offered = protocolsIn(requestHeaders);
  return {
    ...stream,
    ...(url !== undefined && { url: clean(cleanUrl(url)) }),
    ...(requestHeaders && { requestHeaders: cleanHeaders(withoutProtocols(requestHeaders, () => true)) }),
    ...(requestBody !== undefined && { requestBody: cleanBody(requestBody) }),
    headers: cleanHeaders(withoutProtocols(stream.headers, (chosen) => isSecretProtocol(chosen, offered))),
    chunks,
  };
}

/** The protocol that the server chose stays if it is a plain name: a replay has to choose it too. */
function withoutProtocols(
  headers: Record<string, string>,
  isSecret: (protocol: string) => boolean,
): Record<string, string> {
  return protocolsIn(headers).some(isSecret) ? { ...headers, [PROTOCOL_HEADER]: REDACTED } : headers;
}

function replaceLast(text: string, secret: string): string {
  const start = text.lastIndexOf(secret);
  return text.slice(0, start) + REDACTED + text.slice(start + secret.length);
}

function isSecretHeader(name: string): boolean {
  return isCredentialName(name) && !HARMLESS_HEADER.test(name);
}

function cleanUrl(url: string): string {
  if (URL.canParse(url)) return redactUrl(url).href;
  return url.replace(/#.*/s, '').replace(/\?.*/s, (query) => redactUrl(parseUrl(query)).search);
}

function credentialsOf({ url, headers, requestHeaders = {} }: TapeStream): string[] {
  const { searchParams, password } = parseUrl(url ?? '/');
  const values = [password];
  for (const [name, value] of searchParams) if (isCredentialName(name)) values.push(value);
  for (const [name, value] of [...Object.entries(headers), ...Object.entries(requestHeaders)]) {
    if (!isSecretHeader(name)) continue;
    if (name === 'cookie') values.push(...value.split(';').map(cookieValue));
    else if (name === 'set-cookie') values.push(...value.split('\n').map((line) => cookieValue(line.split(';')[0]!)));
    else values.push(value.replace(/^\w+ +/, ''));
  }
  return values;
}

function cookieValue(pair: string): string {
  return pair.slice(pair.indexOf('=') + 1).trim();
}

/** A cookie such as `theme=midnight` must not blank that word in a body. */
function looksRandom(value: string): boolean {
  return value.length >= 16 || (value.length >= 8 && /[a-z]/i.test(value) && /[\d_-]/.test(value));
}
