import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import type { Timer, Timers } from '../time/timers.js';

/** What an http.Server takes for a net.Socket. */
export class ServerSocket extends Duplex {
  readonly remoteAddress = '127.0.0.1';
  readonly remoteFamily = 'IPv4';
  /** Set as it is accepted. With the address, it tells connections apart. */
  remotePort?: number;
  readonly localAddress = '127.0.0.1';
  readonly localPort = 80;
  /** Set by the server. It is native memory, which only a socket's `close` event or `abandon` frees. */
  declare parser?: { close(): void } | null;
  /** Set by the server: the response that it is writing. */
  declare _httpMessage?: object | null;
  private idleTimer?: Timer;

  /** `onEnd` comes once it will write no more. */
  constructor(
    private readonly timers: Timers,
    private readonly onWrite: (bytes: Buffer) => void,
    private readonly onEnd: () => void,
  ) {
    super();
  }

  /** Frees it with no event, which would run the code of a server that has ended. */
  abandon(): void {
    this.removeAllListeners().on('error', () => {});
    this.parser?.close();
    this.onEnd();
  }

  address(): AddressInfo {
    return { address: this.localAddress, family: 'IPv4', port: this.localPort };
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  /** One that waits for its next request stays open. That request could meet the close, and a browser would repeat it. */
  setTimeout(ms: number, onTimeout?: () => void): this {
    const timeOut = (): unknown => (this._httpMessage || !this.parser) && this.emit('timeout');
    this.idleTimer?.close();
    this.idleTimer = ms > 0 ? this.timers.set('timeout', timeOut, ms, []) : undefined;
    if (onTimeout) this[ms > 0 ? 'once' : 'off']('timeout', onTimeout);
    return this;
  }

  setNoDelay(): this {
    return this;
  }

  setKeepAlive(): this {
    return this;
  }

  receive(bytes: Buffer): void {
    this.idleTimer?.refresh();
    this.push(bytes);
  }

  override _read(): void {}

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.idleTimer?.refresh();
    // Its writer may use the buffer again.
    if (bytes.length > 0) this.onWrite(Buffer.from(bytes));
    done();
  }

  override _final(done: () => void): void {
    this.onEnd();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.idleTimer?.close();
    this.onEnd();
    done(error);
  }
}
