import { chromium, expect } from '@playwright/test';
import { startListApp } from '../support/list-app/index.js';
import { test } from '../support/runner.js';

test('a campaign runs in a browser from connectOptions', async ({ project, launchOptions }) => {
  const list = await startListApp();
  const server = await chromium.launchServer({ ...launchOptions, host: '127.0.0.1' });
  project.write({
    'playwright.config.ts': `export default {
      build: { external: ['**/dist/**'] },
      use: { connectOptions: { wsEndpoint: '${server.wsEndpoint()}', exposeNetwork: '<loopback>' } },
    };`,
    'list.spec.ts': `import { test } from 'playwright-faults';
      test.replicas('remote', ({ replicas }) => replicas.fuzz({
        clients: 2,
        runs: 1,
        open: (page, { runId }) => page.goto('${list.origin}/?doc=' + runId),
        read: (page) => page.evaluate('items()'),
        actions: { add: (page, { token }) => page.evaluate((item) => add(item), token) },
      }));`,
  });
  const result = await project.test().finally(() => server.close());
  list.close();
  expect(result).toMatchObject({ code: 0, output: expect.stringMatching(/Faults fired: hold/) });
});
