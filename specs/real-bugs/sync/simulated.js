// The benchmark's apps for `sim.replicas`: the same servers, and clients with no page. None names a trigger.
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { LIST, listOfYjs, socketUrlOf } from '../list.js';

/** Serves one of the modules that the browsers' benchmark serves. */
const serverOf = (file, version) =>
  async function serve() {
    const app = await import(`./apps/${file}`);
    const server = createServer();
    await app.attach(server, { version });
    return server;
  };

// Its database is in the server's memory.
export const sharedb = (version) => ({
  ...LIST,
  faults: { serverRestart: false },
  serve: serverOf('sharedb/server.js', version),
  async open({ origin, runId }) {
    const { default: ReconnectingWebSocket } = await import('reconnecting-websocket');
    const { default: client } = await import(`sharedb-${version}/lib/client/index.js`);
    const socket = new ReconnectingWebSocket(socketUrlOf(origin), [], { maxEnqueuedMessages: 0 });
    const doc = new client.Connection(socket).get('lists', runId);
    await new Promise((resolve) => doc.subscribe(() => (doc.type ? resolve() : doc.create([], resolve))));
    return {
      items: () => doc.data,
      add: (text) => doc.submitOp([{ p: [doc.data.length], li: text }]),
      remove: (index) => doc.submitOp([{ p: [index], ld: doc.data[index] }]),
    };
  },
});

async function openHocuspocus({ origin, runId }) {
  const { HocuspocusProvider } = await import('@hocuspocus/provider');
  const provider = new HocuspocusProvider({ url: socketUrlOf(origin), name: runId });
  await new Promise((resolve) => provider.on('synced', resolve));
  return {
    ...listOfYjs(provider.document.getArray('items')),
    isSaved: () => provider.synced && !provider.hasUnsyncedChanges,
  };
}

// Its database is in the server's memory.
export const hocuspocusUnload = (version) => ({
  ...LIST,
  serve: serverOf('hocuspocus/slow-store.js', version),
  open: openHocuspocus,
  settled: (list) => list.isSaved(),
  faults: { serverRestart: false },
});

export const hocuspocusJson = (version) => ({
  ...LIST,
  async serve({ storage }) {
    const { Hocuspocus } = await import('hocuspocus-fixed');
    const { formatOf } = await import('./apps/hocuspocus/formats.js');
    const { encode, load } = formatOf(version);
    const hocuspocus = new Hocuspocus({
      async onLoadDocument({ document }) {
        if (storage.has(document.name)) load(document, storage.get(document.name));
      },
      // A simulated restart gives no time to store on exit.
      onChange: async ({ document }) => storage.set(document.name, encode(document)),
    });
    const server = createServer();
    new WebSocketServer({ server }).on('connection', (socket, request) => hocuspocus.handleConnection(socket, request));
    return server;
  },
  open: openHocuspocus,
});

// With `retries`, a lost acknowledgement repeats a message by design, so the other faults are left out.
export const chat = (version) => ({
  serve: serverOf('chat/server.js', version),
  async open({ origin, runId }) {
    const { io } = await import(`socket.io-client-${version}`);
    const socket = io(origin, { auth: { room: runId }, retries: 3, ackTimeout: 10_000, forceNew: true });
    const outbox = [];
    function flush() {
      if (socket.connected) for (const text of outbox.splice(0)) socket.emit('message', text);
    }
    let shown;
    socket.on('connect', flush);
    await new Promise((resolve) => socket.on('messages', (messages) => resolve((shown = messages))));
    return { items: () => shown, add: (text) => (outbox.push(text), flush()) };
  },
  read: LIST.read,
  actions: { add: LIST.actions.add },
  faults: ['offline'],
});

// Its documents are in the server's memory.
export const automerge = () => ({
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
  faults: { serverRestart: false },
});
