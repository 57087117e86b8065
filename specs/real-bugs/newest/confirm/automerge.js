// A server and two clients of one document.
import { createServer } from 'node:http';
import { Repo } from '@automerge/automerge-repo';
import { WebSocketClientAdapter, WebSocketServerAdapter } from '@automerge/automerge-repo-network-websocket';
import { WebSocketServer } from 'ws';
import { portOf, relayTo } from './relay.js';

const RETRY_MS = 500;

const server = createServer();
const network = [new WebSocketServerAdapter(new WebSocketServer({ server }))];
const { url } = new Repo({ network, sharePolicy: async () => false }).create({ items: [] });
const port = await portOf(server);

async function client() {
  const relay = await relayTo(port);
  const repo = new Repo({ network: [new WebSocketClientAdapter(relay.url, RETRY_MS)] });
  return { relay, handle: await repo.find(url) };
}

export const [ann, bob] = [await client(), await client()];
