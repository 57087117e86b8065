import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { type Socket, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Page, chromium, expect } from '@playwright/test';
import { listen } from '../support/loopback.js';
import { SSE, startSite, test as base } from '../tap/support.js';

export const ENDPOINTS = [{ from: '**/backend/chat', to: '**/api/chat' }];

export type Site = Awaited<ReturnType<typeof startSite>>;

export const test = base.extend<{ source: Page; renderer: Page; app: Site }>({
  async app({}, use) {
    const app = await startSite();
    await use(app);
    app.close();
  },
  async source({ context, app }, use) {
    const page = await context.newPage();
    await page.goto(app.url);
    await use(page);
  },
  async renderer({ page, site }, use) {
    await page.goto(site.url);
    await use(page);
  },
});

export function serveHtml(site: Site, html: string, path = '/') {
  site.routes[path] = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(html);
}

/** The responses of /backend/chat, which the test writes and ends itself. */
export function heldStreams(app: Site) {
  const responses: import('node:http').ServerResponse[] = [];
  app.routes['/backend/chat'] = (_, response) => {
    response.writeHead(200, SSE).flushHeaders();
    responses.push(response);
  };
  return {
    responses,
    async start(source: Page) {
      const before = responses.length;
      await startReading(source, '/backend/chat');
      await until(() => responses.length).toBe(before + 1);
      return responses[before];
    },
  };
}

/** Starts a request in a page. `got` tells how far it has come. */
export function startReading(page: Page, url: string) {
  return page.evaluate((url) => {
    const got = ((globalThis as any).got = { status: 0, chunks: [] as string[], end: 'open' });
    void (async () => {
      const response = await fetch(url, { method: 'POST' });
      got.status = response.status;
      for await (const chunk of response.body as any) got.chunks.push(new TextDecoder().decode(chunk));
    })().then(
      () => (got.end = 'complete'),
      () => (got.end = 'broken'),
    );
  }, url);
}

export const got = (page: Page): Promise<{ status: number; chunks: string[]; end: string }> =>
  page.evaluate(() => (globalThis as any).got);

export const until = <T>(read: () => T, message?: string) =>
  expect.poll(read, { intervals: [10, 20, 50], timeout: 15_000, message });

/** A user's running Chrome, on a debugging port of its own choice, behind a cable that the test can pull. */
export async function startChrome() {
  const profile = mkdtempSync(join(tmpdir(), 'faults-chrome-'));
  const sockets = new Set<Socket>();
  let port = 0;
  let isPlugged = true;
  const cable = createServer((near) => {
    if (!isPlugged) return near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => (near.destroy(), far.destroy(), sockets.delete(socket)));
    }
    near.pipe(far).pipe(near);
  });
  async function launch() {
    const context = await chromium.launchPersistentContext(profile, {
      executablePath: process.env.CHROME_PATH,
      args: ['--remote-debugging-port=0'],
      viewport: { width: 1280, height: 760 },
    });
    context.setDefaultTimeout(15_000);
    port = Number(readFileSync(join(profile, 'DevToolsActivePort'), 'utf8').split('\n')[0]);
    return context;
  }
  const chrome = {
    address: (await listen(cable)).origin,
    context: await launch(),
    async tab(url: string) {
      const page = await chrome.context.newPage();
      await page.goto(url);
      return page;
    },
    async tabAt(url: string) {
      const find = () => chrome.context.pages().find((page) => page.url() === url);
      await until(() => !!find(), `a tab at ${url}`).toBe(true);
      return find()!;
    },
    unplug() {
      isPlugged = false;
      for (const socket of sockets) socket.destroy();
    },
    plug: () => void (isPlugged = true),
    async restart() {
      chrome.context = await launch();
      chrome.plug();
    },
    async close() {
      chrome.unplug();
      cable.close();
      await chrome.context.close();
      rmSync(profile, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  return chrome;
}
