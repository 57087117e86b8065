import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hocuspocus } from 'hocuspocus-fixed';
import { WebSocketServer } from 'ws';
import { formatOf } from './formats.js';

export function attach(server, { version, folder }) {
  const { encode, load } = formatOf(version);
  const fileOf = (document) => join(folder, encodeURIComponent(document.name));
  const store = (document) => writeFileSync(fileOf(document), encode(document));
  const hocuspocus = new Hocuspocus({
    async onLoadDocument({ document }) {
      if (existsSync(fileOf(document))) load(document, readFileSync(fileOf(document)));
    },
    onStoreDocument: async ({ document }) => store(document),
  });
  process.on('exit', () => hocuspocus.documents.forEach(store));
  new WebSocketServer({ server }).on('connection', (socket, request) => hocuspocus.handleConnection(socket, request));
}
