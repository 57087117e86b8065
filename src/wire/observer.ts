export type Direction = 'up' | 'down';

/** One WebSocket, or one HTTP request with its response. */
export interface Connection {
  /** As in "WebSocket /room" or "POST /api/notes". */
  readonly endpoint: string;
  /** Ends it abruptly on both sides. */
  kill(): void;
}

/** What the app sent, as opposed to a handshake, a ping or a close. */
export interface Message {
  label: string;
  body?: Buffer;
  /** A WebSocket message or a server-sent event, which a broker might drop, repeat or reorder. */
  isFramed?: boolean;
}

export interface Opening {
  /** A `read` is a GET or a HEAD. A `beacon` is a write whose outcome the page never learns. */
  kind: 'socket' | 'read' | 'write' | 'beacon';
  url: URL;
  /** It goes to the app's own site, or to one that the user's `url` names. */
  isOwn: boolean;
  body?: Buffer;
}

/** `network` is a fault, or a server that cannot be reached or breaks off. */
export type Closer = 'page' | 'server' | 'network';

/** Hears what a link does. Each connection has `began` first and `ended` once, also one that is refused offline. */
export interface LinkObserver {
  began(connection: Connection, opening: Opening): void;
  /** The page has the response's head. `isStream`: a WebSocket or an event stream is now open. */
  answered(connection: Connection, status: number, isStream: boolean): void;
  /** It is over for the page. A response that came whole, and a close frame from the server, end by `server`. */
  ended(connection: Connection, by: Closer): void;
  /** Gives the id by which the next three name the message. */
  sent(connection: Connection, direction: Direction, message: Message): number;
  held(id: number): void;
  delivered(id: number, isDuplicate: boolean): void;
  dropped(id: number, reason: string): void;
  /** A fault has had an effect on this connection. One that has a direction gives it. */
  touched(fault: string, connection: Connection, direction?: Direction): void;
}
