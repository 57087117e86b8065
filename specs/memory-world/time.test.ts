import { randomBytes, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as wait } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { MemoryWorlds } from '../../src/replicas/memory/worlds.js';
import { loggedSocket, pause, socketServer, test } from './support.js';

test('timers and clocks are virtual, and all promises and ticks come between two timers', async ({ start }) => {
  const { ann, world } = await start();
  const log: string[] = [];
  const elapsed = await ann.run(async () => {
    const [date, time] = [Date.now(), performance.now()];
    setTimeout(() => void Promise.resolve().then(() => process.nextTick(() => log.push('tick'))), 10);
    setTimeout((text) => log.push(text), 10, 'second');
    setImmediate(() => log.push('immediate'));
    clearTimeout(Number(setTimeout(() => log.push('cleared'), 1)));
    const interval = setInterval(() => log.push('interval') === 5 && clearInterval(interval), 20).unref();
    await wait(60_000);
    await promisify(setTimeout)(60_000);
    return [new Date().getTime() - date, performance.now() - time];
  });
  expect(log).toEqual(['immediate', 'tick', 'second', 'interval', 'interval']);
  expect(elapsed).toEqual([120_000, 120_000]);

  // Nobody waits on the clock now.
  await ann.run(() => void setInterval(() => {}, 1));
  const before = world.clock.now();
  await wait(5);
  expect(world.clock.now()).toBe(before);
});

test('one seed gives the same events at the same times, and another does not', async ({ start }) => {
  const traceOf = async (seed: number) => {
    const { world, ann, bob, sleep } = await start(
      {
        serve: () =>
          socketServer(
            (socket, all) => socket.on('message', () => all.forEach((each) => each.send(randomUUID()))),
            (_, response) => response.end(`${Date.now()} ${randomBytes(4).toString('hex')}`),
          ),
        open() {
          const socket = loggedSocket([]);
          const draws = () => [Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint16Array(2))];
          setInterval(() => (socket.send(draws().join()), fetch('/a').catch(() => {})), 10 + Math.random() * 10);
        },
      },
      seed,
    );
    await sleep(50);
    ann.link.cut();
    await world.restartServer('SIGTERM');
    await sleep(50);
    return [...ann.trace, ...bob.trace];
  };
  const first = await traceOf(1);
  expect(first.length).toBeGreaterThan(100);
  expect(await traceOf(1)).toEqual(first);
  expect(await traceOf(2)).not.toEqual(first);
});

test('outside a simulation the globals behave as before, and afterwards they are the same', async () => {
  const names = ['setTimeout', 'Date', 'fetch', 'WebSocket', 'navigator', 'location', 'BroadcastChannel'];
  const globals = () => names.map((name) => Reflect.get(globalThis, name) as unknown);
  const before = [...globals(), Reflect.get(process, 'emit'), Math.random, wait, 'location' in globalThis];
  const worlds = new MemoryWorlds({ serve: () => createServer(), open() {} });
  const world = worlds.make({ seed: 1 });
  await world.start([0]);
  const virtualNow = world.onServer(() => Date.now());

  expect(globals().slice(3)).toEqual(before.slice(3, names.length));
  expect(Date.now()).toBeGreaterThan(virtualNow);
  expect([new Date().constructor, new Date(5).getTime()]).toEqual([Date, 5]);
  await Promise.all([pause(1), wait(1)]);
  expect(await (await fetch('data:,real')).text()).toBe('real');

  await world.close();
  await worlds.close();
  const after = [...globals(), Reflect.get(process, 'emit'), Math.random, wait, 'location' in globalThis];
  expect(after.filter((value, at) => value !== before[at])).toEqual([]);
});

test('a polyfill that is set during a simulation stays out of it, and outlives it', async () => {
  const worlds = new MemoryWorlds({ serve: () => createServer(), open: () => typeof addEventListener });
  const world = worlds.make({ seed: 1 });
  const [device] = await world.start([0]);
  Reflect.set(globalThis, 'addEventListener', 'polyfill');
  await Promise.all([device!.open({ ...world.run, client: 0, joiner: false }, 1000), world.clock.nextTurn()]);
  expect(await device!.call(1000, (page) => page)).toBe('function');
  await world.close();
  await worlds.close();
  expect(Reflect.get(globalThis, 'addEventListener')).toBe('polyfill');
  Reflect.deleteProperty(globalThis, 'addEventListener');
});

test('`backOff` fires the first timer of a close, and not the one that gives up', async ({ start }) => {
  const { ann, sleep } = await start({ serve: () => socketServer(() => {}) });
  const log: string[] = [];
  await ann.run(() => {
    setTimeout(() => log.push('unrelated'), 500);
    new WebSocket('/room').onclose = async () => {
      setTimeout(() => log.push('gave up'), 9000);
      await Promise.resolve();
      setTimeout(() => log.push('retried'), 2000);
    };
  });
  expect(await ann.device.pendingWork(1000)).toBe('unknown');
  await sleep(10);
  ann.link.cut();
  await sleep(10);
  const fire = (withinMs: number) => ann.device.fireTimer('backOff', withinMs);
  expect([await fire(1000), await fire(10_000), await fire(10_000)]).toEqual([undefined, 2000, undefined]);
  await sleep(3000);
  expect(log).toEqual(['retried', 'unrelated']);
});

test('`any` fires timers in the order that time would, each once in a round, and no watchdog', async ({ start }) => {
  const { ann, sleep } = await start({ serve: () => socketServer((socket) => socket.send('hi')) });
  await ann.run(() => {
    const poll = () => setTimeout(poll, 3000);
    poll();
    setInterval(() => {}, 5000);
    setTimeout(() => {}, 8000);
    setTimeout(() => setTimeout(() => setTimeout(() => {}, 7000), 100), 2000);
    setTimeout(() => {}, 30);
    setTimeout(() => {}, 90_000);
    new WebSocket('/room').onmessage = () => setTimeout(() => {}, 1000);
  });
  await sleep(10);
  const date = await ann.run(() => Date.now());
  const round = async () => {
    const delays = [];
    for (let ms; (ms = await ann.device.fireTimer('any', 60_000));) delays.push(ms);
    return delays;
  };
  expect(await round()).toEqual([2000, 100, 3000, 5000, 8000, 7000]);
  expect(await round()).toEqual([3000, 5000]);
  expect(await ann.run(() => Date.now())).toBe(date);
  expect([await ann.device.pendingWork(10), await ann.device.pendingWork(30)]).toEqual(['nothing', 'timers']);
});
