import { lookup } from 'node:dns/promises';
import { hostname } from 'node:os';
import { expect } from 'playwright-faults';
import { test } from '../support/echo-app.js';

const sees = (client: any, seen: unknown[]) => expect.poll(() => client.read()).toEqual(seen);

test('hold keeps one direction waiting in order, and cut loses what it held', async ({ client, echo }) => {
  await client.page.evaluate('socket()');
  await client.hold('up');
  await client.page.evaluate(`ws.send('1'), ws.send('2'), void post('3')`);
  echo.send('down is free');
  await sees(client, ['down is free']);
  expect(echo.received).toEqual([]);
  await client.release('up', 'each');
  await expect.poll(() => echo.received.filter((body) => body !== '3')).toEqual(['1', '2']);
  await expect.poll(() => echo.received).toContain('3');

  await client.hold();
  echo.send('lost');
  const answer = client.page.evaluate(`ws.send('lost'), post('lost')`);
  await client.page.waitForTimeout(100);
  await client.page.evaluate('ws.onclose = ({ code }) => seen.push(code)');
  await client.cut();
  expect(await answer).toBe('network error');
  await client.release();
  await sees(client, ['down is free', 1006]);
  expect(echo.received).not.toContain('lost');
});

test('a hold that lets streams open keeps only what they carry waiting @chromium', async ({ client, echo }) => {
  await client.hold(undefined, { letsOpen: true });
  await client.page.evaluate(`socket().then(() => ws.send('up'))`);
  await client.page.evaluate(`new Promise((opened) => (new EventSource('/events').onopen = opened)).then(() => {})`);
  echo.send('down');
  await client.page.waitForTimeout(100);
  expect([await client.read(), echo.received]).toEqual([[], []]);
  await client.release();
  await sees(client, ['down']);
  await expect.poll(() => echo.received).toEqual(['up']);
});

test('offline refuses data but not scripts, and the page knows', async ({ client, echo }) => {
  await client.page.evaluate('socket(), onoffline = ononline = ({ type }) => seen.push(type)');
  await expect.poll(() => echo.webSockets.size).toBe(1);
  await client.offline();
  expect(await client.page.evaluate(`Promise.all([navigator.onLine, post('no'), socket()])`)).toEqual([
    false,
    'network error',
    undefined,
  ]);
  await client.page.addScriptTag({ url: '/worker' });
  await client.reload();
  expect(client.page.url(), 'it opens only once it is back online').toBe('about:blank');
  await client.online();
  expect(await client.page.evaluate(`Promise.all([navigator.onLine, post('yes')])`)).toEqual([true, 200]);
  expect(echo.received).toEqual(['closed 1006', 'yes']);
});

test('a reload runs unload handlers and a crash does not; both keep the storage', async ({ client }) => {
  const arm = (name: string) =>
    client.page.evaluate(`localStorage.kept = 'yes', onpagehide = () => (localStorage.${name} = 'ran')`);
  await arm('onReload');
  await client.reload();
  await arm('onCrash');
  await client.crash();
  await client.relaunch();
  expect(await client.page.evaluate('({ ...localStorage })')).toEqual({ kept: 'yes', onReload: 'ran' });
});

test('loseResponse, resend and httpError each act on one request', async ({ client, echo }) => {
  const post = (body: string) => client.page.evaluate(`post('${body}')`);
  await post('warms a connection up');
  await client.loseResponse();
  expect(await post('lost response')).toBe('network error');
  await client.resend();
  expect(await post('twice')).toBe(200);
  await client.httpError(429);
  expect(await post('never')).toBe(429);
  expect(await post('plain')).toBe(200);
  expect(echo.received.slice(1)).toEqual(['lost response', 'twice', 'twice', 'plain']);
});

test('resend reaches a server under any loopback name', async ({ client, echo }) => {
  const hosts = ['localhost', 'api.localhost'];
  // Many a hosts file gives the machine's own name this address.
  if ((await lookup(hostname()).catch(() => undefined))?.address === '127.0.0.1') hosts.push(hostname());
  for (const host of hosts) {
    await client.resend();
    await client.page.evaluate(`post('${host}', 'http://${host}:${echo.port}/write')`);
  }
  expect(echo.received).toEqual(hosts.flatMap((host) => [host, host]));
});

test('`url` spares all else', async ({ echo, replicas }) => {
  const [limited] = (await replicas.launch({ ...echo.app, url: '**/chosen' })).clients;
  await limited!.offline();
  expect(await limited!.page.evaluate(`Promise.all([post('other'), post('chosen', '/chosen')])`)).toEqual([
    200,
    'network error',
  ]);
  expect(echo.received).toEqual(['other']);
});

test('drop, duplicate and reorder each act on one message', async ({ client, echo }) => {
  await client.page.evaluate('socket()');
  await client.drop('down');
  echo.send('dropped', 'a');
  await sees(client, ['a']);
  await client.reorder('down');
  echo.send('b', 'c', 'd');
  await sees(client, ['a', 'c', 'b', 'd']);
  await client.duplicate('up');
  await client.page.evaluate(`ws.send('e'), ws.send('f')`);
  await expect.poll(() => echo.received).toEqual(['e', 'e', 'f']);
});

test('latency delays and keeps the order; a half-open connection is silent until it dies', async ({ client, echo }) => {
  await client.page.evaluate('socket()');
  await client.latency(200);
  const sentAt = await client.page.evaluate(
    `ws.addEventListener('message', () => (self.firstAt ??= Date.now())), Date.now()`,
  );
  echo.send('1', '2', '3', '4', '5');
  await sees(client, ['1', '2', '3', '4', '5']);
  expect(await client.page.evaluate('firstAt')).toBeGreaterThanOrEqual(sentAt + 50);
  await client.heal('latency');

  await client.halfOpen();
  echo.send('swallowed');
  expect(
    await client.page.evaluate(`seen.length = 0, ws.send('swallowed'), post('new').then(() => ws.readyState)`),
  ).toBe(1);
  await client.heal();
  await sees(client, ['closed 1006']);
  expect(echo.received).not.toContain('swallowed');
});

test('clockSkew, hide and newTab show in the page', async ({ client }) => {
  const hoursAhead = () =>
    client.page.evaluate(`[Date.now(), +new Date()].map((now) => Math.round((now - ${Date.now()}) / 3600000) + 0)`);
  await client.clockSkew(7_200_000);
  await client.reload();
  expect(await hoursAhead()).toEqual([2, 2]);
  await client.heal('clockSkew');
  expect(await hoursAhead()).toEqual([0, 0]);

  await client.page.evaluate(`document.onvisibilitychange = () => seen.push(document.visibilityState), socket()`);
  await client.hide();
  await client.show();
  await sees(client, ['hidden', 'visible']);

  const first = client.page;
  await first.evaluate(`localStorage.shared = 'yes'`);
  await client.newTab();
  expect([client.page === first, await client.page.evaluate('localStorage.shared')]).toEqual([false, 'yes']);
  await client.closeTab();
  expect(client.page).toBe(first);
});

test('a frozen page answers only once it thaws @chromium', async ({ client, echo }) => {
  await client.page.evaluate(`socket().then(() => void (ws.onmessage = () => ws.send('answer')))`);
  await client.freeze();
  echo.send('question');
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect(echo.received).toEqual([]);
  await client.thaw();
  await expect.poll(() => echo.received).toEqual(['answer']);
});
