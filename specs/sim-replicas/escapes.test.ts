import { execFile } from 'node:child_process';
import { pbkdf2, pbkdf2Sync } from 'node:crypto';
import { once } from 'node:events';
import { readFile, readFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createServer, get } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { gzip, gzipSync } from 'node:zlib';
import { expect, test } from 'playwright-faults';
import { LIST, listClient, onClient, onServer } from './list.js';

// As a library would that is loaded before the simulation.
const kept = { setTimeout, setInterval, setImmediate, fetch, BroadcastChannel, now: Date.now, random: Math.random };
const keptRandomValues = crypto.getRandomValues.bind(crypto);
const nothing = () => {};
const FILE = import.meta.filename;

const ESCAPES: [string, () => unknown][] = [
  ['set a real timer', () => new Promise((resolve) => kept.setTimeout(resolve, 1))],
  ['set a real timer', () => void kept.setInterval(nothing, 10)],
  ['called the real setImmediate', () => void kept.setImmediate(nothing)],
  ['did real I/O on a file', () => readFile(FILE, nothing)],
  ['did real I/O on a file', () => stat(FILE)],
  ['started a real process', () => void execFile('true')],
  ['opened a real MessageChannel or BroadcastChannel', () => new kept.BroadcastChannel('tabs').close()],
  ["used zlib on Node's threads", () => gzip('text', nothing)],
  ["used node:crypto on Node's threads", () => pbkdf2('a', 'b', 1, 8, 'sha1', nothing)],
  ['drew real random bytes', () => keptRandomValues(new Uint32Array(1))],
  ['called process.exit', () => process.exit(1)],
  ['called `listen`', () => createServer().listen(0, '127.0.0.1')],
];

for (const [index, [what, deed]] of ESCAPES.entries()) {
  test(`an escape names its host and its line: ${index + 1}, ${what}`, async ({ sim }) => {
    const [host, app] = index % 2 ? ['the server', onServer(deed)] : ['client 1', onClient(deed)];
    const error = await sim.replicas.search(app).then(nothing, (thrown: Error) => thrown);
    const [heading, place, advice] = error!.message.split('\n');
    expect(heading).toBe(`In the simulation, ${host} ${what}.`);
    expect(place).toMatch(/escapes\.test\.ts:\d+:\d+/);
    expect(advice!.length).toBeGreaterThan(20);
  });
}

test("a navigation is an escape, and no error of the app's", async ({ sim }) => {
  for (const deed of [() => void (location.href = '/login?next=1'), () => location.assign('/login')])
    await expect(sim.replicas.search(onClient(deed))).rejects.toThrow('client 1 navigated to http://app.test/login.');
});

test('no request leaves the simulation, also where the app catches the error', async ({ sim }) => {
  let bytes = 0;
  const real = createServer().on('connection', (socket) => socket.on('data', () => bytes++));
  await once(real.listen(0, '127.0.0.1'), 'listening');
  const { port } = real.address() as AddressInfo;
  const url = `http://127.0.0.1:${port}/api`;
  const deeds = [() => fetch(url), () => get(url).on('error', nothing), () => connect(port, '127.0.0.1')];
  const caught = (deed: () => unknown) => () => Promise.resolve().then(deed).catch(nothing);
  for (const deed of deeds) {
    await expect(sim.replicas.search(onServer(caught(deed)))).rejects.toThrow(/the server .*real I\/O.*127\.0\.0\.1/);
    await expect(sim.replicas.search(onClient(caught(deed)))).rejects.toThrow(/client 1 .*real I\/O[^]*Only `origin`/);
  }
  const socket = () => new WebSocket(url);
  await expect(sim.replicas.search(onClient(caught(socket)))).rejects.toThrow(`a request to http://127.0.0.1:${port}`);
  expect(bytes).toBe(0);

  const early = connect(port, '127.0.0.1');
  await once(early, 'connect');
  await expect(sim.replicas.search(onServer(() => early.write('query')))).rejects.toThrow('from before the simulation');
  early.destroy();
  real.close().closeAllConnections();
});

test("Node's own fetch is named, in place of joining the clients in its pool", async ({ sim }) => {
  const app = onClient(({ origin }) => kept.fetch(origin).catch(nothing));
  await expect(sim.replicas.search(app)).rejects.toThrow(/client 1 used Node's real fetch[^]*await import/);
});

test('what has one result whenever it ends is no escape', async ({ sim }) => {
  const times = new Set<string>();
  const result = await sim.replicas.search(
    onClient(async () => {
      const start = Date.now();
      const order: number[] = [];
      const digest = (size: number) =>
        crypto.subtle.digest('SHA-512', new Uint8Array(size)).then(() => order.push(size));
      await Promise.all([digest(300_000), digest(1)]);
      await WebAssembly.compile(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
      await import('eventsource-parser/stream');
      pbkdf2Sync(gzipSync(readFileSync(FILE)), 'salt', 1, 8, 'sha1');
      expect(structuredClone([1])).toEqual([1]);
      times.add(`${Date.now() - start} ms, ${order.join()}`);
    }),
  );
  expect([result.counterexample, ...times]).toEqual([null, '0 ms, 300000,1']);
});

for (const [thing, make, use] of [
  ['a BroadcastChannel', () => new BroadcastChannel('tabs'), (channel: any) => channel.postMessage(1)],
  ['a WebSocket', () => new WebSocket('/'), (socket: any) => socket.send('')],
] as const) {
  test(`${thing} in a variable that clients share is named`, async ({ sim }) => {
    let shared: unknown;
    const open = (who: any) => (who.client === 0 ? (shared = make()) : use(shared), listClient(who));
    await expect(sim.replicas.search({ ...LIST, open, clients: 2 })).rejects.toThrow(
      new RegExp(`client 1 used ${thing} that client 0 made.\n.*escapes.test.ts.*\nAll hosts share`),
    );
  });
}

const withSuffix = (suffix: () => unknown) => ({
  ...LIST,
  actions: { add: (list: any, { token }: any) => list.add(`${token} ${String(suffix())}`) },
});

test('two runs of one seed that differ are an error that names the event', async ({ sim }) => {
  let count = 0;
  for (const suffix of [() => count++, kept.random, kept.now]) {
    await expect(sim.replicas.search(withSuffix(suffix))).rejects.toThrow(
      /not deterministic. Two runs of one seed first differ at event \d+:\n.*"state".*\n.*"state".*\nLook for a variable/,
    );
  }
});

test('an error that comes only in a later run of a seed is shown whole', async ({ sim }) => {
  let opened = 0;
  const app = onClient(() => {
    if (++opened > 4) throw new Error('\nToo many databases are open.');
  });
  await expect(sim.replicas.search(app)).rejects.toThrow(
    /ended differently. In one, `open` on client 1 threw: \nToo many databases are open.\nLook for a variable/,
  );
});

test("an id of the app's own that begins like a run's stays in a failure", async ({ sim }) => {
  const app = onClient(({ runId }) => void Promise.reject(new Error(`${runId} a1f07c3be2d4 a1f00fffffff`)));
  const { counterexample } = await sim.replicas.search(app);
  expect(counterexample!.failure.message).toContain('a1f000000000 a1f07c3be2d4 a1f00fffffff');
});

test('a counter that only changes bytes is a warning', async ({ sim }) => {
  let count = 0;
  const printed: string[] = [];
  const { log } = console;
  console.log = (text) => printed.push(text);
  const app = onClient(({ origin }) => fetch(origin, { method: 'PUT', body: `${count++}` }).catch(nothing));
  await sim.replicas.fuzz(app).finally(() => (console.log = log));
  expect(printed.join()).toMatch(/2 runs repeated[^]*Warning: The bytes of a message are not the same/);
});
