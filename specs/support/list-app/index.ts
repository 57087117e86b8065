import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test as base } from 'playwright-faults';
import { WebSocketServer } from 'ws';
import { listen } from '../loopback.js';

const PAGE = `<link rel="icon" href="data:,"><script type="module">${readFileSync(new URL('page.js', import.meta.url), 'utf8')}</script>`;

const WORKERS: Record<string, string> = {
  '/push-worker.js': 'onpush = () => {}',
  '/cache-worker.js': `oninstall = (event) => event.waitUntil(caches.open('app').then((cache) => cache.add('/')));
    onfetch = (event) => event.request.mode === 'navigate' && event.respondWith(caches.match('/'))`,
};

/** A small synced list whose query picks one planted mistake, for the tests that need real pages. */
export async function startListApp() {
  const docs = new Map<string, { items: string[]; sockets: Set<any> }>();
  const docOf = (url = '') => {
    const { doc, bug, again } = Object.fromEntries(new URL(url, 'http://list').searchParams);
    if (!docs.has(doc!)) docs.set(doc!, { items: [], sockets: new Set() });
    return { state: docs.get(doc!)!, bug, isAgain: again !== '0' };
  };
  function change({ state, bug }: ReturnType<typeof docOf>, { add, all }: any) {
    if (add && (bug === 'noDedup' || !state.items.includes(add))) state.items.push(add);
    state.items = all ?? state.items;
    for (const socket of state.sockets) socket.send(JSON.stringify(state.items));
  }

  const server = createServer((request, response) => {
    const worker = WORKERS[request.url!];
    if (worker) return void response.writeHead(200, { 'content-type': 'text/javascript' }).end(worker);
    response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const doc = docOf(request.url);
    doc.state.sockets.add(socket.on('close', () => doc.state.sockets.delete(socket)));
    socket.on('message', (data: Buffer) => change(doc, JSON.parse(data.toString())));
    if (!(doc.bug === 'noCatchUp' && doc.isAgain)) socket.send(JSON.stringify(doc.state.items));
  });
  const listener = await listen(server);

  return {
    ...listener,
    options: ({ bug = '' } = {}) => ({
      clients: 2,
      graceMs: 600,
      open: (page: any, { runId }: any) => page.goto(`${listener.origin}/?doc=${runId}&bug=${bug}`),
      read: (page: any): Promise<string[]> => page.evaluate('items()'),
      actions: { add: (page: any, { token }: any) => page.evaluate(`add('${token}')`) },
    }),
  };
}

export const test = base.extend<{ list: Awaited<ReturnType<typeof startListApp>> }>({
  async list({}, use) {
    const list = await startListApp();
    await use(list);
    list.close();
  },
});
