import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { pathToFileURL } from 'node:url';
import { type Page, expect } from '@playwright/test';
import { listen } from '../support/loopback.js';
import { type Project, test as base } from '../support/runner.js';
import { captionOf, stateOf } from './fixtures.js';

const CONFIG = `export default {
  reporter: [['playwright-faults/reporter'], ['html', { open: 'never' }]],
  build: { external: ['**/dist/**'] },
  use: { baseURL: process.env.APP, launchOptions: { executablePath: process.env.CHROME_PATH }, campaign: { seed: 1 } },
};`;

// Both pages put a credential everywhere that apps do, and then quote it in an error.
const SECRET = 'planted5ecretValue';
const SIGN_IN = `document.cookie = 'session=${SECRET}';
  const call = (path) => fetch(path + '?access_token=${SECRET}', { method: 'POST', headers: { authorization: 'Bearer ${SECRET}' } });`;
const PAGES: Record<string, string> = {
  '/notes': `<input><script>${SIGN_IN}
    oninput = async () => {
      const { url } = await call('/save');
      console.error('Cannot save to ' + url);
      setTimeout(() => { throw new Error('Cannot save to ' + url); });
    };</script>`,
  '/chat': `<p></p><script type="module">${SIGN_IN}
    const response = await call('/stream');
    console.error('Reading ' + response.url);
    for await (const chunk of response.body) document.querySelector('p').append(new TextDecoder().decode(chunk));</script>`,
};

const test = base.extend<{ fail: (body: string) => Promise<Page> }>({
  /** Runs a test that fails, and goes from the first tab of its HTML report to its timeline. */
  async fail({ project, page }, use) {
    const server = createServer(({ url = '' }, response) => {
      response.setHeader('content-type', url in PAGES ? 'text/html' : 'text/event-stream');
      response.end(PAGES[url] ?? 'data: café\n\n');
    });
    const { origin, close } = await listen(server);
    await use(async (body) => {
      project.write({
        'playwright.config.js': CONFIG,
        'a.spec.js': `import { test } from 'playwright-faults';\n${body}`,
      });
      const { code, output } = await project.test([], { APP: origin });
      expect(code, output).toBe(1);
      expect(output).not.toContain('no timeline was drawn');
      expectNoSecret(project);

      await page.goto(pathToFileURL(project.path('playwright-report/index.html')).href);
      await page.getByRole('link', { name: 'it fails' }).click();
      await expect(page.locator('img[src$=".svg"]')).toHaveJSProperty('naturalWidth', 920);
      const opening = page.waitForEvent('popup');
      await page.getByRole('link', { name: 'timeline.html' }).click();
      const timeline = await opening;
      await expect(timeline.getByRole('heading', { level: 1 })).toHaveText('it fails');
      return timeline;
    });
    close();
  },
});

function expectNoSecret(project: Project) {
  const files = readdirSync(project.path('faults-report'), { recursive: true, encoding: 'utf8' });
  const written = files.filter((name) => name.includes('.'));
  expect(written).toHaveLength(7);
  expect(written.filter((name) => project.read(`faults-report/${name}`).includes(SECRET))).toEqual([]);
}

test('the report of a replicas failure leads to its states, errors and screenshots, with no credential', async ({
  fail,
}) => {
  const page = await fail(`test('it fails', ({ replicas }) => replicas.fuzz({
    clients: 1,
    open: (page) => page.goto('/notes'),
    read: (page) => page.locator('input').inputValue(),
    actions: { type: (page) => page.locator('input').fill('hello') },
    checks: { lateJoiner: false, stillSyncs: false },
    graceMs: 50,
    shrinkBudgetMs: 0,
  }));`);
  await expect(captionOf(page)).toContainText('noPageError fails');
  await expect(stateOf(page, 'client 0')).toHaveText('hello');
  await expect(page.getByRole('region', { name: 'Errors' })).toContainText('Cannot save to');
  await expect(page.getByRole('img', { name: 'Screenshot of client 0' })).toHaveJSProperty('naturalWidth', 1280);
  await page.locator('.pill.action').first().click();
  await expect(stateOf(page, 'client 0')).toHaveText('empty');
});

test('the report of a tap failure leads to its chunks and what the page showed, with no credential', async ({
  fail,
}) => {
  const page = await fail(`test('it fails', ({ tap }) => tap.fuzz({
    url: '**/stream*',
    run: (page) => page.goto('/chat'),
    read: (page) => page.locator('p').textContent(),
    graceMs: 200,
    shrinkBudgetMs: 0,
  }));`);
  await expect(captionOf(page)).toContainText('sameResult fails');
  await expect(stateOf(page, 'Page')).toHaveText('data: caf\ufffd\ufffd');
  await expect(page.getByTestId('difference').locator('> del')).toHaveText('café');
  await expect(page.locator('.arc text')).toContainText(['data: caf\\xc3', '\\xa9']);
  await page.getByRole('searchbox').fill('xc3');
  await page.getByRole('slider').press('Home');
  await expect(page.getByTestId('contents')).toContainText('caf\\xc3');
});

test('the report of a sim failure leads to the state of each node at each step', async ({ fail }) => {
  const page = await fail(`class Grabber {
    init(ctx) {
      ctx.setTimer('grab', 100 * ctx.me);
      return { role: 'follower', heard: false };
    }
    onTimer(ctx) {
      if (ctx.state.heard) return;
      ctx.state.role = 'leader';
      ctx.broadcast({ type: 'Mine' });
    }
    onMessage(ctx) {
      ctx.state.heard = true;
    }
  }
  test.sim('it fails', ({ sim }) => sim.fuzz({
    nodes: 2,
    process: Grabber,
    until: { simTime: 300 },
    faults: ['drop'],
    invariants: { oneLeader: ({ nodes }) => nodes.some(({ state }) => state.role !== 'leader') },
  }));`);
  await expect(captionOf(page)).toContainText('invariant:oneLeader fails');
  await expect(stateOf(page, 'node 2')).toHaveText('role: "leader", heard: false');
  await page.locator('.arc.lost text').first().click();
  await expect(captionOf(page)).toHaveText('node 1 sends “Mine” to node 2. It will be lost.');
  await expect(stateOf(page, 'node 1')).toContainText('"leader"');
  await expect(stateOf(page, 'node 2')).toContainText('"follower"');
});
