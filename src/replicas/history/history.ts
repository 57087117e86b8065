import { isUtf8 } from 'node:buffer';
import type { Clock } from '../../base/clock.js';
import { isOwnToken, tokensIn } from '../../base/tokens.js';
import { TraceRecorder } from '../../search/trace-recorder.js';
import type { Connection, LinkObserver } from '../../wire/observer.js';
import { type EventBody, SERVER_LANE } from './events.js';
import { Facts, type Premises } from './facts.js';

const MAX_PREVIEW_BYTES = 2000;
// One with a list in it may be the snapshot of an empty document.
const MAX_HEARTBEAT_BYTES = 24;
// Long enough to hold a token in base64.
const ENCODED_RUN = /[\w+/-]{12,}/g;
// Base64 or hex, or bytes as a list of numbers. An id has at most 32 such letters in a row.
const OPAQUE_RUN = /[A-Za-z0-9+/]{33,}|(?:\d{1,3},){16}/;

/** Records the events of one run, and keeps their facts up to date. */
export class History extends TraceRecorder<EventBody> {
  readonly facts: Facts;
  /** The start of each message, for the trace. No check reads them. */
  readonly previews = new Map<number, Buffer>();
  /** A page has named the run to its server, so each run has a document of its own. */
  hasSentRunId = false;
  /** Tokens that a scripted test chose. */
  private readonly chosenTokens: string[] = [];
  private readonly shapes = new Map<string, number>();
  /** Is told each time that something has crossed a link. */
  onTraffic?: () => void;

  constructor(
    clock: Clock,
    private readonly runId: string,
    premises: Premises,
  ) {
    super(clock);
    this.facts = new Facts(premises);
  }

  override add(body: EventBody): void {
    super.add(body);
    const event = this.events.at(-1)!;
    if (event.type === 'action' && !isOwnToken(event.token)) this.chosenTokens.push(event.token);
    this.facts.add(event);
    if (event.type === 'deliver' || event.type === 'answer') this.onTraffic?.();
  }

  /** Turns what a client's link does into events. */
  observerFor(lane: string, touched: LinkObserver['touched']): LinkObserver {
    const ids = new WeakMap<Connection, number>();
    const messages = new Set<number>();
    const shortOnes = new Set<string>();
    // A connection from before the run began, such as a login's, is no part of it.
    const about = (connection: Connection, event: (id: number) => EventBody): void => {
      if (ids.has(connection)) this.add(event(ids.get(connection)!));
    };
    return {
      began: (connection, { kind, url, isOwn, body = Buffer.of() }) => {
        const { endpoint } = connection;
        const text = body.toString();
        ids.set(connection, this.nextId());
        this.hasSentRunId ||= url.href.includes(this.runId);
        about(connection, (id) => ({
          type: 'connect',
          id,
          lane,
          endpoint,
          kind,
          isOwn,
          shape: this.shapeOf(`${endpoint} ${wordsOf(text)}`),
          tokens: kind === 'write' ? this.tokensIn(`${url.pathname}${url.search} ${text}`) : [],
          isOpaque: !isUtf8(body) || OPAQUE_RUN.test(text) || undefined,
        }));
      },
      answered: (connection, status, isStream) => about(connection, (id) => ({ type: 'answer', id, status, isStream })),
      ended: (connection, by) => about(connection, (id) => ({ type: 'close', id, by })),
      sent: (connection, direction, { label, body }) => {
        const id = this.nextId();
        const isUp = direction === 'up';
        const [from, to] = isUp ? [lane, SERVER_LANE] : [SERVER_LANE, lane];
        const tokens = isUp && body ? this.tokensIn(body.toString()) : undefined;
        this.hasSentRunId ||= isUp && !!body?.includes(this.runId);
        const short =
          !isUp &&
          body &&
          body.length <= MAX_HEARTBEAT_BYTES &&
          !body.includes('[') &&
          `${ids.get(connection)} ${body.toString('latin1')}`;
        const isHeartbeat = (short && shortOnes.has(short)) || undefined;
        if (short) shortOnes.add(short);
        if (ids.has(connection)) messages.add(id);
        about(connection, (of) => ({
          type: 'send',
          id,
          connection: of,
          from,
          to,
          label,
          bytes: body?.length,
          tokens,
          isHeartbeat,
        }));
        if (body?.length) this.previews.set(id, startOf(body));
        return id;
      },
      held: (id) => messages.has(id) && this.add({ type: 'hold', id }),
      delivered: (id, isDuplicate) =>
        messages.has(id) && this.add({ type: 'deliver', id, duplicate: isDuplicate || undefined }),
      dropped: (id, reason) => messages.has(id) && this.add({ type: 'drop', id, reason }),
      touched,
    };
  }

  /** A number stands for it, as a body may hold a password. */
  private shapeOf(request: string): number {
    if (!this.shapes.has(request)) this.shapes.set(request, this.shapes.size);
    return this.shapes.get(request)!;
  }

  private tokensIn(text: string): string[] {
    const decoded = (text.match(ENCODED_RUN) ?? []).map((run) => Buffer.from(run, 'base64').toString('latin1'));
    const all = [text, ...decoded].join(' ');
    return [...new Set([...tokensIn(all), ...this.chosenTokens.filter((token) => all.includes(token))])];
  }
}

/** Text that is cut within a character would count as binary, and its secrets would be spelled differently. */
function startOf(body: Buffer): Buffer {
  if (body.length <= MAX_PREVIEW_BYTES) return body;
  const starts = [0, 1, 2, 3].map((less) => body.subarray(0, MAX_PREVIEW_BYTES - less));
  return Buffer.from(starts.find((start) => isUtf8(start)) ?? starts[0]!);
}

/** Ids, cursors and times change from one try to the next. */
function wordsOf(body: string): string {
  const words = body.slice(0, MAX_PREVIEW_BYTES).split(/[^\w-]+/);
  return words.filter((word) => !/\d/.test(word)).join();
}
