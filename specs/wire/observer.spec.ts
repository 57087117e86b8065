import { gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import type { Link } from '../../dist/src/wire/link.js';
import { test } from '../browser-world/support.js';

/** Tells each connection's story in one line. The result waits for the stories since its last call to be these. */
function watch(link: Link) {
  const stories = new Map<unknown, string[]>();
  let told = 0;
  const add = (connection: unknown, words: string) => stories.get(connection)!.push(words);
  link.observer = {
    began: (connection, { kind, isOwn }) => stories.set(connection, [isOwn ? kind : `foreign ${kind}`]),
    answered: (connection, status, isStream) => add(connection, isStream ? `${status} stream` : `${status}`),
    ended: (connection, by) => add(connection, `by ${by}`),
    sent: (connection, direction, { body }) =>
      body?.includes('pig') ? add(connection, `${direction} ${body.toString().trim()}`) : 0,
    held() {},
    delivered() {},
    dropped() {},
    touched() {},
  };
  const all = () => [...stories.values()].map((story) => story.join(', '));
  return Object.assign(
    async (...expected: string[]) => {
      await expect.poll(() => all().slice(told), { intervals: [5] }).toEqual(expected);
      if (expected.every((story) => story.includes('by '))) told = stories.size;
    },
    { endedTwice: () => all().filter((story) => /by .*by /.test(story)) },
  );
}

test('each request begins and ends once, and says who ended it', async ({ device, echo }) => {
  const { link } = device.wiring;
  const tells = watch(link);
  const run = (script: string) => device.page.evaluate(`void (${script})`);
  const waiting = async () => {
    await expect.poll(() => echo.streams.size, { intervals: [5] }).toBe(1);
    const [response] = echo.streams;
    echo.streams.clear();
    return response;
  };

  await run(`post('pig1')`);
  await tells('write, up pig1, 200, by server');
  await run(`fetch('/long-poll?coding=gzip').then((answer) => answer.text())`);
  (await waiting()).end(gzipSync('pig2'));
  await tells('read, 200, down pig2, by server');
  await run(`navigator.sendBeacon('/stats', 'pig3')`);
  await tells('beacon, up pig3, 200, by server');
  await run(`navigator.sendBeacon('/stats', new Blob(['{}'], { type: 'application/json' }))`);
  await tells('beacon, 200, by server');
  await run(`post('', 'http://localhost:${echo.port}/')`);
  await tells('foreign write, 200, by server');

  link.arm({ kind: 'httpError', status: 503, writesOnly: true });
  await run(`post('')`);
  await tells('write, 503, by server');
  link.arm({ kind: 'loseResponse', writesOnly: true });
  await run(`post('')`);
  await tells('write, by network');
  link.arm({ kind: 'resend', writesOnly: true });
  await run(`post('pig4')`);
  await tells('write, up pig4, up pig4, 200, by server');
  link.goOffline();
  await run(`post('pig5')`);
  await tells('write, up pig5, by network');
  link.goOnline();

  await run(`fetch('/long-poll').then((answer) => answer.text()).catch(() => {})`);
  const broken = await waiting();
  broken.write('half', () => broken.destroy());
  await tells('read, 200, by network');
  await run(`fetch('/events', { method: 'POST' }).then((answer) => answer.text())`);
  (await waiting()).end('data: pig6\n\n');
  await tells('write, 200 stream, down data: pig6, by server');
  await run(`self.events = new EventSource('/events')`);
  await tells('read, 200 stream');
  await run('events.close()');
  await tells('read, 200 stream, by page');

  const release = link.hold('up');
  await run(`fetch('/', { method: 'PUT', signal: (self.request = new AbortController()).signal }).catch(() => {})`);
  await tells('write');
  await run('request.abort()');
  await tells('write, by page');
  await run(`fetch('/long-poll')`);
  await tells('read');
  await device.unload();
  await tells('read, by page');
  release();
  link.cut();
  expect(tells.endedTwice()).toEqual([]);
});

test('each WebSocket begins and ends once, and says who ended it', async ({ device, echo }) => {
  const { page, wiring } = device;
  const tells = watch(wiring.link);
  const onServer = () => [...echo.webSockets].at(-1);
  const endings: [by: string, end: () => unknown][] = [
    ['page', () => page.evaluate('ws.close()')],
    ['server', () => onServer().close()],
    ['network', () => onServer().terminate()],
    ['network', () => wiring.link.cut()],
    ['page', () => onServer().send('{"type":"hot"}')],
    ['page', () => page.reload()],
  ];
  for (const [by, end] of endings) {
    await page.evaluate(`socket().then(() => ws.send('pig1'))`);
    await tells('socket, 101 stream, up pig1');
    await end();
    await tells(`socket, 101 stream, up pig1, by ${by}`);
  }

  wiring.link.goOffline();
  await page.evaluate('socket().then(() => socket())');
  await tells('socket, by network', 'socket, by network');
  await page.evaluate('void socket()');
  await tells('socket');
  await page.evaluate('ws.close()');
  await tells('socket, by page');
  await page.evaluate('void socket()');
  await tells('socket');
  wiring.link.goOnline();
  await tells('socket, 101 stream');
  await device.crash();
  await tells('socket, 101 stream, by network');
  expect(tells.endedTwice()).toEqual([]);
});
