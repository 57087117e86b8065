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
