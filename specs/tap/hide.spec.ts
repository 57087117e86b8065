import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { WORDS, chat } from './chat-page.js';
import { test } from './support.js';

test.use({ campaign: { seed: 1, runs: 4, shrinkBudgetMs: 0 } });

const faults = ['hide' as const];
const onShown = (script: string) =>
  `document.addEventListener('visibilitychange', async () => { if (!document.hidden) { ${script} } });`;

test('a page that asks again when it is shown doubles its text, with the default faults', async ({ tap, site }) => {
  const asksAgain = onShown(`app.receive('a', await fetch('/api/chat'))`);
  const { counterexample } = await tap.search({ ...chat(site, asksAgain), runs: 12 });
  expect(counterexample).toMatchObject({
    failure: {
      check: 'sameResult',
      faults: ['hide'],
      message: 'The page shows something else when its tab is hidden in mid-stream.',
    },
  });
});

test('a hidden tab draws its frames only once it is shown', async ({ tap, site }) => {
  const perFrame = `const { add } = app; app.add = (...args) => requestAnimationFrame(() => add(...args));`;
  expect((await tap.search({ ...chat(site, perFrame), faults })).counterexample).toBeNull();
  // This page gives its last frames 100 ms to come.
  const dropsLateFrames = `${perFrame} const { setStatus } = app;
    app.setStatus = (status) => (setStatus(status), status === 'ready' && setTimeout(() => (app.draw = () => {}), 100))`;
  // On a busy machine, a run may show the tab before the page has seen the end.
  const { counterexample } = await tap.search({ ...chat(site, dropsLateFrames), faults, runs: 30 });
  expect(counterexample!.failure.faults).toEqual(['hide']);
});

test('a page is not blamed for what a tape cannot answer', async ({ tap, site }) => {
  site.routes['/api/history'] = (_, response) => response.end('');
  const loadsHistory = onShown(`app.chats.a = await (await fetch('/api/history')).text(); app.draw()`);
  const resumes = onShown(
    `if (app.asking.signal.aborted) app.receive('a', await fetch('/api/chat?after=' + app.chats.a.length))`,
  );
  const hangsUp = `document.addEventListener('visibilitychange', () => document.hidden && $('status').textContent === 'busy' && app.asking.abort());`;
  const queries = loadsHistory.replace(`history')`, `history', { method: 'POST', body: '{"query":"{ chat }"}' })`);
  // After the end, this page leaves its answer alone.
  const fillsUp = onShown(
    `const text = await (await fetch('/api/history')).text(); if (text) (app.chats.a = text), app.draw()`,
  );
  // With no answer, this gives nothing.
  const read = (page: Page) => page.getByText('ferry').innerText();
  const pages = [loadsHistory, hangsUp + resumes, queries, hangsUp + fillsUp].map((change) => () => chat(site, change));
  for (const [index, options] of [...pages, () => ({ ...chat(site, loadsHistory), read })].entries()) {
    // The fifth plan hides the tab, and the seventh would do so again. One page also goes on to the random plans.
    const runs = index === 0 ? 12 : 7;
    const { counterexample, coverage } = await tap.search<unknown>({ ...options(), runs });
    expect([counterexample, coverage.faults.hide]).toEqual([null, 1]);
  }
});

test('a scripted replay hides the tab and acts at their places', async ({ tap, page, site }) => {
  const { tape, run, read } = chat(
    site,
    `window.seen = []; document.onvisibilitychange = () => seen.push([document.visibilityState, app.chats.a])`,
  );
  const texts: string[] = [];
  const replay = await tap.replay(page, tape, {
    faults: [
      { kind: 'hide', at: { event: 1 }, until: { event: 2 } },
      { kind: 'action', afterEnd: true, run: async () => texts.push((await read(page)).status) },
      { kind: 'action', run: async () => texts.push((await read(page)).text) },
      { kind: 'action', at: { event: 4 }, run: () => Promise.reject(new Error('mine')) },
    ],
  });
  await run(page);
  await expect(replay.done()).rejects.toThrow('mine');
  await replay.done();
  expect(texts).toEqual(['', 'ready']);
  expect(await page.evaluate('seen')).toEqual([
    ['hidden', WORDS[0]],
    ['visible', WORDS[0] + WORDS[1]],
  ]);
  await expect(tap.serve(tape, { faults: [{ kind: 'hide' }] })).rejects.toThrow(
    'only tap.replay and tap.fuzz can carry out',
  );
});
