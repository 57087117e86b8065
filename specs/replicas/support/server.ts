// The server of a small sync app. A test plants a mistake, or a rule, by overriding a method.
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Data, Op } from './data.js';

export interface Snapshot {
  state: any;
  /** The ids of the ops that it has dealt with. */
  seen: string[];
}

/** It applies each op once, in the order of arrival, and tells everyone the whole state. */
export class Server {
  readonly http = createServer((request, response) => this.handle(request, response));
  readonly sockets = new WebSocketServer({ server: this.http }).on('connection', (socket, { url }) => {
    socket.on('message', (data: Buffer) => this.receive(JSON.parse(data.toString())));
    this.greet(socket, url!.endsWith('?again'));
  });

  constructor(
    readonly data: Data,
    readonly storage: Map<unknown, unknown>,
  ) {}

  get snapshot(): Snapshot {
    return (this.storage.get('doc') as Snapshot) ?? { state: this.data.initial, seen: [] };
  }

  greet(socket: WebSocket, _isAgain: boolean) {
    socket.send(JSON.stringify(this.snapshot));
  }

  handle(request: IncomingMessage, response: ServerResponse) {
    const answer = (body: string) => this.answer(request, body);
    void text(request)
      .then(answer)
      .then(
        (result) =>
          typeof result === 'number' ? response.writeHead(result).end() : response.end(JSON.stringify(result)),
        () => response.destroy(),
      );
  }

  /** A status, or a body. */
  async answer({ url }: IncomingMessage, body: string): Promise<number | object> {
    if (url === '/doc' || body === '{ doc }') return this.snapshot;
    if (url === '/ops' || url === '/graphql') this.receive(JSON.parse(body));
    return 204;
  }

  receive(op: Op) {
    const { state, seen } = this.snapshot;
    if (this.isNew(op)) this.storage.set('doc', { state: this.apply(state, op), seen: [...seen, op.id] });
    for (const socket of this.sockets.clients) socket.send(JSON.stringify(this.snapshot));
  }

  isNew({ id }: Op) {
    return !this.snapshot.seen.includes(id);
  }

  apply(state: any, op: Op) {
    return this.data.actions[op.action]!.apply!(state, op);
  }
}

export class AppliesAgain extends Server {
  override isNew = () => true;
}

/** It acknowledges an op that was not sent at once, and does nothing with it. */
export class DropsResent extends Server {
  override apply(state: any, op: Op) {
    return op.isResent ? state : super.apply(state, op);
  }
}

export class NoCatchUp extends Server {
  override greet(socket: WebSocket, isAgain: boolean) {
    if (!isAgain) super.greet(socket, isAgain);
  }
}
