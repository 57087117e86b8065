import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { TapDriver } from '../../dist/src/tap/fuzz/driver.js';
import { type Shown, WORDS, chat, click, sse, stop } from './chat-page.js';
import { tapeOf, test } from './support.js';

test.use({ campaign: { seed: 1, runs: 6, shrinkBudgetMs: 0 } });

const WHOLE = WORDS.join('');
const otherChat = { run: click('other'), sameResult: true };
const stopMeansStop = (now: Shown, before?: Shown) => !(before?.status === 'stopped' && now.status === 'stopped');

test('an action runs at each key place, with all before it taken in and nothing after', async ({ tap, site }) => {
  const events = sse(['a', 'b', 'tool-call ', 'c', 'd', 'e', 'f', 'g']);
  const options = chat(site, `const { add } = app; app.add = (...args) => requestAnimationFrame(() => add(...args))`);
  const seen: string[] = [];
  const look = async (page: Page) => seen.push((await options.read(page)).text);
  const result = await tap.search({ ...options, tape: tapeOf(events), faults: [], actions: { look }, runs: 7 });
  const [call, all] = ['abtool-call ', 'abtool-call cdefg'];
  expect(seen).toEqual([`${call}c`, '', 'a', call, all.slice(0, -1), all, `${call}c`, `${call}c`]);
  expect(result).toMatchObject({ actions: 8, coverage: { complete: true, actions: { look: 8 } } });
});

test('an answer that lands in the wrong chat fails sameResult, and shrinks to that action', async ({ tap, site }) => {
  const options = chat(site, `const { add } = app; app.add = (_, word) => add(app.open, word)`);
  const { counterexample } = await tap.search({ ...options, actions: { otherChat }, shrinkBudgetMs: 20_000 });
  expect(counterexample).toMatchObject({
    failure: { check: 'sameResult', actions: ['otherChat'], faults: [] },
    plan: { steps: [{ kind: 'action', name: 'otherChat', at: { event: 0 } }] },
    reproduced: { failed: 5, of: 5 },
  });
});

test('a correct page passes with actions, faults and rules mixed', async ({ tap, site }) => {
  const { counterexample, coverage } = await tap.search({
    ...chat(site),
    faults: ['rechunk', 'cut', 'hide'],
    actions: { stop, otherChat, again: click('send') },
    always: { stopMeansStop: (now, before) => stopMeansStop(now, before) || now.text === '' },
    invariants: { isPartOfAnswer: ({ text }) => WHOLE.startsWith(text) },
    runs: 45,
  });
  expect(counterexample).toBeNull();
  expect(coverage.missing).toEqual([]);
});

test('text that goes on after Stop fails `always`, whether it is read on or typed on', async ({ tap, site }) => {
  const typesOn = `const { add } = app; app.add = (...args) => setTimeout(add, 200, ...args)`;
  for (const change of [`app.stop = () => app.setStatus('stopped')`, typesOn]) {
    const { counterexample } = await tap.search({
      ...chat(site, change),
      actions: { stop },
      always: { stopMeansStop },
    });
    expect(counterexample!.failure).toMatchObject({ check: 'always:stopMeansStop', actions: ['stop'] });
  }
});

test('two answers that are open together come by turns', async ({ tap, site }) => {
  const options = chat(site, `$('send').onclick = () => ((app.asking = undefined), app.send())`);
  let last = '';
  const invariants = { isOneAnswer: ({ text }: Shown) => (last = text) === WHOLE };
  const { counterexample } = await tap.search({ ...options, actions: { again: click('send') }, invariants });
  expect(counterexample!.failure.check).toBe('invariant:isOneAnswer');
  expect(last).toBe('The leaves** **ferry at leaves** nine.at nine.');
});

test('a second action at one place runs although the first has ended the response', async ({ tap, site }) => {
  const options = chat(
    site,
    `$('send').onclick = () => app.send().then(() => app.wasStopped && app.setStatus('stuck'));
    $('stop').onclick = () => (app.stop(), setTimeout(() => (app.wasStopped = true), 20))`,
  );
  const invariants = { ends: ({ status }: Shown) => status !== 'stuck' };
  const { counterexample } = await tap.search({
    ...options,
    faults: [],
    actions: { stop, again: click('send') },
    invariants,
    runs: 20,
  });
  expect(counterexample!.plan.steps).toMatchObject([{ name: 'stop' }, { name: 'again' }]);
});

test('an action that cannot run is no failure, and the coverage says so', async ({ tap, site }) => {
  const never = { when: () => false, run: click('stop') };
  const { counterexample, coverage } = await tap.search({ ...chat(site), actions: { never }, runs: 2 });
  expect(counterexample).toBeNull();
  expect(coverage.missing).toEqual(
    expect.arrayContaining([
      'never never ran',
      expect.stringMatching(/^never was not tried before the first byte, .* or right after never$/),
    ]),
  );
  const typo = () => Promise.reject(new Error('no such button'));
  await expect(tap.search({ ...chat(site), faults: [], actions: { typo }, runs: 20 })).rejects.toThrow(
    /The action "typo" threw: no such button[^]*each of the 9 places/,
  );
});

test('a click that finds nothing gives up soon, and does not strike in a later run', async ({ tap, site }) => {
  const options = chat(site);
  let calls = 0;
  // The first time, it waits for what only the end brings.
  const clickReady = (page: Page) =>
    ++calls === 1
      ? page
          .getByText('ready')
          .click()
          .then(() => calls++)
      : undefined;
  const result = await tap.search({ ...options, faults: [], actions: { clickReady }, runs: 2 });
  expect([result.counterexample, result.actions, calls]).toEqual([null, 1, 2]);
});

test('sameResult says what to do about an action that cannot follow the end', async ({ tap, site }) => {
  const run = (page: Page) => page.locator('#stop').click({ timeout: 200 });
  await expect(tap.search({ ...chat(site), actions: { stop: { run, sameResult: true } } })).rejects.toThrow(
    'If it can only be done in mid-stream, give it a `when`',
  );
});

test('two actions that cannot follow each other are no set-up error', async ({ context, site }) => {
  const once = { sameResult: true, run: (page: Page) => page.evaluate(`$('other').remove()`) };
  const driver = new TapDriver({ ...chat(site), actions: { once } } as any, context);
  const steps = [1, 2].map((event) => ({ kind: 'action', name: 'once', stream: 0, at: { event } }));
  const outcome = await driver.run({ steps } as any, { purpose: 'search' }).finally(() => driver.close());
  expect(outcome).toMatchObject({ verdict: 'inconclusive', actions: 1 });
});

test('an action that outlives its run is a set-up error, and no pass', async ({ tap, site }) => {
  const remembers = `app.open = sessionStorage.open ?? 'a'; $('other').addEventListener('click', () => (sessionStorage.open = 'b'))`;
  await expect(tap.search({ ...chat(site, remembers), faults: [], actions: { otherChat } })).rejects.toThrow(
    'what it does outlives a run',
  );
});

test('a history that the server lacks is no reference', async ({ tap, site }) => {
  site.routes['/api/history'] = (_, response) => response.end('');
  const loads = `const load = async () => { const text = await (await fetch('/api/history')).text();
      if ($('status').textContent !== 'busy') (app.chats.a = text), app.draw() };
    const loaded = load();
    $('send').onclick = () => loaded.then(() => app.send());
    $('other').onclick = load`;
  const actions = { awayAndBack: otherChat };
  await expect(tap.fuzz({ ...chat(site, loads), faults: [], actions, runs: 2 })).rejects.toThrow(
    '"awayAndBack" made the page ask for GET /api/history',
  );
});

test('no action comes before `run` has ended, or in a hidden tab', async ({ context, site }) => {
  const options = chat(site);
  const seen: unknown[] = [];
  const look = async (page: Page) => seen.push(await page.evaluate(`[document.hidden, app.chats.a]`));
  const run = (page: Page) => options.run(page).then(() => page.waitForFunction('app.chats.a'));
  const driver = new TapDriver({ ...options, run, actions: { look } } as any, context);
  const steps = [
    { kind: 'action', name: 'look', stream: 0, at: { event: 0 } },
    { kind: 'hide', stream: 0, at: { event: 2 }, until: { event: 4 } },
    { kind: 'action', name: 'look', stream: 0, at: { event: 3 } },
  ];
  await driver.run({ steps } as any, { purpose: 'search' }).finally(() => driver.close());
  expect(seen).toEqual([[false, WORDS.slice(0, 3).join('')]]);
});

test('Stop inside `run` is a set-up error that names `actions`, and waiting for Stop works', async ({ tap, site }) => {
  const options = chat(site);
  const then = (more: (page: Page) => unknown) => (page: Page) => options.run(page).then(() => more(page));
  const stopsLater = then((page) =>
    page
      .getByText('The')
      .waitFor()
      .then(() => page.locator('#stop').click()),
  );
  await expect(tap.search({ ...options, run: stopsLater })).rejects.toThrow(
    'move what the user does in mid-stream to `actions`',
  );
  const waits = await tap.search({ ...options, run: then((page) => page.locator('#stop').waitFor()), runs: 2 });
  expect(waits.counterexample).toBeNull();
});

test('an action shows in the trace and in the script, which fails as the campaign did', async ({
  tap,
  page,
  context,
  site,
}) => {
  const options = {
    ...chat(site, `app.stop = () => app.setStatus('stopped')`),
    actions: { stop },
    always: { stopMeansStop },
  };
  const plan = { steps: [{ kind: 'action', name: 'stop', stream: 0, at: { event: 2 } }] } as any;
  const driver = new TapDriver(options as any, context);
  const { trace, detail }: any = await driver.run(plan, { purpose: 'confirm' }).finally(() => driver.close());
  expect(detail).toMatch(
    /^After the chunk «data: "leaves\*\* "\\n\\n», the page showed: .*leaves.*\nand before that: .*ferry ', status: 'stopped'/,
  );
  const lines = trace
    .trim()
    .split('\n')
    .map((line: string) => JSON.parse(line));
  expect(lines.filter(({ type }: any) => type === 'action').map(({ text }: any) => text)).toEqual(['run', 'stop']);
  expect(() => driver.revive({ steps: [{ ...plan.steps[0], name: 'gone' }] }, 'a.json')).toThrow(
    'a.json has the action "gone"',
  );

  const body = driver.script(plan)!.split('\n').slice(1, -1).join('\n');
  const AsyncFunction = (async () => {}).constructor as any;
  await new AsyncFunction('page', 'tap', 'tape', 'run', 'actions', body)(
    page,
    tap,
    options.tape,
    options.run,
    options.actions,
  );
  await expect.poll(() => options.read(page)).toEqual({ text: WHOLE, status: 'stopped' });
});
