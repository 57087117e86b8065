import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { redactLines } from '../../dist/src/secrets/redact.js';
import { TapDriver } from '../../dist/src/tap/fuzz/driver.js';
import { type Shown, WORDS, chat, sse } from './chat-page.js';
import { SSE, streaming, test } from './support.js';

test.use({ campaign: { seed: 1, runs: 3, shrinkBudgetMs: 0 } });

const live = (...args: Parameters<typeof chat>) => ({
  ...chat(...args),
  tape: undefined,
  url: '**/api/chat*',
  live: true,
});
const reload = { sameResult: true, run: (page: Page) => page.reload() };

test('a reload resumes from the real server, and one that repeats a word is found', async ({ tap, site }) => {
  site.routes['/api/chat'] = (request, response) => {
    const from = Number(new URL(request.url!, site.url).searchParams.get('from'));
    return streaming(sse(WORDS.slice(from)), 5)(request, response);
  };
  const resumes = (slip: number) => `const { add } = app; let count = 0;
    app.add = (...args) => (add(...args), history.replaceState({ text: app.chats.a, count: ++count, isOver: count >= 5 }, ''));
    $('send').onclick = () => (history.replaceState({ text: '', count }, ''), app.send());
    if (performance.getEntriesByType('navigation')[0].type === 'reload') {
      const { text, isOver } = history.state;
      count = Math.max(0, history.state.count - (isOver ? 0 : ${slip}));
      app.send('/api/chat?from=' + count);
      add('a', text);
    }`;
  const options = { faults: [], actions: { reload } };
  expect((await tap.search({ ...live(site, resumes(0)), ...options })).counterexample).toBeNull();
  const { counterexample } = await tap.search({ ...live(site, resumes(1)), ...options });
  expect(counterexample).toMatchObject({
    failure: { check: 'sameResult' },
    plan: { live: true, steps: [{ name: 'reload' }] },
  });
});

test('the server gets the request as it was sent, sees a cut, and never sees our 429', async ({ page, site }) => {
  const [bodies, cookies, ends] = [new Set<string>(), [] as unknown[], [] as boolean[]];
  site.routes['/api/chat'] = async (request, response) => {
    bodies.add((await buffer(request)).toString('hex'));
    const count = cookies.push(request.headers.cookie);
    response.on('close', () => ends.push(response.writableFinished));
    response.writeHead(200, { ...SSE, 'content-encoding': 'gzip', 'set-cookie': `count=${count}; Path=/` });
    const gzip = createGzip({ flush: 2 });
    gzip.pipe(response);
    for (const event of sse(WORDS)) await sleep(15, gzip.write(event));
    gzip.end();
  };
  const posts = `const { fetch: ask } = window; window.fetch = (url, { signal }) => ask(url, { signal, method: 'POST', body: Uint8Array.of(0xff, 0) })`;
  const driver = new TapDriver({ ...live(site, posts), page } as any, page.context());
  await driver.rehearse();
  const blank = driver['search']!.blank;
  const run = (step: object) => driver.run({ ...blank, steps: [{ stream: 0, ...step }] } as any, { purpose: 'search' });
  const before = cookies.length;
  expect(await run({ kind: 'rateLimit' })).toMatchObject({ verdict: 'pass', steps: 1 });
  expect(cookies).toHaveLength(before);
  expect(await run({ kind: 'cut', at: { event: 1 } })).toMatchObject({ verdict: 'pass', steps: 1 });
  await driver.close();
  await expect.poll(() => ends.at(-1)).toBe(false);
  expect([...bodies]).toEqual(['ff00']);
  expect(cookies).toEqual(cookies.map((_, index) => (index ? `count=${index}` : undefined)));
});

test('an action that was skipped does not excuse a page that hangs up and asks for more', async ({ page, site }) => {
  const givesUp = `app.receive = async (chat, { body }) => {
    for await (const text of body.pipeThrough(new TextDecoderStream())) {
      if (!text.endsWith('\\n\\n')) return app.asking.abort(), fetch('/api/history');
      for (const event of text.trim().split('\\n\\n')) app.add(chat, JSON.parse(event.slice(5)));
    }
  }`;
  const actions = { never: { sameResult: true, when: () => false, run() {} } };
  const driver = new TapDriver({ ...chat(site, givesUp), page, actions } as any, page.context());
  await driver.rehearse();
  const steps = [
    { stream: 0, kind: 'action', name: 'never', at: { event: 1 } },
    { stream: 0, kind: 'rechunk', at: { byte: 40 } },
  ];
  const outcome = await driver.run({ ...driver['search']!.blank, steps } as any, { purpose: 'search' });
  await driver.close();
  expect(outcome).toMatchObject({ verdict: 'fail', failure: { check: 'sameResult' } });
});

test('answers that differ each time are judged by rules alone, and secrets stay out of the report', async ({
  tap,
  site,
}) => {
  let asked = 0;
  site.routes['/api/chat'] = (...args) =>
    streaming(sse([`Answer ${++asked} `, `for pin-${asked} `, 'ends.']), 2)(...args);
  await expect(tap.search({ ...live(site), invariants: {}, always: {} })).rejects.toThrow(
    'If your server answers differently each time',
  );
  const invariants = {
    readyMeansWhole: ({ status, text }: Shown) => status !== 'ready' || text.endsWith('.') || `Only ${text}`,
  };
  const options = { ...live(site), invariants, redact: /pin-\d+/ };
  expect((await tap.search(options)).counterexample).toBeNull();
  const drops = `const { add } = app; app.add = (chat, word) => (app.isHurt && word === 'ends.') || add(chat, word); document.onvisibilitychange = () => (app.isHurt = true)`;
  const { counterexample } = await tap.search({ ...options, ...live(site, drops), faults: ['hide'] });
  expect(counterexample!.failure.message).toMatch(/^Only Answer \d+ for /);
  expect(JSON.stringify(counterexample)).not.toMatch(/pin-\d/);
});

test('a secret that comes in two events stays out of the trace', async ({ context, site }) => {
  site.routes['/api/chat'] = streaming(sse(['Use pin-12', '34 now.']), 2);
  const invariants = { isShort: ({ text }: Shown) => text.length < 5 };
  const driver = new TapDriver({ ...live(site), invariants, redact: /pin-\d{4}/ } as any, context);
  const { trace }: any = await driver.rehearse().finally(() => driver.close());
  expect(trace).toContain('Use REDACT');
  expect(redactLines(trace)).not.toMatch(/pin-1|34 now|screenshot/);
});

test('a WebSocket is passed on in both directions', async ({ tap, site }) => {
  const heard = new Set<string>();
  site.sockets.on('connection', (socket) =>
    socket.on('message', (data: Buffer, isBinary) => {
      heard.add(`${data.toString()} ${isBinary} ${socket.protocol}`);
      if (isBinary) return;
      for (const word of WORDS) socket.send(word);
      socket.close(4000, 'ready');
    }),
  );
  const overSocket = `app.send = () => { const socket = new WebSocket('/api/chat', 'v1');
    socket.onopen = () => (socket.send(new Blob(['first'])), socket.send('ask'));
    socket.onmessage = ({ data }) => app.add('a', data);
    socket.onclose = ({ reason }) => app.setStatus(reason) }`;
  const invariants = { isWhole: ({ text, status }: Shown) => text === WORDS.join('') && status === 'ready' };
  const { counterexample } = await tap.search({ ...live(site, overSocket), faults: ['drop'], invariants });
  expect(counterexample!.plan.steps).toMatchObject([{ kind: 'drop' }]);
  expect([...heard]).toEqual(['first true v1', 'ask false v1']);
});

test('`live` goes with no tape, and a live plan with no other call', async ({ tap, context, site }) => {
  await expect(tap.search({ ...chat(site), live: true })).rejects.toThrow('has both "live" and "tape"');
  const driver = new TapDriver(chat(site), context);
  expect(() => driver.revive({ steps: [], live: true } as any, 'a.json')).toThrow('a.json was found with "live"');
});
