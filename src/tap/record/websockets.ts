import type { Session } from '../../browser/sessions.js';
import { type TapeEnd, lowerCased } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import { inject } from '../inject.js';
import { type CloseReport, type Closing, watchCloses } from './close-watch.js';

const [TEXT, BINARY] = [1, 2];
const ABNORMAL = 1006;
const CREDENTIAL_HEADERS = ['cookie', 'sec-websocket-protocol'];

type Ending = Omit<TapeEnd, 'ms'>;

interface Owner {
  /** A feed for this URL, if it is to be recorded. */
  open(url: string): Feed | undefined;
  /** Whether there is room for more bytes. */
  grew(feed: Feed, bytes: number): boolean;
  /** The ending of a stream that is no longer seen. */
  lost(): Ending;
  /** Nobody saw how this socket was closed. */
  missedClose(feed: Feed): void;
}

interface Socket {
  feed: Feed;
  start?: number;
  /** Our script will tell of its close event. */
  isWatched?: boolean;
  hasFailed?: boolean;
  closedMs?: number;
}

export function watchWebSockets(session: Session, owner: Owner): Promise<unknown> {
  const sockets = new Map<string, Socket>();

  function on(requestId: string, timestamp: number, act: (socket: Socket, ms: number) => void): void {
    const socket = sockets.get(requestId);
    if (socket) act(socket, Math.max(0, Math.round((timestamp - (socket.start ??= timestamp)) * 10_000) / 10));
  }

  function add(feed: Feed, ms: number, frame: { opcode: number; payloadData: string }, from?: 'client'): void {
    if (frame.opcode !== TEXT && frame.opcode !== BINARY) return;
    const data = Buffer.from(frame.payloadData, frame.opcode === BINARY ? 'base64' : 'utf8');
    if (!owner.grew(feed, data.length)) return;
    feed.push({ ms, data, ...(from && { from }), ...(frame.opcode === BINARY && { binary: true }) });
  }

  function end(requestId: string, { how, ...details }: Ending): void {
    const socket = sockets.get(requestId);
    sockets.delete(requestId);
    socket?.feed.end(how, socket.closedMs, details);
  }

  function endAll(): void {
    for (const [requestId, { hasFailed }] of sockets) end(requestId, hasFailed ? { how: 'reset' } : owner.lost());
  }

  /** A close event comes in the same task as the end of its connection, so it is of the socket that closed last. */
  function hear({ url, closing }: CloseReport): void {
    const atUrl = [...sockets].filter(([, { feed }]) => feed.stream.url === url);
    if (closing) {
      const closed = atUrl.find(([requestId]) => requestId === lastClosed);
      if (closed) end(closed[0], endingOf(closing));
    } else {
      const unwatched = atUrl.findLast(([, { isWatched }]) => !isWatched);
      if (unwatched) unwatched[1].isWatched = true;
    }
  }

  /** With no close event by now, the socket's frame has gone, or our script never met it. */
  function endUntold(requestId: string): void {
    const socket = sockets.get(requestId);
    if (!socket) return;
    if (!socket.hasFailed && !socket.isWatched) owner.missedClose(socket.feed);
    end(requestId, socket.hasFailed || !socket.isWatched ? { how: 'reset' } : owner.lost());
  }

  let lastClosed: string | undefined;
  session.on('Network.webSocketCreated', ({ requestId, url }) => {
    const feed = owner.open(url);
    if (feed) sockets.set(requestId, { feed });
  });
  session.on('Network.webSocketWillSendHandshakeRequest', ({ requestId, timestamp, request }) =>
    on(requestId, timestamp, ({ feed: { stream } }) => {
      // Redaction needs these, to find their echoes.
      const kept = Object.entries(lowerCased(request.headers)).filter(([name]) => CREDENTIAL_HEADERS.includes(name));
      if (kept.length > 0) stream.requestHeaders = Object.fromEntries(kept);
    }),
  );
  session.on('Network.webSocketHandshakeResponseReceived', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, ({ feed }, ms) => {
      const { 'sec-websocket-protocol': protocol } = lowerCased(response.headers);
      feed.head(response.status, protocol ? { 'sec-websocket-protocol': protocol } : {}, ms);
    }),
  );
  session.on('Network.webSocketFrameSent', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, ({ feed }, ms) => add(feed, ms, response, 'client')),
  );
  session.on('Network.webSocketFrameReceived', ({ requestId, timestamp, response }) =>
    on(requestId, timestamp, ({ feed }, ms) => add(feed, ms, response)),
  );
  session.on('Network.webSocketFrameError', ({ requestId, timestamp, errorMessage }) =>
    on(requestId, timestamp, (socket, ms) => {
      socket.hasFailed = true;
      const status = refusalIn(errorMessage);
      if (status && !socket.feed.hasHead) socket.feed.head(status, {}, ms);
    }),
  );
  session.on('Network.webSocketClosed', ({ requestId, timestamp }) => {
    lastClosed = requestId;
    on(requestId, timestamp, (socket, ms) => {
      socket.closedMs = ms;
      session.send('Runtime.evaluate', { expression: '0' }).then(
        () => endUntold(requestId),
        () => end(requestId, owner.lost()),
      );
    });
  });
  // Chromium tells of no end when the top document goes.
  session.on('Page.frameNavigated', ({ frame }) => frame.id === session.targetId && endAll());
  void session.closed.then(endAll);
  return inject(session, watchCloses, hear).ready;
}

function endingOf({ code, reason, wasClean, asked }: Closing): Ending {
  const frame = { code, ...(reason && { reason }) };
  if (asked)
    return { how: 'closed', closedBy: 'client', ...((code !== asked.code || reason !== asked.reason) && frame) };
  return wasClean ? { how: 'complete', ...frame } : { how: 'reset', ...(code !== ABNORMAL && frame) };
}

/** The status of a refused handshake shows only in the text of the error. */
function refusalIn(message: string): number | undefined {
  if (message.startsWith('HTTP Authentication failed')) return 401;
  return Number(/Unexpected response code: (\d{3})/.exec(message)?.[1]) || undefined;
}
