import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as base } from 'playwright-faults';
import { WebSocketServer } from 'ws';
import { listen } from '../loopback.js';

const PAGE = `<link rel="icon" href="data:,"><script type="module">${readFileSync(new URL('page.js', import.meta.url), 'utf8')}</script>`;

const WORKERS: Record<string, string> = {
  '/push-worker.js': 'onpush = () => {}',
  '/cache-worker.js': `oninstall = (event) => event.waitUntil(caches.open('app').then((cache) => cache.add('/')));
    onfetch = (event) => event.request.mode === 'navigate' && event.respondWith(caches.match('/'))`,
};

/** A small synced list whose query picks one planted mistake, so that each check has something to find. */
export async function startListApp() {
  const docs = new Map<string, { items: string[]; sockets: Set<any> }>();
  const docOf = (url = '') => {
    const { doc, bug, again } = Object.fromEntries(new URL(url, 'http://list').searchParams);
    if (!docs.has(doc!)) docs.set(doc!, { items: [], sockets: new Set() });
    return { state: docs.get(doc!)!, bug, isAgain: again !== '0' };
  };
  function change({ state, bug }: ReturnType<typeof docOf>, { add, remove, all, batch }: any) {
    // A batch goes by its first item, which may have arrived alone.
    if (batch && !state.items.includes(batch[0])) state.items.push(...batch);
    if (add && (bug === 'noDedup' || !state.items.includes(add))) state.items.push(add);
    state.items = all ?? state.items.filter((item) => item !== remove);
    for (const socket of state.sockets) socket.send(JSON.stringify(state.items));
  }

  const server = createServer(async (request, response) => {
    const worker = WORKERS[request.url!];
    if (worker) return void response.writeHead(200, { 'content-type': 'text/javascript' }).end(worker);
    if (request.method === 'POST' && docOf(request.url).bug === 'full') return void response.writeHead(409).end();
    if (request.method === 'POST' && docOf(request.url).bug === 'slowWrite') await sleep(1500);
    if (request.method === 'POST') change(docOf(request.url), { add: await text(request) });
    response.writeHead(200, { 'content-type': 'text/html' }).end(request.method === 'POST' ? '' : PAGE);
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const doc = docOf(request.url);
    doc.state.sockets.add(socket.on('close', () => doc.state.sockets.delete(socket)));
    socket.on('message', (data: Buffer) => change(doc, JSON.parse(data.toString())));
    if (doc.bug !== 'noSnapshot' && !(doc.bug === 'noCatchUp' && doc.isAgain))
      socket.send(JSON.stringify(doc.state.items));
  });
  const listener = await listen(server);

  return {
    ...listener,
    itemsOf: (doc: string) => docs.get(doc)?.items ?? [],
    forgetAll: () => docs.clear(),
    options: ({ bug = '', via = '' } = {}) => ({
      clients: 2,
      graceMs: 600,
      open: (page: any, { runId }: any) => page.goto(`${listener.origin}/?doc=${runId}&bug=${bug}&via=${via}`),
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
