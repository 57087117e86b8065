import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { type Project, ROOT, WITHOUT_TYPESCRIPT, test } from '../support/runner.js';
import { logOf, writeToySpec } from '../support/toy-project.js';

const WORKFLOW = readFileSync(join(ROOT, 'examples/ci/faults.yml'), 'utf8');

/** Runs the script of one of the workflow's steps, and gives its exit code. */
function runStep(project: Project, name: string, env: Record<string, string>) {
  const [, script] = new RegExp(`- name: ${name}\\s+run: \\|?([^]*?)\\n +- uses`).exec(WORKFLOW)!;
  const options = { cwd: project.folder, env: { ...project.environment(), ...WITHOUT_TYPESCRIPT, ...env } };
  const command = script!.replace('playwright.config.ts', 'playwright.config.js');
  return new Promise((resolve) => execFile('bash', ['-ec', command], options, (error) => resolve(error?.code ?? 0)));
}

test('in the example workflow, parts spread over shards, whose reports merge and list a bug once', async ({
  project,
}) => {
  writeToySpec(
    project,
    `test.sim('pairs', { parts: 2 }, ({ toy }) => toy.fuzz({ runs: 20, judge(steps, { purpose }) {
  if (purpose === 'search') log(steps.join(''));
  return steps.includes(3) && steps.includes(7) && 'pair';
} }));`,
  );
  project.write({
    'playwright.config.js': `export default {
      reporter: [['playwright-faults/reporter'], ['html', { open: 'never' }]],
      build: { external: ['**/dist/**'] },
    };`,
  });
  mkdirSync(project.path('node_modules/.bin'));
  symlinkSync('../@playwright/test/cli.js', project.path('node_modules/.bin/playwright'));

  const nightly = { GITHUB_RUN_ID: '12', FAULTS_SEED: '', FAULTS_RUNS: '', FAULTS_BUDGET_MS: '600000' };
  for (const SHARD of ['1/2', '2/2']) {
    expect(await runStep(project, 'Search', { ...nightly, SHARD })).toBe(1);
    cpSync(project.path('blob-report'), project.path('blobs'), { recursive: true });
  }
  expect(new Set(logOf(project)).size, 'no plan runs twice').toBe(logOf(project).length);

  // The report is a job of its own, with nothing but the blobs.
  for (const folder of ['faults-report', 'test-results']) rmSync(project.path(folder), { recursive: true });
  expect(await runStep(project, 'Merge', { GITHUB_STEP_SUMMARY: 'step-summary.md' })).toBe(0);
  expect(project.read('step-summary.md')).toMatch(/in 1 campaign\n[^]*pairs \(part 2 of 2\)/);
  const { campaigns, counterexamples } = project.readJson('faults-report/summary.json');
  expect(new Set(campaigns.map(({ seed }) => seed)).size, 'one root seed').toBe(1);
  expect(counterexamples).toMatchObject([{ test: { titlePath: ['pairs'] }, steps: 2, foundBy: 2 }]);
  expect(project.readJson(`faults-report/${counterexamples[0].file}`).plan.steps).toHaveLength(2);
  expect(readdirSync(project.path('playwright-report/data')).filter((name) => name.endsWith('.json'))).toHaveLength(2);
});
