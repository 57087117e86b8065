import { text } from 'node:stream/consumers';
import { test as base } from 'playwright-faults';
import { listen } from './loopback.js';
import { type Protocol, webServer } from './web-server.js';

// Pages and workers get the same helpers. What they see goes into `seen`.
const HELPERS = `
  self.seen = [];
  self.post = (body, url = '/write') => fetch(url, { method: 'POST', body }).then((answer) => answer.status, () => 'network error');
  self.socket = (path = '/socket', protocols) => new Promise((resolve) => {
    const socket = (self.ws = new WebSocket(location.origin.replace('http', 'ws') + path, protocols));
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => resolve(socket.protocol);
    socket.onmessage = ({ data }) => seen.push(typeof data === 'string' ? data : [...new Uint8Array(data)]);
    socket.onclose = ({ code, reason }) => resolve(void seen.push(('closed ' + code + ' ' + reason).trim()));
  });`;
const WORKER = `${HELPERS}
  const id = Math.random();
  const serve = async ({ data, ports }) => ports[0].postMessage(data === 'id' ? id : await post(data));
  onmessage = serve;
  onconnect = ({ ports }) => (ports[0].onmessage = serve);`;
const RELAYING_WORKER = `
  oninstall = (event) => event.waitUntil(caches.open('app').then((cache) => cache.add('/kept.js?type=text/javascript')));
  onactivate = () => clients.claim();
  onfetch = (event) => event.respondWith(fetch(event.request));`;
const PAGE = `<link rel="icon" href="data:,"><script src="/helpers"></script>`;

/** A server that records what reaches it, and sends what a test tells it to. */
export async function startEchoApp(protocol: Protocol = 'http') {
  const received: string[] = [];
  const requests: any[] = [];
  const streams = new Set<any>();
  const handle = async (request: any, response: any) => {
    requests.push(request);
    const { pathname, searchParams } = new URL(request.url, 'http://echo');
    const scripts = { '/helpers': HELPERS, '/worker': WORKER, '/relaying-worker': RELAYING_WORKER };
    if (scripts[pathname]) return response.writeHead(200, { 'content-type': 'text/javascript' }).end(scripts[pathname]);
    if (searchParams.has('type')) return response.writeHead(200, { 'content-type': searchParams.get('type') }).end();
    if (searchParams.has('coding')) response.setHeader('content-encoding', searchParams.get('coding'));
    if (pathname === '/two-events')
      return response.setHeader('content-type', 'text/event-stream').end('data: 1\n\ndata: 2\n\n');
    if (pathname === '/events') response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    if (pathname === '/events' || pathname === '/long-poll') return void streams.add(response);
    if (request.method === 'POST') received.push(await text(request));
    const headers = { 'content-type': 'text/html', 'access-control-allow-origin': '*', 'set-cookie': ['a=1', 'b=2'] };
    response.writeHead(200, headers).end(PAGE);
  };
  const webSockets = new Set<any>();
  const server = await webServer(
    protocol,
    handle,
    (socket, request) => {
      webSockets.add(socket.on('close', () => webSockets.delete(socket)));
      requests.push(request);
      socket.on('message', (data: Buffer, isBinary) =>
        received.push(isBinary ? `bytes ${[...data].join()}` : data.toString()),
      );
      socket.on('close', (code, reason) => received.push(`closed ${code} ${reason.toString()}`.trim()));
    },
    { perMessageDeflate: true },
  );
  const listener = await listen(server);
  const origin = `${protocol === 'http' ? 'http' : 'https'}://127.0.0.1:${listener.port}`;
  return {
    ...listener,
    origin,
    received,
    requests,
    streams,
    webSockets,
    send: (...messages: any[]) => webSockets.forEach((socket) => messages.forEach((message) => socket.send(message))),
    app: {
      clients: 1,
      graceMs: 200,
      open: (page: any) => page.goto(origin),
      read: (page: any) => page.evaluate('seen'),
    },
  };
}

export const test = base.extend<{ echo: Awaited<ReturnType<typeof startEchoApp>>; client: any }>({
  async echo({}, use) {
    const echo = await startEchoApp();
    await use(echo);
    echo.close();
  },
  client: async ({ replicas, echo }, use) => use((await replicas.launch(echo.app)).clients[0]),
});
