import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { chunksOf } from 'playwright-faults/tape';
import { EVENTS, fetched, latin1, readChunks, streaming, test } from './support.js';

const script = (source: string) => streaming([source], 0, { 'content-type': 'text/javascript' });

test.beforeEach(async ({ page, site }) => {
  site.routes['/api/chat'] = streaming(EVENTS);
  await page.goto(site.url);
});

test("a shared worker's stream is recorded", async ({ page, tap, site }) => {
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
  expect(
    chunksOf(await recording.tape())
      .map(({ data }) => data)
      .join(''),
  ).toBe(EVENTS.join(''));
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

  delete site.routes['/api/chat'];
  await tap.replay(page, tape, { speed: Infinity, faults: [{ kind: 'rechunk' }] });
  expect((await fetched(page)).chunks).toEqual(latin1(EVENTS.join('')).split(''));
});

/** As on a busy machine: Playwright lets each new worker run well before a later CDP session reaches it. */
function beLateForWorkers(page: Page) {
  const context = page.context();
  const newSession = context.newCDPSession.bind(context);
  context.newCDPSession = async (target) => {
    const session = await newSession(target);
    const send = session.send.bind(session);
    session.send = async (method, params) => {
      if (method === 'Target.sendMessageToTarget') await sleep(700);
      return send(method, params);
    };
    return session;
  };
}

const inNewWorker = (page: Page, source: string) =>
  page.evaluate((source) => {
    const worker = new Worker(URL.createObjectURL(new Blob([source])));
    return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
  }, source);

const firstMessageFrom = (port: number) =>
  `void (new WebSocket('ws://127.0.0.1:${port}/live').onmessage = ({ data }) => postMessage(data))`;

test('a recording warns of the first requests of a worker that it was too late for, and of no other', async ({
  page,
  tap,
  site,
  warnings,
}) => {
  site.routes['/api/moved'] = (_, response) => response.writeHead(302, { location: '/api/chat' }).end();
  site.sockets.on('connection', (socket) => socket.send('real'));
  beLateForWorkers(page);
  const recording = await tap.record(page, { url: /api|live/ });
  await fetched(page, '/api/moved');
  await page.route('**/api/chat', (route) => route.abort(), { times: 1 });
  await fetched(page);
  await inNewWorker(page, `fetch('${site.url}/unwanted').then(() => postMessage(''))`);
  expect(warnings).toEqual([]);

  await inNewWorker(page, `fetch('${site.url}/api/chat').then(() => postMessage(''))`);
  await inNewWorker(page, firstMessageFrom(site.port));
  expect((await recording.tape()).streams).toHaveLength(2);
  expect(warnings).toEqual([
    expect.stringContaining('tap: GET /api/chat was not recorded'),
    expect.stringContaining('tap: WS /live was not recorded'),
  ]);
});

test('a replay warns of a WebSocket that escaped it, and of no other', async ({ page, tap, site, warnings }) => {
  const answers = ['replayed', 'real'];
  site.sockets.on('connection', (socket) => socket.send(answers.shift()!));
  const recording = await tap.record(page);
  await page.evaluate(firstMessageFrom(site.port));
  const tape = await recording.tape();
  await recording.stop();

  beLateForWorkers(page);
  await tap.replay(page, tape);
  expect(await inNewWorker(page, `setTimeout(() => ${firstMessageFrom(site.port)}, 2000)`)).toBe('replayed');
  expect(warnings).toEqual([]);

  expect(await inNewWorker(page, firstMessageFrom(site.port))).toBe('real');
  expect(warnings).toEqual([expect.stringContaining('tap: WS /live went to the network')]);
});
