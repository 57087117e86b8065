import { expect } from '@playwright/test';
import type { BrowserDevice } from '../../dist/src/replicas/browser/device.js';
import { test, watchPages } from './support.js';

const MINUTE = 60_000;

async function round(device: BrowserDevice): Promise<number[]> {
  const delays: number[] = [];
  for (let delay; (delay = await device.fireTimer('any', MINUTE)) !== undefined;) delays.push(delay);
  return delays;
}

test('a round fires each timer once, in the order of a timeline that all frames share', async ({ device }) => {
  const heard = watchPages(device);
  await device.page.evaluate(`new Promise((loaded) =>
    document.body.append(Object.assign(document.createElement('iframe'), { src: '/', onload: () => loaded() })))`);
  await device.page.evaluate(`
    const beat = () => setTimeout(beat, 9000);
    beat();
    setInterval((word) => seen.push(word), 50_000, 'poll');
    setTimeout(() => setTimeout(() => { throw new Error('late') }, 15_000), 20_000);
    frames[0].setTimeout(() => setTimeout('seen.push("text")', 14_000), 30_000);
    setTimeout(() => seen.push('gave up'), 40_000);
    setTimeout(() => seen.push('too far off'), 70_000);
    clearInterval(String(setTimeout(() => seen.push('cleared'), 10_000)));`);
  expect(await round(device)).toEqual([9000, 20_000, 30_000, 15_000, 40_000, 14_000, 50_000]);
  expect(await round(device)).toEqual([9000, 50_000]);
  expect(await device.page.evaluate('seen')).toEqual(['gave up', 'text', 'poll', 'poll']);
  expect(heard).toEqual(['threw Error: late']);
});

test('a watchdog is left alone, and a close has one back-off', async ({ device, echo }) => {
  const { page } = device;
  await page.evaluate(`socket().then(() => {
    setTimeout(() => seen.push('no greeting'), 20_000);
    ws.onmessage = async () => (await 0, setTimeout(() => seen.push('silence'), 20_000), seen.push('message'));
    ws.onclose = () => [40_000, 30_000].map((ms) => setTimeout(() => seen.push(ms), ms)) && seen.push('close');
    const events = new EventSource('/two-events');
    events.onmessage = () => (events.close(), setTimeout(() => seen.push('silence'), 20_000), seen.push('event'));
  })`);
  await page.waitForFunction('seen.length === 1');
  echo.send('hello');
  await page.waitForFunction('seen.length === 2');
  expect([await round(device), await device.pendingWork(MINUTE)]).toEqual([[], 'timers']);

  device.wiring.link.cut();
  await page.waitForFunction('seen.length === 3');
  await page.evaluate('setTimeout(() => {}, 10_000)');
  const backOff = (withinMs: number) => device.fireTimer('backOff', withinMs);
  expect([await backOff(5000), await backOff(MINUTE), await backOff(MINUTE)]).toEqual([undefined, 30_000, undefined]);
  expect(await page.evaluate('seen')).toEqual(['event', 'message', 'close', 30_000]);
});

test('a page has nothing pending only if nothing could wake it', async ({ device }) => {
  const { page, wiring } = device;
  const pendingAfter = async (script: string) => (await page.evaluate(`void (${script})`), device.pendingWork(MINUTE));
  expect(await pendingAfter('setTimeout(() => {}, 90_000), AbortSignal.timeout(90_000)')).toBe('nothing');
  expect(await pendingAfter('self.poll = setInterval(() => {}, 50_000)')).toBe('timers');
  await page.evaluate('socket()');
  expect(await pendingAfter('clearInterval(poll)')).toBe('nothing');
  expect(
    await page.evaluate(`[ws.constructor === WebSocket, setTimeout.name, /native code/.test(setTimeout)]`),
    'the app sees no difference',
  ).toEqual([true, 'setTimeout', true]);

  wiring.link.hold('up');
  for (const script of [
    'ws.close()',
    'socket()',
    `new EventSource('/events')`,
    `new Worker('/worker')`,
    `new SharedWorker('/worker')`,
    'AbortSignal.timeout(30_000)',
    'scheduler.postTask(() => {}, { delay: 30_000 })',
    '(function frame() { requestAnimationFrame(frame) })()',
  ]) {
    expect(await pendingAfter(script), script).toBe('unknown');
    await page.reload();
    expect(await device.pendingWork(MINUTE)).toBe('nothing');
  }
  await page.clock.install();
  expect(await device.pendingWork(MINUTE)).toBe('unknown');
});

test('skipping goes from timer to timer as far as it may, and a jump fires each that has fallen due once', async ({
  device,
}) => {
  await device.page.evaluate(`
    const retry = (ms) => setTimeout(() => (seen.push(ms), retry(2 * ms)), ms);
    retry(20_000);
    setInterval(() => seen.push('renew'), 600_000);`);
  const skips = [await device.skipToTimer(MINUTE), await device.skipToTimer(MINUTE), await device.skipToTimer(MINUTE)];
  expect(skips.map((ms) => ms && Math.ceil(ms / 10_000))).toEqual([2, 4, undefined]);
  await device.advanceTimers(6 * MINUTE);
  expect(await device.page.evaluate('seen')).toEqual([20_000, 40_000, 80_000]);
  await device.advanceTimers(6 * MINUTE);
  expect(await device.page.evaluate('seen.slice(3)')).toEqual([160_000, 'renew']);
});
