// After one reconnect, a synchronizer on a ReconnectingWebSocket receives nothing more.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import ReconnectingWebSocket from 'reconnecting-websocket';
import { createMergeableStore } from 'tinybase';
import { createWsSynchronizer } from 'tinybase/synchronizers/synchronizer-ws-client';
import { createWsServer } from 'tinybase/synchronizers/synchronizer-ws-server';
import { WebSocket, WebSocketServer } from 'ws';
import { conclude, portOf, relayTo } from './relay.js';

const server = createServer();
const sockets = new WebSocketServer({ server });
createWsServer(sockets);
const port = await portOf(server);

async function client() {
  const [relay, store] = [await relayTo(port), createMergeableStore()];
  const socket = new ReconnectingWebSocket(`${relay.url}/room`, [], { WebSocket, minReconnectionDelay: 100 });
  const synchronizer = await createWsSynchronizer(store, socket);
  await synchronizer.startSync();
  socket.addEventListener('open', () => synchronizer.load().then(() => synchronizer.save()));
  return { relay, store, socket };
}

const [ann, bob] = [await client(), await client()];
ann.store.setValue('before', true);
await sleep(1000);
bob.relay.cut();
await once(sockets, 'connection');
await sleep(3000);
ann.store.setValue('after', true);
await sleep(5000);

const [ids, isOpen] = [bob.store.getValueIds().join(), bob.socket.readyState === WebSocket.OPEN];
conclude(`Bob's socket is ${isOpen ? 'open' : 'closed'}, and he has: ${ids}`, isOpen && ids === 'before');
