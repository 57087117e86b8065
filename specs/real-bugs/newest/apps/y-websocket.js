import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { LIST, listOfYjs, socketUrlOf } from '../../list.js';

export const yWebsocket = {
  ...LIST,
  async serve({ storage }) {
    const Y = await import('yjs');
    const { docs, setPersistence, setupWSConnection } = await import('@y/websocket-server/utils');
    docs.clear();
    setPersistence({
      bindState(name, doc) {
        if (storage.has(name)) Y.applyUpdate(doc, storage.get(name));
        doc.on('update', () => storage.set(name, Y.encodeStateAsUpdate(doc)));
      },
      async writeState() {},
    });
    const server = createServer();
    new WebSocketServer({ server }).on('connection', (socket, request) => setupWSConnection(socket, request));
    return server;
  },
  async open({ origin, runId }) {
    const Y = await import('yjs');
    const { WebsocketProvider } = await import('y-websocket');
    const { doc } = new WebsocketProvider(socketUrlOf(origin), runId, new Y.Doc(), { disableBc: true });
    return listOfYjs(doc.getArray('items'));
  },
};
