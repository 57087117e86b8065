import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLocal } from '../mirror/local.js';
import type { StreamRequest } from './library.js';
import { type Listener, headersOf, listen } from './listener.js';
import type { Player } from './player.js';
import { HttpSink, type Reader, preflightHeaders } from './sinks.js';

export interface ServeSettings {
  port?: number;
  /** Only pages on this machine may read responses. */
  isLocalOnly?: boolean;
  /** The pause after each chunk. A client that we cannot watch merges those that come closer than it reads. */
  gapMs?: () => number;
}

// A reset discards what the client has not read yet.
const DRAIN_MS = 50;

/** Answers every request to a port of its own from the player. */
export function servePlayer(player: Player, settings: ServeSettings = {}): Promise<Listener> {
  const { port = 0, isLocalOnly = false, gapMs = () => (rechunks(player) ? 2 : 0) } = settings;
  const reader: Reader = {
    missesResets: true,
    hasRead: () => (gapMs() > 0 ? sleep(gapMs()) : new Promise(setImmediate)),
    hasCaughtUp: async (isOver) => isOver || sleep(DRAIN_MS),
  };
  // A site whose name has been pointed at this machine sends no `Origin`, but is told by `Host`.
  const isAllowed = ({ headers: { origin = '', host } }: IncomingMessage): boolean =>
    !isLocalOnly || (isLocal(origin) && isLocal(`http://${host}`));

  return listen(port, {
    request(request, response) {
      const headers = headersOf(request);
      if (!isAllowed(request)) return void response.writeHead(403).end('Only local pages may read this tape.');
      if (request.method === 'OPTIONS' && headers['access-control-request-method'])
        return void response.writeHead(204, preflightHeaders(headers)).end();
      text(request).then(
        (body) => player.take(requestOf('http', request, body)).connect(new HttpSink(response, reader, headers.origin)),
        () => response.destroy(),
      );
    },
    upgrade(request, sink) {
      if (isAllowed(request)) player.take(requestOf('websocket', request, '')).connect(sink);
      else sink.destroy();
    },
  });
}

function rechunks(player: Player): boolean {
  return player.faults.some(({ kind }) => kind === 'rechunk');
}

function requestOf(kind: StreamRequest['kind'], request: IncomingMessage, body: string): StreamRequest {
  const origin = `${kind === 'http' ? 'http' : 'ws'}://127.0.0.1:${request.socket.localPort ?? 0}`;
  const url = new URL(origin + request.url!.replace(/^(\w+:\/\/[^/]*)?\/?/, '/'));
  return { kind, method: request.method!, url, headers: headersOf(request), body };
}
