import { createServer } from 'node:http';
import { test } from 'playwright-faults';
import { WebSocketServer } from 'ws';

test.sim('y-websocket loses no edit', async ({ sim }) => {
  await sim.replicas.fuzz({
    async serve({ storage }) {
      const Y = await import('yjs');
      const { docs, setPersistence, setupWSConnection } = await import('@y/websocket-server/utils');
      // The library keeps its documents in a module, which a real restart would empty.
      docs.clear();
      setPersistence({
        provider: null,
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
      const doc = new Y.Doc();
      // Its sync between tabs goes through a module too, and would join all clients.
      new WebsocketProvider(origin.replace('http', 'ws'), runId, doc, { disableBc: true });
      return doc.getArray<string>('items');
    },
    read: (items) => items.toArray(),
    actions: {
      add: (items, { token }) => items.push([token]),
      remove: {
        targets: (shown) => shown,
        removes: true,
        run: (items, { target }) => items.delete(items.toArray().indexOf(target)),
      },
    },
  });
});
