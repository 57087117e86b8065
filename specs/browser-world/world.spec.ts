import { expect } from '@playwright/test';
import { WHO, test, watchPages } from './support.js';

test('a run is set up in order, traced only after its logins, and torn down once', async ({ makeWorld, echo }) => {
  const calls: string[] = [];
  const world = makeWorld(
    {
      setup: () => calls.push('setup'),
      prepare: (_: unknown, { client, joiner }: any) => calls.push(`prepare ${client} ${joiner}`),
      create: () => (calls.push('create'), 'the doc'),
      teardown: ({ doc }: any) => Promise.reject(new Error(`no ${doc}`)),
      server: { restart: () => calls.push('restart') },
    },
    { trace: async () => (calls.push('trace'), async () => void calls.push('trace ends')) },
  );
  const [device] = await world.start([0]);
  await world.addJoiner();
  expect(calls.splice(0)).toEqual(['setup', 'prepare 0 false', 'create', 'trace', 'prepare 1 true', 'trace']);
  await expect(device!.call(20, (page: any) => page.click('#none'))).rejects.toThrow('Timeout 20ms exceeded');

  echo.close();
  await expect(device!.open(WHO, 5000)).rejects.toThrow(/net::|NS_ERROR/);
  expect(world.serverProblem()).toContain(`The server at ${echo.origin} cannot be reached`);
  await world.restartServer('SIGTERM');
  expect(world.serverProblem()).toBeUndefined();

  world.assertRunning();
  await expect(world.close()).rejects.toThrow('`teardown` on client 0 threw: no the doc');
  await world.close();
  expect(calls).toEqual(['restart', 'trace ends', 'trace ends']);
  expect(() => world.assertRunning()).toThrow('The test ended');
});

test('the observer hears loads, errors and dialogs, which are answered as without it', async ({ device }) => {
  const heard = watchPages(device);
  const { page } = device;
  expect(await page.evaluate(`history.pushState(0, '', '/moved'), confirm('Sure?')`)).toBe(false);
  page.once('dialog', (dialog) => void dialog.accept('Ann'));
  expect(await page.evaluate(`prompt('Who?')`)).toBe('Ann');
  await page.evaluate(`console.log('fine'), console.error('bad'), void (self.late = Promise.reject(new Error('no')))`);
  await expect.poll(() => heard).toContain('threw Error: no');
  await page.evaluate('late.catch(() => {})');
  await expect
    .poll(() => heard)
    .toEqual(['dialog Sure?', 'dialog Who?', 'console bad', 'threw Error: no', 'handled Error: no']);

  heard.length = 0;
  await device.addTab();
  await device.open(WHO, 5000);
  await page.reload();
  await device.closeTab();
  await device.crash();
  expect(heard, 'only the tab in front counts, and no blank page').toEqual(['loaded']);
});

test('a frozen page learns of its conditions when it thaws, and they outlast a load @chromium', async ({ device }) => {
  const believed = () => device.page.evaluate('[navigator.onLine, document.hidden]');
  await device.freeze();
  await device.setConditions({ isOffline: true, isHidden: true, skewMs: 0 });
  expect([await device.pendingWork(1000), await device.fireTimer('any', 1000)]).toEqual(['unknown', undefined]);
  await device.thaw();
  expect(await believed()).toEqual([false, true]);
  await device.unload();
  await device.open(WHO, 5000);
  expect(await believed()).toEqual([false, true]);
  await device.setConditions({ isOffline: false, isHidden: false, skewMs: 0 });
  expect(await believed()).toEqual([true, false]);
});

test('offline, a page opens only if its service worker serves it', async ({ device }) => {
  const { page, wiring } = device;
  const reopenOffline = async () => {
    wiring.link.goOffline();
    await device.unload();
    const isOpen = await device.open(WHO, 5000);
    wiring.link.goOnline();
    expect(page.url() !== 'about:blank').toBe(isOpen);
    if (!isOpen) await device.open(WHO, 5000);
    return isOpen;
  };
  const register = (script: string) =>
    page.evaluate(`navigator.serviceWorker.register('${script}').then(({ installing }) =>
      new Promise((done) => (installing.onstatechange = () => installing.state === 'activated' && done())))`);
  expect(await reopenOffline()).toBe(false);
  await register('/relaying-worker');
  expect(await device.pendingWork(1000)).toBe('unknown');
  expect(await reopenOffline()).toBe(true);

  await page.evaluate('navigator.serviceWorker.ready.then((registration) => registration.unregister())');
  await page.reload();
  await register('/worker?no-fetch-handler');
  expect([device.mayOpenOffline, await reopenOffline(), device.mayOpenOffline]).toEqual([true, false, false]);
});
