import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { chunksOf } from 'playwright-faults/tape';
import { EVENTS, SSE, fetched, latin1, readChunks, type startSite, streaming, tapeOf, test } from './support.js';

type Site = Awaited<ReturnType<typeof startSite>>;

const script = (source: string) => streaming([source], 0, { 'content-type': 'text/javascript' });

test.beforeEach(async ({ page, site }) => {
  site.routes['/api/chat'] = streaming(EVENTS);
  await page.goto(site.url);
});

test("a running shared worker's stream is recorded, and is an error in a replay", async ({ page, tap, site }) => {
  site.routes['/worker.js'] = script(`onconnect = ({ ports: [port] }) => {
    port.onmessage = () => (${readChunks.toString()})(['/api/chat']);
    port.postMessage('ready');
  }`);
  const port = await page.evaluateHandle(() => {
    const { port } = new SharedWorker('/worker.js');
    return new Promise<MessagePort>((resolve) => (port.onmessage = () => resolve(port)));
  });
  const recording = await tap.record(page, { url: '**/api/chat' });
  await port.evaluate((port) => port.postMessage('ask'));
  const tape = await recording.tape();
  expect(
    chunksOf(tape)
      .map(({ data }) => data)
      .join(''),
  ).toBe(EVENTS.join(''));

  const replay = await tap.replay(page, tape);
  await port.evaluate((port) => port.postMessage('ask'));
  await expect(replay.done()).rejects.toThrow('GET /api/chat went to the network');
});

test('a stream that a service worker passes on is recorded, and replayed byte by byte', async ({ page, tap, site }) => {
  site.routes['/worker.js'] = script(
    'onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))',
  );
  await page.evaluate(async () => {
    await navigator.serviceWorker.register('/worker.js');
    await new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
  });
  const recording = await tap.record(page, { url: '**/api/chat' });
  await fetched(page);
  const tape = await recording.tape();
  expect(tape.streams).toHaveLength(1);

  delete site.routes['/api/chat'];
  await tap.replay(page, tape, { speed: Infinity, faults: [{ kind: 'rechunk' }] });
  expect((await fetched(page)).chunks).toEqual(latin1(EVENTS.join('')).split(''));
});

/** As on a busy machine: Playwright lets each new worker go well before our commands reach it. */
function beLateForWorkers(page: Page) {
  const context = page.context();
  const newSession = context.newCDPSession.bind(context);
  const lateness = { ms: 0 };
  context.newCDPSession = async (target) => {
    const session = await newSession(target);
    const send = session.send.bind(session);
    let turn = Promise.resolve();
    session.send = async (method, params) => {
      const due = sleep(lateness.ms);
      if (method === 'Target.sendMessageToTarget') await (turn = turn.then(() => due));
      return send(method, params);
    };
    return session;
  };
  return lateness;
}

/**
 * Asks in four ways on its first line, and broadcasts what it got. A shared worker waits with its socket, which on a
 * busy machine can be quicker than a replay.
 */
const asker = (origin: string) => `Promise.all([
  fetch('${origin}/api/fetch').then((response) => response.text()),
  new Promise((done) => { const events = new EventSource('${origin}/api/events'); events.onmessage = ({ data }) => (events.close(), done(data)); }),
  new Promise(async (done) => { if (self.SharedWorkerGlobalScope && location.protocol === 'http:') await new Promise((go) => setTimeout(go, 600)); let got; Object.assign(new WebSocket('${origin}/api/live'), { onmessage: ({ data }) => (got = data), onclose: ({ code }) => done(got + code) }); }),
  !self.XMLHttpRequest ? 'x' : new Promise((done) => { const xhr = new XMLHttpRequest(); xhr.open('GET', '${origin}/api/xhr'); xhr.onload = () => done(xhr.responseText); xhr.send(); }),
]).then((got) => new BroadcastChannel('got').postMessage(got.join()));`;

function serveAsker(site: Site) {
  const text = streaming(['x'], 0, { 'content-type': 'text/plain' });
  Object.assign(site.routes, { '/api/fetch': text, '/api/xhr': text, '/api/events': streaming(['data: e\n\n']) });
  site.routes['/asker.js'] = script(asker(site.url));
  site.routes['/parent.js'] = script("new Worker('/asker.js')");
  site.sockets.on('connection', (socket) => (socket.send('w'), socket.close(4000)));
}

const answersTo = (page: Page, start: string) =>
  page.evaluate(
    `new Promise((done) => { (self.channel = new BroadcastChannel('got')).onmessage = ({ data }) => done(data); ${start} })`,
  );
const blobOf = (source: string) => `URL.createObjectURL(new Blob([${JSON.stringify(source)}]))`;

test('the first requests of every kind of worker are recorded and replayed', async ({ page, tap, site }) => {
  serveAsker(site);
  const starts = (round: number) => [
    "new Worker('/asker.js')",
    "new Worker('/asker.js', { type: 'module' })",
    `new Worker(${blobOf(asker(site.url))})`,
    "new Worker('/parent.js')",
    `new SharedWorker('/asker.js?${round}')`,
    `navigator.serviceWorker.register('/asker.js?${round}', { scope: '/${round}/' })`,
  ];
  const lateness = beLateForWorkers(page);
  const recording = await tap.record(page, { url: '**/api/*' });
  lateness.ms = 20;
  for (const start of starts(1)) expect(await answersTo(page, start), start).toBe('x,e,w4000,x');
  const tape = await recording.tape();
  await recording.stop();
  // A service worker has no XHR.
  expect(tape.streams).toHaveLength(4 * 6 - 1);

  const replay = await tap.replay(page, tape, { speed: Infinity });
  site.requests.length = 0;
  site.sockets.on('connection', () => site.requests.push('WS /api/live'));
  for (const start of starts(2)) expect(await answersTo(page, start), start).toBe('x,e,w4000,x');
  await replay.stop();
  expect(site.requests.filter((request) => request.includes('/api/'))).toEqual([]);
});

test('a shared worker that starts again, and a cross-site frame, are replayed from their first line', async ({
  page,
  tap,
  site,
}) => {
  serveAsker(site);
  const start = "new SharedWorker('/asker.js')";
  const recording = await tap.record(page, { url: '**/api/*' });
  await answersTo(page, start);
  const tape = await recording.tape();
  // The worker has ended when the replay begins, and the recording still has a session on it.
  await page.reload();
  const replay = await tap.replay(page, tape, { speed: Infinity });
  site.requests.length = 0;
  site.sockets.on('connection', () => site.requests.push('WS /api/live'));
  expect(await answersTo(page, start)).toBe('x,e,w4000,x');
  await page.reload();
  expect(await answersTo(page, start)).toBe('x,e,w4000,x');

  const tell = "new BroadcastChannel('got').onmessage = ({ data }) => parent.postMessage(data, '*')";
  site.routes['/frame'] = streaming([`<script>${tell}; ${asker(site.url)}</script>`], 0, {
    'content-type': 'text/html',
  });
  const embed = `onmessage = ({ data }) => done(data); document.body.innerHTML = '<iframe src="http://localhost:${site.port}/frame"></iframe>'`;
  expect(await answersTo(page, embed)).toBe('x,e,w4000,x');
  await replay.stop();
  expect(site.requests.filter((request) => request.includes('/api/'))).toEqual([]);
});

test('a shared worker that cannot be kept waiting is an error if it was quicker', async ({ page, tap, site }) => {
  serveAsker(site);
  const start = `new SharedWorker(${blobOf(`onconnect = () => {}; ${asker(site.url)}`)})`;
  const lateness = beLateForWorkers(page);
  const recording = await tap.record(page, { url: '**/api/fetch' });
  const replay = await tap.replay(page, tapeOf(['taped'], { url: '/api/fetch' }));
  // This one's socket has closed, and left no trace, by the time that we look.
  const ofSockets = await tap.record(page, { url: '**/api/live' });
  lateness.ms = 300;
  await answersTo(page, start);
  lateness.ms = 0;
  await expect(replay.stop()).rejects.toThrow('to the network');
  await expect(recording.tape()).rejects.toThrow('The recording lacks a request to /api/fetch');
  await expect(ofSockets.tape()).rejects.toThrow('a shared worker ran before it could be watched');
});

test('a shared worker that was quicker, and asked for nothing of the tape, is no error', async ({
  page,
  tap,
  site,
}) => {
  serveAsker(site);
  const source = `self.later = () => new WebSocket('${site.url}/api/live'); self.own = new ReadableStream();
    fetch('${site.url}/api/xhr').then((response) => (self.kept = response).text()).then((text) => new BroadcastChannel('got').postMessage(text))`;
  const lateness = beLateForWorkers(page);
  const recording = await tap.record(page, { url: '**/api/fetch' });
  lateness.ms = 100;
  await answersTo(page, `new SharedWorker(${blobOf(source)})`);
  lateness.ms = 0;
  await page.evaluate("fetch('/api/fetch').then((response) => response.text())");
  expect((await recording.tape()).streams).toHaveLength(1);
});

test('a stream ends as closed when its page, frame or worker goes, and replays as left open', async ({
  context,
  page,
  tap,
  site,
}) => {
  site.routes['/api/slow'] = (_, response) => response.writeHead(200, SSE).write(EVENTS[0]);
  site.sockets.on('connection', (socket) => socket.send('hi'));
  const ask = `Promise.all([
    fetch('/api/slow').then(({ body }) => (self.reader = body.getReader()).read()),
    new Promise((done) => ((self.socket = new WebSocket('/api/live')).onmessage = done)),
  ]).then(() => {})`;
  site.routes['/worker.js'] = script(`${ask}.then(() => postMessage(''))`);
  const inFrame = async (tab: Page, url: string) => {
    await tab.evaluate(
      (src) =>
        new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), { src, onload }))),
      url,
    );
    await tab.frames()[1].evaluate(ask);
  };
  const inWorker = (tab: Page) =>
    tab.evaluate("new Promise((done) => ((self.worker = new Worker('/worker.js')).onmessage = () => done()))");
  const [elsewhere, remove] = [`http://localhost:${site.port}`, "document.querySelector('iframe').remove()"];
  const ways: ((tab: Page) => Promise<unknown>)[] = [
    (tab) => tab.evaluate(ask).then(() => tab.reload()),
    (tab) => inFrame(tab, site.url).then(() => tab.evaluate(remove)),
    (tab) => inFrame(tab, elsewhere).then(() => tab.evaluate(remove)),
    (tab) => inFrame(tab, site.url).then(() => tab.frames()[1].goto(`${site.url}/next`)),
    (tab) =>
      inFrame(tab, site.url)
        .then(() => tab.frames()[1].goto(elsewhere))
        .then(() => tab.evaluate(remove)),
    (tab) => inWorker(tab).then(() => tab.evaluate('worker.terminate()')),
    (tab) => inFrame(tab, site.url).then(() => tab.goto(elsewhere)),
    (tab) => tab.evaluate(ask).then(() => tab.close()),
  ];
  const tab = await context.newPage();
  await tab.goto(site.url);
  const recording = await tap.record(tab, { url: '**/api/*' });
  for (const way of ways) {
    await way(tab);
    if (!tab.isClosed()) await tab.evaluate("document.querySelector('iframe')?.remove()");
  }
  const { streams } = await recording.tape();
  expect(streams.map(({ end }) => `${end.how} by ${end.closedBy}`)).toEqual(
    Array(2 * ways.length).fill('closed by unload'),
  );

  const replay = await tap.replay(page, { streams: streams.slice(0, 2) }, { speed: Infinity });
  await page.evaluate(ask);
  await replay.done();
  expect(await page.evaluate('Promise.race([reader.closed, socket.readyState])')).toBe(1);
});
