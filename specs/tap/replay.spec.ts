import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'playwright-faults';
import { chunksOf, tapeFromBody } from 'playwright-faults/tape';
import type { Feed } from '../../dist/src/tap/feed.js';
import { Recorder } from '../../dist/src/tap/record/recorder.js';
import { Interception } from '../../dist/src/tap/replay/intercept.js';
import { Player } from '../../dist/src/tap/replay/player.js';
import { EVENTS, SSE, fetched, latin1, tapeOf, test } from './support.js';

const CHUNKS = EVENTS.map(latin1);

test.beforeEach(({ page, site }) => page.goto(site.url));

test('an https page gets a cross-origin stream from a host that does not resolve', async ({ page, tap }) => {
  await page.route('https://app.example.test/', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
  await page.goto('https://app.example.test/');
  const url = 'https://api.example.test/v1/chat';
  await tap.replay(page, tapeOf(EVENTS, { url, method: 'POST', headers: { 'x-request-id': 'r1' } }));
  const init = { method: 'POST', headers: { authorization: 'Bearer x' }, credentials: 'include' as const, body: '{}' };
  expect(await fetched(page, url, init)).toMatchObject({ url, chunks: CHUNKS, headers: { 'x-request-id': 'r1' } });
});

test('single bytes with no waits do not merge', async ({ page, tap }) => {
  await tap.replay(page, tapeOf(EVENTS), { speed: Infinity, faults: [{ kind: 'rechunk' }] });
  expect((await fetched(page)).chunks).toEqual(CHUNKS.join('').split(''));
});

test('speed, latency and stall set the least time that a stream takes', async ({ page, tap }) => {
  const cases = [
    { options: { speed: 0.5 }, leastMs: 200 },
    { options: { faults: [{ kind: 'latency', at: { event: 2 }, factor: 5 }] }, leastMs: 300 },
    { options: { speed: Infinity, faults: [{ kind: 'stall', at: { byte: 3 }, forMs: 250 }] }, leastMs: 250 },
  ] as const;
  for (const { options, leastMs } of cases) {
    const replay = await tap.replay(page, tapeOf(EVENTS, {}, 50), options);
    expect((await fetched(page)).times.at(-1)).toBeGreaterThan(leastMs - 5);
    await replay.stop();
  }
  await tap.replay(page, tapeOf(EVENTS, {}, 3_600_000), { speed: Infinity });
  expect((await fetched(page)).chunks).toEqual(CHUNKS);
});

test('manual stepping holds the page in mid-stream', async ({ page, tap }) => {
  const replay = await tap.replay(page, tapeOf(EVENTS), { speed: 'manual' });
  await page.evaluate(() => {
    void fetch('/api/chat').then(async ({ body }) => {
      for await (const text of body!.pipeThrough(new TextDecoderStream()) as any) document.body.append(text);
      document.title = 'done';
    });
  });
  const shown = () => page.locator('body').textContent();
  expect(await replay.next()).toBe(true);
  await sleep(100);
  expect(await shown()).toBe(EVENTS[0]);
  await replay.next(2);
  await replay.done();
  expect([await shown(), await page.title()]).toEqual([EVENTS.join(''), 'done']);
  expect(await replay.next()).toBe(false);
});

test('an abort ends the response, and after stop() requests go to the network', async ({ page, tap, site }) => {
  const replay = await tap.replay(page, tapeOf(EVENTS, {}, 3_600_000));
  await page.evaluate(async () => {
    const controller = new AbortController();
    await (await fetch('/api/chat', controller)).body!.getReader().read();
    controller.abort();
  });
  await replay.done();
  expect(site.requests).not.toContain('GET /api/chat');
  await replay.stop();
  await fetched(page);
  expect(site.requests).toContain('GET /api/chat');
});

test('cut is a network error, truncate a clean end, and rateLimit a 429; each once', async ({ page, tap }) => {
  await tap.replay(page, tapeOf(EVENTS), {
    faults: [
      { kind: 'rateLimit', retryAfterS: 7 },
      { kind: 'cut', at: { byte: 14 } },
      { kind: 'truncate', at: { event: 2 } },
    ],
  });
  expect(await fetched(page)).toMatchObject({ status: 429, headers: { 'retry-after': '7' } });
  expect(await fetched(page)).toMatchObject({ chunks: [CHUNKS[0], 'dat'], error: 'TypeError: network error' });
  expect(await fetched(page)).toMatchObject({ chunks: CHUNKS.slice(0, 2), error: '' });
  expect(await fetched(page)).toMatchObject({ chunks: CHUNKS, error: '' });
});

test('a cut before the first byte fails the fetch, and one of a WebSocket is unclean', async ({ page, tap }) => {
  const [http] = tapeOf(EVENTS).streams;
  const socket = { ...http, kind: 'websocket' as const, url: 'wss://api.example.test/live', status: 101 };
  await tap.replay(
    page,
    { streams: [{ ...http, headersMs: 50, chunks: [], end: { ms: 50, how: 'complete' } }, socket] },
    {
      faults: [
        { kind: 'cut', at: { ms: 10 }, stream: 0 },
        { kind: 'cut', at: { event: 2 }, stream: 1 },
      ],
    },
  );
  expect(await fetched(page)).toMatchObject({ status: 0, error: 'TypeError: Failed to fetch' });
  const log = await page.evaluate(() => {
    const script = `
      const log = [], socket = new WebSocket('wss://api.example.test/live');
      socket.onmessage = ({ data }) => log.push(data);
      socket.onclose = ({ code, wasClean }) => postMessage([...log, code, wasClean]);
    `;
    const worker = new Worker(URL.createObjectURL(new Blob([script])));
    return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
  });
  expect(log).toEqual([EVENTS[0], EVENTS[1], 1006, false]);
});

test('a recorded endpoint is mapped to the URL of the app, and a miss names the nearest', async ({ page, tap }) => {
  const tape = tapeOf(EVENTS, { url: 'https://chat.example.test/backend/42?model=a' });
  const replay = await tap.replay(page, tape, { url: '**/api/chat*', match: ['query'] });
  expect((await fetched(page, '/api/chat?model=a')).chunks).toEqual(CHUNKS);
  expect((await fetched(page, '/api/chat?model=b')).status).toBe(404);
  await expect(replay.done()).rejects.toThrow(/answers GET \/api\/chat\?model=b.*\n.*\/backend\/42\?model=a/);
});

test('done() says what the page asked for instead', async ({ page, tap }) => {
  const replay = await tap.replay(page, tapeOf(EVENTS, { method: 'POST' }));
  await fetched(page, '/api/chats');
  await expect(replay.done({ timeoutMs: 50 })).rejects.toThrow(
    'did not ask for POST /api/chat, only for GET /api/chats',
  );
});

test('the latest replay wins, and can itself be recorded', async ({ page, tap }) => {
  await tap.replay(page, tapeOf(['old']), { url: '**' });
  const recording = await tap.record(page, { url: '**/api/chat' });
  const latest = await tap.replay(page, tapeOf(EVENTS), { url: '**' });
  expect((await fetched(page)).chunks).toEqual(CHUNKS);
  expect(chunksOf(await recording.tape()).map(({ data }) => data)).toEqual(EVENTS);
  await latest.stop();
  expect((await fetched(page)).chunks).toEqual(['old']);
});

test('more than six streams can be open at once', async ({ page, tap }) => {
  await tap.replay(page, tapeOf(EVENTS, {}, 3_600_000));
  const statuses = await page.evaluate(() =>
    Promise.all(Array.from({ length: 12 }, async () => (await fetch('/api/chat')).status)),
  );
  expect(statuses).toEqual(Array(12).fill(200));
});

test('a stream that is still being recorded plays into another page, under faults', async ({ page, context, site }) => {
  let upstream: import('node:http').ServerResponse;
  site.routes['/source'] = (_, response) => (upstream = response.writeHead(200, SSE)).write(EVENTS[0]);
  let feed: Feed;
  const recorder = await Recorder.start(page, { matches: () => true, onFeed: (each) => (feed = each) });
  const live = fetched(page, '/source');
  await recorder.changed.until(() => feed?.stream.chunks.length);

  const renderer = await context.newPage();
  await renderer.goto(site.url);
  const library = { hasWebSockets: false, claims: () => true, answer: () => ({ feed, speed: Infinity }) };
  const player = new Player(library, {
    faults: [
      { kind: 'rechunk', at: { byte: 3 } },
      { kind: 'drop', at: { event: 2 } },
    ],
  });
  const interception = await Interception.start(renderer, player);
  const mirrored = fetched(renderer);
  upstream!.write(EVENTS[1]);
  await player.changed.until(() => player.steps.arrived >= 2);
  upstream!.end(EVENTS[2]);
  await live;
  expect((await mirrored).chunks).toEqual(['dat', 'a: one\n\n', CHUNKS[1]]);
  await Promise.all([interception.stop(), recorder.stop()]);
});

test('wrong options get an error that names them', async ({ page, tap }) => {
  const replay = (options: any) => tap.replay(page, tapeOf(EVENTS), options);
  await expect(replay({ sped: 2 })).rejects.toThrow('Did you mean "speed"?');
  await expect(replay({ speed: 0 })).rejects.toThrow('tap.replay.speed must be a number above 0');
  await expect(replay({ faults: [{ kind: 'trunkate' }] })).rejects.toThrow('Did you mean "truncate"?');
  await expect(replay({ faults: [{ kind: 'cut', at: { bytes: 1 } }] })).rejects.toThrow('Did you mean "byte"?');
  await expect(replay({ faults: ['cut'] })).rejects.toThrow('must be placed');
  await expect((await replay({})).next()).rejects.toThrow("speed: 'manual'");
  await expect(tap.replay(page, tapeFromBody('data: x\n\n'))).rejects.toThrow('has no URL');
});
