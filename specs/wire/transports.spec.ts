import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import zlib from 'node:zlib';
import { expect } from 'playwright-faults';
import { startEchoApp, test } from '../support/echo-app.js';
import { listen } from '../support/loopback.js';

const WORKERS = `
  const ask = (target, data) => new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (event) => resolve(event.data);
    target.postMessage(data, [port2]);
  });
  navigator.serviceWorker.register('/worker').then(() => navigator.serviceWorker.ready).then(({ active }) => {
    const workers = [new Worker('/worker'), new SharedWorker('/worker').port, active];
    self.askAll = (data) => Promise.all(workers.map((worker) => ask(worker, data)));
    return askAll('id');
  })`;

test('an event stream with no blank line is not held back, and a piece of an event is not dropped @chromium', async ({
  client,
  echo,
}) => {
  await client.page.evaluate(`fetch('/events').then(({ body }) =>
    void body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (text) => seen.push(text) })))`);
  const [stream] = echo.streams;
  const text = async () => (await client.read()).join('');
  await client.drop('down');
  stream.write(':ping\ndata: a');
  await expect.poll(text).toBe(':ping\ndata: a');
  stream.write('\nid: 1\n\ndata: dropped\n\ndata: b\n\n');
  await expect.poll(text).toBe(':ping\ndata: a\nid: 1\n\ndata: b\n\n');
});

test('server-sent events are faulted one by one, and resume with Last-Event-ID @chromium', async ({ client, echo }) => {
  await client.page.evaluate(
    `new Promise((onopen) => Object.assign(new EventSource('/events'), { onopen, onmessage: ({ data }) => seen.push(data) })).then(() => {})`,
  );
  const write = (text: string) => echo.streams.forEach((stream) => stream.write(text));
  await client.drop('down');
  write('id: 1\ndata: dropped\n\nid: 2\r\ndata: kept\r\n\r\nid: 3\nda');
  write('ta: split\n\n');
  await expect.poll(() => client.read()).toEqual(['kept', 'split']);
  await client.hold('down');
  write('id: 4\ndata: lost\n\n');
  await client.cut();
  await client.release();
  await expect.poll(() => echo.requests.at(-1).headers['last-event-id']).toBe('3');
  expect(await client.read()).toEqual(['kept', 'split']);
});

test('a long poll can be held and cut, and is not silently sent again', async ({ client, echo }) => {
  const poll = () =>
    client.page.evaluate(
      `void fetch('/long-poll').then((answer) => answer.text()).catch(() => 'failed').then((text) => seen.push(text))`,
    );
  await poll();
  await expect.poll(() => echo.streams.size).toBe(1);
  await client.cut();
  await expect.poll(() => client.read()).toEqual(['failed']);
  await client.hold('down');
  await poll();
  await expect.poll(() => echo.streams.size).toBe(2);
  echo.streams.forEach((stream) => stream.end('news'));
  await client.page.waitForTimeout(100);
  expect(await client.read()).toEqual(['failed']);
  await client.release();
  await expect.poll(() => client.read()).toEqual(['failed', 'news']);
});

test('over HTTPS and WSS, faults reach pages and all three kinds of worker', async ({ replicas, page }) => {
  const echo = await startEchoApp('https');
  await expect(replicas.launch(echo.app)).rejects.toThrow(
    /cannot be reached: self.signed certificate.*ignoreHTTPSErrors/,
  );

  const [client] = (await replicas.launch({ ...echo.app, clients: [{ ignoreHTTPSErrors: true }] })).clients as any[];
  const [, sharedWorker] = await client.page.evaluate(WORKERS);
  await expect(page.goto(echo.origin), 'another context still verifies').rejects.toThrow(/ERR_CERT|SELF_SIGNED_CERT/);
  await client.page.evaluate('socket()');
  expect(await client.page.evaluate(`askAll('online')`)).toEqual([200, 200, 200]);
  await client.offline();
  expect(await client.page.evaluate(`askAll('offline')`)).toEqual(Array(3).fill('network error'));
  await expect.poll(() => client.read()).toEqual(['closed 1006']);
  await client.crash();
  await client.heal();
  expect((await client.page.evaluate(WORKERS))[1], 'a crash ends the shared worker').not.toBe(sharedWorker);
  echo.close();
});

test("traffic goes on through the user's own proxy, and on a plain host name scripts are still spared", async ({
  replicas,
  echo,
}) => {
  const seen: string[] = [];
  const note = (request: any) =>
    seen.push(`${request.method} ${request.url} ${request.headers['proxy-authorization']}`);
  const usersProxy = createServer((request, response) => {
    note(request);
    const { method, headers } = request;
    const onward = httpRequest(echo.origin + new URL(request.url!).pathname, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(200, answer.headers)),
    );
    request.pipe(onward);
  }).on('connect', (request, socket) => {
    note(request);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(echo.port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const { port, close } = await listen(usersProxy);
  const proxy = { server: `127.0.0.1:${port}`, username: 'ann', password: 'p@ss' };
  const [client] = (
    await replicas.launch({ ...echo.app, clients: [{ proxy }], open: (page) => page.goto('http://app.test/') })
  ).clients as any[];
  await client.page.evaluate('socket()');
  const login = `Basic ${btoa('ann:p@ss')}`;
  expect(seen).toEqual(expect.arrayContaining([`GET http://app.test/ ${login}`, `CONNECT app.test:80 ${login}`]));

  await client.resend();
  await client.page.evaluate(
    `post('third party', 'http://other.test/').then(() => post('own', 'http://app.test:81/'))`,
  );
  expect(echo.received, 'resend spares a third party').toEqual(['third party', 'own', 'own']);

  await client.offline();
  await client.page.addScriptTag({ url: '/worker' });
  expect(await client.page.evaluate(`fetch('/data.js').then(() => 'answered', () => 'refused')`)).toBe('refused');
  close();
});

test("a dev server's hot-reload socket is never faulted", async ({ client, echo }) => {
  await client.page.evaluate(`socket('/', 'vite-hmr').then(() => socket('/ws'))`);
  [...echo.webSockets][1]!.send('{"type":"hot"}');
  await expect.poll(() => client.read()).toHaveLength(1);
  await client.offline();
  echo.send('still here');
  await expect.poll(() => client.read()).toEqual(['{"type":"hot"}', 'still here', 'still here']);
});

test('the events of a compressed stream are faulted one by one, whatever its line ends @chromium', async ({
  client,
  echo,
}) => {
  const streams = [
    ['gzip', zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH }), '\r\n'],
    ['deflate', zlib.createDeflate({ flush: zlib.constants.Z_SYNC_FLUSH }), '\r'],
    ['br', zlib.createBrotliCompress({ flush: zlib.constants.BROTLI_OPERATION_FLUSH }), '\n'],
  ] as const;
  for (const [coding, encoder, lineEnd] of streams) {
    await client.page.evaluate(`new Promise((onopen) => Object.assign(new EventSource('/events?coding=${coding}'),
      { onopen, onmessage: ({ data }) => seen.push(data) })).then(() => void (seen.length = 0))`);
    encoder.pipe([...echo.streams].at(-1));
    await client.reorder('down');
    encoder.write(Buffer.of(0xef));
    encoder.write(Buffer.of(0xbb, 0xbf));
    await client.page.waitForTimeout(10);
    encoder.write('data: a\n\ndata: b\n\ndata: c\n\n'.replaceAll('\n', lineEnd));
    await expect.poll(() => client.read(), { message: coding, intervals: [10] }).toEqual(['b', 'a', 'c']);
  }
});

test('an event stream keeps its declared length, unless a fault may change it', async ({ client }) => {
  const get = `fetch('/two-events').then(async (answer) => [answer.headers.get('content-length'), await answer.text()])`;
  expect(await client.page.evaluate(get)).toEqual(['18', 'data: 1\n\ndata: 2\n\n']);
  await client.drop('down');
  expect(await client.page.evaluate(get)).toEqual([null, 'data: 2\n\n']);
});

test('compressed WebSocket messages stay readable after a fault on one', async ({ client, echo }) => {
  await client.page.evaluate('socket()');
  expect(await client.page.evaluate('ws.extensions')).toContain('permessage-deflate');
  const [a, b, c] = ['a', 'b', 'c'].map((name) => `${name}: each repeats what came before ${name.repeat(70_000)}`);
  await client.drop('up');
  await client.page.evaluate((all: string[]) => all.forEach((each) => (self as any).ws.send(each)), [a, b, 'c: each']);
  await expect.poll(() => echo.received).toEqual([b, 'c: each']);
  await client.reorder('down');
  echo.send(a, b, c);
  await expect.poll(() => client.read()).toEqual([b, a, c]);
});

test('an EventSource is told to reconnect soon only after a fault @chromium', async ({ client, echo }) => {
  const open = `new Promise((onopen) => (new EventSource('/events').onopen = onopen)).then(() => {})`;
  await client.page.evaluate(open);
  echo.streams.forEach((stream) => stream.end());
  await client.page.waitForTimeout(300);
  expect(echo.streams.size).toBe(1);
  await client.page.evaluate(open);
  [...echo.streams][1].write('data: half an ev');
  await client.cut();
  await expect.poll(() => echo.streams.size, { timeout: 2000 }).toBeGreaterThanOrEqual(3);
});

test('a fetch is data whatever its path ends in, and the parts of an app are not @chromium', async ({ client }) => {
  const get = (...paths: string[]) =>
    client.page.evaluate(
      (all: string[]) =>
        Promise.all(
          all.map((path) =>
            fetch(path).then(
              ({ status }) => status,
              () => 'failed',
            ),
          ),
        ),
      paths,
    );
  const data = ['/a.js?type=text/javascript', '/a.css?type=text/css', '/a.map', '/a.wasm?type=application/json'];
  const assets = ['/a.wasm?type=application/wasm', '/a.woff2?type=font/woff2'];
  await client.offline();
  expect(await get(...data, ...assets)).toEqual([...data.map(() => 'failed'), 200, 200]);

  await client.page.evaluate(`navigator.serviceWorker.register('/relaying-worker')
    .then(() => new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve))).then(() => {})`);
  await client.page.addScriptTag({ url: '/worker' });
  await client.page.addScriptTag({ url: '/module?type=text/javascript', type: 'module' });
  await client.page.addStyleTag({ url: '/style?type=text/css' });
  expect(await get(...data, ...assets), 'through a service worker').toEqual([...data.map(() => 'failed'), 200, 200]);
});

test("Playwright's own requests cross the proxy, and a server that is gone fails a request", async ({
  client,
  echo,
}) => {
  await client.resend();
  expect((await client.page.request.post(`${echo.origin}/write`, { data: 'twice' })).status()).toBe(200);
  expect(echo.received).toEqual(['twice', 'twice']);
  echo.close();
  expect(await client.page.evaluate(`Promise.all([post('refused'), socket()])`)).toEqual(['network error', undefined]);
});

test('localhost is found on ::1', async ({ client }) => {
  const server = createServer((_, response) => response.writeHead(200, { 'access-control-allow-origin': '*' }).end());
  const error = await once(server.listen(0, '::1'), 'listening').catch((error) => error);
  test.skip(error instanceof Error, 'This machine has no IPv6.');
  const { port } = server.address() as AddressInfo;
  for (const host of ['localhost', 'app.localhost', '[::1]'])
    expect(await client.page.evaluate(`post('', 'http://${host}:${port}/')`)).toBe(200);
  server.close().closeAllConnections();
});
