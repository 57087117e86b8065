import { expect } from 'playwright-faults';
import { TapDriver } from '../../dist/src/tap/fuzz/driver.js';
import { type Shown, WORDS, chat, sse } from './chat-page.js';
import { tapeOf, test } from './support.js';

test.use({ campaign: { seed: 1, runs: 4, shrinkBudgetMs: 0 } });

const RENDERS_BOLD = `app.draw = () => ($('log').textContent = app.chats.a.replace(/\\*\\*(.*)\\*\\*/, '$1'));`;
const always = { noRawMarkdown: ({ text }: Shown) => !text.includes('**') };
const numbered = (length: number) => Array.from({ length }, (_, index) => `é${index} `);

test('`always` sees each state, also behind a throttle and in plain text', async ({ tap, site }) => {
  const seen: (string | undefined)[][] = [];
  const throttled = `const { draw } = app; let timer; app.draw = () => (timer ??= setTimeout(() => ((timer = undefined), draw()), 40))`;
  const notes = (now: Shown, before?: Shown) => void seen.push([before?.text, now.text]);
  await tap.search({ ...chat(site, throttled), faults: [], always: { notes }, runs: 1 });
  const texts = WORDS.map((_, index) => WORDS.slice(0, index + 1).join(''));
  expect(seen.slice(0, 5)).toEqual(texts.map((text, index) => [texts[index - 1], text]));

  const plain = `${RENDERS_BOLD} app.receive = async (chat, { body }) => { for await (const text of body.pipeThrough(new TextDecoderStream())) app.add(chat, text) }`;
  const tape = tapeOf(WORDS, { headers: { 'content-type': 'text/plain' } });
  const { counterexample } = await tap.search({ ...chat(site, plain), tape, always, runs: 1 });
  expect(counterexample!.failure.check).toBe('always:noRawMarkdown');
});

test('`always` with a `read` that waits for the end is a set-up error', async ({ tap, site }) => {
  const options = chat(site, RENDERS_BOLD);
  const read = (page: any) =>
    page
      .getByText('ready')
      .waitFor()
      .then(() => options.read(page));
  await expect(tap.search({ ...options, read, always })).rejects.toThrow('`always` has nothing to check');
});

test('`always` sees each state from the first that a locator finds, beside a frame without scripts', async ({
  tap,
  site,
}) => {
  const options = chat(site, `document.body.insertAdjacentHTML('beforeend', '<iframe sandbox srcdoc=Ad></iframe>')`);
  const seen: string[] = [];
  const read = (page: any) => page.getByText('ferry').textContent();
  const notes = (now: string) => void seen.push(now);
  const result = await tap.search({ ...options, read, faults: [], always: { notes }, maxTaskMs: 2000, runs: 1 });
  expect(result.counterexample).toBeNull();
  expect(seen.slice(0, 4)).toEqual([2, 3, 4, 5].map((count) => WORDS.slice(0, count).join('')));
});

test('a page that any bulk breaks gets none, although its first run was too slow to do without', async ({
  context,
  site,
}) => {
  const chokes = `const { receive } = app;
    const slowly = new TransformStream({ transform(chunk, out) {
      for (const until = Date.now() + 50; Date.now() < until; );
      if (chunk.length > 100) throw (app.chats.a = '', app.draw());
      out.enqueue(chunk) } });
    app.receive = (chat, { body }) => receive(chat, { body: body.pipeThrough(slowly) })`;
  const driver = new TapDriver({ ...chat(site, chokes), tape: tapeOf(sse(numbered(60))) } as any, context);
  await driver.rehearse().finally(() => driver.close());
  expect(driver['search']!.blank.bulk).toBeUndefined();
});

const DECODES_ALONE = `const { receive } = app; window.chunks = 0;
    const alone = new TransformStream({ transform: (chunk, out) => (chunks++, out.enqueue(new TextEncoder().encode(new TextDecoder().decode(chunk)))) });
    app.receive = (chat, { body }) => receive(chat, { body: body.pipeThrough(alone) })`;

test('a page that is slow for each event gets its deltas merged, and a split still shows', async ({
  tap,
  page,
  site,
}) => {
  const slow = `const { add } = app; window.events = 0;
    app.add = (...args) => { events++; add(...args); for (const until = Date.now() + 8; Date.now() < until; ); };
    ${DECODES_ALONE}`;
  const { counterexample } = await tap.search({
    ...chat(site, slow),
    page,
    tape: tapeOf(sse(numbered(2000))),
    runs: 1,
  });
  expect(counterexample).toMatchObject({ failure: { check: 'sameResult' }, plan: { bulk: { merges: true } } });
  expect(await page.evaluate('events')).toBeLessThan(300);
});

test('a long stream comes in bulk, and each of its events is still looked at in some run', async ({ tap, site }) => {
  const options = {
    ...chat(site, RENDERS_BOLD),
    tape: tapeOf(sse(numbered(400).toSpliced(150, 0, '**a ', 'b** '))),
    faults: [],
    always,
  };
  const { coverage } = await tap.search({ ...options, runs: 1 });
  expect(coverage.missing).toEqual([expect.stringMatching(/^events \d+ to 401 of stream 0 never came one at a time$/)]);
  const { counterexample } = await tap.search({ ...options, runs: 40 });
  expect(counterexample).toMatchObject({
    failure: { check: 'always:noRawMarkdown' },
    plan: { steps: [], bulk: { except: {} } },
  });
});

test('in a long stream a split still shows, with few chunks around it', async ({ tap, page, site }) => {
  const { counterexample } = await tap.search({
    ...chat(site, DECODES_ALONE),
    page,
    tape: tapeOf(sse(numbered(1000))),
    runs: 1,
  });
  expect(counterexample).toMatchObject({ failure: { check: 'sameResult' }, plan: { bulk: {} } });
  expect(await page.evaluate('chunks')).toBeLessThan(120);
});

test('a page that cannot take events in one chunk gets no bulk, and is blamed for a join', async ({ tap, site }) => {
  const firstOnly = `app.receive = async (chat, { body }) => { let rest = '';
    for await (const text of body.pipeThrough(new TextDecoderStream())) {
      const events = (rest + text).split('\\n\\n'); rest = events.pop(); if (events[0]) app.add(chat, JSON.parse(events[0].slice(5))) } }`;
  const { counterexample } = await tap.search({ ...chat(site, firstOnly), tape: tapeOf(sse(numbered(60))), runs: 10 });
  expect(counterexample!.plan).toEqual({
    steps: [{ kind: 'rechunk', stream: 0, at: { event: 0 }, until: { event: 60 } }],
  });
});

test('a task that blocks late in a long answer fails `responsive`, and our own bulk does not', async ({
  tap,
  site,
}) => {
  const blocks = (ms: string) =>
    `const { add } = app; app.add = (...args) => { add(...args); for (const until = Date.now() + (${ms}); Date.now() < until; ); }`;
  const options = { tape: tapeOf(sse(numbered(200))), faults: [], maxTaskMs: 300, runs: 1 };
  const slow = await tap.search({ ...chat(site, blocks(`args[1] === 'é198 ' ? 400 : 0`)), ...options });
  expect(slow.counterexample!.failure).toMatchObject({ check: 'responsive' });
  const even = await tap.search({ ...chat(site, blocks('3')), ...options });
  expect(even.counterexample).toBeNull();
  await expect(tap.search({ ...chat(site), maxTaskMs: 16 })).rejects.toThrow('maxTaskMs must be a number from 50 up');
});
