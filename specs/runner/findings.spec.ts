import { readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import { test } from '../support/runner.js';
import { attachment, errorOf, writeToySpec } from '../support/toy-project.js';

// Each digit in BUGS is a bug. The plans are [0, 1, 0], [0, 2, 0] and so on.
const DIGITS = `const digits = {
  runs: 4, seed: 1,
  generate: (_, index) => ({ steps: [0, index + 1, 0] }),
  judge: (steps) => steps.filter((step) => process.env.BUGS.includes(step)).map((step) => 'bug' + step)[0],
  coverage: () => ({ faults: { cut: 0, hold: 1200 }, actions: { add: 3 }, missing: ['cut never fired'], lines: [], warnings: [] }),
};`;

test('each finding has its own files, is replayed before the next search, and goes once it is mended', async ({
  project,
}) => {
  writeToySpec(project, `${DIGITS}\ntest('digits', ({ toy }) => toy.fuzz({ ...digits, maxFindings: 3 }));`);
  const summary = () => project.readJson('faults-report/summary.json');
  const stored = () => summary().counterexamples.map(({ file }) => project.readJson(`faults-report/${file}`));
  const folders = () => readdirSync(project.path('faults-report/counterexamples'));

  const [result] = (await project.test([], { BUGS: '12' })).tests[0].results;
  const files = Array.from(errorOf(result).matchAll(/FAULTS_REPLAY=(\S+)/g), ([, file]) => file);
  expect(files.map((file) => project.readJson(file).plan.steps)).toEqual([[1], [2]]);
  expect(stored().map(({ failure }) => failure.check)).toEqual(['bug1', 'bug2']);
  expect(attachment(result, 'counterexample-2.md').path).toBe(project.path(files[1].replace(/json$/, 'md')));

  const again = await project.test([], { BUGS: '24' });
  expect(errorOf(again.tests[0].results[0])).toMatch(/1 of 2[^]*bug2[^]*last counterexample[^]*2 of 2[^]*bug4/);
  expect([stored().map(({ plan }) => plan.steps), folders().length]).toEqual([[[2], [4]], 2]);

  expect([(await project.test([], { BUGS: '' })).code, folders()]).toEqual([0, []]);
  expect(summary().campaigns.map(({ coverage }) => coverage)).toMatchObject([
    { complete: false, faults: { cut: 0 }, missing: ['cut never fired'] },
  ]);
  expect(project.read('faults-report/summary.md')).toMatch(
    /\| passed, incomplete \|[^]*\| no \| cut 0, hold 1,200 \| add 3 \| cut never fired \|/,
  );
});

test('a worker that dies while it searches on, or shrinks a later finding, loses none', async ({ project }) => {
  writeToySpec(
    project,
    `${DIGITS}
for (const [purpose, digit] of [['search', 3], ['shrink', 2]])
  test.sim(purpose, ({ toy }) => toy.fuzz({ ...digits, judge: (steps, run) =>
    run.purpose === purpose && steps.includes(digit) ? process.kill(process.pid, 'SIGKILL') : digits.judge(steps) }));`,
  );
  const { tests } = await project.test(['--workers=2', '--fully-parallel'], { BUGS: '123', FAULTS_MAX_FINDINGS: '3' });
  expect(tests.map(({ outcome }) => outcome)).toEqual(['unexpected', 'unexpected']);
  const [searching, shrinking] = tests.map(({ results }) => errorOf(results[0]));
  expect(searching).toMatch(/2 distinct[^]*1\. bug1: 1 is wrong\n {2}2\. bug2: 2 is wrong/);
  expect(shrinking).toMatch(/2 distinct[^]*reproduced 5\/5[^]*2 of 2[^]*Shrinking was cut short/);
});
