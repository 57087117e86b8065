import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { TIMED_OUT, within } from '../../dist/src/browser/callback.js';
import { WiredPage } from '../../dist/src/tap/fuzz/wired-page.js';
import { EACH_CHUNK, WHOLE, campaign } from './fuzz-support.js';
import { EVENTS, fetched, streaming, tapeOf, test } from './support.js';

test.use({ campaign: { seed: 1, runs: 1, shrinkBudgetMs: 0 } });
test.beforeEach(({ page, site }) => page.goto(site.url));

const CUT = { faults: ['cut' as const], graceMs: 50 };
const ASK = `(await fetch('/api/chat')).text()`;
const joined = (...tapes: ReturnType<typeof tapeOf>[]) => ({ streams: tapes.flatMap(({ streams }) => streams) });

test('a recorded error is nothing to fuzz, unless it is meant or an answer follows', async ({ tap, page, site }) => {
  site.routes['/api/chat'] = (_, response) => response.writeHead(302, { location: '/login' }).end();
  site.routes['/login'] = (_, response) => response.setHeader('content-type', 'text/html').end('<html>Sign in');
  const options = { ...campaign(page, WHOLE), graceMs: 50 };
  await expect(tap.search({ ...options, tape: undefined, url: '**/api/chat' })).rejects.toThrow('no answer to fuzz');

  const tape = tapeOf(['{"error":"slow down"}'], { status: 429 });
  await expect(tap.search({ ...options, tape })).rejects.toThrow(
    '/api/chat got the status 429: «{"error":"slow down"}»',
  );
  expect(await tap.search({ ...options, tape, expectError: true })).toMatchObject({ runs: 1, counterexample: null });
  const retries = { ...options, ...campaign(page, `await ${ASK}; ${WHOLE}`), tape: joined(tape, options.tape) };
  expect(await tap.search({ ...retries, graceMs: 50 })).toMatchObject({ runs: 1, counterexample: null });
  // The answer is on the tape, but this page stops at the error.
  await expect(tap.search({ ...options, tape: retries.tape })).rejects.toThrow('got the status 429');
});

test('a page that a fault takes away fails, whether or not `read` minds', async ({ tap, page }) => {
  const app = `document.body.innerHTML = '<main><p></p></main>';
    try { document.querySelector('p').append(await ${ASK}) } catch { show('') }`;
  const options = { ...campaign(page, app), ...CUT };
  const read = (page: Page) => page.evaluate(() => document.querySelector('p')!.textContent);
  const unreadable = await tap.search({ ...options, read, shrinkBudgetMs: 1000 });
  expect(unreadable.counterexample).toMatchObject({
    failure: { check: 'readable' },
    plan: { steps: [{ kind: 'cut', at: { event: 0 } }] },
  });
  const hides = campaign(page, app.replace("show('')", "document.querySelector('main').hidden = true"));
  expect((await tap.search({ ...hides, ...CUT })).counterexample!.failure.check).toBe('notBlank');
});

test('a page that blocks while its stream is recorded does not cut the tape short', async ({ tap, page, site }) => {
  site.routes['/api/chat'] = (_, response) => {
    response.setHeader('content-type', 'text/event-stream').write('data: one\n\n');
    setTimeout(() => response.write('data: two\n\n'), 300);
  };
  // Only in the real run, and for longer than the silence that ends a recording.
  const app = `window.source?.close();
    (window.source = new EventSource('/api/chat')).onmessage = ({ data }) => {
      show(data);
      setTimeout(() => { for (window.until ??= performance.now() + 3600; performance.now() < until; ); }, 50);
    }`;
  const shown = new Set<string>();
  const invariants = { noted: (text: string) => void shown.add(text) };
  await tap.search({ ...campaign(page, app), tape: undefined, url: '**/api/chat', faults: ['rechunk'], invariants });
  expect([...shown]).toEqual(['two']);
});

test('a page that is caught in a loop is freed for the next run', async ({ page }) => {
  const options = campaign(page, WHOLE);
  const wired = new WiredPage(page, options.tape, 'the tape', options, {});
  await wired.open();
  await page.evaluate('void setTimeout(() => { for (;;); })');
  await expect.poll(() => within(50, page.evaluate('0'))).toBe(TIMED_OUT);
  await wired.thaw();
  expect(await page.evaluate('1 + 1')).toBe(2);
  await wired.close();
});

test('bounded retries and polling are no endless loop', async ({ tap, page }) => {
  const app = `try { ${WHOLE} } catch { for (let n = 0; n < 8; n++) { ${WHOLE}; await new Promise((go) => setTimeout(go)) } }`;
  const retried = await tap.search({ ...campaign(page, app), ...CUT, tape: tapeOf(['a\n']) });
  expect(retried).toMatchObject({ runs: 1, counterexample: null });

  const polling = `const ask = async () => { try { ${WHOLE} } catch {} };
    setInterval(ask, 30); await ask()`;
  const { run, ...options } = { ...campaign(page, polling), ...CUT };
  const polled = await tap.search({ ...options, run: (page) => page.reload().then(() => run(page)) });
  expect(polled).toMatchObject({ runs: 1, counterexample: null });
});

test('endless retries fail at an endpoint off the tape too, and after a 404 of ours', async ({ tap, page, site }) => {
  site.routes['/api/resume'] = (_, response) => response.writeHead(503).end();
  const app = `try { ${WHOLE} } catch { for (;;) await fetch('/api/resume') }`;
  const options = { ...campaign(page, app), ...CUT };
  expect((await tap.search(options)).counterexample!.failure).toEqual({
    check: 'settles',
    message: 'The page asks for GET /api/resume again and again.',
    actions: [],
    faults: ['cut'],
  });
  await page.reload();
  const tape = joined(tapeOf([], { url: '/api/start' }), options.tape);
  expect((await tap.search({ ...options, tape, url: '**/api/*' })).counterexample).toMatchObject({
    failure: { check: 'settles', message: 'The page asks for the stream again and again.' },
    reproduced: { failed: 1, of: 1 },
  });
});

test('a `run` that a split keeps from finishing is a finding', async ({ tap, page }) => {
  const app = `window.isStuck = false; const decoder = new TextDecoder(); ${EACH_CHUNK(`
    isStuck ||= chunk.at(-1) > 127; show(text += decoder.decode(chunk, { stream: true }))`)}`;
  const options = campaign(page, app);
  async function run(page: Page) {
    await options.run(page);
    await page.waitForFunction(`document.body.textContent.includes('three')`);
    if (await page.evaluate('isStuck')) throw new Error('Send stays disabled');
  }
  const { counterexample } = await tap.search({ ...options, run, graceMs: 50 });
  expect(counterexample!.failure.check).toBe('runFinishes');
});

test('a fault whose every run is inconclusive fails a campaign whose other runs pass', async ({ tap, page }) => {
  const app = `try { ${WHOLE} } catch { show((await fetch('/api/resume')).ok ? 'resumed' : 'failed') }`;
  const tape = joined(tapeOf([], { url: '/api/start' }), tapeOf(EVENTS));
  const invariants = { recovers: (text: string) => text !== 'failed' };
  const options = { ...campaign(page, app), tape, url: '**/api/*', invariants, runs: 2, graceMs: 50 };
  await expect(tap.search({ ...options, faults: ['cut', 'drop'] })).rejects.toThrow(
    /every run with cut was inconclusive: .*\/api\/resume/,
  );
});

test('a request that nearly fits a stream is never passed on in silence', async ({ tap, page, site, warnings }) => {
  site.routes['/api/resume/list'] = (_, response) => response.setHeader('content-type', 'application/json').end('[]');
  const tape = joined(tapeOf(EVENTS), tapeOf(EVENTS, { url: '/api/resume/one' }), tapeOf(EVENTS, { url: '/c/1/live' }));
  const asking = (path: string) => ({ ...campaign(page, `await fetch('${path}'); ${WHOLE}`), tape, graceMs: 50 });
  const complaint = 'GET /api/resume/two went to the network, though it nearly fits * /api/resume/one';
  await expect(tap.search(asking('/api/resume/two'))).rejects.toThrow(complaint);
  expect((await tap.search(asking('/api/resume/list'))).counterexample).toBeNull();

  const replay = await tap.replay(page, tape, { speed: Infinity });
  site.requests.length = 0;
  for (const path of ['/api/chat', '/api/resume/two', '/api/other']) await fetched(page, path);
  await expect(replay.done()).rejects.toThrow(complaint);
  expect((await fetched(page, '/c/brave-fox/live')).status).toBe(404);
  expect(site.requests).toEqual(['GET /api/resume/two', 'GET /api/other']);
  await replay.stop();
  expect(warnings.join('\n')).toContain(complaint);

  // With no done(), it takes a real stream to fail.
  site.routes['/api/resume/two'] = streaming(EVENTS, 0);
  const unawaited = await tap.replay(page, tape, { speed: Infinity });
  await fetched(page, '/api/resume/two');
  await expect(unawaited.stop()).rejects.toThrow(complaint);
});
