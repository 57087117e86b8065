import { Repo } from '@automerge/automerge-repo';
import { WebSocketServerAdapter } from '@automerge/automerge-repo-network-websocket';
import { WebSocketServer } from 'ws';

const documents = new Map();
let repo;

export function attach(server) {
  const network = [new WebSocketServerAdapter(new WebSocketServer({ server }))];
  // A sync server gives a client only the documents that it asks for.
  repo = new Repo({ network, sharePolicy: async () => false });
}

/** Answers with the address of a room's document. */
export function api({ url }, response) {
  if (!documents.has(url)) documents.set(url, repo.create({ items: [] }).url);
  response.end(documents.get(url));
}
