import { createParser } from 'eventsource-parser';
import type { Headers } from '../../../wire/hop.js';
import { PageEvents, fire } from './events.js';
import { currentPage } from './page.js';
import { redirectOf, request } from './request.js';

const STATES = { CONNECTING: 0, OPEN: 1, CLOSED: 2 };
const DEFAULT_RETRY_MS = 3000;
// A last CR may be half of a CRLF.
const LINE_END = /\r\n|\n|\r(?!$)/;
const ID_FIELD = /^id(?:: ?(.*))?$/s;

/** A browser's EventSource. Its wait before a retry is not one of the app's timers. */
export class EventSource extends PageEvents {
  readonly url: string;
  readonly withCredentials: boolean;
  readonly #page = currentPage();
  #state = STATES.CONNECTING;
  #retryMs = DEFAULT_RETRY_MS;
  #lastEventId = '';
  #hangUp?: () => void;

  static {
    this.addHandlers('open', 'message', 'error');
    for (const target of [this, this.prototype]) Object.assign(target, STATES);
  }

  constructor(url: string | URL, options?: EventSourceInit) {
    super(currentPage());
    this.url = new URL(url, this.#page.url).href;
    this.withCredentials = !!options?.withCredentials;
    this.#setState(STATES.CONNECTING);
    this.#connect(new URL(this.url));
  }

  get readyState(): number {
    return this.#state;
  }

  close(): void {
    this.#setState(STATES.CLOSED);
    this.#hangUp?.();
  }

  #connect(url: URL): void {
    if (this.#state === STATES.CLOSED) return;
    const headers: Headers = { accept: 'text/event-stream', 'cache-control': 'no-cache' };
    if (this.#lastEventId) headers['last-event-id'] = Buffer.from(this.#lastEventId).toString('latin1');
    this.#hangUp = request(
      this.#page,
      { kind: 'eventSource', method: 'GET', url, headers },
      {
        head: (status, fields) => this.#onHead(url, status, fields),
        write: this.#readerOf(url),
        end: () => this.#retry(),
        fail: () => this.#retry(),
      },
    );
  }

  #readerOf({ origin }: URL): (bytes: Buffer) => void {
    const decoder = new TextDecoder();
    const parser = createParser({
      onRetry: (ms) => (this.#retryMs = ms),
      onEvent: ({ event = 'message', data }) =>
        this.#fireIfOpen(event, { data, lastEventId: this.#lastEventId, origin }),
    });
    let [unfinished, id] = ['', this.#lastEventId];
    return (bytes) => {
      const lines = (unfinished + decoder.decode(bytes, { stream: true })).split(LINE_END);
      unfinished = lines.pop()!;
      for (const line of lines) {
        // The parser does not tell of an id that comes with no data, such as a stream's first cursor.
        const field = ID_FIELD.exec(line);
        if (field) id = field[1] ?? '';
        if (line === '') this.#lastEventId = id;
        parser.feed(`${line}\n`);
      }
    };
  }

  #onHead(url: URL, status: number, headers: Headers): void {
    const next = redirectOf(url, status, headers.location);
    if (next) {
      this.#hangUp!();
      this.#connect(next);
    } else if (status === 200 && /^text\/event-stream/i.test(headers['content-type'] ?? '')) {
      this.#setState(STATES.OPEN);
      this.#fireIfOpen('open');
    } else {
      this.close();
      fire(this, 'error');
    }
  }

  #retry(): void {
    this.#setState(STATES.CONNECTING);
    this.#page.after(this.#retryMs, () => this.#connect(new URL(this.url)));
    fire(this, 'error');
  }

  #fireIfOpen(type: string, details?: object): void {
    if (this.#state !== STATES.OPEN) return;
    this.#page.timers.noteCause('data');
    fire(this, type, details);
  }

  #setState(state: number): void {
    this.#state = state;
    this.#page.connecting[state === STATES.CONNECTING ? 'add' : 'delete'](this);
  }
}
