import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import { expect } from 'playwright-faults';
import { chunksOf, readTape } from 'playwright-faults/tape';
import { EVENTS, SSE, cutAt, fetched, latin1, readChunks, sharedStreams, streaming, test } from './support.js';

const bodyOn = (file: string, stream?: number) =>
  chunksOf(readTape(file), { stream })
    .map(({ data }) => latin1(data))
    .join('');
const BODY = latin1(EVENTS.join(''));

test('a replay gives the page the bytes and boundaries that it got live', async ({ page, tap, site, file }) => {
  const binary = Buffer.from(Array.from({ length: 600 }, (_, index) => (index * 7) % 256));
  site.routes['/api/sse'] = streaming(cutAt(Buffer.from('data: 😀é\r\n\r\ndata: x\n\n'), [8, 11, 13]));
  site.routes['/api/binary'] = streaming(cutAt(binary, [1, 300]), 15, { 'content-type': 'application/octet-stream' });
  site.routes['/api/gzip'] = async (_, response) => {
    const gzip = createGzip();
    gzip.pipe(response.writeHead(200, { ...SSE, 'content-encoding': 'gzip' }));
    for (const event of EVENTS)
      await sleep(
        15,
        gzip.write(event, () => gzip.flush()),
      );
    gzip.end();
  };
  for (const [index, { body }] of sharedStreams().entries())
    site.routes[`/api/shared-${index}`] = streaming(cutAt(body, [3, 500, 1001]));
  await page.goto(site.url);

  const recording = await tap.record(page, { url: '**/api/*' });
  const paths = Object.keys(site.routes);
  const live = await Promise.all(paths.map((path) => fetched(page, path)));
  await recording.save(file);
  await recording.stop();
  site.close();

  await tap.replay(page, file, { speed: Infinity });
  const endsOf = (chunks: string[]) => chunks.map((_, index) => chunks.slice(0, index + 1).join('').length);
  for (const [index, path] of paths.entries()) {
    const { chunks } = await fetched(page, path);
    const recorded = readTape(file).streams.find(({ url }) => url!.endsWith(path))!.chunks;
    expect(chunks).toEqual(recorded.map(({ data }) => latin1(data)));
    expect(chunks.join('')).toBe(live[index].chunks.join(''));
    // A busy page may have read two chunks as one.
    expect(endsOf(chunks)).toEqual(expect.arrayContaining(endsOf(live[index].chunks)));
  }
  expect(live[1].chunks.join('')).toBe(latin1(binary));
  expect(live[2].chunks.join('')).toBe(BODY);
});

test('instant responses are not lost', async ({ page, tap, site, file }) => {
  site.routes['/api/now'] = (request, response) => response.end(`é${request.url}`);
  await page.goto(site.url);
  const recording = await tap.record(page, { url: /api/ });
  await page.evaluate(() =>
    Promise.all(Array.from({ length: 20 }, (_, n) => fetch(`/api/now?n=${n}`).then((r) => r.text()))),
  );
  await recording.save(file);
  expect(readTape(file).streams.map((_, n) => bodyOn(file, n))).toEqual(
    Array.from({ length: 20 }, (_, n) => latin1(`é/api/now?n=${n}`)),
  );
});

test('XHR, EventSource, a worker and a cross-site frame are recorded and replayed', async ({
  page,
  tap,
  site,
  file,
}) => {
  for (const name of ['xhr', 'source', 'worker', 'frame']) site.routes[`/api/${name}`] = streaming(EVENTS);
  const frameUrl = `http://localhost:${site.port}/frame`;
  async function useAll() {
    await page.goto(site.url);
    const inPage = await page.evaluate(
      async ([frameUrl, reader]) => {
        const xhr = new XMLHttpRequest();
        xhr.open('GET', '/api/xhr');
        await new Promise((resolve) => ((xhr.onloadend = resolve), xhr.send()));
        const events: string[] = [];
        const source = new EventSource('/api/source');
        source.onmessage = ({ data }) => events.push(data);
        await new Promise((resolve) => (source.onerror = resolve));
        source.close();
        // Playwright may let a worker start before it is watched: see the limits in docs/tap-reference.md.
        const script = `setTimeout(() => (${reader})(['${location.origin}/api/worker']).then(postMessage), 500)`;
        const worker = new Worker(URL.createObjectURL(new Blob([script])));
        const { data } = await new Promise<MessageEvent>((resolve) => (worker.onmessage = resolve));
        const frame = Object.assign(document.createElement('iframe'), { src: frameUrl });
        await new Promise((resolve) => ((frame.onload = resolve), document.body.append(frame)));
        return { xhr: xhr.responseText, events, worker: data.chunks };
      },
      [frameUrl, readChunks.toString()],
    );
    return { ...inPage, frame: (await fetched(page.frames()[1], '/api/frame')).chunks };
  }

  const recording = await tap.record(page, { url: (url) => url.pathname.startsWith('/api/') });
  const live = await useAll();
  await recording.save(file);
  await recording.stop();
  expect([0, 1, 2, 3].map((stream) => bodyOn(file, stream))).toEqual([BODY, BODY, BODY, BODY]);

  site.requests.length = 0;
  await tap.replay(page, file, { speed: Infinity });
  expect(await useAll()).toEqual(live);
  expect(site.requests.filter((request) => request.includes('/api/'))).toEqual([]);
});

test('a WebSocket is recorded, and its frames wait for those of the client', async ({ page, tap, site, file }) => {
  site.sockets.on('connection', (socket) => {
    socket.send('hello');
    socket.on(
      'message',
      (message) => (socket.send(`re: ${(message as Buffer).toString()}`), socket.send(Buffer.of(0, 255))),
    );
  });
  const converse = () =>
    page.evaluate(async () => {
      const socket = new WebSocket(`ws://${location.host}/live`, ['chat']);
      socket.binaryType = 'arraybuffer';
      const log: unknown[] = [socket.url];
      await new Promise<void>((resolve) => {
        socket.onmessage = ({ data }) => {
          log.push(typeof data === 'string' ? data : [...new Uint8Array(data)]);
          if (data === 'hello') setTimeout(() => (log.push('asking'), socket.send('why')), 100);
          if (typeof data !== 'string') resolve();
        };
      });
      return [...log, socket.protocol];
    });
  await page.goto(site.url);
  const recording = await tap.record(page, { url: '**/live' });
  const live = await converse();
  await recording.save(file);
  await recording.stop();
  site.close();

  const replay = await tap.replay(page, file, { speed: Infinity });
  expect(await converse()).toEqual(live);
  expect(live.slice(1)).toEqual(['hello', 'asking', 're: why', [0, 255], 'chat']);
  await replay.done();
});

test('the server sees the same request, and a cancel, while it is recorded', async ({ page, tap, site, file }) => {
  const seen: object[] = [];
  let closed = 0;
  site.routes['/api/chat'] = (request, response) => {
    seen.push(request.headers);
    response
      .on('close', () => closed++)
      .writeHead(200, SSE)
      .write(EVENTS[0]);
  };
  const cancel = () =>
    page.evaluate(async () => {
      const reader = (await fetch('/api/chat', { method: 'POST', body: 'hi' })).body!.getReader();
      await reader.read();
      await reader.cancel();
    });
  await page.goto(site.url);
  await cancel();
  const recording = await tap.record(page);
  await cancel();
  await expect.poll(() => closed).toBe(2);
  expect(seen[1]).toEqual(seen[0]);
  await recording.save(file);
  expect(readTape(file).streams).toMatchObject([{ method: 'POST', requestBody: 'hi', end: { how: 'closed' } }]);
});

test('the tape has the time to the first byte, a reset, and a stream left open', async ({
  page,
  tap,
  site,
  file,
  warnings,
}) => {
  site.routes['/api/dies'] = async (request, response) => {
    await sleep(100);
    response.writeHead(201, { ...SSE, 'x-model': 'm1' }).write(EVENTS[0]);
    await sleep(200);
    request.socket.resetAndDestroy();
  };
  site.routes['/api/open'] = (_, response) => response.writeHead(200, SSE).write(EVENTS[0]);
  await page.goto(site.url);
  const recording = await tap.record(page);
  await fetched(page, '/api/dies');
  await page.evaluate(() => new Promise((resolve) => (new EventSource('/api/open').onmessage = resolve)));
  await recording.save(file, { timeoutMs: 100 });
  const [dies, open] = readTape(file).streams;
  expect(dies).toMatchObject({ status: 201, headers: { 'x-model': 'm1' }, end: { how: 'reset' } });
  expect(dies.headersMs).toBeGreaterThan(90);
  expect([open.end.how, bodyOn(file, 1)]).toEqual(['open', EVENTS[0]]);
  expect(warnings).toEqual([expect.stringContaining('GET /api/open had not ended')]);

  await tap.replay(page, file, { speed: Infinity });
  expect(await fetched(page, '/api/dies')).toMatchObject({
    chunks: [EVENTS[0]],
    error: expect.stringContaining('TypeError'),
  });
});

test('a body that Chromium hides is an error, and an empty one is not', async ({ page, tap, site, file }) => {
  site.routes['/api/empty'] = streaming(['']);
  site.routes['/api/chat'] = streaming(EVENTS);
  await page.goto(site.url);
  const recording = await tap.record(page);
  await fetched(page, '/api/empty');
  await recording.save(file);
  await page.evaluate(async () => (await (await fetch('/api/chat')).blob()).size);
  await expect(recording.save(file)).rejects.toThrow('The recording of GET /api/chat has a gap');
  expect(bodyOn(file)).toBe('');
});

test('no secret reaches the file', async ({ page, context, tap, site, file }) => {
  site.routes['/api/chat'] = streaming(
    ['data: {"t":"my key is sk-li', 've-ab"}\n\ndata: {"t":"cdef"}\n\n', 'data: {"echo":"cookie-4711-value"}\n\n'],
    15,
    { ...SSE, 'set-cookie': 'next=set-cookie-value' },
  );
  await context.addCookies([{ name: 'sid', value: 'cookie-4711-value', url: site.url }]);
  await page.goto(site.url);
  const recording = await tap.record(page, { redact: [/sk-live-\w+/] });
  await fetched(page, '/api/chat?api_key=query-value&q=kept', {
    method: 'POST',
    headers: { authorization: 'Bearer header-value' },
    body: '{"password":"body-value"}',
  });
  await recording.save(file);
  expect(readFileSync(file, 'utf8')).not.toMatch(/-value|sk-li|cdef/);
  expect(readTape(file).streams[0].url).toContain('q=kept');
});

test('past its limit, or with no request, a recording is an error and no file', async ({ page, tap, site, file }) => {
  site.routes['/api/chat'] = streaming(EVENTS);
  await page.goto(site.url);
  const small = await tap.record(page, { maxBytes: 15 });
  const elsewhere = await tap.record(page, { url: '**/api/chats' });
  expect((await fetched(page)).chunks.join('')).toBe(BODY);
  await expect(small.save(file)).rejects.toThrow('GET /api/chat: it went past the limit of 15 bytes');
  await expect(elsewhere.save(file, { timeoutMs: 50 })).rejects.toThrow('The page asked for GET /api/chat');
  expect(existsSync(file)).toBe(false);
});

test('save waits for the request that an answer leads to', async ({ page, tap, site }) => {
  site.routes['/api/chat'] = streaming(['{"id":1}']);
  site.routes['/api/stream/1'] = streaming(EVENTS);
  await page.goto(site.url);
  const recording = await tap.record(page);
  await page.evaluate(async () => {
    const { id } = await (await fetch('/api/chat', { method: 'POST' })).json();
    setTimeout(async () => (await fetch(`/api/stream/${id}`)).text(), 40);
  });
  expect((await recording.tape()).streams.map(({ method }) => method)).toEqual(['POST', 'GET']);
});
