import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import * as Y from 'yjs';

const WRITE_MS = 300;

export async function attach(server, { version }) {
  const { Hocuspocus } = await import(`hocuspocus-${version}`);
  const database = new Map();
  const hocuspocus = new Hocuspocus({
    debounce: 50,
    async onLoadDocument({ documentName, document }) {
      if (database.has(documentName)) Y.applyUpdate(document, database.get(documentName));
    },
    async onStoreDocument({ documentName, document }) {
      const update = Y.encodeStateAsUpdate(document);
      await sleep(WRITE_MS);
      database.set(documentName, update);
    },
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => hocuspocus.handleConnection(socket, request));
}
