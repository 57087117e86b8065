import { existsSync, readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import { type Project, test } from '../support/runner.js';
import { errorOf, logOf, writeToySpec } from '../support/toy-project.js';

const foldersOf = (project: Project) => readdirSync(project.path('faults-report/counterexamples'));

test("a test's last counterexample is kept, and replayed before its search, until it passes", async ({ project }) => {
  writeToySpec(
    project,
    `test('pairs', ({ toy }) => toy.fuzz({ runs: 1, judge(steps, { purpose }) {
  log(purpose);
  const isMet = purpose !== 'search' || process.env.LUCKY;
  return !process.env.FIXED && isMet && steps.length > 1 && 'pair';
} }));
test('other', () => {});`,
  );
  const seed = (value: number) => ({ PLAYWRIGHT_FAULTS_ROOT_SEED: String(value) });
  const [, file] = /FAULTS_REPLAY=(\S+)/.exec(
    (await project.test(['--grep=pairs'], { LUCKY: '1', ...seed(11) })).output,
  )!;
  const stored = project.read(file);

  project.write({ 'log.txt': '' });
  const again = await project.test(['--last-failed'], seed(12));
  expect(errorOf(again.tests[0].results[0])).toMatch(/the test's last counterexample[^]*reproduced 5\/5; seed 11/);
  expect(new Set(logOf(project)), 'it is not searched for or shrunk again').toEqual(new Set(['confirm']));

  expect((await project.test(['--grep=other'])).code).toBe(0);
  expect(project.read(file)).toBe(stored);
  expect(foldersOf(project)).toHaveLength(1);

  const fixed = await project.test(['--reporter=line'], { FIXED: '1', ...seed(13) });
  expect(fixed.output).toMatch(/seed 11\n {2}The last counterexample no longer fails the test/);
  expect([fixed.code, existsSync(project.path(file))]).toEqual([0, false]);
});

test('each part replays its own, one that no longer applies gives way, and one that was caught is not replayed', async ({
  project,
}) => {
  writeToySpec(
    project,
    `const isFirst = !process.env.AGAIN;
test('caught', ({ toy }) => expect(toy.fuzz({ judge: (_, { purpose }) => (isFirst || log(purpose), 'meant') })).rejects.toThrow());
test('changed', ({ toy }) => toy.fuzz({ runs: 1, kind: isFirst ? 'sim' : 'tap', judge: () => isFirst && 'old' }));
test.describe.serial('serial', () => test.sim('parts', { parts: 2 }, ({ toy }, { title }) =>
  toy.fuzz({ runs: 2, judge: (_, { purpose }) => (isFirst || purpose !== 'search') && title.includes('2 of') && 'second' })));`,
  );
  await project.test();
  const { tests, output } = await project.test([], { AGAIN: '1' });
  expect(tests.map(({ outcome }) => outcome)).toEqual(['expected', 'expected', 'expected', 'unexpected']);
  expect(output).toContain('The last counterexample no longer applies');
  expect(logOf(project)[0]).toBe('search');
  expect(foldersOf(project).map((name) => name.split('-')[0])).toEqual(['caught', 'parts']);
});
