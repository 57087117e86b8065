import { chromium, expect } from '@playwright/test';
import { startListApp } from '../support/list-app/index.js';
import { test } from '../support/runner.js';

async function campaignsIn(project: any, launchOptions: object, connectOptions: object) {
  const list = await startListApp();
  const origin = list.origin.replace('127.0.0.1', 'localhost');
  const server = await chromium.launchServer({ ...launchOptions, host: '127.0.0.1' });
  project.write({
    'playwright.config.js': `export default {
      build: { external: ['**/dist/**'] },
      use: { connectOptions: ${JSON.stringify({ wsEndpoint: server.wsEndpoint(), ...connectOptions })} },
    };`,
    'list.spec.js': `import { test } from 'playwright-faults';
      import { tapeFromBody } from 'playwright-faults/tape';
      test('remote', ({ replicas }) => replicas.fuzz({
        clients: 2,
        runs: 1,
        open: (page, { runId }) => page.goto('${origin}/?doc=' + runId),
        read: (page) => page.evaluate('items()'),
        actions: { add: (page, { token }) => page.evaluate((item) => add(item), token) },
      }));
      test('remote stream', ({ tap }) => tap.fuzz({
        runs: 2,
        tape: tapeFromBody('data: é\\n\\n', { url: '/api/chat' }),
        async run(page) {
          await page.goto('${origin}/?doc=tap');
          await page.evaluate(() => void fetch('/api/chat').then(async (answer) => (document.title = await answer.text())));
        },
        read: (page) => page.title(),
      }));`,
  });
  return project.test().finally(() => (list.close(), server.close()));
}

test('campaigns of replicas and tap run in a browser from connectOptions', async ({ project, launchOptions }) => {
  expect(await campaignsIn(project, launchOptions, { exposeNetwork: '<loopback>' })).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Faults fired: hold[^]*Faults fired: rechunk/),
  });
});

test('they say why not, if its loopback is not ours', async ({ project, launchOptions }) => {
  const args = ['--host-resolver-rules=MAP 127.0.0.1 127.0.0.2'];
  expect(await campaignsIn(project, { ...launchOptions, args }, {})).toMatchObject({
    code: 1,
    output: expect.stringMatching(/reach its client's proxy.*exposeNetwork[^]*replays the tape.*exposeNetwork/),
  });
});
