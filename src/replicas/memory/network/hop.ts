import type { Answer, Headers, Hop, Outlet, PageRequest } from '../../../wire/hop.js';
import type { RequestKind } from '../../../wire/traffic.js';
import { outsideRealms } from '../realm.js';
import { ResponseParser } from './response-parser.js';
import type { ServerConnections } from './server-connection.js';

export const USER_AGENT = 'playwright-faults';
const DRAINED = Promise.resolve();

export interface MemoryRequest extends PageRequest {
  kind: RequestKind;
}

/** The page's end of a hop. `fail` may come in place of the head, or after it. */
export interface Receiver extends Omit<Outlet, 'drained'> {
  head(status: number, headers: Headers): void;
}

/** One request of a page in memory. The server gets it as real HTTP/1.1. */
export class MemoryHop implements Hop {
  private readonly leaving = new AbortController();
  readonly pageGone = this.leaving.signal;
  hasGoneOut = false;

  constructor(
    readonly request: MemoryRequest,
    private readonly receiver: Receiver,
    private readonly connections: ServerConnections,
  ) {}

  leave(): void {
    // With no reason, Node would make an error with a stack.
    outsideRealms(() => this.leaving.abort('left'));
  }

  send(signal: AbortSignal, onUpload?: (outlet: Outlet) => void): Promise<Answer> {
    return new Promise((resolve, failed) => {
      const { request, receiver, connections } = this;
      signal.throwIfAborted();
      const connection = connections.take();
      let isInUse = true;
      signal.addEventListener('abort', () => isInUse && connection.fail());
      connection.reader = new ResponseParser(request.method, {
        answered({ status, headers, body, frames }) {
          const relay = (): Outlet => {
            receiver.head(status, headers);
            return { ...receiver, drained: () => DRAINED };
          };
          resolve({ status, headers, body, frames, relay });
        },
        failed,
        completed() {
          isInUse = false;
          connections.keep(connection);
        },
      });
      connection.write(headOf(request));
      connection.write(request.body);
      this.hasGoneOut = true;
      if (request.upload) onUpload?.(connection);
    });
  }

  reply(status: number, headers: Record<string, string>, body: string): void {
    this.receiver.head(status, headers);
    if (this.request.method !== 'HEAD') this.receiver.write(Buffer.from(body));
    this.receiver.end();
  }

  fail(): void {
    this.receiver.fail();
  }
}

function headOf({ method, url, headers }: PageRequest): Buffer {
  let head = `${method} ${url.pathname}${url.search} HTTP/1.1\r\nhost: ${url.host}\r\n`;
  if (!headers['user-agent']) head += `user-agent: ${USER_AGENT}\r\n`;
  for (const name in headers) if (name !== 'host') head += `${name}: ${headers[name]}\r\n`;
  return Buffer.from(`${head}\r\n`, 'latin1');
}
