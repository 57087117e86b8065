import type { MemoryRequest, Receiver } from '../network/hop.js';
import type { Page } from './page.js';

export interface Outgoing extends Pick<MemoryRequest, 'kind' | 'method' | 'url' | 'headers' | 'upload'> {
  body?: Buffer;
  /** It goes on when its page ends. */
  isKeptAlive?: boolean;
}

const NO_BODY = Buffer.alloc(0);

/** Sends a page's request. Each call of `receiver` is a task of that page, and none comes after the result is called. */
export function request(page: Page, outgoing: Outgoing, receiver: Receiver): () => void {
  if (page.isEnded) return () => {};
  const { kind, method, url, headers, body = NO_BODY, upload, isKeptAlive } = outgoing;
  page.assertReachable(url.hostname, url.origin);
  const isWrite = method !== 'GET' && method !== 'HEAD';
  if (isWrite || url.origin !== page.url.origin) headers.origin = page.url.origin;
  if (isWrite) headers['content-length'] = String(body.length);
  headers.accept ??= '*/*';

  let isWanted = true;
  const deliver = (task: () => void): void => page.deliver(() => isWanted && task());
  const finish = (task: () => void): void => {
    page.onEnd.delete(hangUp);
    deliver(task);
  };
  function hangUp(): void {
    isWanted = false;
    page.onEnd.delete(hangUp);
    hop.leave();
  }
  if (!isKeptAlive) page.onEnd.add(hangUp);
  const hop = page.send(
    { kind, method, url, headers, body, upload, isWebSocket: !!upload },
    {
      head: (status, fields) => deliver(() => receiver.head(status, fields)),
      write: (bytes) => deliver(() => receiver.write(bytes)),
      end: () => finish(() => receiver.end()),
      fail: () => finish(() => receiver.fail()),
    },
  );
  return hangUp;
}

/** Where a redirect leads, if this is one. */
export function redirectOf(url: URL, status: number, location: string | undefined): URL | undefined {
  const isRedirect = [301, 302, 303, 307, 308].includes(status) && location !== undefined;
  return isRedirect && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
}

/** A copy, since the page may change its own. */
export function bytesOf(data: ArrayBufferLike | ArrayBufferView): Buffer {
  const isView = ArrayBuffer.isView(data);
  return Buffer.from(isView ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data));
}
