import { expect } from 'playwright-faults';
import { test } from '../support/list-app/index.js';
import { add, fault } from '../support/plans.js';
import { runInBrowser } from './support/browser.js';

test('a service worker that serves no page does not make it load offline', async ({ browser, list }) => {
  async function open(page: any, who: any) {
    await list.options().open(page, who);
    await page.evaluate(`navigator.serviceWorker.register('/push-worker.js').then(() => navigator.serviceWorker.ready)
      .then(() => fetch('/profile')).then(() => (document.title = 'loaded'), () => {})`);
  }
  const read = (page: any) => page.title();
  const options = { ...list.options(), open, read, checks: { stillSyncs: false, lateJoiner: false } };
  expect((await runInBrowser(browser, options, [fault('offline', 1), fault('reload', 1)])).check).toBe('pass');
  const backBeforeItHasOpened = [fault('offline', 1, { until: 2 }), fault('reload', 1, { pace: 50 }), add(1)];
  expect((await runInBrowser(browser, options, backBeforeItHasOpened)).check).toBe('pass');
});

for (const [worker, loadsOffline] of [
  ['cache-worker', true],
  ['push-worker', false],
] as const) {
  test(`a page with a ${worker} that is reloaded offline opens ${loadsOffline ? 'at once' : 'once online'}`, async ({
    replicas,
    list,
  }) => {
    const group = await replicas.launch({ ...list.options(), clients: 1 });
    const client = group.clients[0]!;
    await client.page.evaluate(`navigator.serviceWorker.register('/${worker}.js')
      .then(() => navigator.serviceWorker.ready).then(() => {})`);
    await client.offline();
    await client.reload();
    await expect.poll(() => client.page.url().includes('?doc=')).toBe(loadsOffline);
    await client.online();
    await client.act('add', { token: 'kab000' });
    expect(await group.converge()).toEqual(['kab000']);
  });
}

test('closing a second tab that was reloaded offline leaves the first one alone', async ({ replicas, list }) => {
  let finishOpening: Promise<void> | undefined;
  const open = (page: any, who: any) =>
    list
      .options()
      .open(page, who)
      .then(() => finishOpening);
  const group = await replicas.launch({ ...list.options(), open, clients: 1 });
  const client = group.clients[0]!;
  await client.page.evaluate(`navigator.serviceWorker.register('/push-worker.js')
    .then(() => navigator.serviceWorker.ready).then(() => (document.title = 'first load'))`);
  await client.newTab();
  await client.offline();
  finishOpening = new Promise((resolve) => client.page.on('close', () => resolve()));
  await client.reload();
  await group.converge();
  expect(await client.page.title()).toBe('first load');
});
