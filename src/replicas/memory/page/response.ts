import { STATUS_CODES } from 'node:http';
import type { Headers as Fields } from '../../../wire/hop.js';

const decoder = new TextDecoder();

interface Sink {
  write(bytes: Buffer): void;
  end(): void;
  fail(error: unknown): void;
}

/** A response's body as it arrives. A response and its clones each read all of it. */
export class Body implements Sink {
  private readonly pieces: Buffer[] = [];
  private readonly sinks = new Set<Sink>();
  private finish?: (sink: Sink) => void;
  /** The responses that have not cancelled it. */
  readerCount = 0;

  constructor(private readonly hangUp: () => void) {}

  write(bytes: Buffer): void {
    this.pieces.push(bytes);
    for (const sink of this.sinks) sink.write(bytes);
  }

  end(): void {
    this.settle((sink) => sink.end());
  }

  fail(error: unknown): void {
    this.settle((sink) => sink.fail(error));
  }

  pipeTo(sink: Sink): void {
    for (const piece of this.pieces) sink.write(piece);
    if (this.finish) this.finish(sink);
    else this.sinks.add(sink);
  }

  cancel(sink: Sink): void {
    this.sinks.delete(sink);
    if (--this.readerCount === 0 && !this.finish) this.hangUp();
  }

  private settle(finish: (sink: Sink) => void): void {
    if (this.finish) return;
    this.finish = finish;
    this.sinks.forEach(finish);
  }
}

/** Node's own Response always makes a stream and Headers, which cost more than the rest of a request. */
export class PageResponse {
  readonly #fields: Fields;
  readonly #body: Body;
  #headers?: Headers;
  #stream?: ReadableStream<Uint8Array>;
  #isUsed = false;
  readonly type = 'basic';

  constructor(
    readonly status: number,
    fields: Fields,
    readonly url: string,
    readonly redirected: boolean,
    body: Body,
  ) {
    this.#fields = fields;
    this.#body = body;
    body.readerCount++;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  get statusText(): string {
    return STATUS_CODES[this.status] ?? '';
  }

  get headers(): Headers {
    return (this.#headers ??= new Headers(Object.entries(this.#fields) as [string, string][]));
  }

  get bodyUsed(): boolean {
    return this.#isUsed || !!this.#stream?.locked;
  }

  get body(): ReadableStream<Uint8Array> | null {
    if ([204, 205, 304].includes(this.status)) return null;
    let sink: Sink;
    return (this.#stream ??= new ReadableStream({
      start: (controller) => {
        sink = {
          write: (bytes) => controller.enqueue(new Uint8Array(bytes)),
          end: () => controller.close(),
          fail: (error) => controller.error(error),
        };
        this.#body.pipeTo(sink);
      },
      cancel: () => this.#body.cancel(sink),
    }));
  }

  text(): Promise<string> {
    return this.#whole((bytes) => decoder.decode(bytes));
  }

  json(): Promise<unknown> {
    return this.#whole((bytes): unknown => JSON.parse(decoder.decode(bytes)));
  }

  bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#whole((bytes) => new Uint8Array(bytes));
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return this.#whole((bytes) => new Uint8Array(bytes).buffer);
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.#fields['content-type'] });
  }

  async formData(): Promise<FormData> {
    return new Response(await this.bytes(), { headers: this.headers }).formData();
  }

  clone(): PageResponse {
    this.#assertUnused();
    return new PageResponse(this.status, this.#fields, this.url, this.redirected, this.#body);
  }

  async #whole<T>(parse: (bytes: Buffer) => T): Promise<T> {
    this.#assertUnused();
    this.#isUsed = true;
    const pieces: Buffer[] = [];
    await new Promise<void>((end, fail) => this.#body.pipeTo({ write: (bytes) => pieces.push(bytes), end, fail }));
    return parse(Buffer.concat(pieces));
  }

  #assertUnused(): void {
    if (this.bodyUsed) throw new TypeError('Response body is already used');
  }
}
