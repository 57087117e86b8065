import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { LIST, socketUrlOf } from '../../list.js';

export const sharedb = {
  ...LIST,
  async serve({ storage }) {
    const { default: ShareDB } = await import('sharedb');
    const { default: WebSocketJSONStream } = await import('@teamwork/websocket-json-stream');
    if (!storage.has('db')) storage.set('db', new ShareDB.MemoryDB());
    const backend = new ShareDB({ db: storage.get('db') });
    const server = createServer();
    new WebSocketServer({ server }).on('connection', (socket) => {
      backend.listen(new WebSocketJSONStream(socket).on('error', () => {}));
    });
    return server;
  },
  async open({ origin, runId }) {
    const { default: ReconnectingWebSocket } = await import('reconnecting-websocket');
    const { default: client } = await import('sharedb/lib/client/index.js');
    const socket = new ReconnectingWebSocket(socketUrlOf(origin), [], { maxEnqueuedMessages: 0 });
    const doc = new client.Connection(socket).get('lists', runId);
    await new Promise((resolve) => doc.subscribe(() => (doc.type ? resolve() : doc.create([], resolve))));
    return {
      items: () => doc.data,
      add: (text) => doc.submitOp([{ p: [doc.data.length], li: text }]),
      remove: (index) => doc.submitOp([{ p: [index], ld: doc.data[index] }]),
      isSaved: () => !doc.hasWritePending(),
    };
  },
  settled: (list) => list.isSaved(),
};
