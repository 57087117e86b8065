import { Readable } from 'node:stream';
import { ByteReader } from '../../../wire/byte-reader.js';

/** Bytes that wait for a relay to read them. */
export class ByteQueue {
  private readonly stream = new Readable({ read() {} });
  readonly reader = new ByteReader(this.stream);

  write(bytes: Buffer): void {
    this.stream.push(bytes);
  }

  end(): void {
    this.stream.push(null);
  }
}
