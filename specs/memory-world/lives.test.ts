import { expect } from '@playwright/test';
import { loggedSocket, pause, socketServer, test } from './support.js';

const NORMAL = { isOffline: false, isHidden: false, skewMs: 0 };

for (const [how, farewell, closer] of [
  ['unload', ['beforeunload', 'pagehide', 1001], 'page'],
  ['crash', [1006], 'network'],
] as const) {
  test(`after ${how}, nothing of a page runs again, and only its storage is left`, async ({ start }) => {
    const log: unknown[] = [];
    const { ann, bob, sleep } = await start({
      serve: () =>
        socketServer(
          (socket) => socket.on('close', (code) => log.push(code)),
          (_, response) => setTimeout(() => response.end(), 100),
        ),
    });
    await ann.run(async () => {
      localStorage.setItem('draft', 'pig');
      for (const type of ['beforeunload', 'pagehide']) addEventListener(type, () => log.push(type));
      loggedSocket(log);
      setInterval(() => log.push('interval'), 100);
      void fetch('/slow').finally(() => log.push('fetch'));
      await pause(10);
    });
    const cutOff = expect(ann.run(() => pause(50))).rejects.toThrow('The page was closed.');
    await ann.device[how]();
    await cutOff;
    await sleep(1000);
    expect(log).toEqual(['open', ...farewell]);
    expect(ann.wire.slice(-2).sort()).toEqual([`GET /slow: ended by ${closer}`, `WebSocket /room: ended by ${closer}`]);
    await ann.open();
    const stored = () => Object.fromEntries(Object.entries(localStorage));
    expect([await ann.run(stored), await bob.run(stored)]).toEqual([{ draft: 'pig' }, {}]);
  });
}

test('a page does not open offline, and can reload itself', async ({ start }) => {
  let loads = 0;
  const { ann, sleep } = await start({ open: ({ client }) => client === 0 && pause(5).then(() => ++loads) });
  await ann.run(() => location.reload());
  await sleep(1);
  expect([await ann.run((page) => page), ann.heard]).toEqual([2, ['loaded', 'loaded']]);
  ann.link.goOffline();
  expect([await ann.open(), loads]).toEqual([false, 2]);
});

test('a restart ends all that the server had going, and keeps its storage', async ({ start }) => {
  const ran: string[] = [];
  const log: unknown[] = [];
  const { world, ann, sleep } = await start({
    async serve({ storage }) {
      const life = Number(storage.get('life') ?? 0) + 1;
      storage.set('life', life);
      await pause(2000);
      setTimeout(() => ran.push(`timer ${life}`), 500);
      return socketServer(
        (socket) => socket.on('close', () => ran.push('socket closed')).send(`life ${life}`),
        (_, response) => response.on('close', () => ran.push('response closed')),
      );
    },
  });
  const ask = () => void fetch('/never').catch((error: Error) => log.push(error.message));
  await ann.run(() => (loggedSocket(log), ask()));
  await sleep(10);
  const restarting = world.restartServer('SIGTERM');
  await ann.run(ask);
  await restarting;
  await ann.run(() => void loggedSocket(log));
  await sleep(1000);
  expect(log.splice(2, 3).map(String).sort()).toEqual(['Failed to fetch', 'Failed to fetch', 'close 1006 broken']);
  expect([log, ran]).toEqual([['open', 'life 1', 'open', 'life 2'], ['timer 2']]);
});

test('a `serve` that gives no usable server is named', async ({ start }) => {
  await expect(start({ serve: () => ({}) as never })).rejects.toThrow('`serve` must return a node:http server.');
  await expect(start({ serve: () => new Promise(() => {}) })).rejects.toThrow('`serve` did not finish within 30 s');
});

test("a page's uncaught errors go to its observer, and not to the test runner", async ({ start }) => {
  const { ann, bob, sleep } = await start();
  const thrower = (text: string) => () => {
    throw new RangeError(text);
  };
  await ann.run(() => {
    process.nextTick(thrower('tick'));
    setTimeout(thrower('timer 17'), 1);
    setTimeout(() => queueMicrotask(thrower('microtask')), 2);
    addEventListener('online', async () => thrower('listener')());
    setTimeout(() => dispatchEvent(new Event('online')), 3);
    setTimeout(() => {
      const late = Promise.reject('late');
      setTimeout(() => late.catch(() => console.error('caught %d', 1)), 1);
    }, 4);
  });
  await sleep(10);
  expect(ann.errors.map(({ signature, isRejection, isRevoked }) => [signature, isRejection, isRevoked])).toEqual([
    ['RangeError: tick', false, false],
    ['RangeError: timer #', false, false],
    ['RangeError: microtask', false, false],
    ['RangeError: listener', true, false],
    ['late', true, true],
  ]);
  expect(ann.errors[0]!.frames).toContain('lives.test.ts');
  expect([ann.heard, bob.errors]).toEqual([['loaded', 'console caught 1', 'handled late'], []]);
});

test('a page learns of conditions, and a frozen one catches up in order as it thaws', async ({ start }) => {
  const log: unknown[] = [];
  const { ann, bob, sleep } = await start({
    serve: () => socketServer((socket) => setTimeout(() => socket.send('news'), 200)),
  });
  await ann.run(async () => {
    addEventListener('offline', () => log.push(`onLine ${navigator.onLine}`));
    loggedSocket(log);
    const cleared = setTimeout(() => log.push('cleared'), 150);
    setInterval(() => (log.push('interval'), clearTimeout(cleared)), 100);
    await pause(10);
  });
  await ann.device.freeze();
  await sleep(1000);
  await ann.device.setConditions({ ...NORMAL, isOffline: true, skewMs: 5000 });
  const reading = ann.run(() => new Date().getTime());
  await sleep(10);
  expect(log).toEqual(['open']);
  await ann.device.thaw();
  expect(log).toEqual(['open', 'interval', 'news', 'onLine false']);
  expect((await reading) - (await bob.run(() => Date.now()))).toBe(5000);
});

test("a client's tabs share localStorage and BroadcastChannel, and no other client does", async ({ start }) => {
  const log: string[] = [];
  let count = 0;
  const { ann, sleep } = await start({
    open() {
      const name = `page ${count++}`;
      const channel = new BroadcastChannel('sync');
      channel.onmessage = ({ data }) => log.push(`${name} got ${data}`);
      addEventListener('storage', ({ key, newValue }) => log.push(`${name} saw ${key}=${newValue}`));
      return channel;
    },
  });
  await ann.device.addTab();
  await ann.open();
  await ann.run((channel: BroadcastChannel) => {
    channel.postMessage('hi');
    localStorage.shared = sessionStorage.own = 1;
  });
  await sleep(10);
  await ann.device.closeTab();
  expect(log).toEqual(['page 0 got hi', 'page 0 saw shared=1']);
  expect(await ann.run(() => [localStorage.getItem('shared'), sessionStorage.length])).toEqual(['1', 0]);
});
