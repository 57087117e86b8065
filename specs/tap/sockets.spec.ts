import { once } from 'node:events';
import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { type Tape, readTape } from 'playwright-faults/tape';
import { WebSocket as NodeSocket } from 'ws';
import { streaming, tapeOf, test } from './support.js';

const socketTape = (url: string, end: Tape['streams'][number]['end'] = { ms: 0, how: 'open' }): Tape => ({
  streams: [{ ...tapeOf(['taped']).streams[0], kind: 'websocket', url, status: 101, headers: {}, end }],
});

/** Runs in a page: all that it sees of a socket. On a path with `asks`, it closes the socket itself. */
function lifeOf(url: string) {
  const socket = new WebSocket(url);
  const log: unknown[] = [];
  socket.onopen = socket.onerror = ({ type }) => log.push(type);
  socket.onmessage = ({ data }) => (log.push(data), url.includes('asks') && socket.close(4002, 'bye'));
  return new Promise((done) =>
    socket.addEventListener('close', ({ code, reason, wasClean }) => done([...log, code, reason, wasClean].join())),
  );
}

const livesOf = (page: Page, urls: string[]) => Promise.all(urls.map((url) => page.evaluate(lifeOf, url)));

test.beforeEach(({ page, site }) => page.goto(site.url));

test('a socket ends in a replay, and from tap.serve, as it did live', async ({ page, tap, site, file }) => {
  const endings: Record<string, (socket: NodeSocket) => unknown> = {
    '/code': (socket) => socket.close(4401, 'Sign in äg"ain'),
    '/none': (socket) => socket.close(),
    '/lost': (socket) => setTimeout(() => socket.terminate(), 100),
    '/asks': () => {},
    '/asks-other': (socket) => (socket.close = socket.close.bind(socket, 1001, 'going')),
    '/asks-lost': (socket) => (socket.close = socket.terminate.bind(socket)),
  };
  site.sockets.on('connection', (socket, { url }) => (socket.send('hi'), endings[url!](socket)));
  site.sockets.options.verifyClient = ({ req: { url } }, answer) => answer(url! in endings, Number(url!.slice(-3)));
  const paths = [...Object.keys(endings), '/no-401', '/no-503'];
  // As libraries do, before the recording begins.
  await page.addScriptTag({ content: 'const WebSocket = self.WebSocket' });
  const recording = await tap.record(page);
  const live = await livesOf(page, paths);
  expect(live).toEqual([
    'open,hi,4401,Sign in äg"ain,true',
    'open,hi,1005,,true',
    'open,hi,1006,,false',
    'open,hi,4002,bye,true',
    'open,hi,1001,going,true',
    'open,hi,1006,,false',
    'error,1006,,false',
    'error,1006,,false',
  ]);
  await recording.save(file);
  await recording.stop();
  expect(readTape(file).streams.map(({ status, end }) => `${status} ${end.closedBy ?? end.how}`)).toEqual([
    '101 complete',
    '101 complete',
    '101 reset',
    '101 client',
    '101 client',
    '101 client',
    '401 reset',
    '503 reset',
  ]);

  const server = await tap.serve(file, { speed: Infinity });
  expect(
    await livesOf(
      page,
      paths.map((path) => server.url + path),
    ),
  ).toEqual(live);
  const [refusal] = await once(new NodeSocket(`${server.url}/no-401`), 'error');
  expect(refusal.message).toContain('401');

  site.sockets.close();
  await tap.replay(page, file, { speed: Infinity });
  await page.reload();
  expect(await livesOf(page, paths)).toEqual(live);
});

test('a policy forbids in a replay what it forbids live, and allows the rest', async ({ page, tap, site }) => {
  const policy = "connect-src 'self'; script-src 'self'";
  const body = '<title>kept</title><script>document.title = "off"</script>';
  const withPolicy = (text: string, type: string) =>
    streaming([text], 0, { 'content-type': type, 'content-security-policy': policy });
  site.routes['/header'] = withPolicy(body, 'text/html');
  site.routes['/meta'] = streaming([`<meta http-equiv="content-security-policy" content="${policy}">${body}`], 0, {
    'content-type': 'text/html',
  });
  const tryAll = `Promise.all([
    ...['/live', 'ws://localhost:${site.port}/live'].map((url) => new Promise((done) => {
      const socket = new WebSocket(url);
      socket.onmessage = socket.onerror = ({ data = 'blocked' }) => done(data);
    })),
    ...['/api/chat', 'http://localhost:${site.port}/api/chat'].map((url) => fetch(url).then((each) => each.text(), () => 'blocked')),
  ])`;
  site.routes['/worker.js'] = withPolicy(`${tryAll}.then((got) => postMessage(got))`, 'text/javascript');
  await tap.replay(page, { streams: [...socketTape('/live').streams, ...tapeOf(['taped']).streams] });
  const expected = ['taped', 'blocked', 'taped', 'blocked'];
  for (const path of ['/header', '/meta']) {
    await page.goto(site.url + path);
    await page.evaluate(
      "self.violations = []; addEventListener('securitypolicyviolation', (each) => violations.push(each.blockedURI))",
    );
    expect(await page.title()).toBe('kept');
    expect(await page.evaluate(tryAll)).toEqual(expected);
    await expect.poll(() => page.evaluate('violations.filter((url) => url.includes(":")).length')).toBe(2);
    expect(
      await page.evaluate("new Promise((done) => (new Worker('/worker.js').onmessage = ({ data }) => done(data)))"),
    ).toEqual(expected);
  }
});

test('a replayed socket, and one that is passed on, behave like a real one', async ({ page, tap, site }) => {
  site.sockets.on('connection', (socket) =>
    socket.on('message', () => (socket.send(Buffer.of(0, 255)), socket.send('é'))),
  );
  async function useSocket(url: string) {
    const thrown = (act: () => unknown) => {
      try {
        return void act();
      } catch (error) {
        return (error as Error).name;
      }
    };
    class Mine extends WebSocket {}
    const socket = new Mine(url, ['chat', 'other']);
    const next = (type: string) => new Promise<any>((done) => socket.addEventListener(type, done, { once: true }));
    const log: unknown[] = [
      socket instanceof Mine,
      String(socket as any),
      Object.keys(socket),
      socket.url.endsWith(url),
      socket.readyState,
    ];
    log.push(
      thrown(() => socket.send('')),
      thrown(() => socket.close(1)),
      thrown(() => socket.close(1000, 'é'.repeat(62))),
    );
    log.push(
      thrown(() => new WebSocket(`${url}#`)),
      thrown(() => new WebSocket(url, 'a b')),
      WebSocket.prototype.constructor === WebSocket,
    );
    socket.binaryType = 'arraybuffer';
    await next('open');
    WebSocket.prototype.send.call(socket, 'ask');
    const { data, origin, target } = await next('message');
    log.push(socket.protocol, [...new Uint8Array(data)], origin, target === socket, (await next('message')).data);
    socket.close();
    log.push(socket.readyState, (await next('close')).code, socket.readyState);
    const early = new WebSocket(url);
    early.onerror = () => log.push('error');
    early.close();
    return [...log, await new Promise((done) => (early.onclose = ({ code }) => done(code)))];
  }
  const live = await page.evaluate(useSocket, '/live');
  const recording = await tap.record(page);
  expect(await page.evaluate(useSocket, '/live')).toEqual(live);
  const replay = await tap.replay(page, await recording.tape(), { speed: Infinity });
  expect(await page.evaluate(useSocket, '/other')).toEqual(live);
  let connections = 0;
  site.sockets.on('connection', () => connections++);
  expect(await page.evaluate(useSocket, '/live')).toEqual(live);
  expect(connections).toBe(0);
  await replay.stop();
  expect(await page.evaluate(useSocket, '/live')).toEqual(live);
});

test("an app's wrappers, subclasses and globals see in a recording and a replay what they see live", async ({
  page,
  tap,
  site,
}) => {
  site.sockets.on('connection', (socket) => socket.once('message', () => (socket.send('taped'), socket.close(4000))));
  const spy = `{ const { send } = WebSocket.prototype; WebSocket.prototype.send = function (data) { log.push('sent'); send.call(this, data) } }`;
  const wrap = 'const Real = WebSocket; self.WebSocket = function (url) { log.push("made"); return new Real(url) }';
  const habits = [
    `${wrap}; WebSocket.prototype = Real.prototype; WebSocket.prototype.constructor = WebSocket`,
    `${spy}; const URL = 0; class Event {}; self.WebSocket = class extends WebSocket {
      #url; get url() { return this.#url }
      addEventListener() { log.push('added') }
      dispatchEvent() { log.push('dispatched') }
    }`,
  ];
  const use = (url: string) =>
    `new Promise((done) => Object.assign(new WebSocket('${url}'), {
      onopen() { while (this.bufferedAmount < 3 && log.length < 9) log.push(this.send('é')) },
      onmessage: ({ data }) => log.push(data),
      onclose: ({ code }) => done([...log.splice(0), code].join()),
    }))`;
  page.on('pageerror', (error) => expect.soft(error).toBeUndefined());
  await page.addInitScript('self.log = []');
  async function lives(url: string) {
    const got = [];
    for (const habit of habits) {
      await page.goto(site.url);
      await page.addScriptTag({ content: habit });
      got.push(await page.evaluate(use(url)));
    }
    return got;
  }
  const live = await lives('/live');
  const recording = await tap.record(page);
  expect(await lives('/live')).toEqual(live);
  const tape = await recording.tape();
  await recording.stop();
  const replay = await tap.replay(page, tape, { speed: Infinity });
  expect([await lives('/live'), await lives('/other')]).toEqual([live, live]);
  await replay.stop();

  // These two are there before our scripts.
  await page.reload();
  await page.addScriptTag({ content: `${spy}; ${wrap}` });
  const wrapped = await page.evaluate(use('/live'));
  const late = await tap.record(page);
  expect(await page.evaluate(use('/live'))).toBe(wrapped);
  expect((await late.tape()).streams[0].end.code).toBe(4000);
  await tap.replay(page, tape, { speed: Infinity });
  expect(await page.evaluate(use('/other'))).toBe(wrapped);
  expect(await page.evaluate(use('/live'))).toContain('taped,4000');
  await page.addInitScript(spy);
  await page.reload();
  expect(await page.evaluate(use('/live'))).toBe(live[1]);
});

test('a burst of messages comes in order, each in a task of its own', async ({ page, tap }) => {
  const tape = socketTape('/live', { ms: 0, how: 'complete' });
  const sent = Array.from({ length: 1000 }, (_, index) => String(index));
  tape.streams[0].chunks = sent.map((text) => ({ ms: 0, data: Buffer.from(text) }));
  await tap.replay(page, tape);
  const got = await page.evaluate(async () => {
    const [socket, all] = [new WebSocket('/live'), [] as string[]];
    for (;;) {
      const { data } = await new Promise<any>((done) => (socket.onmessage = socket.onclose = done));
      if (data === undefined) return all;
      all.push(data);
    }
  });
  expect(got).toEqual(sent);
});

test("a replay works beside Playwright's mock of a socket", async ({ page, tap }) => {
  const routed: string[] = [];
  await page.routeWebSocket(
    '**/*',
    (route) => (routed.push(route.url()), route.send('mocked'), route.close({ code: 4000 })),
  );
  await tap.record(page);
  await tap.replay(page, socketTape('/live', { ms: 0, how: 'complete' }));
  await page.reload();
  expect(await livesOf(page, ['/live', '/other'])).toEqual([
    'open,taped,1000,,true',
    expect.stringMatching(/mocked,4000/),
  ]);
  expect(routed).toHaveLength(1);
});

test('sockets go to the network after a replay that stopped while the page was held up', async ({
  page,
  tap,
  site,
}) => {
  site.sockets.on('connection', (socket) => socket.close(4000));
  const replay = await tap.replay(page, socketTape('/live'));
  const [dialog] = await Promise.all([page.waitForEvent('dialog'), page.evaluate('void setTimeout(alert)')]);
  await replay.stop();
  await dialog.dismiss();
  expect(await page.evaluate(lifeOf, '/live')).toBe('open,4000,,true');
});

test('a replay with no WebSocket leaves all sockets alone', async ({ page, tap, site }) => {
  site.sockets.on('connection', (socket) => socket.close(4000));
  await tap.replay(page, tapeOf(['taped']), { url: '**' });
  expect(await page.evaluate(lifeOf, '/live')).toBe('open,4000,,true');
});

test('a socket that a replay cannot reach is an error, also with no call of done()', async ({ page, tap, site }) => {
  site.sockets.on('connection', (socket) => socket.close());
  await page.addScriptTag({ content: 'const WebSocket = self.WebSocket' });
  const replay = await tap.replay(page, socketTape('/live'));
  await page.evaluate(lifeOf, '/live');
  await expect(replay.stop()).rejects.toThrow('WS /live went to the network');
});
