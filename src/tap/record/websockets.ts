import { lowerCased } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import type { Session } from '../sessions.js';

const [TEXT, BINARY] = [1, 2];
const CREDENTIAL_HEADERS = ['cookie', 'sec-websocket-protocol'];

interface Owner {
  /** A feed for this URL, if it is to be recorded. */
  open(url: string): Feed | undefined;
  /** Whether there is room for more bytes. */
  grew(feed: Feed, bytes: number): boolean;
}

export function watchWebSockets(session: Session, owner: Owner): void {
  const sockets = new Map<string, { feed: Feed; start?: number }>();

  function on(requestId: string, timestamp: number, act: (feed: Feed, ms: number) => void): void {
    const socket = sockets.get(requestId);
    if (socket) act(socket.feed, Math.max(0, Math.round((timestamp - (socket.start ??= timestamp)) * 10_000) / 10));
  }

  function add(feed: Feed, ms: number, frame: { opcode: number; payloadData: string }, from?: 'client'): void {
    if (frame.opcode !== TEXT && frame.opcode !== BINARY) return;
    const data = Buffer.from(frame.payloadData, frame.opcode === BINARY ? 'base64' : 'utf8');
    if (!owner.grew(feed, data.length)) return;
    feed.push({ ms, data, ...(from && { from }), ...(frame.opcode === BINARY && { binary: true }) });
  }

  function end(requestId: string, timestamp: number, how: 'complete' | 'reset'): void {
    on(requestId, timestamp, (feed, ms) => feed.end(how, ms));
    sockets.delete(requestId);
  }

  session.on('Network.webSocketCreated', ({ requestId, url }) => {
    const feed = owner.open(url);
    if (feed) sockets.set(requestId, { feed });
  });
  session.on('Network.webSocketWillSendHandshakeRequest', ({ requestId, timestamp, request }) =>
    on(requestId, timestamp, ({ stream }) => {
      // Redaction needs these, to find their echoes.
      const kept = Object.entries(lowerCased(request.headers)).filter(([name]) => CREDENTIAL_HEADERS.includes(name));
      if (kept.length > 0) stream.requestHeaders = Object.fromEntries(kept);
    }),
  );
  session.on('Network.webSocketHandshakeResponseReceived', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, (feed, ms) => {
      const { 'sec-websocket-protocol': protocol } = lowerCased(response.headers);
      feed.head(response.status, protocol ? { 'sec-websocket-protocol': protocol } : {}, ms);
    }),
  );
  session.on('Network.webSocketFrameSent', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, (feed, ms) => add(feed, ms, response, 'client')),
  );
  session.on('Network.webSocketFrameReceived', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, (feed, ms) => add(feed, ms, response)),
  );
  session.on('Network.webSocketFrameError', ({ requestId, timestamp }) => end(requestId, timestamp, 'reset'));
  session.on('Network.webSocketClosed', ({ requestId, timestamp }) => end(requestId, timestamp, 'complete'));
  void session.closed.then(() => sockets.forEach(({ feed }) => feed.end('open')));
}
