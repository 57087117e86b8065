import { KeyObject, webcrypto } from 'node:crypto';
import { createServer, request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { X509CertificateGenerator } from '@peculiar/x509';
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

async function selfSigned() {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys: any = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const cert = await X509CertificateGenerator.createSelfSigned({ name: 'CN=echo', signingAlgorithm: algorithm, keys });
  return {
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) as string,
    cert: cert.toString('pem'),
  };
}

test('a WebSocket keeps its bytes, subprotocol, close codes, origin and cookies', async ({ client, echo }) => {
  expect(await client.page.evaluate(`socket('/socket', ['v2', 'v1'])`)).toBe('v2');
  expect(echo.requests.at(-1).headers).toMatchObject({
    origin: echo.origin,
    host: `127.0.0.1:${echo.port}`,
    cookie: 'a=1; b=2',
  });
  await client.page.evaluate(`ws.send('é'), ws.send(new Uint8Array([0, 255]))`);
  await expect.poll(() => echo.received).toEqual(['é', 'bytes 0,255']);
  echo.send('ü', Buffer.from([1, 254]));
  echo.webSockets.forEach((socket) => socket.close(4001, 'by the server'));
  await expect.poll(() => client.read()).toEqual(['ü', [1, 254], 'closed 4001 by the server']);
  await client.page.evaluate(`socket().then(() => ws.close(4002, 'by the page'))`);
  await expect.poll(() => echo.received.at(-1)).toBe('closed 4002 by the page');
});

test('a request reaches the server as it would without the proxy', async ({ client, echo, page }) => {
  const headersFrom = async (from: any) => {
    await from.evaluate(
      `fetch('/write?q=a%20b', { method: 'POST', body: 'x', headers: { 'X-Mine': '1' } }).then(() => {})`,
    );
    return { url: echo.requests.at(-1).url, ...echo.requests.at(-1).headers };
  };
  await page.goto(echo.origin);
  expect(await headersFrom(client.page)).toEqual(await headersFrom(page));
});

test('a response with long headers gets through', async ({ client }) => {
  expect(await client.page.evaluate(`post('', '/long-header')`)).toBe(200);
});

test('an event stream with no blank line is not held back, and a piece of an event is not dropped', async ({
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

test('server-sent events are faulted one by one, and resume with Last-Event-ID', async ({ client, echo }) => {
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

test('over HTTPS and WSS, faults reach pages and all three kinds of worker', async ({ replicas }) => {
  const echo = await startEchoApp(await selfSigned());
  await expect(replicas.launch(echo.app)).rejects.toThrow(
    /cannot be reached: self.signed certificate.*ignoreHTTPSErrors/,
  );

  const [client] = (await replicas.launch({ ...echo.app, clients: [{ ignoreHTTPSErrors: true }] })).clients as any[];
  const [, sharedWorker] = await client.page.evaluate(WORKERS);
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

  await client.offline();
  await client.page.addScriptTag({ url: '/worker' });
  expect(await client.page.evaluate(`fetch('/data').then(() => 'answered', () => 'refused')`)).toBe('refused');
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

test('an event stream may start with a byte order mark', async ({ client, echo }) => {
  await client.page.evaluate(`void (new EventSource('/events').onmessage = ({ data }) => seen.push(data))`);
  await expect.poll(() => echo.streams.size).toBe(1);
  echo.streams.forEach((stream) => stream.write('\ufeffdata: first\n\n'));
  await expect.poll(() => client.read()).toEqual(['first']);
});
