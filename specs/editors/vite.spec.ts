import type { WebSocket } from '@playwright/test';
import { test as base, expect } from 'playwright-faults';
import { startRichText } from '../support/vite-example.js';

const test = base.extend<{ server: Awaited<ReturnType<typeof startRichText>> }>({
  async server({}, use) {
    const server = await startRichText();
    await use(server);
    await server.close();
  },
});

test("faults leave Vite's hot-reload socket alone, and IndexedDB keeps an unsent edit", async ({
  replicas,
  server,
}) => {
  const sockets: WebSocket[] = [];
  const group = await replicas.launch({
    clients: 2,
    prepare: (page, { client }) => client === 0 && page.on('websocket', (socket) => sockets.push(socket)),
    async open(page, { runId }) {
      await page.goto(`${server.origin}/${runId}`);
      await page.getByRole('textbox').waitFor();
    },
    editor: (page) => page.getByRole('textbox'),
  });
  const [alice, bob] = group.clients;
  const first = await bob.act('insert', { args: { gap: 0 } });
  await group.converge();
  const sync = sockets.findLast((socket) => socket.url().includes('/sync/'))!;
  const hotReload = sockets.findLast((socket) => !socket.url().includes('/sync/'))!;

  for (const fault of ['hold', 'cut', 'offline'] as const) {
    await alice[fault]();
    const arrival = hotReload.waitForEvent('framereceived', ({ payload }) => payload.includes(`during ${fault}`));
    server.vite.ws.send(`during ${fault}`, {});
    await arrival;
  }
  await expect.poll(() => sync.isClosed()).toBe(true);
  const second = await alice.act('insert', { args: { gap: 1 } });
  expect(hotReload.isClosed()).toBe(false);
  expect(await bob.read()).toBe(`${first} `);

  // A read of the store waits for the writes before it.
  await alice.page.evaluate(async (name) => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open(name));
    await result(database.transaction('updates').objectStore('updates').count());
  }, group.runId);
  await alice.reload();
  expect(await group.converge()).toBe(`${first} ${second} `);
});
