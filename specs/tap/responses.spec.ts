import { expect } from 'playwright-faults';
import { tapeOf, test } from './support.js';

const TAPE = { streams: [...tapeOf(['a', 'b', 'c']).streams, ...tapeOf(['1', '2']).streams] };
const ASK = `window.got = ''; window.ask = () => { const asking = new AbortController();
  fetch('/api/chat', asking).then(async ({ body }) => { for await (const text of body.pipeThrough(new TextDecoderStream())) got += text }).catch(() => {});
  return asking }; window.first = ask()`;

test.beforeEach(({ page, site }) => page.goto(site.url));

test('each response is stepped alone, and tells whether the page hung up', async ({ tap, page }) => {
  const replay = await tap.replay(page, TAPE, { speed: 'manual' });
  await page.evaluate(ASK);
  const first = await replay.response(0);
  await page.evaluate('void ask()');
  const second = await replay.response(1);
  for (const response of [second, first, first]) expect(await response.next()).toBe(true);
  await expect.poll(() => page.evaluate('got')).toBe('1ab');
  await expect(second.done({ timeoutMs: 50 })).rejects.toThrow('The stream has chunks left');
  expect([await second.next(5), await second.next()]).toEqual([true, false]);
  await second.done();
  expect([await first.aborted({ timeoutMs: 50 }), await second.aborted()]).toEqual([false, false]);

  await page.evaluate('first.abort()');
  expect([await first.aborted(), await first.next()]).toEqual([true, false]);
  await replay.done();
  expect(await page.evaluate('got')).toBe('1ab2');
  await expect(replay.response(2, { timeoutMs: 50 })).rejects.toThrow(
    'Only 2 requests came, so there is no response 2',
  );
});

test('a response that we reset was not aborted, and a fault can name a later response', async ({ tap, page }) => {
  const replay = await tap.replay(page, tapeOf(['a', 'b']), { faults: [{ kind: 'stall', at: { byte: 1 }, nth: 1 }] });
  await page.evaluate(ASK);
  await replay.done();
  await page.evaluate('void ask()');
  const second = await replay.response(1);
  await second.done();
  await expect.poll(() => page.evaluate('got')).toBe('aba');
  await replay.stop();
  expect(await second.aborted()).toBe(false);
});

test('an argument that a method does not know is an error', async ({ tap, page }) => {
  const [replay, server, recording]: any[] = [
    await tap.replay(page, TAPE, { speed: 'manual' }),
    await tap.serve(TAPE),
    await tap.record(page),
  ];
  await expect(replay.next(2, { stream: 1 })).rejects.toThrow(/also got \{ stream: 1 \}.*replay\.response\(index\)/);
  await expect(replay.done({ stream: 1 })).rejects.toThrow('done has no option "stream"');
  await expect(replay.response(0, { timeout: 1 })).rejects.toThrow('Did you mean "timeoutMs"?');
  await expect(replay.stop({ force: true })).rejects.toThrow('stop() takes nothing');
  await expect(server.close(true)).rejects.toThrow('close() takes nothing');
  await expect(recording.tape({}, {})).rejects.toThrow('tape() takes one object of options');
});
