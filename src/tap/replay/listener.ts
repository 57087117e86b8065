import { once } from 'node:events';
import { IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { SetupError, messageOf } from '../../base/errors.js';
import { WebSocketSink } from './sinks.js';

export interface Listener {
  /** Such as `http://127.0.0.1:4010`. */
  origin: string;
  close(): Promise<void>;
}

export interface Handlers {
  request(request: IncomingMessage, response: ServerResponse): void;
  upgrade?(request: IncomingMessage, sink: WebSocketSink): void;
}

/** Node takes any `Upgrade` header for an upgrade, such as the offer of `h2c` that Java's client and curl make. */
class Request extends IncomingMessage {
  declare private offersUpgrade: boolean | null;

  get upgrade(): boolean {
    return !!this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(isOffered: boolean | null) {
    this.offersUpgrade = isOffered;
  }
}

/** An HTTP and WebSocket server on loopback. Port 0 is any free one. */
export async function listen(port: number, handlers: Handlers): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer({ IncomingMessage: Request, maxHeaderSize: 1024 * 1024 }, (request, response) =>
    handlers.request(request, response),
  )
    .on('upgrade', (request, socket, firstBytes) =>
      handlers.upgrade ? handlers.upgrade(request, new WebSocketSink(request, socket, firstBytes)) : socket.destroy(),
    )
    .on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const cause = isTaken ? 'it is in use. Tests that share a port need one worker' : messageOf(error);
    throw new SetupError(`Cannot serve on port ${port}: ${cause}.`);
  }
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

export function headersOf({ headers }: IncomingMessage): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}
