import { expect } from 'playwright-faults';
import { toyDriver } from '../support/toy-driver.mjs';
import { printedBy, test } from './support.js';

test('a campaign that left its app untested fails `fuzz`, and is a warning of `search`', async ({ toy }) => {
  const coverage = () => ({
    faults: {},
    actions: {},
    missing: [],
    lines: [],
    warnings: [],
    untested: 'no fault fired.',
  });
  const options = { seed: 1, runs: 2, judge: () => false, coverage };
  await expect(toy.fuzz(options)).rejects.toThrow('The campaign (seed 1) proved nothing: no fault fired.');
  const { result, printed } = await printedBy(() => toy.search(options));
  expect(result).toMatchObject({ runs: 2, counterexample: null });
  expect(printed).toContain('Warning: The search proved nothing: no fault fired.');
  await expect(toy.fuzz({ ...options, judge: () => 'real' })).rejects.toThrow('real: ');
});

test("each step of a long run puts off the test's timeout", async ({ toy }, testInfo) => {
  const now = performance.now.bind(performance);
  let gained = 0;
  function judge(_: unknown, { onStep }: any) {
    const before = testInfo.timeout;
    performance.now = () => now() + 60_000;
    onStep();
    performance.now = now;
    gained = testInfo.timeout - before;
    return 'slow';
  }
  await toy.search({
    runs: 1,
    shrinkBudgetMs: 0,
    deterministic: true,
    judge: (...args: [any, any]) => (gained ? 'slow' : judge(...args)),
  });
  expect(gained).toBeGreaterThanOrEqual(59_000);
});

/** The message of a campaign whose one step fails in the search, and then ends as `ends` say: a letter for each replay. */
async function messageAfter(toy: any, ends: string, options = {}) {
  const work = { steps: 1, actions: 0 };
  const fail = (plan: object, check: string) => ({
    verdict: 'fail',
    ...work,
    plan,
    failure: { check, message: 'no', actions: [], faults: [] },
  });
  const left = ends.split('');
  function run(plan: any, { purpose }: any) {
    const end = { search: 'F', shrink: 'p', confirm: undefined }[purpose as string] ?? left.shift();
    if (end === 'x') throw new Error('The page is gone.\nCall log');
    if (end === '?') return { verdict: 'inconclusive', reason: 'too slow', ...work };
    const check = { F: 'bug', o: 'other', k: 'known' }[end as string];
    return check ? fail(plan, check) : { verdict: 'pass', ...work };
  }
  const ignore = ({ check }: any) => check === 'known';
  const error = await toy
    .fuzz({ generate: () => ({ steps: [1] }), run, ignore, ...options })
    .catch((each: Error) => each);
  return error.message.replace(/^[^]*take 1\n\n|; seed[^]*/g, '');
}

const ONE = '`shrinkBudgetMs` left time for only one replay, so how often it fails is not known.';
for (const [what, ends, message, options] of [
  [
    'all pass',
    'ppppp',
    'It was seen in the search but did not repeat: it depends on timing, or on state that outlives a run.\n\n1 step; reproduced 0/5',
  ],
  [
    'repeat it only for the report',
    'pppppF',
    'It repeated only in the last replay, which the report shows.\n\n1 step; reproduced 1/6',
  ],
  ['fail unless they break off', 'FxxFF', '2 replays broke off: The page is gone.\n\n1 step; reproduced 3/3'],
  [
    'are all cut off',
    'x??kx',
    '2 replays broke off: The page is gone.\n2 replays came to no verdict: too slow\n1 replay ended at an ignored failure: known\n\n1 step; seen once, not confirmed',
  ],
  [
    'are cut off but for one',
    '????p',
    'Only one replay came to a verdict, so how often it fails is not known.\n4 replays came to no verdict: too slow\n\n1 step; reproduced 0/1',
  ],
  ['fail another check', 'ooooo', '5 replays failed in another way: other\n\n1 step; reproduced 0/5'],
  [
    'break off for good',
    'xxx',
    'Shrinking was cut short, so this is the smallest plan so far. The cause: The page is gone.\nCall log\n\n1 step; seen once, not confirmed',
  ],
  ['are one pass', 'p', `${ONE}\n\n1 step; reproduced 0/1`, { shrinkBudgetMs: 0 }],
  ['are one failure', 'F', `${ONE}\n\n1 step; reproduced 1/1`, { shrinkBudgetMs: 0 }],
  ['need no repeating', 'F', '1 step; reproduced 1/1', { deterministic: true }],
] as const) {
  test(`a failure says what happened when its replays ${what}`, async ({ toy }) => {
    expect(await messageAfter(toy, ends, options)).toBe(message);
  });
}

test('a hint is that of the run which is shown, unless the run without faults gave it', async ({ toy }) => {
  const plain = toyDriver();
  const failed = async (plan: any, options: any, hint?: string) => ({ ...(await plain.run(plan, options)), hint });
  const hintOf = async (options: object) =>
    /Hint: (.*)/.exec((await toy.fuzz({ seed: 1, ...options }).catch((error: Error) => error)).message)?.[1];
  const run = (plan: any, options: any) => failed(plan, options, `${plan.steps.length} steps`);
  expect(await hintOf({ run })).toBe('2 steps');
  expect(
    await hintOf({
      run: (plan: any, options: any) => failed(plan, options, plan.steps.length > 2 ? 'long' : undefined),
    }),
  ).toBeUndefined();
  expect(await hintOf({ run, rehearse: () => failed({ steps: [1, 3, 7] }, {}, 'No faults.') })).toBe('No faults.');
});
