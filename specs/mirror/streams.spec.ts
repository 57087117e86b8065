import { readFileSync } from 'node:fs';
import { expect } from 'playwright-faults';
import { chunksOf, readTape } from 'playwright-faults/tape';
import { EVENTS, fetched, latin1, streaming } from '../tap/support.js';
import { ENDPOINTS, got, heldStreams, startReading, test, until } from './support.js';

test('gives the renderer each chunk as it arrives, whichever side asks first', async ({
  tap,
  app,
  source,
  renderer,
}) => {
  const streams = heldStreams(app);
  await tap.mirror(source, renderer, { endpoints: ENDPOINTS, waitMs: Infinity });
  for (const isRendererFirst of [true, false, true]) {
    if (isRendererFirst) await startReading(renderer, '/api/chat?v=1');
    const response = await streams.start(source);
    for (const [index, event] of EVENTS.entries()) {
      response.write(event);
      if (index === 0 && !isRendererFirst) await startReading(renderer, '/api/chat');
      await until(() => got(renderer)).toEqual({ status: 200, chunks: EVENTS.slice(0, index + 1), end: 'open' });
    }
    response.end();
    await until(async () => (await got(renderer)).end).toBe('complete');
  }
});

test('replays a finished stream with its chunks and timing, and then again', async ({ tap, app, source, renderer }) => {
  const halves = [Buffer.from('data: é').subarray(0, 7), Buffer.from('é\n\n').subarray(1)];
  app.routes['/backend/chat'] = streaming(halves, 300);
  await tap.mirror(source, renderer, { endpoints: ENDPOINTS, waitMs: 0 });
  const original = await fetched(source, '/backend/chat');
  for (let time = 0; time < 2; time++) {
    const copy = await fetched(renderer);
    expect(copy.chunks).toEqual(original.chunks);
    expect(copy.times.at(-1)).toBeGreaterThan(250);
  }
});

test('combines faults in a live stream, and leaves the source its own', async ({ tap, app, source, renderer }) => {
  app.routes['/backend/chat'] = streaming([...EVENTS, 'data: four\n\n'], 30);
  const faults = [
    { kind: 'rechunk', size: 4 },
    { kind: 'drop', at: { event: 1 } },
    { kind: 'cut', at: { event: 3 } },
  ] as const;
  await tap.mirror(source, renderer, { endpoints: ENDPOINTS, faults });
  const [copy, original] = await Promise.all([fetched(renderer), fetched(source, '/backend/chat')]);
  expect(copy.chunks.join('')).toBe(EVENTS[0] + EVENTS[2]);
  expect(Math.max(...copy.chunks.map((chunk) => chunk.length))).toBe(4);
  expect(copy.error).toContain('network error');
  expect(original.chunks.join('')).toBe(latin1(`${EVENTS.join('')}data: four\n\n`));
});

test("mirrors a WebSocket's messages, whatever each page sends", async ({ tap, app, source, renderer }) => {
  app.sockets.on('connection', (socket) =>
    socket.on('message', (text: Buffer) => socket.send(`re: ${text.toString()}`)),
  );
  await tap.mirror(source, renderer, { endpoints: [{ from: '**/live', to: '**/socket' }] });
  await renderer.evaluate(() => {
    const heard = ((globalThis as any).got = [] as string[]);
    new WebSocket('/socket').onmessage = ({ data }) => heard.push(data);
  });
  await source.evaluate(() => {
    const socket = new WebSocket('/live');
    socket.onopen = () => ['a', 'b'].forEach((text) => socket.send(text));
  });
  await until(() => got(renderer)).toEqual(['re: a', 're: b']);
});

test('serves a blank renderer that asks another origin', async ({ tap, app, source, context }) => {
  app.routes['/backend/chat'] = streaming(EVENTS);
  const renderer = await context.newPage();
  await tap.mirror(source, renderer, { endpoints: ENDPOINTS });
  await fetched(source, '/backend/chat');
  expect((await fetched(renderer, `${app.url}/api/chat`)).chunks.join('')).toBe(latin1(EVENTS.join('')));
});

test("the source's server sees the same requests with and without the tap", async ({ tap, app, source, renderer }) => {
  const seen: unknown[] = [];
  app.routes['/backend/chat'] = async (request, response) => {
    seen.push({ method: request.method, headers: request.headers, body: (await request.toArray()).join('') });
    await streaming(EVENTS, 1)(request, response);
  };
  async function use() {
    await source.reload();
    await fetched(source, '/backend/chat', { method: 'POST', body: 'hello' });
    const globals = await source.evaluate(() =>
      Reflect.ownKeys(window)
        .map(String)
        .filter((key) => /faults/i.test(key)),
    );
    return { requests: app.requests.splice(0), seen: seen.splice(0), globals };
  }
  app.requests.length = 0;
  const without = await use();
  await tap.mirror(source, renderer, { endpoints: ENDPOINTS, waitMs: 0 });
  expect(await use()).toEqual(without);
  await Promise.all([fetched(renderer), fetched(renderer)]);
  expect(app.requests).toEqual([]);
  expect(without).toMatchObject({ seen: [{ body: 'hello' }], globals: [] });
});

test('gives nothing to a renderer that is not local, or to another page', async ({
  tap,
  app,
  site,
  source,
  renderer,
  context,
}) => {
  app.routes['/backend/chat'] = streaming(EVENTS);
  const stranger = await context.newPage();
  await stranger.route('**/*', (route) => route.fulfill({ body: 'mocked', contentType: 'text/html' }));
  await stranger.goto('http://renderer.test/?token=secret');
  await expect(tap.mirror(source, stranger, { endpoints: ENDPOINTS })).rejects.toThrow(
    /The renderer must be local .* It is at http:\/\/renderer\.test\/\.$/,
  );

  await tap.mirror(source, renderer, { endpoints: ENDPOINTS });
  await fetched(source, '/backend/chat');
  const neighbour = await context.newPage();
  await neighbour.goto(site.url);
  expect((await fetched(neighbour)).chunks.join('')).toContain('<!doctype html>');

  await renderer.route('http://renderer.test/', (route) => route.fulfill({ body: '', contentType: 'text/html' }));
  await renderer.goto('http://renderer.test/');
  expect((await fetched(renderer, `${site.url}/api/chat`)).chunks.join('')).not.toContain('data:');
});

test('breaks the response when the source closes, and keeps what came', async ({
  tap,
  app,
  source,
  renderer,
  file,
}) => {
  const mirror = await tap.mirror(source, renderer, { endpoints: ENDPOINTS });
  const response = await heldStreams(app).start(source);
  await startReading(renderer, '/api/chat');
  response.write(EVENTS[0]);
  await until(async () => (await got(renderer)).chunks).toEqual([EVENTS[0]]);
  await source.close();
  await until(() => got(renderer)).toEqual({ status: 200, chunks: [EVENTS[0]], end: 'broken' });
  await mirror.save(file);
  expect(chunksOf(readTape(file)).map(({ data }) => data)).toEqual([EVENTS[0]]);
});

test('saves no secret, and nothing that the source sent', async ({ tap, app, source, renderer, file }) => {
  app.routes['/backend/chat'] = streaming(['data: order ACME-12', '345\n\n']);
  const mirror = await tap.mirror(source, renderer, { endpoints: ENDPOINTS, redact: /ACME-\d+/ });
  await expect(mirror.save(file, { timeoutMs: 0 })).rejects.toThrow('no answer from **/backend/chat');
  await fetched(source, '/backend/chat', {
    method: 'POST',
    body: 'pw=hunter2',
    headers: { authorization: 'Bearer abc123' },
  });
  await mirror.save(file);
  expect(readFileSync(file, 'utf8')).toContain('data: order');
  expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|abc123|ACME/);
});

test('checks its arguments', async ({ tap, source, renderer }) => {
  const refused = (options: object, other = renderer) => expect(tap.mirror(source, other, options as any)).rejects;
  await refused({ endpoint: [] }).toThrow('Did you mean "endpoints"?');
  await refused({ endpoints: [{ from: '**' }] }).toThrow('needs the option "to"');
  await refused({ endpoints: [], tags: { a: 'button' } }).toThrow('tags.a must be a locator');
  await refused({ endpoints: [], tags: { a: renderer.locator('p') } }).toThrow('a locator of the source page');
  await refused({ endpoints: [] }, source).toThrow('must be two pages');
});
