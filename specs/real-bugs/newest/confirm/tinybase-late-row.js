// A row that the server fetches from one client does not reach another, which has connected just before.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMergeableStore } from 'tinybase';
import { createCustomPersister } from 'tinybase/persisters';
import { createWsSynchronizer } from 'tinybase/synchronizers/synchronizer-ws-client';
import { createWsServer } from 'tinybase/synchronizers/synchronizer-ws-server';
import { WebSocket, WebSocketServer } from 'ws';
import { conclude, portOf, relayTo } from './relay.js';

const MERGEABLE_ONLY = 2;
const nothing = async () => {};
const onServer = createMergeableStore();
const server = createServer();
createWsServer(new WebSocketServer({ server }), () =>
  createCustomPersister(onServer, nothing, nothing, nothing, nothing, undefined, MERGEABLE_ONLY),
);
const port = await portOf(server);

async function client(store) {
  const relay = await relayTo(port);
  const socket = new WebSocket(`${relay.url}/room`, ['tinybase']);
  return { relay, socket, store, synchronizer: await createWsSynchronizer(store, socket, 'list') };
}

const ann = await client(createMergeableStore().setRow('items', 'milk', { isDone: false }));
ann.relay.held = [];
await ann.synchronizer.startSync();
await sleep(500);
const bob = await client(createMergeableStore());
await bob.synchronizer.startSync();
await sleep(100);
ann.relay.release();
await sleep(10_000);

const [saved, shown] = [onServer, bob.store].map((store) => store.getRowIds('items').join());
const isOpen = bob.socket.readyState === WebSocket.OPEN;
conclude(
  `The server has [${saved}]. Bob's socket is ${isOpen ? 'open' : 'closed'}, and he has [${shown}].`,
  isOpen && saved === 'milk' && !shown,
);
