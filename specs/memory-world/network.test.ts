import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from '@playwright/test';
import { untilQuiet } from '../../src/wire/quiet.js';
import { loggedSocket, pause, socketServer, test } from './support.js';

/** Answers with what it got, and keeps that in `log`. */
const echoServer = (log: string[] = []) =>
  createServer(async (request, response) => {
    const { method, url, headers } = request;
    if (url === '/moved') return void response.writeHead(303, { location: '/new' }).end();
    const line = `${method} ${headers.host}${url} ${headers['content-type']} ${await text(request)}`;
    log.push(line);
    response.writeHead(url === '/missing' ? 404 : 200, { 'x-echo': 'yes' }).end(line);
  });

test('fetch reaches a real http.Server with each kind of input', async ({ start }) => {
  const { ann } = await start({ serve: () => echoServer() });
  const answers = await ann.run(() =>
    Promise.all(
      [
        fetch('/a?b'),
        fetch(new URL('/a', location.origin), { method: 'put', body: 'é', headers: { 'Content-Type': 'x/y' } }),
        fetch('/a', { method: 'POST', body: Uint8Array.of(0, 104, 105).subarray(1) }),
        fetch('/a', { method: 'POST', body: new URLSearchParams({ b: 'c' }) }),
        fetch(new Request(`${location.origin}/a`, { method: 'POST', body: 'b', headers: [['content-type', 'x/z']] })),
        fetch('/moved', { method: 'POST', body: 'b' }),
        fetch('https://stats.example/a'),
      ].map(async (response) => (await response).text()),
    ),
  );
  expect(answers).toEqual([
    'GET app.test/a?b undefined ',
    'PUT app.test/a x/y é',
    'POST app.test/a undefined hi',
    'POST app.test/a application/x-www-form-urlencoded;charset=UTF-8 b=c',
    'POST app.test/a x/z b',
    'GET app.test/new undefined ',
    'GET stats.example/a undefined ',
  ]);
  expect(ann.wire.filter((line) => line.includes('third'))).toEqual(['GET /a: read to a third party']);
  await expect(ann.run(() => fetch('/a', { method: 'HEAD'.toLowerCase(), body: 'b' }))).rejects.toThrow(
    'cannot have body',
  );
});

test('a response has its status and headers, and its body can be read once', async ({ start }) => {
  const { ann } = await start({ serve: () => echoServer() });
  const response = await ann.run(() => fetch('/missing'));
  expect(response).toBeInstanceOf(Response);
  expect([response.status, response.ok, response.headers.get('X-Echo')]).toEqual([404, false, 'yes']);
  const copy = response.clone();
  expect(await ann.run(() => response.text())).toBe(Buffer.from(await copy.arrayBuffer()).toString());
  await expect(response.json()).rejects.toThrow('already used');
  expect(ann.wire).toEqual(['GET /missing: read', 'GET /missing: 404', 'GET /missing: ended by server']);
});

for (const step of [1, 1000]) {
  test(`a body ends where HTTP says, when it comes ${step} bytes at a time`, async ({ start }) => {
    const chunked = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1;x=y\r\nc\r\n';
    const cases = [
      [`${chunked}0\r\nTrailer: z\r\n\r\n`, 'abc'],
      ['HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nabc', 'ab'],
      ['HTTP/1.1 200 OK\r\n\r\nuntil close', 'until close'],
      ['HTTP/1.1 204 No Content\r\n\r\n', ''],
      [chunked, 'network error'],
      [`${chunked}size\r\n`, 'network error'],
      ['HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc', 'network error'],
      ['hello\r\n\r\n', 'Failed to fetch'],
      ['', 'Failed to fetch'],
    ];
    const { ann } = await start({
      serve: () =>
        createServer(async ({ url, socket }) => {
          const raw = cases[Number(url!.slice(1))]![0]!;
          for (let at = 0; at < raw.length; at += step)
            await pause(1).then(() => socket.write(raw.slice(at, at + step)));
          socket.end();
        }),
    });
    const read = async (index: number) => (await fetch(`/${index}`)).text();
    const bodies = await ann.run(() => Promise.all(cases.map((_, at) => read(at).catch(({ message }) => message))));
    expect(bodies).toEqual(cases.map(([, body]) => body));
  });
}

test('a connection serves many requests, but none after a restart', async ({ start }) => {
  let connections = 0;
  const { world, ann } = await start({ serve: () => echoServer().on('connection', () => connections++) });
  const get = (method: string) => ann.run(async () => (await fetch('/a', { method })).text());
  expect([await get('HEAD'), await get('GET'), connections]).toEqual(['', 'GET app.test/a undefined ', 1]);
  await world.restartServer('SIGTERM');
  expect([await get('GET'), connections]).toEqual(['GET app.test/a undefined ', 2]);
});

test('a body streams, and the server sees the page abort it', async ({ start }) => {
  let isClosed = false;
  const { ann, sleep } = await start({
    serve: () =>
      createServer((_, response) => {
        let count = 0;
        setInterval(() => response.write(`${count++}`), 1000);
        response.on('close', () => (isClosed = true));
      }),
  });
  const pieces: string[] = [];
  const reading = ann.run(async () => {
    const reader = (await fetch('/count', { signal: AbortSignal.timeout(3500) })).body!.getReader();
    for (;;) pieces.push(Buffer.from((await reader.read()).value!).toString());
  });
  await expect(reading).rejects.toMatchObject({ name: 'TimeoutError' });
  await sleep(5);
  expect([pieces, isClosed, ann.wire.at(-1)]).toEqual([['0', '1', '2'], true, 'GET /count: ended by page']);
});

test("the link's faults reach a fetch as they do in a browser", async ({ start }) => {
  const log: string[] = [];
  const { ann } = await start({ serve: () => echoServer(log) });
  const post = (body: string) => ann.run(async () => (await fetch('/a', { method: 'POST', body })).status);
  ann.link.arm({ kind: 'loseResponse', writesOnly: true });
  await expect(post('lost')).rejects.toEqual(new TypeError('Failed to fetch'));
  ann.link.arm({ kind: 'resend', writesOnly: true });
  expect(await post('twice')).toBe(200);
  ann.link.arm({ kind: 'httpError', status: 503, writesOnly: true });
  expect(await post('refused')).toBe(503);
  ann.link.goOffline();
  await expect(post('offline')).rejects.toEqual(new TypeError('Failed to fetch'));
  expect(log.map((line) => line.split(' ').at(-1))).toEqual(['lost', 'twice', 'twice']);
});

test('a loop of requests that fail at once does not stop the clock', async ({ start }) => {
  const { ann, sleep } = await start();
  ann.link.goOffline();
  let tries = 0;
  const retry = (): void => void fetch(`/${tries++}`).catch(retry);
  await ann.run(retry);
  await sleep(50);
  expect(tries).toBe(41);
});

test('a beacon that is sent as the page unloads arrives', async ({ start }) => {
  const log: string[] = [];
  const { ann, sleep } = await start({ serve: () => echoServer(log) });
  await ann.run(() => addEventListener('pagehide', () => navigator.sendBeacon('/bye', 'draft')));
  await ann.device.unload();
  await sleep(10);
  expect([log, ann.wire[0]]).toEqual([['POST app.test/bye text/plain;charset=UTF-8 draft'], 'POST /bye: beacon']);
});

test('a WebSocket carries text and bytes of any size in order, and answers pings', async ({ start }) => {
  const seen: string[] = [];
  const { ann, sleep } = await start({
    serve: () =>
      socketServer((socket) => {
        socket.send('in ', { fin: false });
        socket.send('parts');
        socket.ping();
        socket.on('pong', () => seen.push('pong'));
        socket.on('message', (data, binary) => socket.send(data, { binary }));
        socket.on('close', (code, reason) => seen.push(`${code} ${String(reason)}`));
      }),
  });
  const log: unknown[] = [];
  const texts = [0, 125, 126, 70_000].map((size) => 'x'.repeat(size));
  await ann.run(async () => {
    const socket = loggedSocket(log);
    socket.binaryType = 'arraybuffer';
    expect(() => socket.send('early')).toThrow('CONNECTING');
    await pause(10);
    for (const data of [...texts, Uint8Array.of(1, 2)]) socket.send(data);
    await pause(10);
    socket.close(4000, 'done, ');
  });
  await sleep(10);
  expect(log).toEqual(['open', 'in parts', ...texts, Uint8Array.of(1, 2).buffer, 'close 4000 done, clean']);
  expect(seen).toEqual(['pong', '4000 done, ']);
  expect(ann.wire).toEqual(['WebSocket /room: socket', 'WebSocket /room: 101', 'WebSocket /room: ended by page']);
});

test('a WebSocket tells how it ended', async ({ start }) => {
  const { ann, sleep } = await start({
    serve: () =>
      socketServer((socket, _, { url }) => {
        if (url === '/closed') socket.close(1012);
        if (url === '/terminated') socket.terminate();
      }),
  });
  const ending = async (path: string, act?: (socket: WebSocket) => void) => {
    const log: unknown[] = [];
    const socket = await ann.run(() => loggedSocket(log, path));
    await ann.run(() => act?.(socket));
    await sleep(10);
    ann.link.cut();
    await sleep(10);
    return log.join(', ');
  };
  expect(await ending('/closed')).toBe('open, close 1012 clean');
  expect(await ending('/terminated')).toBe('open, close 1006 broken');
  expect(await ending('/cut')).toBe('open, close 1006 broken');
  expect(await ending('/unopened', (socket) => socket.close())).toBe('error, close 1006 broken');
  ann.link.goOffline();
  expect(await ending('/offline')).toBe('error, close 1006 broken');
  expect(ann.wire.flatMap((line) => /ended by (.*)/.exec(line)?.[1] ?? []).join(' ')).toBe(
    'server network network page network',
  );
});

test('untilQuiet sees a broadcast through', async ({ start }) => {
  for (let seed = 0; seed < 20; seed++) {
    const logs: unknown[][] = [[], []];
    const { world, ann, bob } = await start(
      {
        serve: () => socketServer((socket, all) => socket.on('message', () => all.forEach((each) => each.send('hi')))),
        open: ({ client }) => loggedSocket(logs[client]!),
      },
      seed,
    );
    const quiet = () => untilQuiet(world.clock, [ann.device.wiring, bob.device.wiring], 3, 1000);
    await quiet();
    await ann.run((socket: WebSocket) => socket.send('hello'));
    await quiet();
    expect(logs.flat()).toEqual(['open', 'hi', 'open', 'hi']);
  }
});

test('an EventSource retries with the last id, and gives up on an error status', async ({ start }) => {
  const ids: unknown[] = [];
  const { ann, sleep } = await start({
    serve: () =>
      createServer(({ headers }, response) => {
        if (ids.push(headers['last-event-id']) === 3) return void response.writeHead(500).end();
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.write(`retry: 1000\nid: ${ids.length}\ndata: a\n\nevent: other\ndata: b\n\n`);
      }),
  });
  const log: string[] = [];
  await ann.run(() => {
    const source = new EventSource('/events');
    source.onopen = source.onerror = ({ type }) => log.push(`${type} ${source.readyState}`);
    source.onmessage = ({ data }) => log.push(data);
    source.addEventListener('other', ({ data, lastEventId }) => log.push(data + lastEventId));
  });
  for (let cuts = 0; cuts < 2; cuts++) {
    await sleep(110);
    expect(await ann.device.pendingWork(60_000)).toBe('nothing');
    ann.link.cut();
    await sleep(900);
    expect([await ann.device.pendingWork(0), await ann.device.fireTimer('any', 60_000)]).toEqual([
      'unknown',
      undefined,
    ]);
  }
  await sleep(10_000);
  expect(log).toEqual(['open 1', 'a', 'b1', 'error 0', 'open 1', 'a', 'b2', 'error 0', 'error 2']);
  expect(ids).toEqual([undefined, '1', '2']);
});

test('an EventSource keeps an id that came with no data, but not that of an unfinished event', async ({ start }) => {
  const ids: unknown[] = [];
  const { ann, sleep } = await start({
    serve: () =>
      createServer(({ headers }, response) => {
        ids.push(headers['last-event-id']);
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end('id: 5\r\n\r\nid: 6\r\ndata: a\r\n');
      }),
  });
  await ann.run(() => new EventSource('/events').url);
  await sleep(4000);
  expect(ids).toEqual([undefined, '5']);
});

test('a server can tell connections apart as it does real ones', async ({ start }) => {
  const seen: Record<string, any>[] = [];
  const serve = () =>
    createServer().on('upgrade', ({ headers, socket }) => {
      const { remotePort, localPort } = socket.ref().unref();
      seen.push({ key: headers['sec-websocket-key'], agent: headers['user-agent'], remotePort });
      expect(socket.address()).toEqual({ address: '127.0.0.1', family: 'IPv4', port: localPort });
    });
  const { ann, bob } = await start({ serve });
  for (const client of [ann, ann, bob]) await client.run(() => (new WebSocket('/'), pause(50)));
  const kinds = (name: string) => new Set(seen.map((each) => each[name])).size;
  expect([kinds('key'), kinds('remotePort')]).toEqual([3, 3]);
  expect(seen[0]!.agent).toBe(await ann.run(() => navigator.userAgent));
});

test('a client keeps its own cookies over a reload, and sends them by their path until they expire', async ({
  start,
}) => {
  const got: unknown[] = [];
  const cookies = ['id=ann; Path=/; HttpOnly', 'soon=1; Max-Age=60', 'old=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT'];
  const serve = () =>
    socketServer(
      (_, __, { headers }) => got.push(headers.cookie),
      ({ url, headers }, response) => {
        if (url === '/api/login') response.setHeader('set-cookie', cookies);
        else got.push(headers.cookie);
        response.end();
      },
    );
  const { ann, bob, sleep } = await start({ serve });
  await ann.run(() => fetch('/api/login'));
  await ann.open();
  for (const user of [ann, bob]) await user.run(() => fetch('/api/items'));
  await ann.run(() => loggedSocket([], '/apiary'));
  await sleep(61_000);
  await ann.run(() => fetch('/api/items'));
  expect(got).toEqual(['id=ann; soon=1', undefined, 'id=ann', 'id=ann']);
});

test("a response's timeout fires on virtual time", async ({ start }) => {
  const serve = () => createServer((_, response) => response.setTimeout(25_000, () => response.end('no news')));
  const { ann } = await start({ serve });
  const timed = async (began = Date.now()) => [await (await fetch('/')).text(), Math.round((Date.now() - began) / 1e3)];
  expect(await ann.run(async () => [await timed(), await timed()])).toEqual(Array(2).fill(['no news', 25]));
});

test('a page that wraps `fetch` does so for itself alone, and its `timeOrigin` is virtual', async ({ start }) => {
  const { ann, bob } = await start({ serve: () => echoServer() });
  await ann.run(() => (globalThis.fetch = async () => new Response('wrapped')));
  const answer = async () => (await fetch('/a')).text();
  expect([await ann.run(answer), await bob.run(answer)]).toEqual(['wrapped', 'GET app.test/a undefined ']);
  expect(await bob.run(() => Math.abs(performance.timeOrigin + performance.now() - Date.now()))).toBeLessThan(1);
});
