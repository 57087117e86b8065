import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { LIST, socketUrlOf } from '../../list.js';

export const automergeRepo = {
  ...LIST,
  async serve() {
    const { Repo } = await import('@automerge/automerge-repo');
    const { WebSocketServerAdapter } = await import('@automerge/automerge-repo-network-websocket');
    const server = createServer((_, response) => response.end(url));
    const network = [new WebSocketServerAdapter(new WebSocketServer({ server }))];
    const { url } = new Repo({ network, sharePolicy: async () => false }).create({ items: [] });
    return server;
  },
  async open({ origin }) {
    const { Repo } = await import('@automerge/automerge-repo');
    const { WebSocketClientAdapter } = await import('@automerge/automerge-repo-network-websocket');
    const repo = new Repo({ network: [new WebSocketClientAdapter(socketUrlOf(origin))] });
    const handle = await repo.find(await (await fetch(`${origin}/api/document`)).text());
    return {
      items: () => handle.doc().items,
      add: (text) => handle.change(({ items }) => items.push(text)),
      remove: (index) => handle.change(({ items }) => items.splice(index, 1)),
    };
  },
  // Its documents are in the server's memory.
  faults: { serverRestart: false },
};
