import { WebSocketServer } from 'ws';

const MAX_ITEMS = 5;
const MERGEABLE_ONLY = 2;

const stores = new Map();

export function api(request, response) {
  const texts = stores.get(request.url.split('/')[2])?.getRowIds('items') ?? [];
  response.end(JSON.stringify(texts.sort((a, b) => a.localeCompare(b))));
}

export async function attach(server, { version }) {
  const part = (path) => import(`tinybase-${version}${path}`);
  const { createMergeableStore } = await part('');
  const { createCustomPersister } = await part('/persisters');
  const { createWsServer } = await part('/synchronizers/synchronizer-ws-server');

  function refuseIfFull(store, table, row) {
    if (store.getRowCount(table) > MAX_ITEMS) store.delRow(table, row);
  }

  // The stores stay in memory, so the persister has nothing to load, save or watch.
  function persisterOf(room) {
    if (!stores.has(room)) {
      stores.set(room, createMergeableStore());
      stores.get(room).addRowListener('items', null, refuseIfFull, true);
    }
    const idle = async () => {};
    return createCustomPersister(stores.get(room), idle, idle, idle, idle, undefined, MERGEABLE_ONLY);
  }

  const sockets = new WebSocketServer({ server });
  sockets.on('connection', (socket) => socket.on('error', () => socket.terminate()));
  createWsServer(sockets, persisterOf);
}
