import { distance } from 'fastest-levenshtein';
import { SetupError } from '../../base/errors.js';
import { clipped, escapeRegExp, listed } from '../../base/words.js';
import { canonical } from '../../format/canonical.js';
import { type Tape, type TapeStream, bufferOf, parseUrl } from '../../format/tape.js';
import { markCounter } from '../../secrets/marks.js';
import { Feed } from '../feed.js';
import { endpointOf, endpointsOf } from '../tape/catalogue.js';
import { eventChunks } from '../tape/events.js';
import { type Redact, redactTape } from '../tape/redact.js';
import { NearMisses } from './near-misses.js';
import { fits, fitsPath, nearnessOf } from './paths.js';
import type { Sink } from './sinks.js';

export interface StreamRequest {
  kind: TapeStream['kind'];
  method: string;
  url: URL;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string;
}

export type Address = Pick<StreamRequest, 'kind' | 'method' | 'url'>;

export interface Answer {
  feed: Feed;
  /** Which stream of the tape it is, for faults that name one. */
  stream?: number;
  /** The event to go on with, and the time of the one before. Faults keep their places on the whole stream. */
  resume?: { event: number; ms: number };
  /** In place of the player's. Infinity follows a growing feed as closely as it can. */
  speed?: number;
  /** Called if the request did not get the stream after all, so that its retry can. */
  giveBack?: () => void;
  /** For a feed that fills only once the request is passed on, which a 429 of ours keeps from happening. */
  start?: (sink: Sink) => void;
  /** A feed that brings nothing for so long is no longer waited for, though it stays open. Default: it always is. */
  silenceMs?: number;
}

/** Where a player gets its streams: a tape, or a live source. */
export interface Library {
  readonly hasWebSockets: boolean;
  /** Whether a page's request is for us. Others go to the network. */
  claims(request: Address): boolean;
  /** Asked about a page's request that no library claims. True takes it all the same, to answer it with a miss. */
  catchesStray?(request: Address): boolean;
  /** The request waits for the answer, unless it is `gone` first. A throw is a miss: a 404 with that message. */
  answer(request: StreamRequest, gone: AbortSignal): Answer | Promise<Answer>;
}

export type Match = 'query' | 'body';

export interface Matching {
  /** The app's requests to answer, at whatever path. Default: the recorded ones. */
  url?: (url: URL) => boolean;
  /** The recorded streams to answer with. Default: all. */
  from?: (url: URL) => boolean;
  match?: readonly Match[];
  /** Secrets to keep out of the message of a miss, besides credentials. */
  redact?: Redact;
}

const MAX_NEAREST = 3;

/** Answers repeated requests with a tape's streams in order, and then with the last again. */
export class TapeLibrary implements Library {
  readonly hasWebSockets: boolean;
  readonly nearMisses = new NearMisses();
  readonly streams: TapeStream[];
  private played = new Set<TapeStream>();

  constructor(
    private readonly tape: Tape,
    private readonly name: string,
    private readonly matching: Matching,
  ) {
    const { from } = matching;
    this.streams = tape.streams.filter(({ url = '/' }) => from?.(parseUrl(url)) ?? true);
    if (this.streams.length === 0) {
      throw new SetupError(`"from" matches nothing on ${name}, which has ${listed(endpointsOf(tape.streams))}.`);
    }
    this.hasWebSockets = this.streams.some(({ kind }) => kind === 'websocket');
  }

  get endpoints(): string[] {
    return endpointsOf(this.streams);
  }

  get unplayedCount(): number {
    return this.streams.length - this.played.size;
  }

  rewind(): void {
    // A new set, so that a response from before cannot give back a stream from after.
    this.played = new Set();
  }

  claims(request: Address): boolean {
    return this.matching.url?.(request.url) ?? this.candidates(request).length > 0;
  }

  catchesStray(request: Address): boolean {
    const { url } = this.matching;
    // What `url` leaves out is meant for the network.
    const meant = this.streams.filter((stream) => !url || (stream.url && url(parseUrl(stream.url))));
    if (!url && meant.some((stream) => nearnessOf(stream, request) === 'sure')) return true;
    this.noteNear(request, meant, 'went to the network');
    return false;
  }

  /** The stream that `answer` would give. */
  peek(request: StreamRequest): TapeStream | undefined {
    const { match = [] } = this.matching;
    const fitting = this.candidates(request).filter((stream) => match.every((part) => FITS[part](stream, request)));
    const exact = fitting.filter(({ url }) => url && parseUrl(url).pathname === request.url.pathname);
    const choices = withSameValues(exact.length > 0 ? exact : fitting, request, match);
    return choices.find((each) => !this.played.has(each)) ?? choices.at(-1);
  }

  answer(request: StreamRequest): Answer {
    const stream = this.peek(request);
    if (!stream) {
      this.noteNear(request, this.streams, 'got a 404');
      throw new SetupError(this.missMessage(request));
    }
    this.nearMisses.noteUsed(stream);
    const { played } = this;
    const isFirst = !played.has(stream);
    played.add(stream);
    return {
      feed: Feed.of(stream),
      resume: resumption(stream, request.headers['last-event-id']),
      stream: this.tape.streams.indexOf(stream),
      giveBack: isFirst ? () => void played.delete(stream) : undefined,
    };
  }

  private candidates({ kind, method, url }: Address): TapeStream[] {
    const ofKind = this.streams.filter((each) => each.kind === kind && (each.method ?? method) === method);
    const atPath = ofKind.filter(
      (each) => each.url === undefined || fitsPath(parseUrl(each.url).pathname, url.pathname),
    );
    if (atPath.length > 0 || !this.matching.url?.(url)) return atPath;
    // `url` gives the app's own address for a recorded endpoint, as long as it is clear for which.
    if (this.matching.from) return this.streams.filter((each) => each.kind === kind);
    return endpointsOf(ofKind).length === 1 ? ofKind : [];
  }

  private noteNear(request: Address, streams: TapeStream[], fate: string): void {
    const near = streams.filter((stream) => nearnessOf(stream, request));
    this.nearMisses.note(request, near, (stream) => {
      return `${this.describeRequest(request)} ${fate}, though it nearly fits ${this.describe(stream)} on ${this.name}.`;
    });
  }

  /** A stream's request in a line, with no secret in it. */
  private describe(raw: TapeStream): string {
    const { match = [], redact } = this.matching;
    const stream = redactTape({ streams: [{ ...raw, chunks: [] }] }, redact).streams[0]!;
    const { pathname, search } = parseUrl(stream.url ?? '/*');
    const query = match.includes('query') ? search : '';
    const sent = match.includes('body') && stream.requestBody ? ` with ${clipped(stream.requestBody, 120)}` : '';
    return `${endpointOf(stream).split(' ')[0]} ${pathname}${query}${sent}`;
  }

  private describeRequest({ kind, method, url, headers = {}, body = '' }: Address & Partial<StreamRequest>): string {
    return this.describe(
      Feed.awaiting({ kind, method, url: url.href, requestHeaders: headers, requestBody: body }).stream,
    );
  }

  private missMessage(request: StreamRequest): string {
    const wanted = this.describeRequest(request);
    const nearest = [...new Set(this.streams.map((stream) => this.describe(stream)))]
      .sort((one, other) => distance(one, wanted) - distance(other, wanted))
      .slice(0, MAX_NEAREST);
    const hint =
      this.matching.url && !this.matching.from && this.endpoints.length > 1
        ? '\nTo map one of them to this URL, name it in "from".'
        : '';
    return `Nothing on ${this.name} answers ${wanted}. The nearest entries:\n${nearest.map((line) => `  ${line}`).join('\n')}${hint}`;
  }
}

const FITS: Record<Match, (stream: TapeStream, request: StreamRequest) => boolean> = {
  query: ({ url = '/' }, request) => fits(sortedQuery(parseUrl(url)), sortedQuery(request.url)),
  // A body in which a number was redacted is no JSON any more, and keeps its order.
  body: ({ requestBody = '' }, { body }) => fits(sortedJson(requestBody), sortedJson(body)) || fits(requestBody, body),
};

/** A mask fits any value, but the streams that were recorded with this request's own values come first. */
function withSameValues(streams: TapeStream[], { url, body }: StreamRequest, match: readonly Match[]): TapeStream[] {
  const countIn = markCounter(url.searchParams, body);
  const counts = streams.map((stream) =>
    countIn(match.map((part) => (part === 'query' ? stream.url : stream.requestBody)).join(' ')),
  );
  const most = counts.reduce((one, other) => Math.max(one, other), 0);
  return streams.filter((_, index) => counts[index] === most);
}

function sortedQuery(url: URL): string {
  const query = new URLSearchParams(url.search);
  query.sort();
  return query.toString();
}

function sortedJson(text: string): string {
  try {
    return JSON.stringify(canonical(JSON.parse(text)));
  } catch {
    return text;
  }
}

/** An SSE server goes on after the last event that the client saw. */
function resumption(stream: TapeStream, lastEventId: string | undefined): Answer['resume'] {
  if (!lastEventId) return undefined;
  const events = eventChunks(stream);
  const idLine = new RegExp(`^id: ?${escapeRegExp(lastEventId)}$`, 'm');
  const seen = events.findIndex(({ data }) => idLine.test(bufferOf(data).toString()));
  return seen < 0 ? undefined : { event: seen + 1, ms: events[seen]!.ms };
}
