import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';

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

  /** `onEnd` comes once it will write no more. */
  constructor(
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

  setTimeout(): this {
    return this;
  }

  setNoDelay(): this {
    return this;
  }

  setKeepAlive(): this {
    return this;
  }

  override _read(): void {}

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    // Its writer may use the buffer again.
    if (bytes.length > 0) this.onWrite(Buffer.from(bytes));
    done();
  }

  override _final(done: () => void): void {
    this.onEnd();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.onEnd();
    done(error);
  }
}
