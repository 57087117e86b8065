import { aListOf, rule } from '../../base/options.js';
import {
  type Tape,
  type TapeChunk,
  type TapeStream,
  bodyOf,
  bufferOf,
  clientChunks,
  lowerCased,
  parseUrl,
  serverChunks,
} from '../../format/tape.js';
import { FIELDS, OPAQUE_PARAMETERS, RANDOM_WORDS, URL_PASSWORDS } from '../../secrets/fields.js';
import { type Finder, finderOf, replaceFound, valuesFound } from '../../secrets/finder.js';
import {
  finderOfValues,
  isWorthMaskingInStreams,
  knownSecrets,
  learnFinder,
  learnSecrets,
} from '../../secrets/known.js';
import { markedMask } from '../../secrets/marks.js';
import { isCredentialHeader, isStandardRequestHeader } from '../../secrets/names.js';
import {
  isLoginRequest,
  namedIn,
  secretsInBinaryLogin,
  secretsInHeaders,
  secretsInRequestHeaders,
  secretsInUrl,
  secretsReceived,
  secretsSent,
} from '../../secrets/origins.js';
import { IN_MESSAGES, REDACTED, redactUrl } from '../../secrets/redact.js';
import { SHAPES } from '../../secrets/shapes.js';
import { Masks, type Secrets, maskSecrets } from './mask.js';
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

/**
 * A copy with no secrets, and none of what the client sent that a replay does not need. The server's chunks keep their
 * lengths, so every position on the tape stays what it was.
 */
export function redactTape(tape: Tape, redact: Redact = []): Tape {
  const streams = tape.streams.map(withLowerCasedHeaders);
  const secrets = secretsOf(streams, redact);
  // One request alone need not be told from another.
  const maskRandom = streams.length > 1 ? markedMask : () => REDACTED;
  return { streams: streams.map((stream) => redactStream(stream, secrets, maskRandom)) };
}

/** For what is played unmasked. From now on, all that this test writes or prints is without these. */
export function learnOwnSecrets(redact: Redact = []): void {
  for (const each of [redact].flat()) learnFinder(each instanceof RegExp ? finderOf(each) : finderOfValues([each]));
}

/** For a stream that loses its request before it is redacted: its answer may repeat a secret from there. */
export function learnSecretsOf(stream: TapeStream): void {
  learnSecrets(secretsAtTheirOrigin(withLowerCasedHeaders(stream)));
}

/** Gives any text the masks that this tape's streams get. */
export function maskerFor(tape: Tape, redact: Redact): (text: string) => string {
  const mask = chunkMaskerFor(tape, redact);
  return (text) => Buffer.concat(mask([Buffer.from(text)])).toString();
}

/** The same for the chunks of one response, over which a secret may be spread. */
export function chunkMaskerFor(tape: Tape, redact: Redact): (chunks: Uint8Array[]) => Uint8Array[] {
  const secrets = secretsOf(tape.streams.map(withLowerCasedHeaders), redact);
  // Masks are numbered in the order in which their secrets come.
  for (const stream of tape.streams) maskSecrets([bodyOf(stream)], secrets);
  return (chunks) => maskSecrets(chunks, secrets);
}

function withLowerCasedHeaders(stream: TapeStream): TapeStream {
  const { headers, requestHeaders } = stream;
  return {
    ...stream,
    headers: lowerCased(headers),
    ...(requestHeaders && { requestHeaders: lowerCased(requestHeaders) }),
  };
}

function secretsOf(streams: TapeStream[], redact: Redact): Secrets {
  const own = [redact].flat();
  const ownTexts = own.filter((secret) => typeof secret === 'string');
  const found = streams.flatMap(secretsAtTheirOrigin);
  // They may come again in a report too.
  learnSecrets([...found, ...ownTexts]);
  const values = [...ownTexts, ...[...found, ...knownSecrets()].filter(isWorthMaskingInStreams)];
  return {
    anywhere: [finderOfValues(values), ...own.flatMap((each) => (each instanceof RegExp ? finderOf(each) : []))],
    shapes: SHAPES,
    fields: [...FIELDS, OPAQUE_PARAMETERS, URL_PASSWORDS],
    masks: new Masks(),
  };
}

function secretsAtTheirOrigin(stream: TapeStream): string[] {
  const { kind, headers, requestHeaders = {}, requestBody = '' } = stream;
  const url = parseUrl(stream.url ?? '/');
  const textsOf = (chunks: readonly TapeChunk[]): string[] => chunks.map(({ data }) => bufferOf(data).toString());
  const messages = textsOf(clientChunks(stream));
  // A stream of events is an answer to read, whatever the question spoke of.
  const isLogin =
    kind === 'http' && !/stream|ndjson/.test(headers['content-type'] ?? '') && isLoginRequest(url, requestBody);
  return [
    ...secretsInUrl(url),
    ...secretsInHeaders(namedIn(headers)),
    ...secretsInRequestHeaders(namedIn(requestHeaders)),
    ...keysInProtocols(stream),
    ...[requestBody, ...messages].flatMap(secretsSent),
    ...(messages[0] ? secretsInBinaryLogin(messages[0], textsOf(serverChunks(stream))) : []),
    ...secretsReceived(bodyOf(stream).toString(), isLogin),
  ];
}

function redactStream(stream: TapeStream, secrets: Secrets, maskRandom: (value: string) => string): TapeStream {
  const { url, requestHeaders, requestBody, end } = stream;
  const clean = (text: string, more: readonly Finder[] = SHAPES): string =>
    replaceFound(text, [...secrets.anywhere, ...more], () => REDACTED);
  const cleanHeaders = (headers: Record<string, string>, isKept: (name: string) => boolean): Record<string, string> =>
    Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [
        name,
        isKept(name) ? clean(URL_HEADERS.includes(name) ? cleanUrl(value) : value) : REDACTED,
      ]),
    );

  const masked = maskSecrets(
    serverChunks(stream).map(({ data }) => data),
    secrets,
  ).values();
  // A replay only counts the client's messages.
  const chunks = stream.chunks.map((chunk) => ({
    ...chunk,
    data: chunk.from ? Buffer.alloc(0) : masked.next().value!,
  }));

  // The protocol that the server chose stays if it is a plain name: a replay has to choose it too.
  const offered = protocolsIn(requestHeaders);
  const hasSecretProtocol = protocolsIn(stream.headers).some((chosen) => isSecretProtocol(chosen, offered));
  const isKept = (name: string): boolean => (name === PROTOCOL_HEADER ? !hasSecretProtocol : !isCredentialHeader(name));
  return {
    ...stream,
    ...(url !== undefined && { url: clean(cleanUrl(url, maskRandom)) }),
    ...(requestHeaders && { requestHeaders: cleanHeaders(requestHeaders, isStandardRequestHeader) }),
    ...(requestBody !== undefined && { requestBody: cleanBody(requestBody, secrets, maskRandom) }),
    headers: cleanHeaders(stream.headers, isKept),
    chunks,
    end: end.reason ? { ...end, reason: clean(end.reason, [...SHAPES, ...secrets.fields]) } : end,
  };
}

function cleanBody(body: string, { anywhere }: Secrets, maskRandom: (value: string) => string): string {
  const sure = [...anywhere, ...IN_MESSAGES.filter((finder) => finder !== RANDOM_WORDS), URL_PASSWORDS];
  const doubtful = new Set(valuesFound(body, [RANDOM_WORDS]));
  for (const secret of valuesFound(body, sure)) doubtful.delete(secret);
  return replaceFound(body, [...sure, RANDOM_WORDS], (value) => (doubtful.has(value) ? maskRandom(value) : REDACTED));
}

function cleanUrl(url: string, maskRandom?: (value: string) => string): string {
  if (URL.canParse(url)) return redactUrl(url, maskRandom).href;
  return url.replace(/#.*/s, '').replace(/\?.*/s, (query) => redactUrl(parseUrl(query), maskRandom).search);
}
