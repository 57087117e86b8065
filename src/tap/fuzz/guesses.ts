import type { Request } from '@playwright/test';
import { type TapeStream, isLeftOpen } from '../../format/tape.js';
import type { StreamRequest } from '../replay/library.js';
import { isDocument } from '../tape/answers.js';
import { endpointOf } from '../tape/catalogue.js';

const GRAPHQL_QUERY = /"query"\s*:\s*"(?:\s|\\n)*(?:query\b|\{)|"persistedQuery"/;

/**
 * The requests of one run whose answers are only a guess at the real ones, by their endpoints. The real server has not
 * seen the tape's stream, and the tape knows nothing of a cursor.
 */
export class Guesses {
  /** From the first request for a stream on. Until then the server lacks nothing. */
  readonly all: string[] = [];
  /** The first after a pause that loads again what the page had loaded before, such as the open chat's history. */
  repeated: string | undefined;
  /** The page has hung up on a stream since the first pause. */
  hasHungUp = false;
  private firstAfterPause = Infinity;
  private readonly firstRequests = new Map<TapeStream, string>();
  private readonly beforePause = new Set<string>();

  get afterPause(): string[] {
    return this.all.slice(this.firstAfterPause);
  }

  private get hasPaused(): boolean {
    return this.firstAfterPause < Infinity;
  }

  notePause(): void {
    this.firstAfterPause = Math.min(this.firstAfterPause, this.all.length);
  }

  noteHangUp(): void {
    this.hasHungUp ||= this.hasPaused;
  }

  /** A WebSocket has no `request`. */
  noteOffTape(endpoint: string, request: Request | undefined): void {
    if (request && !loadsData(request)) return;
    const asked = request ? `${request.url()} ${request.postData()}` : endpoint;
    if (!this.hasPaused) this.beforePause.add(asked);
    else if (this.beforePause.has(asked)) this.repeated ??= endpoint;
    if (this.firstRequests.size > 0) this.all.push(endpoint);
  }

  /** To the very same question, a server would send its whole answer again, as the tape does. */
  noteOnTape({ url, body, headers }: StreamRequest, stream: TapeStream): void {
    // A tape does resume after that id.
    const names = Object.keys(headers).filter((name) => name !== 'last-event-id');
    const asked = JSON.stringify([url.href, body, names.sort()]);
    const first = this.firstRequests.get(stream);
    if (first === undefined) return void this.firstRequests.set(stream, asked);
    const isEndless = stream.kind === 'websocket' || isLeftOpen(stream.end);
    if (first !== asked || isEndless || isDocument(stream)) this.all.push(`${endpointOf(stream)} again`);
  }
}

/** Most of what a page posts, such as analytics, does not come back into it. A query or a server action does. */
function loadsData(request: Request): boolean {
  return (
    request.method() === 'GET' || 'next-action' in request.headers() || GRAPHQL_QUERY.test(request.postData() ?? '')
  );
}
