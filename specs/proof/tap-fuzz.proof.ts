import { tapeFromBody } from 'playwright-faults/tape';
import { ask, shown, test } from '../../examples/chat/chat.js';
import { seconds } from '../../src/base/words.js';
import { timedSearch } from '../support/timed-search.js';
import { onBothBuilds } from './builds/index.js';
import { gate, median } from './gate.js';

const SEEDS = [1, 2, 3];
const CHAT = { url: '**/api/chat', run: ask, read: shown };
const invariants = { stopsThinking: ({ status }: { status: string | null }) => status !== 'Thinking…' };
const MISTAKES = {
  'decode-each-chunk': {},
  'one-event-per-chunk': {},
  'spin-for-ever': { faults: ['rechunk', 'cut', 'truncate'] as const, invariants },
};

for (const [mistake, options] of Object.entries(MISTAKES)) {
  test(`the example's mistake ${mistake}`, async ({ page, tap }) => {
    const results = [];
    for (const seed of SEEDS) {
      await page.goto(`/?mistake=${mistake}`);
      results.push(await timedSearch(tap, { ...CHAT, ...options, page, seed }));
    }
    const slowest = Math.max(...results.map(({ firstMs }) => firstMs));
    const steps = Math.max(...results.map(({ counterexample }) => counterexample?.plan.steps.length ?? Infinity));
    const minimized = median(results.map(({ totalMs }) => totalMs));
    await gate({
      name: `the example's mistake ${mistake}`,
      target: 'found within 10 s, and shrunk to 1 step',
      measured: `${seconds(slowest)} at most on ${SEEDS.length} seeds; ${steps} step after ${seconds(minimized)}`,
      passed: slowest <= 10_000 && steps === 1,
    });
  });
}

test('the correct parser', async ({ page, tap }) => {
  await page.goto('/');
  const { runs, steps, counterexample } = await tap.search({
    ...CHAT,
    page,
    faults: ['rechunk', 'lineEndings'],
    invariants,
    seed: 1,
    runs: 500,
  });
  await gate({
    name: "the example's correct parser",
    target: 'passes 500 runs',
    measured: `${counterexample ? 'failed' : 'passed'} ${runs} runs with ${steps} faults`,
    passed: runs === 500 && !counterexample,
  });
});

for (const app of ['plain-page', 'ai-chat']) {
  test(`a long tape on ${app}, beside the release`, async () => {
    const { release, current } = onBothBuilds({ app, seed: 1, budgetMs: 20_000 });
    const [before, now] = [release, current].map(({ runs, totalMs }) => (1000 * runs) / totalMs);
    await gate({
      name: `${app}: runs a second on a tape of 1,000 events, in a campaign of 20 s`,
      target: "at least 5 times the release's",
      measured: `${(now / before).toFixed(1)} times: ${now.toFixed(2)} against ${before.toFixed(2)}`,
      passed: now >= 5 * before && !release.counterexample && !current.counterexample,
    });
  });
}

test('runs a second', async ({ page, tap }) => {
  // The size of an event as OpenAI's API sends them, and the worst case of tiny ones.
  for (const eventBytes of [256, 32]) {
    const event = `data: ${JSON.stringify({ text: 'thé ', id: 'x'.repeat(eventBytes - 32) })}\n\n`;
    const tape = tapeFromBody(`${event.repeat(4096 / eventBytes)}data: [DONE]\n\n`);
    await page.goto('/');
    const { runs } = await tap.search({ ...CHAT, page, tape, seed: 1, budgetMs: 10_000 });
    await gate({
      name: `tap.fuzz on a 4 KB stream of ${4096 / eventBytes} events, with no navigation`,
      target: 'at least 8 runs a second',
      measured: `${(runs / 10).toFixed(1)} runs a second`,
      passed: runs >= 80,
    });
  }
});
