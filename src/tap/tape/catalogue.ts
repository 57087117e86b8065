import { REDACTED } from '../../format/redact-url.js';
import { type TapeStream, parseUrl } from '../../format/tape.js';

type Addressed = Pick<TapeStream, 'kind' | 'method' | 'url'>;

const ID_SEGMENT = new RegExp(
  [
    '^\\d+$',
    '[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}$',
    '^(?=.*\\d)[\\da-f]{12,}$',
    // A long run of letters with digits among them: ULIDs, nanoids, `thread_abc123...`. Not `gemini-1.5-flash`.
    '^(?=(?:\\D*\\d){2})[\\w-]*[a-z\\d]{16}[\\w-]*$',
    REDACTED,
  ].join('|'),
  'i',
);

/** `/c/123/stream` is `/c/:id/stream`. */
export function normalizedPath(url: string): string {
  const segments = parseUrl(url).pathname.split('/');
  return segments.map((segment) => (segment.length < 200 && ID_SEGMENT.test(segment) ? ':id' : segment)).join('/');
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
