import { SetupError } from '../../base/errors.js';
import { aUrlPattern, fields } from '../../base/options.js';
import { type UrlPattern, urlMatcher } from '../../base/url-pattern.js';
import type { Tape, TapeEnding, TapeStream } from '../../format/tape.js';
import { isDataType } from './catalogue.js';
import { hasNoBody, requestBodyOf, responseChunks } from './har-body.js';
import { Exchange } from './har-exchange.js';
import { openHar } from './har-file.js';
import { socketResponse } from './har-socket.js';

const ASSET_TYPE = /^(image|font|audio|video)\/|html|css|javascript/;

/**
 * A tape from a `.har` file, Playwright's `.zip`, or a HAR's content. Without `url`, it takes all but documents and
 * their assets. HAR keeps no chunks, so each event becomes one. Throws if the HAR lacks a body or a socket's messages.
 */
export function tapeFromHar(source: string | URL | object, options: { url?: UrlPattern } = {}): Tape {
  fields({ url: aUrlPattern })(options, 'tapeFromHar');
  const har = openHar(source);
  const matches = options.url === undefined ? undefined : urlMatcher(options.url);
  const streams = har.entries
    .filter(({ request }) => !/^(data|blob|[\w-]+-extension):/.test(request.url))
    .map((entry) => new Exchange(har, entry))
    .filter((exchange) => exchange.method !== 'OPTIONS' && (matches ? matches(exchange.url) : isData(exchange)))
    .map(streamOf);
  if (streams.length > 0) return { streams };
  throw new SetupError(`${har.name} has no ${matches ? `request to ${String(options.url)}` : 'data request'}.`);
}

function isData({ entry, isSocket, requestHeaders, headers }: Exchange): boolean {
  if (entry._resourceType) return isDataType(entry._resourceType);
  const destination = requestHeaders['sec-fetch-dest'];
  return isSocket || (destination ? destination === 'empty' : !ASSET_TYPE.test(headers['content-type'] ?? ''));
}

function streamOf(exchange: Exchange): TapeStream {
  const { entry, method, requestHeaders, headers, headersMs } = exchange;
  const request = { method, url: entry.request.url, requestHeaders };
  const status = Math.max(0, entry.response.status);
  if (exchange.isSocket) return { kind: 'websocket', ...request, status, headers, ...socketResponse(exchange) };

  const chunks = hasNoBody(exchange) ? [] : responseChunks(exchange);
  const requestBody = requestBodyOf(exchange);
  return {
    kind: 'http',
    ...request,
    ...(requestBody !== undefined && { requestBody }),
    // The page got the cached body, and never saw the 304.
    status: status === 304 && chunks.length > 0 ? 200 : status,
    headers,
    headersMs,
    chunks,
    end: { ms: Math.max(exchange.endMs, chunks.at(-1)?.ms ?? 0), how: endingOf(exchange) },
  };
}

function endingOf({ entry, failure }: Exchange): TapeEnding {
  const { status, content, _error: error } = entry.response;
  // Playwright says -1 of a request that is still waiting, and Chrome says that it has no error.
  if (status <= 0) return !failure && (status < 0 || error === null) ? 'open' : 'reset';
  if (failure) return /abort|cancel/i.test(failure) ? 'closed' : 'reset';
  // Chrome has the body of an EventSource only once that has ended.
  return entry._resourceType === 'eventsource' && entry._eventSourceMessages && !content?.text ? 'open' : 'complete';
}
