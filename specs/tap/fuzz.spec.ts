import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { recordRealRun } from '../../dist/src/tap/fuzz/real-run.js';
import { freePort } from '../support/loopback.js';
import { EACH_CHUNK, WHOLE, campaign } from './fuzz-support.js';
import { EVENTS, SSE, streaming, tapeOf, test } from './support.js';

test.use({ campaign: { seed: 1, runs: 12 } });

const DECODES_ALONE = EACH_CHUNK('show(text += new TextDecoder().decode(chunk))');

/** With so few places to split, the sweep soon comes to the plan with all events in one chunk. */
const LINES = tapeOf(['a\n', 'b\n']);
const JOINED_RUN = 3;

test.beforeEach(({ page, site }) => page.goto(site.url));

test('a correct page passes under every fault, in a page of the test', async ({ tap, page, context, site }) => {
  const { run, ...options } = campaign(page, `try { ${WHOLE} } catch { show('failed') }`);
  const seen = new Set<string>();
  const faults = ['rechunk', 'lineEndings', 'cut', 'truncate', 'drop', 'duplicate', 'malformed', 'rateLimit'] as const;
  const result = await tap.search({
    ...options,
    page: undefined,
    async run(own) {
      expect([own === page, own.context() === context]).toEqual([false, true]);
      if (own.url() === 'about:blank') await own.goto(site.url);
      await run(own);
    },
    read: async (page) => (await options.read(page)).replaceAll('\r', ''),
    faults: { ...Object.fromEntries(faults.map((kind) => [kind, true])), latency: { maxMs: 20 }, stall: { maxMs: 20 } },
    invariants: { notes: (_, fired) => fired.forEach(({ kind }) => seen.add(kind)) },
    runs: 21,
  });
  expect(result).toMatchObject({ runs: 21, counterexample: null, coverage: { complete: true } });
  expect(Math.min(...Object.values(result.coverage.faults))).toBeGreaterThan(0);
  expect(seen).toEqual(new Set([...faults, 'latency', 'stall', 'hide']));
  expect(context.pages()).toEqual([page]);
});

test('a fault is missing until it has fired, unless the stream cannot have it', async ({ tap, page }) => {
  const tape = tapeOf(['plain text'], { headers: { 'content-type': 'text/plain' } });
  const faults = ['rechunk', 'lineEndings', 'cut'] as const;
  const { coverage } = await tap.search({ ...campaign(page, WHOLE), tape, faults, runs: 1 });
  expect(coverage).toMatchObject({ complete: false, faults: { lineEndings: 0, cut: 0 }, missing: ['cut never fired'] });
});

test('a split character shrinks to that one cut, also when the page renders it late', async ({ tap, page }) => {
  const late = `${EACH_CHUNK('text += new TextDecoder().decode(chunk)')} setTimeout(() => show(text), 100)`;
  const { counterexample } = await tap.search({ ...campaign(page, late), runs: 1 });
  expect(counterexample).toMatchObject({
    failure: { check: 'sameResult', actions: [], faults: ['rechunk'] },
    plan: { steps: [{ kind: 'rechunk', at: { byte: 20 } }] },
    reproduced: { failed: 5, of: 5 },
  });
});

test('a parser that hangs up on half an event has that cut in its plan', async ({ tap, page }) => {
  const app = `const hangUp = new AbortController(); let text = '';
    for await (const chunk of (await fetch('/api/chat', hangUp)).body) {
      show(text += new TextDecoder().decode(chunk));
      if (!text.endsWith('\\n\\n')) return hangUp.abort();
    }`;
  const { counterexample } = await tap.search({ ...campaign(page, app), runs: 1 });
  expect(counterexample).toMatchObject({ plan: { steps: [{ kind: 'rechunk' }] }, reproduced: { failed: 5, of: 5 } });
});

test('a known error on every load hides neither another error nor an invariant', async ({ tap, page }) => {
  const options = {
    ...campaign(page, `reportError(new Error('analytics')); show('…'); ${WHOLE}`),
    faults: ['cut' as const],
    shrinkBudgetMs: 0,
  };
  const thrown = await tap.search({ ...options, ignore: ({ message }) => message.includes('analytics') });
  expect(thrown.counterexample!.failure.message).toContain('TypeError');
  const invariants = { ends: (text: string) => text !== '…' };
  const stuck = await tap.search({ ...options, invariants, ignore: ({ check }) => check === 'noPageError' });
  expect(stuck.counterexample!.failure.check).toBe('invariant:ends');
});

test('a back end that a cut brings down is told with that cut', async ({ tap, page, site }) => {
  let isDown = false;
  site.routes['/crash'] = (_, response) => ((isDown = true), response.end());
  site.routes['/health'] = (_, response) => response.end(isDown ? 'down' : '');
  const app = `${EACH_CHUNK('text += new TextDecoder().decode(chunk)')}
    if (text.includes('\\uFFFD')) await fetch('/crash');
    show(await (await fetch('/health')).text() || text)`;
  await expect(tap.search(campaign(page, app))).rejects.toThrow(
    /failure of sameResult after this: A chunk ends[^]*"down"/,
  );
});

test('a page that the browser kills is no counterexample', async ({ tap, page }) => {
  const options = campaign(page, WHOLE);
  let calls = 0;
  // This navigation fails a moment before the crash is told, and that error is not what is tested.
  const crash = () => Promise.all([page.waitForEvent('crash'), page.goto('chrome://crash').catch(() => {})]);
  const run = (page: Page) => options.run(page).then(() => ++calls === 4 && crash());
  await expect(tap.search({ ...options, run })).rejects.toThrow('The browser killed the page.');
});

test('losing all but the first event of a chunk shrinks to two joined events', async ({ tap, page }) => {
  const app = `let rest = ''; const decoder = new TextDecoder(); ${EACH_CHUNK(`
    const events = (rest + decoder.decode(chunk, { stream: true })).split('\\n\\n');
    rest = events.pop(); show(text += events[0] ?? '')`)}`;
  const { counterexample } = await tap.search(campaign(page, app));
  expect(counterexample!.plan.steps).toEqual([{ kind: 'rechunk', stream: 0, at: { event: 0 }, until: { event: 2 } }]);
});

test('an uncaught error fails noPageError, and a stuck spinner its invariant', async ({ tap, page }) => {
  const thrown = await tap.search({ ...campaign(page, WHOLE), faults: ['cut'], shrinkBudgetMs: 0 });
  expect(thrown.counterexample!.failure).toMatchObject({
    check: 'noPageError',
    message: expect.stringContaining('TypeError'),
  });

  const spins = campaign(page, `show('…'); try { ${WHOLE} } catch {}`);
  const stuck = await tap.search({ ...spins, faults: ['drop', 'cut'], invariants: { ends: (text) => text !== '…' } });
  expect(stuck.counterexample).toMatchObject({
    failure: { check: 'invariant:ends' },
    plan: { steps: [{ kind: 'cut', at: { event: 0 } }] },
  });
});

test('a page that retries after longer than the grace period is not blamed', async ({ tap, page }) => {
  const app = `show('…'); try { ${WHOLE} } catch { setTimeout(async () => ${WHOLE}, 600) }`;
  const invariants = { ends: (text: string) => text === EVENTS.join('') };
  const result = await tap.search({ ...campaign(page, app), faults: ['cut'], invariants, runs: 2 });
  expect(result).toMatchObject({ runs: 2, counterexample: null });
});

test('a last render that comes long after the stream is part of the result', async ({ tap, page }) => {
  const app = `${EACH_CHUNK("text += new TextDecoder().decode(chunk); show('draft')")} setTimeout(() => show(text), 350)`;
  const { counterexample } = await tap.search({ ...campaign(page, app), runs: 1, shrinkBudgetMs: 0 });
  expect(counterexample!.failure.check).toBe('sameResult');
});

test('an EventSource that reconnects after the end does not get the stream again', async ({ tap, page }) => {
  const app = `window.source?.close(); let text = ''; (window.source = new EventSource('/api/chat')).onmessage = ({ data }) => show(text += data)`;
  const result = await tap.search({ ...campaign(page, app), tape: tapeOf(['retry: 5\n\n', ...EVENTS]), runs: 5 });
  expect(result.counterexample).toBeNull();
});

test('a page that one failure breaks for good is reloaded, and the failure still shrinks', async ({ tap, page }) => {
  const app = `${EACH_CHUNK('text += new TextDecoder().decode(chunk)')} show((window.broken ||= text.includes('\\uFFFD')) ? 'broken' : text)`;
  const { counterexample } = await tap.search(campaign(page, app));
  expect(counterexample).toMatchObject({ plan: { steps: [{ at: { byte: 20 } }] }, reproduced: { failed: 5, of: 5 } });
});

test('with no tape, one real run is recorded, redacted, and kept in the plan', async ({ tap, page, site }) => {
  site.routes['/api/chat'] = streaming([...EVENTS, 'data: hunter2\n\n']);
  const options = { ...campaign(page, DECODES_ALONE), tape: undefined, url: '**/api/chat', redact: 'hunter2' };
  const { counterexample } = await tap.search({ ...options, shrinkBudgetMs: 0 });
  expect(site.requests.filter((request) => request.includes('/api/'))).toHaveLength(1);
  expect(JSON.stringify(counterexample!.plan)).toMatch(/twö.*REDACTE/);
  expect(JSON.stringify(counterexample)).not.toContain('hunter2');
});

test("a bug in the app's back end is found through serve", async ({ tap, page, site }) => {
  const port = Number(await freePort());
  site.routes['/api/chat'] = async (_, response) => {
    for await (const chunk of (await fetch(`http://127.0.0.1:${port}/api/chat`)).body as any)
      response.write(Buffer.from(chunk).toString());
    response.end();
  };
  const { counterexample } = await tap.search({ ...campaign(page, WHOLE), serve: { port }, runs: 40, graceMs: 500 });
  expect(counterexample!.plan.steps).toEqual([{ kind: 'rechunk', stream: 0, at: { byte: 20 } }]);
});

test('a WebSocket is fuzzed by its messages', async ({ tap, page }) => {
  const tape = { streams: [{ ...tapeOf(['a', 'b', 'c']).streams[0], kind: 'websocket' as const, status: 101 }] };
  const options = {
    ...campaign(page, `let text = ''; new WebSocket('/api/chat').onmessage = ({ data }) => show(text += data)`),
    tape,
  };
  await expect(tap.search({ ...options, faults: ['rechunk'] })).rejects.toThrow('rechunk cannot change WS /api/chat');
  const invariants = { once: (text: string) => text.length <= 3 };
  const { counterexample } = await tap.search({ ...options, faults: ['duplicate'], invariants });
  expect(counterexample!.plan.steps).toEqual([{ kind: 'duplicate', stream: 0, at: { event: 0 } }]);
});

test('a run whose WebSocket escapes the tape is an error', async ({ tap, page, site }) => {
  const tape = { streams: [{ ...tapeOf(['a', 'b']).streams[0], kind: 'websocket' as const, status: 101 }] };
  const appWith = (socket: string) =>
    campaign(page, `let text = ''; new ${socket}('/api/chat').onmessage = ({ data }) => show(text += data)`);
  site.sockets.on('connection', (socket) => socket.send('real'));
  let calls = 0;
  await page.evaluate('void (window.EarlySocket = WebSocket)');
  const run = (page: Page) => appWith(++calls === 4 ? 'EarlySocket' : 'WebSocket').run(page);
  const options = { ...appWith('WebSocket'), tape, run, faults: ['duplicate' as const], runs: 2 };
  await expect(tap.search(options)).rejects.toThrow('WS /api/chat went to the network');
});

test('a read that cannot serve as an oracle is a set-up error', async ({ tap, page }) => {
  const options = campaign(page, WHOLE);
  await expect(tap.search({ ...options, read: () => 'same' })).rejects.toThrow('"same" with the stream and without it');
  const stamped = campaign(page, `show(Math.random() + await (await fetch('/api/chat')).text())`);
  await expect(tap.search(stamped)).rejects.toThrow('Two runs of the same stream gave different results');
  await expect(tap.search({ ...options, run: () => Promise.reject(new Error('no')) })).rejects.toThrow(
    '`run` threw: no',
  );
  await expect(tap.search({ ...options, tape: undefined })).rejects.toThrow('needs a "tape", or a "url"');
  await expect(tap.search({ ...options, faults: ['rechunck' as 'rechunk'] })).rejects.toThrow(
    'Did you mean "rechunk"?',
  );
});

test('a run that is slow once is not blamed', async ({ tap, page }) => {
  const options = campaign(page, WHOLE);
  let calls = 0;
  const run = (page: Page) => options.run(page).then(() => sleep(++calls === 4 ? 1500 : 0));
  expect(await tap.search({ ...options, run, runs: 2 })).toMatchObject({ runs: 2, counterexample: null });
});

test('callbacks may wait for the stream themselves', async ({ tap, page }) => {
  const options = campaign(page, `${DECODES_ALONE} document.body.id = text.includes('twö') ? 'done' : ''`);
  const { counterexample } = await tap.search({
    ...options,
    async run(page) {
      await page.evaluate(() => (document.body.id = ''));
      await options.run(page);
      await page.locator('#done').waitFor();
    },
    read: (page) => page.locator('#done').textContent({ timeout: 700 }),
    shrinkBudgetMs: 0,
  });
  expect(counterexample!.failure.check).toBe('sameResult');
});

test('a page that is busy after all events came in one chunk is not blamed', async ({ tap, page }) => {
  const app = `let chunks = 0; ${EACH_CHUNK('show(text += new TextDecoder().decode(chunk)); chunks++')}
    if (chunks === 1) for (const until = Date.now() + 1200; Date.now() < until; );`;
  const result = await tap.search({ ...campaign(page, app), tape: LINES, runs: JOINED_RUN });
  expect(result).toMatchObject({ runs: JOINED_RUN, counterexample: null });
});

test('a `run` that waits for a state which a fast delivery skips is not blamed', async ({ tap, page }) => {
  const app = `window.chunks = 0; ${EACH_CHUNK('show(text += new TextDecoder().decode(chunk)); chunks++')}`;
  const options = { ...campaign(page, app), tape: LINES, runs: JOINED_RUN };
  let failures = 0;
  async function run(page: Page) {
    await options.run(page);
    await page.waitForFunction(`document.body.textContent === 'a\\nb\\n'`);
    if (await page.evaluate('chunks === 1')) throw new Error(`No Stop button (${++failures})`);
  }
  expect((await tap.search({ ...options, run })).counterexample).toBeNull();
  expect(failures).toBeGreaterThan(0);
});

test('a notice that a cut leaves for the next load is not blamed on the next plan', async ({ tap, page, site }) => {
  const app = `const notice = localStorage.notice ?? ''; localStorage.clear();
    try { show(notice + await (await fetch('/api/chat')).text()) } catch { show(localStorage.notice = 'Interrupted') }`;
  const options = campaign(page, app);
  const kinds: string[] = [];
  const result = await tap.search({
    ...options,
    run: (page) => page.goto(site.url).then(() => options.run(page)),
    tape: LINES,
    faults: ['rechunk', 'cut'],
    invariants: { notes: (_, fired) => void kinds.push(fired.some(({ kind }) => kind === 'cut') ? 'cut' : 'whole') },
    runs: 7,
  });
  expect(result.counterexample).toBeNull();
  expect(kinds.join()).toContain('cut,whole');
});

test("the last run's document does not take the stream of the next", async ({ tap, page, site }) => {
  const app = `let text = ''; const source = new EventSource('/api/chat');
    source.onmessage = ({ data }) => show(text += data);
    window.reconnect = () => new Promise((done) => (new EventSource('/api/chat').onerror = done));`;
  const options = campaign(page, app);
  const result = await tap.search({
    ...options,
    async run(page) {
      await page.evaluate('window.reconnect?.()');
      await page.goto(site.url);
      await options.run(page);
    },
    faults: ['drop'],
    invariants: { losesOne: (text, fired) => text.length > 0 && (text === 'onetwöthree') === (fired.length === 0) },
    runs: 2,
  });
  expect(result).toMatchObject({ runs: 2, steps: 2, counterexample: null });
});

test('a retry is part of the run when the tape has two requests', async ({ tap, page }) => {
  const app = `await (await fetch('/api/start')).text();
    const ask = async () => { try { ${WHOLE} } catch { show('failed'); setTimeout(ask, 150) } }; await ask()`;
  const tape = { streams: [...tapeOf([], { url: '/api/start' }).streams, ...tapeOf(EVENTS).streams] };
  const seen = new Set<string>();
  const invariants = { notes: (text: string) => void seen.add(text) };
  await tap.search({ ...campaign(page, app), tape, faults: ['cut'], invariants, runs: 1 });
  expect(seen).toEqual(new Set([EVENTS.join('')]));
});

test('a live tape waits for a server that thinks', async ({ page, site }) => {
  site.routes['/api/start'] = streaming(['{}'], 0);
  site.routes['/api/chat'] = async (_, response) => {
    response.writeHead(200, SSE).write(EVENTS[0]);
    response.end(await sleep(3300, EVENTS[1]));
  };
  const options = { ...campaign(page, `await fetch('/api/start'); ${WHOLE}`), url: '**/api/*' };
  expect(await recordRealRun(page, options)).toMatch(/twö.*\n.*"end":"(complete|closed)"/);
});
