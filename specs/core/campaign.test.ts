import { expect, test } from '@playwright/test';
import { test as ours } from 'playwright-faults';
import { TimeKeeper } from '../../fixtures/time-keeper.js';
import { urlMatcher } from '../../src/base/url-pattern.js';
import { searchPlans } from '../../src/search/campaign.js';
import { defaultSeed, resolveSettings } from '../../src/search/settings.js';
import { toyDriver } from '../support/toy-driver.mjs';

const WHOLE = { index: 0, of: 1 };
const search = (driver: any, campaign: object, part = WHOLE) =>
  searchPlans(driver, resolveSettings(campaign, {}, 1, {}), part, () => {});

async function plansOf(campaign: object, part = WHOLE) {
  const driver = toyDriver({ judge: () => false });
  await search(driver, campaign, part);
  return driver.history.map(({ plan }) => plan.steps.join(''));
}

test('the environment wins over the call, and the call over use', () => {
  expect(resolveSettings({}, {}, 9, {})).toMatchObject({
    seed: 9,
    runs: Infinity,
    budgetMs: undefined,
    maxFindings: 1,
  });
  expect(resolveSettings({ maxFindings: 2 }, {}, 9, { FAULTS_MAX_FINDINGS: '3' }).maxFindings).toBe(3);
  expect(resolveSettings({ seed: 2 }, { seed: 1, shrinkBudgetMs: 0 }, 9, {})).toMatchObject({
    seed: 2,
    shrinkBudgetMs: 0,
  });
  expect(resolveSettings({ seed: 2 }, {}, 9, { FAULTS_SEED: '0' }).seed).toBe(0);
});

test('runs and budgetMs come together from the highest level that sets either', () => {
  expect(resolveSettings({ runs: 5 }, { budgetMs: 100 }, 1, {})).toMatchObject({ runs: 5, budgetMs: Infinity });
  expect(resolveSettings({ runs: 5 }, {}, 1, { FAULTS_BUDGET_MS: '70' })).toMatchObject({
    runs: Infinity,
    budgetMs: 70,
  });
  expect(resolveSettings({}, { runs: 3, budgetMs: 100 }, 1, { FAULTS_RUNS: '' })).toMatchObject({
    runs: 3,
    budgetMs: 100,
  });
});

test('a bad variable or option is named', () => {
  expect(() => resolveSettings({}, {}, 1, { FAULTS_RUNS: 'many' })).toThrow(
    "FAULTS_RUNS must be a whole number from 0 up, but is 'many'",
  );
  expect(() => resolveSettings({}, {}, 1, { FAULTS_SEDE: '1' })).toThrow('Did you mean "FAULTS_SEED"?');
  expect(() => resolveSettings({}, { budget: 1 } as any, 1, {})).toThrow(
    'use.campaign has no option "budget". Did you mean "budgetMs"?',
  );
});

test('shards of one CI run share their default seed', () => {
  expect(defaultSeed({ GITHUB_RUN_ID: '77' })).toBe(defaultSeed({ GITHUB_RUN_ID: '77' }));
  expect(defaultSeed({ GITHUB_RUN_ID: '77' })).not.toBe(defaultSeed({ GITHUB_RUN_ID: '78' }));
});

test('a seed gives the same plans, and parts share them out with none run twice', async () => {
  const whole = await plansOf({ seed: 5, runs: 10 });
  expect(new Set(whole).size).toBe(10);
  expect(await plansOf({ seed: 6, runs: 10 })).not.toEqual(whole);
  const parts = await Promise.all([0, 1, 2].map((index) => plansOf({ seed: 5, runs: 10 }, { index, of: 3 })));
  expect(parts.flat()).toHaveLength(whole.length);
  expect(new Set(parts.flat())).toEqual(new Set(whole));
});

const KNOWN = { runs: 4, ignore: ({ check }: any) => check === 'known' };

test('an ignored failure is counted, and the search goes on', async () => {
  let runs = 0;
  const { found, totals, coverage } = await search(toyDriver({ judge: () => ++runs < 4 && 'known' }), KNOWN);
  expect({ found, totals }).toEqual({ found: undefined, totals: { runs: 4, steps: 80, actions: 0 } });
  expect(coverage).toMatchObject({ warnings: ['3 runs ignored: known'], vacuous: undefined });
});

test('a campaign whose every run ends at an ignored failure is vacuous, unless one went on past it', async () => {
  const failed = { verdict: 'fail', failure: { check: 'known', message: '' }, steps: 9, actions: 0 };
  const vacuous = async (...outcomes: object[]) =>
    (await search(toyDriver({ run: () => outcomes.shift() ?? failed }), KNOWN)).coverage.vacuous;
  expect(await vacuous()).toContain('every run ended at an ignored failure of known, so nothing');
  expect(await vacuous({ verdict: 'inconclusive', reason: 'slow' })).toContain('known, or was inconclusive');
  const run = async (_: unknown, { ignore }: any) => (await ignore(failed.failure), { ...failed, verdict: 'pass' });
  const { coverage } = await search(toyDriver({ run }), KNOWN);
  expect(coverage).toMatchObject({ warnings: ['4 runs ignored: known'], vacuous: undefined });
});

test('a campaign in which no run came to a verdict is vacuous', async () => {
  const run = () => ({ verdict: 'inconclusive', reason: 'too slow', steps: 0, actions: 0 });
  expect((await search(toyDriver({ run }), { runs: 2 })).coverage.vacuous).toBe('every run was inconclusive: too slow');
});

test('a URL pattern matches as page.route does', () => {
  const matches = (pattern: any, url: string) => urlMatcher(pattern, 'http://app.test')(new URL(url));
  expect(matches('**/api/*', 'http://a.test/api/chat')).toBe(true);
  expect(matches('**/api/*', 'http://a.test/api/chat/1')).toBe(false);
  expect(matches('**/*.{json,txt}', 'http://a.test/x/y.txt')).toBe(true);
  expect(matches('/sync/**', 'ws://app.test/sync/room')).toBe(true);
  expect(matches('/sync/**', 'ws://other.test/sync/room')).toBe(false);
  expect(matches('**/a?b=1', 'http://a.test/a?b=1')).toBe(true);
  for (const path of ['api/*', './api/*', '../api/*']) expect(matches(path, 'http://app.test/api/chat')).toBe(true);
  expect(matches('{http,https}://a.test/*', 'https://a.test/chat')).toBe(true);
});

test("a variable of the user's own may share our prefix", () => {
  expect(resolveSettings({}, {}, 9, { FAULTS_URL: 'x', FAULTS_USER: 'y', FAULTS_TEST: 'z' }).seed).toBe(9);
  expect(() => resolveSettings({}, {}, 9, { FAULTS_BUDGET: '5' })).toThrow('Did you mean "FAULTS_BUDGET_MS"?');
});

test('calls that overlap extend the timeout until the last has ended, and no longer', ({}, testInfo) => {
  const { timeout } = testInfo;
  const [first, second] = [new TimeKeeper(testInfo), new TimeKeeper(testInfo)];
  first.stop();
  expect(testInfo.timeout).toBeGreaterThan(3 * timeout);
  second.stop();
  expect(testInfo.timeout).toBeLessThan(2 * timeout);
});

test("a campaign's option among a test's details is refused", () => {
  expect(() => ours.sim('title', { runs: 5 } as any, () => {})).toThrow('Give it to `fuzz`');
});
