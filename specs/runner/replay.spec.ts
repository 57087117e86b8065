import { rmSync } from 'node:fs';
import { expect } from '@playwright/test';
import { buildSync } from 'esbuild';
import { test } from '../support/runner.js';
import { madeUpJwt } from '../support/secrets.js';
import { errorOf, logOf, writeToySpec } from '../support/toy-project.js';

const SPEC = `
const judge = (name) => (steps, { purpose }) => (log(name + ' ' + purpose), !process.env.FIXED && steps.includes(3) && steps.includes(7) && 'pair');
test('pairs', async ({ toy }) => {
  await toy.fuzz({ runs: 1, judge: () => void log('first call') });
  await toy.fuzz({ seed: 1, runs: 2, judge: judge('pairs'), ignore: () => !!process.env.KNOWN });
});
test.sim('other', ({ toy }) => toy.fuzz({ runs: 1, judge: () => void log('other') }));`;

const COUNTEREXAMPLE = {
  format: 'playwright-faults/counterexample',
  version: 1,
  kind: 'sim',
  test: { project: '', file: 'toy.spec.js', titlePath: ['pairs'], call: 1 },
  seed: 1,
  failure: { check: 'pair', message: '3 7 is wrong' },
  plan: { steps: [3, 7] },
  originalSteps: 20,
  reproduced: { failed: 3, of: 4 },
};

const kept = (test: object) => JSON.stringify({ ...COUNTEREXAMPLE, test: { ...COUNTEREXAMPLE.test, ...test } });

test('the printed command replays that plan alone: red with the bug, and green without', async ({ project }) => {
  writeToySpec(project, SPEC);
  const found = await project.test(['--grep=pairs', '--reporter=line']);
  const [, FAULTS_REPLAY, spec] = /FAULTS_REPLAY=(\S+) npx playwright test (\S+)/.exec(found.output)!;
  const stored = project.read(FAULTS_REPLAY);
  project.write({ 'ordinary.spec.js': `import { test } from './toy.js';\ntest('ordinary', () => Promise.reject(1));` });

  project.write({ 'log.txt': '' });
  const red = await project.test([spec], { FAULTS_REPLAY });
  expect([red.code, ...red.tests.map(({ outcome }) => outcome)]).toEqual([1, 'unexpected', 'skipped']);
  expect(new Set(logOf(project))).toEqual(new Set(['pairs confirm']));
  expect(project.read(FAULTS_REPLAY)).toBe(stored);

  project.write({ 'log.txt': '' });
  expect((await project.test([spec], { FAULTS_REPLAY, FIXED: '1' })).code).toBe(0);
  expect(logOf(project)).toEqual(Array(5).fill('pairs confirm'));
});

test('a campaign that a helper declares belongs to the spec that calls the helper', async ({ project }) => {
  const calling = `import { declare } from './helper.js';\ndeclare();`;
  writeToySpec(project, '').write({
    'helper.js': `import { test } from './toy.js';\nexport const declare = () => test('pairs', ({ toy }) => toy.search({ seed: 1, runs: 1, shrinkBudgetMs: 0 }));`,
    'a.spec.js': calling,
    'b.spec.js': calling,
  });
  await project.test();
  const { campaigns } = project.readJson('faults-report/summary.json');
  expect(campaigns.map(({ test }) => test.file)).toEqual(['a.spec.js', 'b.spec.js']);
});

test('a compiled spec has the regressions that are kept beside its source', async ({ project }) => {
  writeToySpec(project, SPEC, 'ts').write({
    'toy.spec.ts-regressions/pairs.json': kept({ file: 'toy.spec.ts' }),
    'toy.spec.ts-regressions/old.json': kept({ file: 'toy.spec.ts', titlePath: ['old name'] }),
  });
  buildSync({
    entryPoints: [project.path('toy.spec.ts'), project.path('toy.js')],
    outdir: project.path('compiled'),
    sourcemap: true,
  });
  project.write({
    'playwright.config.js': project.read('playwright.config.js').replace('{', "{ testDir: 'compiled',"),
  });
  const { output } = await project.test();
  expect(output).toContain('This is a kept regression');
  expect(output).toContain('old.json is not replayed');
});

test('a replay that matches no campaign is an error, with any reporter', async ({ project }) => {
  writeToySpec(project, SPEC).write({ 'old.json': kept({ titlePath: ['renamed'] }) });
  const { code, output } = await project.test(['--reporter=line'], { FAULTS_REPLAY: 'old.json' });
  expect(code).toBe(1);
  expect(output).toContain(
    'FAULTS_REPLAY matched no campaign. old.json came from campaign 1 of "toy.spec.js › renamed"',
  );
});

test('a kept counterexample replays before each search, however an editor saved it', async ({ project }) => {
  const asSavedOnWindows = `\uFEFF${JSON.stringify(COUNTEREXAMPLE, null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`;
  writeToySpec(project, SPEC).write({ 'from ci/counterexample.json': asSavedOnWindows });
  expect((await project.command(['keep', 'from ci/counterexample.json'])).output).toMatch(
    /^Kept as toy\.spec\.js-regressions\/pairs-\w+\.json/,
  );

  const red = await project.test(['--grep=pairs']);
  expect(errorOf(red.tests[0].results[0])).toMatch(/This is a kept regression[^]*reproduced 3\/4/);
  expect(logOf(project)).not.toContain('pairs search');
  rmSync(project.path('faults-report'), { recursive: true });

  const { output } = await project.test(['--grep=pairs'], { KNOWN: '1' });
  expect(output).toContain('still fails pair, which `ignore` hides');
  expect(output).not.toMatch(/regression passed/);

  project.write({ 'log.txt': '' });
  expect(await project.test(['--grep=pairs'], { FIXED: '1' })).toMatchObject({
    code: 0,
    output: expect.stringContaining('1 kept regression passed'),
  });
  expect(logOf(project)).toEqual(['first call', ...Array(4).fill('pairs confirm'), 'pairs search', 'pairs search']);
});

test('a kept regression that no test would replay fails the run, with any reporter and any filter', async ({
  project,
}) => {
  const grouped = `test.describe('group', () => test.sim('in ' + 'parts', { parts: 2 }, ({ toy }) => toy.fuzz()));`;
  writeToySpec(project, `${SPEC}\n${grouped}`).write({
    'toy.spec.js-regressions/pairs.json': kept({}),
    'toy.spec.js-regressions/filtered.json': kept({ titlePath: ['group', 'in parts'], call: 0 }),
    'visual-regressions/other.json': '{}',
  });
  const run = () => project.test(['--grep=pairs', '--shard=1/1', '--reporter=line'], { FIXED: '1' });
  expect((await run()).code).toBe(0);

  project.write({
    'toy.spec.js-regressions/renamed.json': kept({ titlePath: ['old name'] }),
    'toy.spec.js-regressions/third.json': kept({ call: 2 }),
    'old/moved.spec.js-regressions/moved.json': kept({}),
  });
  const { code, output } = await run();
  expect([code, ...output.match(/\w+\.json is not replayed: .*?(?=\. [A-Z])/g)!]).toEqual([
    1,
    'renamed.json is not replayed: toy.spec.js has no test "old name"',
    'third.json is not replayed: "pairs" has no campaign 2, counting from 0',
    'moved.json is not replayed: there is no moved.spec.js',
  ]);
});

test('a regression that still fails in `search` does not make the next one a stray', async ({ project }) => {
  writeToySpec(project, SPEC.replace('toy.fuzz({ seed: 1', 'toy.search({ seed: 1')).write({
    'toy.spec.js-regressions/one.json': kept({}),
    'toy.spec.js-regressions/other.json': kept({}),
  });
  const { code, output } = await project.test(['--grep=pairs', '--reporter=line']);
  expect([code, output.includes('is not replayed')]).toEqual([0, false]);
});

test('keep leaves out the secrets that a file still has, in its message and its tape', async ({ project }) => {
  const jwt = madeUpJwt();
  const lines = [
    { format: 'playwright-faults/tape', version: 1, streams: 1 },
    { stream: 'http' },
    { ms: 0, text: `a ${jwt}` },
    { ms: 0, end: 'complete' },
  ];
  const plan = { steps: [], tape: lines.map((line) => JSON.stringify(line)).join('\n') };
  const old = { ...COUNTEREXAMPLE, failure: { check: 'a', message: jwt }, plan, originalPlan: plan };
  const { output } = await writeToySpec(project, '')
    .write({ 'old.json': JSON.stringify(old) })
    .command(['keep', 'old.json']);
  const text = project.read(/Kept as (\S+json)/.exec(output)![1]);
  expect(text).not.toContain(jwt);
  expect(JSON.parse(text).plan.tape).toMatch(/"a e30[\w.]+REDACTED/);
});

test('a file that is no counterexample says what it is', async ({ project }) => {
  const files = {
    'empty.json': ['\n', 'is empty'],
    'torn.json': ['{ "format": ', 'is not valid JSON'],
    'trace.jsonl': [
      '{"format":"playwright-faults/trace","version":1}\n{"t":0}\n',
      'is not a counterexample: its format is "playwright-faults/trace"',
    ],
    'newer.json': [JSON.stringify({ ...COUNTEREXAMPLE, version: 2 }), 'is a version 2 counterexample'],
    'wrong.json': [JSON.stringify({ ...COUNTEREXAMPLE, seed: 'x' }), 'is not valid: /seed must be integer'],
    'deep.json': [`${'['.repeat(5000)}${']'.repeat(5000)}`, 'is nested more than'],
    'elsewhere.json': [JSON.stringify(COUNTEREXAMPLE), 'came from toy.spec.js, which is not here'],
  };
  for (const [name, [content, message]] of Object.entries(files)) {
    const { code, output } = await project.write({ [name]: content! }).command(['keep', name]);
    expect({ code, output }).toEqual({ code: 1, output: expect.stringContaining(`${name} ${message}`) });
  }
});

test('the command has help and a version, and names the nearest command for a typo', async ({ project }) => {
  expect((await project.command(['--help'])).output).toMatch(/demo \[fixture\][^]*keep <counterexample>/);
  expect((await project.command(['--version'])).output).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(await project.command(['demmo'])).toEqual({ code: 1, output: expect.stringContaining('Did you mean demo?') });
  expect(await project.command(['demo', 'replica'])).toEqual({
    code: 1,
    output: expect.stringContaining('Did you mean "replicas"?'),
  });
});
