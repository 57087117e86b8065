import type { Page, Response } from '@playwright/test';
import type { TapeStream } from '../../format/tape.js';
import { endpointOf } from '../tape/catalogue.js';

interface NearMiss {
  streams: TapeStream[];
  /** When it first came. */
  at: number;
  /** The real server answered it with a stream. */
  isStreamed?: boolean;
  /** Says what became of the request, and that it nearly fits this stream. */
  sentence: (stream: TapeStream) => string;
}

const MAX_TOLD = 5;
const ADVICE =
  'If the request is meant for that stream, record it anew, or map it with "url" and "from". If not, leave the stream out with "from".';

/** The requests that nearly fit a stream of a tape, and did not get it. */
export class NearMisses {
  /** By the request's endpoint. */
  private readonly misses = new Map<string, NearMiss>();
  /** The endpoints that the real server has shown to be no streams. */
  private readonly unrelated = new Set<string>();
  private readonly used = new Set<string>();

  note(
    request: { kind: TapeStream['kind']; method: string; url: URL },
    streams: TapeStream[],
    sentence: NearMiss['sentence'],
  ): void {
    const endpoint = endpointOf({ ...request, url: request.url.href });
    if (streams.length === 0 || this.unrelated.has(endpoint) || this.misses.has(endpoint)) return;
    this.misses.set(endpoint, { streams, sentence, at: performance.now() });
  }

  noteUsed(stream: TapeStream): void {
    this.used.add(endpointOf(stream));
  }

  /** A request that the real server answers with plain JSON is a route of its own, such as a chat's history. */
  watch(page: Page): () => void {
    const onResponse = (response: Response): void => {
      if (this.misses.size === 0 || !response.ok()) return;
      const type = response.headers()['content-type'] ?? '';
      const endpoint = endpointOf({ kind: 'http', method: response.request().method(), url: response.url() });
      const miss = this.misses.get(endpoint);
      if (miss && /event-stream|ndjson|jsonl/i.test(type)) miss.isStreamed = true;
      else if (/^application\/json\b/i.test(type) && this.misses.delete(endpoint)) this.unrelated.add(endpoint);
    };
    page.on('response', onResponse);
    return () => void page.off('response', onResponse);
  }

  /** Names a stream that nothing has used, with the request that missed it, of those that `counts`. */
  complaint(
    counts: (miss: NearMiss) => boolean = () => true,
    isUnused = (stream: TapeStream): boolean => !this.used.has(endpointOf(stream)),
  ): string | undefined {
    for (const miss of this.misses.values()) {
      const stream = counts(miss) && miss.streams.find(isUnused);
      if (stream) return `${miss.sentence(stream)} That stream was not played. ${ADVICE}`;
    }
    return undefined;
  }

  lines(): string[] {
    const misses = [...this.misses.values()].slice(0, MAX_TOLD);
    return misses.map(({ streams, sentence }) => sentence(streams[0]!));
  }
}
