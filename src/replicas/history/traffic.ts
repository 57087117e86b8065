import type { Closer } from '../../wire/observer.js';
import type { ConnectionBegan, Instant } from './events.js';

/** One WebSocket, or one HTTP request with its response. */
export interface Exchange extends Omit<ConnectionBegan, 'type'> {
  began: Instant;
  answered?: Instant;
  status?: number;
  isStream?: boolean;
  answerBytes: number;
  ended?: Instant;
  /** When the page learned that it had not worked. */
  failed?: Instant;
}

/** A request that has failed, and that the page may well make again. */
export interface Unrepeated {
  exchange: Exchange;
  /** Those of its tokens that have not got through since. */
  tokens: string[];
  /** Something like it has got through since, though perhaps not the same. */
  isFollowed: boolean;
}

// An answer that is shorter only acknowledges, as `{"success":true}` does.
const LEAST_BYTES_OF_DATA = 17;

/** The facts about one client's connections. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly open = new Set<Exchange>();
  /** Each time that something reached the page: a message, an answer, or a stream's opening. */
  readonly arrivals: Instant[] = [];
  /** Each time that a request failed or a stream ended. */
  readonly setbacks: Instant[] = [];
  /** Each time that a token left the page, and the last time that it reached the server. */
  readonly sent = new Map<string, (Instant & { exchange: Exchange })[]>();
  readonly lastDelivered = new Map<string, Instant>();
  readonly acceptedOnSocket = new Set<string>();
  unrepeated: Unrepeated[] = [];
  lastSent?: Instant;
  /** The last time that a write or a socket's message reached the server. */
  lastDelivery?: Instant;
  readonly socketMessages: Instant[] = [];
  readonly lastHeld: { up?: Instant; down?: Instant } = {};
  /** The last time that a stream was lost, or a page opened. */
  streamsDueSince?: Instant;
  /** The longest from a setback, or from the network's return, to getting over it. */
  slowestRecoveryMs = 0;
  /** When the last setback came, or the network last returned. */
  recoveryStart = 0;
  /** The index of the event with which its page began. */
  pageStart = 0;
  private tabs = 1;
  private streamsBeforeLoss = 0;
  /** Those of requests that were made with nothing to retry. A GraphQL query shares only its endpoint with a write. */
  private readonly ordinaryShapes = new Set<number>();
  private readonly dataEndpoints = new Map<string, boolean>();

  get streams(): Exchange[] {
    return [...this.open].filter(({ isStream, kind }) => isStream && kind !== 'write');
  }

  /** Those that have no answer yet, or that failed with nothing like them getting through since. */
  get unfinishedWrites(): Exchange[] {
    const failed = this.unrepeated.filter(({ isFollowed }) => !isFollowed).map(({ exchange }) => exchange);
    return [...failed, ...[...this.open].filter(({ status }) => status === undefined)].filter(
      ({ kind }) => kind === 'write',
    );
  }

  /** `usual` is how many a page has once it is open. It does not matter who closed one. */
  lacksStream(usual: number): boolean {
    return this.streams.length < Math.max(this.streamsBeforeLoss, usual * this.tabs);
  }

  /** Whether a request like this one brings data, as a GET or a GraphQL query does and a report of a click does not. */
  isQuery({ kind, endpoint, isOwn }: Exchange): boolean {
    if (kind === 'read') return isOwn || (this.dataEndpoints.get(endpoint) ?? true);
    return kind === 'write' && (this.dataEndpoints.get(endpoint) ?? isOwn);
  }

  hasArrivalBetween(after: Partial<Instant>, before: Instant): boolean {
    const last = this.arrivals.findLast(({ index }) => index < before.index);
    return !!last && last.index >= (after.index ?? 0) && last.t >= (after.t ?? 0);
  }

  began(exchange: Exchange): void {
    this.exchanges.push(exchange);
    this.open.add(exchange);
    if (this.unrepeated.length === 0) this.ordinaryShapes.add(exchange.shape);
  }

  answered(exchange: Exchange, status: number, isStream: boolean, at: Instant): void {
    Object.assign(exchange, { status, isStream, answered: at });
    if (status >= 500 || status === 429) return this.failed(exchange, at);
    this.arrivals.push(at);
    if (status >= 400) exchange.failed = at;
    if (isStream && this.streams.length <= this.streamsBeforeLoss) this.recovered(at);
    this.gotThrough(exchange.tokens, at, exchange);
  }

  ended(exchange: Exchange, by: Closer, at: Instant, isDisturbed: boolean): void {
    const { streams } = this;
    this.open.delete(exchange);
    exchange.ended = at;
    const isOfOldPage = exchange.began.index < this.pageStart && by === 'page';
    if (streams.includes(exchange)) {
      if (isOfOldPage) return;
      this.streamsBeforeLoss = Math.max(this.streamsBeforeLoss, streams.length);
      // With no fault, a page that closes its stream has most likely no more use for it.
      if (by !== 'page' || isDisturbed) this.streamsDueSince = at;
      this.setBack(at);
    } else if (by === 'network' || (by === 'page' && exchange.status === undefined)) {
      // A page that cancels a read wants no answer, unless a fault has made it wait too long.
      if (by === 'network' || exchange.kind === 'write' || (isDisturbed && !isOfOldPage)) this.failed(exchange, at);
    } else if (exchange.status !== undefined && exchange.status < 500 && exchange.status !== 429) {
      const bringsData = exchange.status < 400 && exchange.answerBytes >= LEAST_BYTES_OF_DATA;
      this.dataEndpoints.set(exchange.endpoint, bringsData || !!this.dataEndpoints.get(exchange.endpoint));
    }
  }

  messageSent(exchange: Exchange, tokens: readonly string[], at: Instant): void {
    this.lastSent = at;
    if (exchange.kind === 'socket') this.socketMessages.push(at);
    // The body of a streamed request comes after its head.
    else exchange.tokens.push(...tokens.filter((token) => !exchange.tokens.includes(token)));
    for (const token of tokens)
      if (!this.sent.get(token)?.push({ ...at, exchange })) this.sent.set(token, [{ ...at, exchange }]);
  }

  messageDelivered({ kind }: Exchange, tokens: readonly string[], at: Instant): void {
    if (kind === 'write' || kind === 'socket') this.lastDelivery = at;
    if (kind === 'beacon' || tokens.length === 0) return;
    for (const token of tokens) this.lastDelivered.set(token, at);
    if (kind !== 'socket') return;
    // A write may also come again by another route, such as a socket that has reconnected.
    for (const token of tokens) this.acceptedOnSocket.add(token);
    this.gotThrough(tokens, at);
  }

  pageBegan(at: Instant, tabs: number): void {
    this.tabs = tabs;
    this.pageStart = at.index;
    this.streamsBeforeLoss = 0;
    this.streamsDueSince = at;
    this.recoveryStart = at.t;
    // An outbox may outlive its page. What the page was reading, the next one reads anew.
    this.unrepeated = this.unrepeated.filter(({ exchange }) => exchange.kind === 'write');
  }

  private failed(exchange: Exchange, at: Instant): void {
    if (exchange.failed || exchange.kind === 'beacon') return;
    exchange.failed = at;
    this.setBack(at);
    if (exchange.kind === 'socket') return;
    const isSame = ({ exchange: other }: Unrepeated): boolean =>
      other.shape === exchange.shape && other.tokens.join() === exchange.tokens.join();
    const tokens = exchange.tokens;
    this.unrepeated = [...this.unrepeated.filter((each) => !isSame(each)), { exchange, tokens, isFollowed: false }];
  }

  private gotThrough(tokens: readonly string[], at: Instant, by?: Exchange): void {
    const before = this.unrepeated.length;
    this.unrepeated = this.unrepeated.filter((failed) => {
      const { kind, endpoint, shape } = failed.exchange;
      if (failed.tokens.length > 0) {
        failed.tokens = failed.tokens.filter((token) => !tokens.includes(token));
        return failed.tokens.length > 0;
      }
      failed.isFollowed ||=
        !!by && (kind === 'read' || (endpoint === by.endpoint && !this.ordinaryShapes.has(by.shape)));
      return shape !== by?.shape;
    });
    if (this.unrepeated.length < before) this.recovered(at);
  }

  private setBack(at: Instant): void {
    this.setbacks.push(at);
    this.recoveryStart = at.t;
  }

  private recovered({ t }: Instant): void {
    this.slowestRecoveryMs = Math.max(this.slowestRecoveryMs, t - this.recoveryStart);
  }
}
