// A client's net.Socket, for libraries that speak HTTP by themselves in Node. It carries one request.
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { ByteReader } from '../../../wire/byte-reader.js';
import type { Headers } from '../../../wire/hop.js';
import { SWITCHING_PROTOCOLS, chunk, hasBody, lastChunk, readRequest } from '../../../wire/http1-framing.js';
import { ByteQueue } from '../network/byte-queue.js';
import type { Receiver } from '../network/hop.js';
import { type Realm, outsideRealms } from '../realm.js';
import type { Timer } from '../time/timers.js';
import type { Page } from './page.js';
import { request } from './request.js';

// Compression would use Node's threads, and so real time.
const UNSENT = ['accept-encoding', 'sec-websocket-extensions', 'transfer-encoding', 'expect'];
const OF_FRAMING = ['connection', 'keep-alive', 'content-length', 'transfer-encoding'];

const idleTimers = new WeakMap<Socket, Timer>();

export function setIdleTimeout(realm: Realm, socket: Socket, ms: number, onTimeout?: () => void): Socket {
  idleTimers.get(socket)?.close();
  if (ms > 0)
    idleTimers.set(
      socket,
      realm.timers.set('timeout', () => socket.emit('timeout'), ms, []),
    );
  if (onTimeout) socket[ms > 0 ? 'once' : 'off']('timeout', onTimeout);
  return socket;
}

export function connectInMemory(page: Page, socket: Socket, host: string): void {
  const written = new ByteQueue();
  let isOver = false;
  let hangUp: (() => void) | undefined;
  const end = (): void => {
    if (isOver) return;
    isOver = true;
    page.onEnd.delete(abandon);
    idleTimers.get(socket)?.close();
    written.end();
    hangUp?.();
  };
  /** Frees it with none of the app's listeners. An agent, which all hosts share, would keep it. */
  const abandon = (): void => {
    end();
    socket.emit('agentRemove');
    socket.removeAllListeners().on('error', () => {});
    (socket as { parser?: { close(): void } | null }).parser?.close();
  };
  Object.assign(socket, {
    connecting: true,
    _read() {},
    _writev: undefined,
    _write(bytes: Buffer | string, encoding: BufferEncoding, done: () => void) {
      page.assertRunningHere('a socket');
      idleTimers.get(socket)?.refresh();
      if (!isOver) written.write(typeof bytes === 'string' ? Buffer.from(bytes, encoding) : Buffer.from(bytes));
      done();
    },
    _final(done: () => void) {
      if (!isOver) written.end();
      done();
    },
  });
  page.onEnd.add(abandon);
  socket.once('close', end);
  page.after(0, () => {
    if (socket.destroyed) return;
    Object.assign(socket, { connecting: false }).emit('connect');
    socket.emit('ready');
  });
  void outsideRealms(() =>
    sendRequest(page, socket, host, written.reader).then(
      (cancel) => (isOver ? cancel() : (hangUp = cancel)),
      () => page.deliver(() => breakOff(socket)),
    ),
  );
}

/** Gives the function that hangs up. */
async function sendRequest(page: Page, socket: Socket, host: string, reader: ByteReader): Promise<() => void> {
  const { method, target, headers, isWebSocket, body, upload } = await readRequest(reader);
  for (const name of isWebSocket ? UNSENT : [...UNSENT, 'connection']) delete headers[name];
  const url = new URL(target, `http://${host}`);
  return request(page, { kind: 'data', method, url, headers, body, upload }, receiverFor(socket, method));
}

function receiverFor(socket: Socket, method: string): Receiver {
  let isChunked = false;
  const push = (bytes: Buffer | null): void => {
    idleTimers.get(socket)?.refresh();
    if (!socket.destroyed) socket.push(bytes);
  };
  return {
    head(status, given) {
      const startLine = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`;
      const isUpgraded = status === SWITCHING_PROTOCOLS;
      isChunked = !isUpgraded && hasBody(method, status);
      // No socket is used again: the agent that would keep it is shared by all hosts.
      const framing: Headers = { connection: 'close', ...(isChunked && { 'transfer-encoding': 'chunked' }) };
      const fields = Object.entries(given).filter(([name]) => isUpgraded || !OF_FRAMING.includes(name));
      const lines = [...fields, ...(isUpgraded ? [] : Object.entries(framing))].map((field) => field.join(': '));
      push(Buffer.from([startLine, ...lines, '\r\n'].join('\r\n'), 'latin1'));
    },
    write: (bytes) => push(isChunked ? chunk(bytes) : bytes),
    end() {
      if (isChunked) push(lastChunk());
      push(null);
    },
    fail: () => breakOff(socket),
  };
}

function breakOff(socket: Socket): void {
  socket.destroy(Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET', syscall: 'read' }));
}
