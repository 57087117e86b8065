import { isAnyArrayBuffer } from 'node:util/types';
import { SWITCHING_PROTOCOLS } from '../../../wire/http1-framing.js';
import { ByteQueue } from '../network/byte-queue.js';
import type { MemoryHop } from '../network/hop.js';
import { OPCODE, closePayload, frameOf, payloadOf } from '../network/frames.js';
import { PageEvents, fire } from './events.js';
import { currentPage } from './page.js';
import { bytesOf } from './request.js';

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
const CODE = { normal: 1000, goingAway: 1001, none: 1005, abnormal: 1006 };
// How long Chromium waits for the answer to a close frame, and then for the server to hang up.
const CLOSE_LIMITS_MS = { answer: 20_000, hangUp: 2000 };
// No extension is offered: compression would use Node's threads, and so real time.
const HANDSHAKE = { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-version': '13' };
const KEY_BYTES = 16;

/** A browser's WebSocket. As there, pings and close frames are answered also while the page is frozen. */
export class WebSocket extends PageEvents {
  readonly url: string;
  readonly extensions = '';
  readonly bufferedAmount = 0;
  protocol = '';
  binaryType: BinaryType = 'blob';
  readonly #page = currentPage();
  readonly #upload = new ByteQueue();
  readonly #hop?: MemoryHop;
  #state = STATES.CONNECTING;
  #isAccepted = false;
  #hasSentClose = false;
  #isOver = false;
  /** The payload of the server's close frame. */
  #farewell?: Buffer;
  /** Set while a Blob is being read, behind which later frames wait. */
  #sending?: Promise<void>;

  static {
    this.addHandlers('open', 'message', 'error', 'close');
    for (const target of [this, this.prototype]) Object.assign(target, STATES);
  }

  constructor(address: string | URL, protocols: string | string[] = []) {
    super(currentPage());
    const page = this.#page;
    const url = URL.canParse(address, page.url) ? new URL(address, page.url) : undefined;
    if (!url || !/^(?:ws|http)s?:$/.test(url.protocol))
      throw new DOMException(`The URL '${String(address)}' is invalid.`, 'SyntaxError');
    url.protocol = url.protocol.replace('ws', 'http');
    this.url = url.href.replace('http', 'ws');
    if (page.isEnded) return;
    page.assertReachable(url.hostname, url.origin);

    const offered = [protocols].flat().join(', ');
    const headers = {
      ...HANDSHAKE,
      // Some servers take it for the connection's id.
      'sec-websocket-key': page.host.randomBytes(KEY_BYTES).toString('base64'),
      origin: page.url.origin,
      ...(offered && { 'sec-websocket-protocol': offered }),
    };
    const upload = this.#upload.reader;
    page.connecting.add(this);
    page.onEnd.add(this.#goAway);
    this.#hop = page.send(
      { kind: 'data', method: 'GET', url, headers, isWebSocket: true, body: Buffer.alloc(0), upload },
      {
        head: (status, fields) => this.#onHead(status, fields['sec-websocket-protocol'] ?? '', !!offered),
        write: (bytes) => this.#onFrames(bytes),
        end: () => this.#finish(),
        fail: () => this.#finish(),
      },
    );
  }

  get readyState(): number {
    return this.#state;
  }

  send(data: string | ArrayBufferLike | ArrayBufferView | Blob): void {
    this.#page.assertRunningHere('a WebSocket');
    if (this.#state === STATES.CONNECTING)
      throw new DOMException(
        "Failed to execute 'send' on 'WebSocket': Still in CONNECTING state.",
        'InvalidStateError',
      );
    if (this.#state !== STATES.OPEN) return;
    if (typeof data === 'string') this.#sendInOrder(OPCODE.text, Buffer.from(data));
    else if (isAnyArrayBuffer(data) || ArrayBuffer.isView(data)) this.#sendInOrder(OPCODE.binary, bytesOf(data));
    else if (data instanceof Blob) this.#sendInOrder(OPCODE.binary, data.arrayBuffer().then(bytesOf));
    else this.send(String(data));
  }

  close(code?: number, reason = ''): void {
    if (code !== undefined && code !== CODE.normal && !(code >= 3000 && code < 5000))
      throw new DOMException(`The close code must be either 1000, or between 3000 and 4999.`, 'InvalidAccessError');
    if (this.#state >= STATES.CLOSING) return;
    const wasOpen = this.#state === STATES.OPEN;
    this.#state = STATES.CLOSING;
    if (!wasOpen) return this.#finish(true);
    this.#sendInOrder(OPCODE.close, closePayload(code ?? (reason ? CODE.normal : undefined), reason));
    this.#page.clock.schedule(CLOSE_LIMITS_MS.answer, () => this.#finish());
  }

  #onHead(status: number, protocol: string, needsProtocol: boolean): void {
    if (this.#isOver) return;
    if (status !== SWITCHING_PROTOCOLS || needsProtocol !== !!protocol) return this.#finish();
    this.#isAccepted = true;
    this.#page.deliver(() => {
      if (this.#state !== STATES.CONNECTING) return;
      this.#page.connecting.delete(this);
      this.#state = STATES.OPEN;
      this.protocol = protocol;
      this.#fire('data', 'open');
    });
  }

  #onFrames(bytes: Buffer): void {
    if (this.#isOver || this.#farewell) return;
    const { opcode, payload } = payloadOf(bytes);
    if (opcode === OPCODE.ping) this.#sendNow(OPCODE.pong, payload);
    else if (opcode === OPCODE.close) {
      this.#farewell = payload;
      this.#sendNow(OPCODE.close, payload.subarray(0, 2));
      this.#page.deliver(() => (this.#state = Math.max(this.#state, STATES.CLOSING)));
      this.#page.clock.schedule(CLOSE_LIMITS_MS.hangUp, () => this.#finish());
    } else if (opcode !== OPCODE.pong) this.#page.deliver(() => this.#onMessage(opcode, payload));
  }

  #onMessage(opcode: number, payload: Buffer): void {
    if (this.#state !== STATES.OPEN) return;
    const binary = (bytes: ArrayBuffer): unknown => (this.binaryType === 'blob' ? new Blob([bytes]) : bytes);
    const data = opcode === OPCODE.text ? payload.toString() : binary(new Uint8Array(payload).buffer);
    this.#fire('data', 'message', { data });
  }

  #sendInOrder(opcode: number, payload: Buffer | Promise<Buffer>): void {
    if (!this.#sending && Buffer.isBuffer(payload)) return this.#sendNow(opcode, payload);
    this.#sending = Promise.all([payload, this.#sending]).then(([bytes]) => this.#sendNow(opcode, bytes));
  }

  #sendNow(opcode: number, payload: Buffer): void {
    if (this.#isOver || this.#hasSentClose) return;
    this.#hasSentClose = opcode === OPCODE.close;
    this.#upload.write(frameOf(opcode, payload));
  }

  readonly #goAway = (): void => {
    if (this.#isAccepted) this.#sendNow(OPCODE.close, closePayload(CODE.goingAway, ''));
    this.#finish();
  };

  /** In Chromium, a connection that was open and breaks off gives no `error`. */
  #finish(isFailed = !this.#isAccepted): void {
    if (this.#isOver) return;
    this.#isOver = true;
    const page = this.#page;
    page.onEnd.delete(this.#goAway);
    this.#upload.end();
    this.#hop?.leave();
    page.deliver(() => {
      const farewell = this.#farewell;
      const code = !farewell ? CODE.abnormal : farewell.length < 2 ? CODE.none : farewell.readUInt16BE();
      page.connecting.delete(this);
      this.#state = STATES.CLOSED;
      if (isFailed) this.#fire('close', 'error');
      this.#fire('close', 'close', { code, reason: farewell?.toString('utf8', 2) ?? '', wasClean: !!farewell });
    });
  }

  #fire(cause: 'close' | 'data', type: string, details?: object): void {
    this.#page.timers.noteCause(cause);
    fire(this, type, details);
  }
}
