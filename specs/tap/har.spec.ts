import { expect } from 'playwright-faults';
import { chunksOf, tapeFromHar } from 'playwright-faults/tape';
import { EVENTS, SSE, fetched, streaming, test } from './support.js';

const RECORDINGS = {
  'embed.har': { content: 'embed' },
  'attach.har': { content: 'attach' },
  'minimal.zip': { mode: 'minimal' },
  'omit.har': { content: 'omit' },
} as const;

test('the HARs that Playwright writes give what the page got, or say what they lack', async ({ browser, site }) => {
  // With no charset, Chromium garbles this on its way into the HAR.
  const events = [...EVENTS, 'data: Á 🌊”\n\n'];
  site.routes['/api/chat'] = streaming(events, 1);
  site.routes['/open'] = (_, response) => response.writeHead(200, SSE).write(EVENTS[0]);
  site.sockets.on('connection', (socket) => socket.on('message', () => socket.send(Buffer.of(255, 0))));

  async function check([name, options]: [string, object]) {
    const path = test.info().outputPath(name);
    const context = await browser.newContext({ recordHar: { path, ...options } });
    const page = await context.newPage();
    await page.goto(site.url);
    await fetched(page, '/api/chat', { method: 'POST', body: 'é?' });
    await page.evaluate(async () => {
      await new Promise((done) => (new EventSource('/open').onmessage = done));
      await new Promise((done) => (new WebSocket('/silent').onopen = done));
      const socket = new WebSocket('/live');
      socket.onopen = () => socket.send('hi');
      await new Promise((done) => (socket.onmessage = done));
    });
    await context.close();

    const read = (url: string) => tapeFromHar(path, { url });
    expect(() => read('/open')).toThrow(/lacks the body of GET \/open .* still open/);
    expect(read('/silent').streams).toMatchObject([{ kind: 'websocket', chunks: [] }]);
    if (name === 'omit.har') {
      expect(() => read('/api/chat')).toThrow('lacks the body of POST /api/chat');
      return expect(() => read('/live')).toThrow('lacks the messages of WS /live');
    }
    expect(chunksOf(read('/api/chat')).map(({ data }) => data)).toEqual(events);
    expect(read('/api/chat').streams).toMatchObject([{ requestBody: 'é?', end: { how: 'complete' } }]);
    const [{ chunks, end }] = read('/live').streams;
    expect(chunks).toMatchObject([
      { data: Buffer.from('hi'), from: 'client' },
      { data: Buffer.of(255, 0), binary: true },
    ]);
    expect(end.ms).toBeLessThan(test.info().timeout);
  }
  for (const recording of Object.entries(RECORDINGS)) await check(recording);
});
