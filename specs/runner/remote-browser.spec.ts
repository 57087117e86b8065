import { chromium, expect } from '@playwright/test';
import { startListApp } from '../support/list-app/index.js';
import { test } from '../support/runner.js';

test('campaigns of replicas and tap run in a browser from connectOptions', async ({ project, launchOptions }) => {
  const list = await startListApp();
  const server = await chromium.launchServer({ ...launchOptions, host: '127.0.0.1' });
  project.write({
    'playwright.config.ts': `export default {
      build: { external: ['**/dist/**'] },
      use: { connectOptions: { wsEndpoint: '${server.wsEndpoint()}', exposeNetwork: '<loopback>' } },
    };`,
    'list.spec.ts': `import { test } from 'playwright-faults';
      import { tapeFromBody } from 'playwright-faults/tape';
      test.replicas('remote', ({ replicas }) => replicas.fuzz({
        clients: 2,
        runs: 1,
        open: (page, { runId }) => page.goto('${list.origin}/?doc=' + runId),
        read: (page) => page.evaluate('items()'),
        actions: { add: (page, { token }) => page.evaluate((item) => add(item), token) },
      }));
      test.tap('remote stream', ({ tap }) => tap.fuzz({
        runs: 2,
        tape: tapeFromBody('data: é\\n\\n', { url: '/api/chat' }),
        async run(page) {
          await page.goto('${list.origin}/?doc=tap');
          await page.evaluate(() => void fetch('/api/chat').then(async (answer) => (document.title = await answer.text())));
        },
        read: (page) => page.title(),
      }));`,
  });
  const result = await project.test().finally(() => server.close());
  list.close();
  expect(result).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Faults fired: hold[^]*Faults fired: rechunk/),
  });
});
