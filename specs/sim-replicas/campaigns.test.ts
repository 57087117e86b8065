import { randomFillSync, randomInt } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { createServer, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setInterval as every } from 'node:timers/promises';
import { expect, test } from 'playwright-faults';
import { WebSocket, WebSocketServer } from 'ws';
import { LIST, listClient, listServer, onClient, onServer, pause } from './list.js';

// A campaign that gets nowhere sits out every wait, and each poll in that time costs real time.
const pollsRarely = (who: any) => listClient(who, { pollMs: 10_000 });

test('a correct app that polls slowly passes, and no timer of its own comes early', async ({ sim }) => {
  let shortest = Infinity;
  const { counterexample, coverage } = await sim.replicas.search({
    ...LIST,
    runs: 4,
    faults: ['timePasses', 'serverRestart', 'crash', 'offline'],
    open(who) {
      const start = Date.now();
      setTimeout(() => (shortest = Math.min(shortest, Date.now() - start)), 45_000);
      return listClient(who, { pollMs: 20_000 });
    },
  });
  expect([counterexample, shortest]).toEqual([null, 45_000]);
  for (const fault of ['timePasses', 'serverRestart', 'crash']) expect(coverage.faults[fault]).toBeGreaterThan(0);
});

test('a token that expires on the server is found by timePasses alone, and shrunk', async ({ sim }) => {
  const { counterexample } = await sim.replicas.search({
    ...LIST,
    runs: 50,
    maxSteps: undefined,
    serve(context) {
      const start = Date.now();
      return listServer(context, (added) => Date.now() > start + 3_000_000 && added.pop());
    },
    open(who) {
      const [list, own] = [listClient(who), [] as string[]];
      return {
        items: () => [...new Set([...list.items(), ...own])].sort(),
        add: (text: string) => (own.push(text), list.add(text)),
      };
    },
  });
  expect(counterexample!.plan.steps.map(({ kind }: any) => kind)).toContain('timePasses');
  expect(counterexample!.plan.steps.length).toBeLessThanOrEqual(2);
});

const THROWERS = {
  'uncaught error': () => setTimeout(() => JSON.parse('{')),
  'unhandled rejection': () => void pause(1).then(() => JSON.parse('{')),
};
for (const [what, thrower] of Object.entries(THROWERS)) {
  test(`an ${what} fails noPageError, on the server as on a client`, async ({ sim }) => {
    for (const [host, app] of [
      ['the server', onServer(thrower)],
      ['client 1', onClient(thrower)],
    ] as const) {
      const { failure } = (await sim.replicas.search(app)).counterexample!;
      expect(`${failure.check}: ${failure.message}`).toContain(`noPageError: ${host} had an ${what}: SyntaxError`);
    }
  });
}

test('a campaign that gets nowhere names the error that came before', async ({ sim }) => {
  const serve = () => createServer(() => JSON.parse('{'));
  await expect(sim.replicas.search({ ...LIST, serve, open: pollsRarely })).rejects.toThrow(
    /actions do nothing[^]*Before that, the server had an uncaught error: SyntaxError.*\n.*campaigns.test.ts/,
  );
});

test('nothing of a crashed client runs again, not even a listener on what all hosts share', async ({ sim }) => {
  const bus = new EventEmitter();
  const latest = new Map<string, object>();
  const calls = { live: 0, late: 0 };
  await sim.replicas.search({
    ...onServer(() => setInterval(() => bus.emit('tick'), 50)),
    faults: ['crash', 'reload'],
    open(who) {
      const [life, key] = [{}, `${who.runId} ${who.client}`];
      const note = () => calls[latest.get(key) === life ? 'live' : 'late']++;
      latest.set(key, life);
      bus.on('tick', note);
      setInterval(note, 50);
      void (async () => {
        for await (const _ of every(50)) note();
      })();
      return listClient(who);
    },
  });
  expect([calls.live > 100, calls.late, bus.listenerCount('tick')]).toEqual([true, 0, 0]);
});

test('a seed decides the order of what is due at one moment, all clocks and all random values', async ({ sim }) => {
  async function logOf(seed: number) {
    const log: string[] = [];
    await sim.replicas.search({
      ...LIST,
      seed,
      runs: 6,
      open(who) {
        const draws = [randomInt(1e9), randomFillSync(new Uint32Array(3), 1, 1), process.hrtime(), process.uptime()];
        if (who.client === 1 || who.client === 2) setTimeout(() => log.push(`${who.client} ${draws.join()}`), 10);
        return listClient(who);
      },
      faults: ['hold'],
    });
    return log;
  }
  const log = await logOf(1);
  expect(log[0]).toMatch(/^\d \d+,0,\d+,0,0,0,0$/);
  expect(await logOf(1)).toEqual(log);
  expect(await logOf(2)).not.toEqual(log);
  const order = log.map(([client]) => client).join('');
  expect([/^(..)*12/.test(order), /^(..)*21/.test(order)]).toEqual([true, true]);
});

test('each run has an id of its own, and a counterexample has none of them', async ({ sim }) => {
  const documents = new Map<string, string[]>();
  const search = () =>
    sim.replicas.search({
      ...LIST,
      open(who) {
        const { runId, client } = who;
        if (client === 0) documents.set(runId, [...(documents.get(runId) ?? []), 'opened']);
        if (client === 1) setTimeout(() => JSON.parse(runId));
        return listClient(who);
      },
    });
  const [first, second] = [await search(), await search()];
  expect(first.counterexample!.failure.message).toContain('a1f000000000');
  expect(second.counterexample!.failure).toEqual(first.counterexample!.failure);
  expect(new Set([...documents.values()].map(({ length }) => length))).toEqual(new Set([1]));
});

test('http.request reaches the server under all faults, and its timeout is virtual', async ({ sim }) => {
  const errors = new Set<string>();
  const ask = (url: string, body?: string) =>
    new Promise<any>((resolve, reject) => {
      const sent = request(url, { method: body ? 'POST' : 'GET', timeout: 1000 }, (response) =>
        resolve(json(response)),
      );
      sent.on('timeout', () => sent.destroy(Object.assign(new Error(), { code: 'timeout' })));
      sent.on('error', (error: any) => (errors.add(error.code), reject(error))).end(body);
    });
  const app = {
    ...LIST,
    runs: 3,
    faults: ['cut', 'outage', 'hold'] as const,
    maxSteps: 40,
    open: (who: any) => listClient(who, { ask }),
  };
  expect((await sim.replicas.search(app)).counterexample).toBeNull();
  expect([...errors].sort()).toEqual(['ECONNRESET', 'timeout']);
});

for (const catchesUp of [true, false]) {
  test(`a client on ws reconnects, and ${catchesUp ? 'catches up' : 'is found to miss edits'}`, async ({ sim }) => {
    const { counterexample } = await sim.replicas.search({
      ...LIST,
      runs: 8,
      faults: ['cut', 'offline', 'hold', 'slowConnect'],
      serve() {
        const [server, items] = [createServer(), new Set<string>()];
        const sockets = new WebSocketServer({ server, perMessageDeflate: true });
        sockets.on('connection', (socket, { url }) => {
          if (catchesUp || url === '/first') items.forEach((item) => socket.send(item));
          socket.on('message', (item: Buffer) => {
            if (!items.has(item.toString())) sockets.clients.forEach((each) => each.send(item.toString()));
            items.add(item.toString());
          });
        });
        return server;
      },
      open({ origin }) {
        const items = new Set<string>();
        let socket: WebSocket;
        (function dial(path: string) {
          socket = new WebSocket(origin + path, { handshakeTimeout: 3000 })
            .on('open', () => items.forEach((item) => socket.send(item)))
            .on('message', (item: Buffer) => items.add(item.toString()))
            .on('error', () => {})
            .on('close', () => setTimeout(dial, 2000, '/again'));
        })('/first');
        const add = (text: string) => (items.add(text), socket.readyState === WebSocket.OPEN && socket.send(text));
        return { items: () => [...items].sort(), add };
      },
    });
    expect(counterexample?.failure.check).toBe(catchesUp ? undefined : 'convergence');
  });
}

test('hosts that answer each other without end fail after the grace, and not after minutes', async ({ sim }) => {
  let requests = 0;
  const { counterexample } = await sim.replicas.search({
    ...LIST,
    clients: 2,
    graceMs: 500,
    shrinkBudgetMs: 0,
    open({ origin }) {
      const items: string[] = [];
      const ask = (): unknown => (requests++, fetch(origin).then(ask));
      return { items: () => items, add: (text: string) => (items.push(text), void ask()) };
    },
  });
  expect(counterexample!.failure.check).toBe('convergence');
  // Each takes about 2.5 ms.
  expect(requests).toBeLessThan(10_000);
});

test('options and faults that mean nothing here are refused by name', async ({ sim }) => {
  const refusals: [object, string][] = [
    [{ faults: ['cut', 'hide'] }, 'sim.replicas has no fault "hide"'],
    [{ faults: { hide: true } }, 'sim.replicas has no fault "hide"'],
    [{ server: {} }, 'sim.replicas has no option "server". The simulator restarts'],
    [{ serve: undefined }, 'sim.replicas needs the option "serve"'],
    [{ setled() {} }, 'Did you mean "settled"?'],
    [{ clients: [{}] }, 'sim.replicas.clients must be a whole number from 1 to 8'],
    [{ actions: {} }, 'sim.replicas needs 1 to'],
    [{ serve: () => () => {} }, '`serve` must return a node:http server'],
    [{ open: () => Promise.reject(new Error('No login')) }, '`open` on client 0 threw: No login'],
  ];
  for (const [options, message] of refusals)
    await expect(sim.replicas.search({ ...LIST, ...options })).rejects.toThrow(message);
});

test('a mistake that an action runs into fails noPageError, and a refusal on purpose does not', async ({ sim }) => {
  const whenOffline = (deed: () => unknown) => ({
    ...LIST,
    faults: ['offline' as const],
    actions: { add: (list: any, { token }: any) => (navigator.onLine ? list.add(token) : deed()) },
  });
  const mistaken = await sim.replicas.search(whenOffline(() => new globalThis.WebSocket('/').send('too early')));
  expect(mistaken.counterexample!.failure.message).toContain('had an uncaught error: InvalidStateError');
  for (const deed of [() => Promise.reject(new Error('Locked')), () => fetch('/items')])
    expect((await sim.replicas.search(whenOffline(deed))).counterexample).toBeNull();
});

test('a campaign that gets nowhere names the refusals, and what was logged', async ({ sim }) => {
  const serve = () => createServer((_, response) => (console.error('No login'), response.writeHead(401).end('[]')));
  await expect(sim.replicas.search({ ...LIST, serve, open: pollsRarely })).rejects.toThrow(
    /actions do nothing[^]*answered 401 to GET \/items[^]*the server, console: "No login"/,
  );
});
