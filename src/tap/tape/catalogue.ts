import { type TapeStream, parseUrl } from '../../format/tape.js';
import { REDACTED } from '../../secrets/redact.js';
import { isId } from './ids.js';

type Addressed = Pick<TapeStream, 'kind' | 'method' | 'url'>;

/** `/c/123/stream` is `/c/:id/stream`. */
export function normalizedPath(url: string): string {
  const segments = parseUrl(url).pathname.split('/');
  return segments.map((segment) => (isId(segment) || segment.includes(REDACTED) ? ':id' : segment)).join('/');
}

/** Such as `POST /c/:id/stream`, or `WS /live`. */
export function endpointOf({ kind, method, url }: Addressed): string {
  return `${kind === 'websocket' ? 'WS' : (method ?? '*')} ${url === undefined ? '*' : normalizedPath(url)}`;
}

/** Each endpoint once, in the order of its first stream. */
export function endpointsOf(streams: readonly Addressed[]): string[] {
  return [...new Set(streams.map(endpointOf))];
}

/** Whether a browser's name for a type of request means data, and not a document or an asset. */
export function isDataType(resourceType: string): boolean {
  return ['fetch', 'xhr', 'eventsource', 'websocket'].includes(resourceType.toLowerCase());
}
