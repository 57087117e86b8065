import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { test } from '../support/runner.js';
import { attachment, errorOf, logOf, writeToySpec } from '../support/toy-project.js';

const counterexampleOf = (result: any) =>
  JSON.parse(readFileSync(attachment(result, 'counterexample.json').path, 'utf8'));

test('the first attempt searches, the second shrinks, and the last reports at the line of the user', async ({
  project,
}) => {
  writeToySpec(
    project,
    `const mine = test.extend({ secret: 'own fixture' });
mine.describe('group', () => {
  mine.sim('pairs', { tag: '@tagged' }, async ({ toy, secret }, { retry }) => {
    await toy.fuzz({ runs: 1, judge: () => void log(retry + ' passing') });
    await toy.fuzz({ seed: 1, judge: (steps, { purpose }) => (log(retry + ' ' + purpose + ' ' + secret), steps.includes(3) && steps.includes(7) && 'pair') });
  });
  mine.sim('is filtered out', () => {});
});`,
    'ts',
  );
  const { code, output, tests } = await project.test(['toy.spec.ts:5', '--retries=0', '--grep=@tagged']);
  expect(code).toBe(1);
  expect(tests).toMatchObject([
    { title: 'pairs', outcome: 'unexpected', location: { file: project.path('toy.spec.ts'), line: 5 } },
  ]);
  expect([...new Set(logOf(project))]).toEqual([
    '0 passing',
    '0 search own fixture',
    '1 shrink own fixture',
    '1 confirm own fixture',
    '2 confirm own fixture',
  ]);

  const [first, , last] = tests[0].results;
  expect(counterexampleOf(last)).toMatchObject({
    format: 'playwright-faults/counterexample',
    test: { project: '', file: 'toy.spec.ts', titlePath: ['group', 'pairs'], call: 1 },
    seed: 1,
    originalSteps: 20,
    reproduced: { failed: 5, of: 5 },
  });
  expect(errorOf(last)).toMatch(
    /pair: [37] [37] is wrong\n\n {2}1\. take [37]\n {2}2\. take [37]\n\n2 steps, shrunk from 20; reproduced 5\/5; seed 1\nReplay: FAULTS_REPLAY=faults-report\//,
  );
  expect(last.errors[0].location).toMatchObject({ file: project.path('toy.spec.ts'), line: 7 });
  expect(errorOf(first), 'the first tab has the result').toBe(errorOf(last));
  expect(counterexampleOf(first).plan.steps).toHaveLength(2);
  expect(output).toContain('pairs: found a failure of pair');

  const summary = project.readJson('faults-report/summary.json');
  expect(summary.campaigns.map(({ status }) => status)).toEqual(['passed', 'failed']);
  expect(project.readJson(`faults-report/${summary.counterexamples[0].file}`)).toEqual(counterexampleOf(last));
  expect(project.read('faults-report/summary.md')).toContain('1 counterexample in 2 campaigns');
});

for (const flags of [['--retries=0'], ['--retries=3', '--reporter=line']]) {
  test(`red stays red with ${flags.join(' ')}`, async ({ project }) => {
    writeToySpec(
      project,
      `const once = ({ retry }) => ({ runs: 1, judge: (_, { purpose }) => retry === 0 && purpose === 'search' && 'once' });
test.sim('does not repeat', ({ toy }, info) => toy.fuzz(once(info)));
test('plain', ({ toy }, info) => toy.fuzz(once(info)));
test.sim('skips, or never gets there', async ({ toy }, info) => {
  test.skip(info.retry === 1);
  if (info.retry === 0) await toy.fuzz(once(info));
});`,
    );
    const { code, output, tests } = await project.test([...flags, '--workers=2', '--fully-parallel']);
    expect(code).toBe(1);
    expect(output).not.toContain('flaky');
    expect(tests.map(({ outcome }) => outcome)).toEqual(['unexpected', 'unexpected', 'unexpected']);
    for (const { results } of tests) expect(counterexampleOf(results.at(-1)).failure.check).toBe('once');
    expect(errorOf(tests[0].results.at(-1))).toContain('reproduced 0/5');
  });
}

for (const { name, config, flags, bodies, attempts } of [
  { name: 'none', config: {}, flags: [], bodies: 1, attempts: 1 },
  { name: 'three in the config', config: { retries: 3 }, flags: [], bodies: 4, attempts: 4 },
  { name: 'none, without our reporter', config: {}, flags: ['--reporter=line'], bodies: 1, attempts: 3 },
  { name: 'three, without it', config: {}, flags: ['--reporter=line', '--retries', '3'], bodies: 4, attempts: 4 },
]) {
  test(`an ordinary error gets just the user's own retries: ${name}`, async ({ project }) => {
    const reporter = [['line'], ['playwright-faults/reporter']];
    writeToySpec(
      project,
      `test.afterEach(() => log('hook'));
test.sim('breaks', () => { log('body'); throw new Error('plainly ' + 'broken'); });`,
    ).write({ 'playwright.config.js': `export default ${JSON.stringify({ reporter, ...config })};` });
    const { code, output, tests } = await project.test(flags);
    expect(code).toBe(1);
    expect(logOf(project)).toEqual(Array(bodies).fill(['body', 'hook']).flat());
    expect(output.match(/plainly broken/g)).toHaveLength(bodies);
    expect(tests[0].results).toHaveLength(attempts);
  });
}

test('a campaign that is not awaited, or never started, fails its test', async ({ project }) => {
  writeToySpec(
    project,
    `test.tap('skips', () => test.skip());
test.sim('runs', ({ sim }) => sim.run({ seed: 1, nodes: 1, process: class { init() { return {}; } }, until: { steps: 1 } }));
test.sim('hasty', ({ toy }) => { void toy.fuzz({ judge: () => false }); });
test('hasty run', ({ sim }) => { void sim.run({ seed: 1, nodes: 1, process: class { init() {} }, until: { steps: 1 } }); });
test.replicas('idle', () => {});
test.describe.serial('serial', () => test.sim('idle', ({ sim }) => {}));`,
  );
  const { code, tests } = await project.test();
  expect(code).toBe(1);
  expect(tests[2].results.map(errorOf)).toEqual([expect.stringContaining('Put `await` in front')]);
  expect(errorOf(tests[3].results[0])).toContain('Put `await` in front');
  expect(tests.toSpliced(2, 2).map(({ outcome, results }) => [outcome, errorOf(results.at(-1))])).toEqual([
    ['skipped', ''],
    ['expected', ''],
    ['unexpected', expect.stringContaining('never used `replicas`, `tap` or `sim`')],
    ['unexpected', expect.stringContaining('never used `replicas`, `tap` or `sim`')],
  ]);
});

test('a timeout or a killed worker during shrinking still reports the best plan so far', async ({ project }) => {
  writeToySpec(
    project,
    `const breakingBy = (breakDown) => ({ seed: 1, async judge(steps, { purpose }) {
  if (purpose !== 'search' && steps.length < 6) await breakDown(purpose);
  return steps.includes(3) && steps.includes(7) && 'pair';
} });
test.sim('times out', ({ toy }, info) => toy.fuzz(breakingBy((purpose) => purpose === 'shrink' && new Promise(() => info.setTimeout(1)))));
test.sim('is killed', ({ toy }) => toy.fuzz(breakingBy((purpose) => purpose === 'shrink' && process.kill(process.pid, 'SIGKILL'))));
test.sim('is killed in every retry', ({ toy }, { retry }) => {
  if (retry === 2) process.kill(process.pid, 'SIGKILL');
  return toy.fuzz(breakingBy(() => process.kill(process.pid, 'SIGKILL')));
});`,
  );
  const { code, tests } = await project.test(['--workers=2', '--fully-parallel']);
  expect(code).toBe(1);
  expect(tests).toHaveLength(3);
  for (const { results } of tests) {
    expect(counterexampleOf(results.at(-1)).plan.steps.length).toBeLessThan(20);
    expect(errorOf(results.at(-1))).toContain('Shrinking was cut short');
  }
});

test('a plain test, and one in a serial group, shrink within the attempt', async ({ project }) => {
  writeToySpec(
    project,
    `test('search returns', async ({ toy }) => {
  const { counterexample, runs } = await toy.search({ seed: 1 });
  expect([counterexample.plan.steps.length, runs]).toEqual([2, 1]);
});
test('fuzz can be caught', ({ toy }) => expect(toy.fuzz({ seed: 1 })).rejects.toThrow('2 steps, shrunk from 20'));
test.describe.serial('serial', () => {
  test('earlier', () => log('earlier'));
  test.sim('campaign', ({ toy }) => toy.fuzz({ seed: 1 }));
});`,
  );
  const { tests } = await project.test();
  expect(tests.map(({ outcome }) => outcome)).toEqual(['expected', 'expected', 'expected', 'unexpected']);
  expect(logOf(project)).toEqual(['earlier']);
  expect(tests[3].results.map(errorOf)).toEqual([expect.stringContaining('2 steps, shrunk from 20')]);
});

test('modifiers, use, withFaults and timeouts behave as they do for any test', async ({ project }) => {
  writeToySpec(
    project,
    `import { mergeTests, test as plain } from '@playwright/test';
const merged = withFaults(withFaults(mergeTests(plain.extend({ mine: 5 }), test)));
merged.use({ campaign: { runs: 3, seed: 8 } });
merged.replicas.skip('skipped', () => log('skipped'));
merged.tap.fixme('to be fixed', () => log('to be fixed'));
merged.sim('outlasts its timeout', async ({ toy, mine }, info) => {
  info.setTimeout(info.duration + 1500);
  await toy.fuzz({ judge: () => new Promise((resolve) => setTimeout(resolve, 600)) });
  info.setTimeout(0);
  await toy.fuzz({ judge: () => void log(mine + ' ' + info.timeout) });
});`,
  );
  const { code, output, tests } = await project.test();
  expect(code).toBe(0);
  expect(tests.map(({ outcome }) => outcome)).toEqual(['skipped', 'skipped', 'expected']);
  expect(logOf(project)).toEqual(['5 0', '5 0', '5 0']);
  expect(output).toMatch(/no counterexample in 3 runs, 60 steps, .* s; seed 8\n {2}Covered: digits/);
  expect(tests[2].annotations).toContainEqual({ type: 'seed', description: '8' });
});
