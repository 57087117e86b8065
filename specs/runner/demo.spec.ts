import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { freePort } from '../support/loopback.js';
import { test } from '../support/runner.js';

test('the demo finds its bug, the report holds it, and the same file passes on the correct binding', async ({
  project,
  page,
}) => {
  test.slow();
  const PORT = await freePort();
  const { code, output } = await project.command(['demo'], { PORT, FAULTS_SEED: '1' });
  expect(output).toMatch(/noDuplicateEdit: client \d put "\w+" in once, but it is there twice/);
  expect(output).toMatch(/4 steps.*; reproduced \d\/\d; seed 1/);
  expect(output).toContain('npx playwright show-report faults-demo/replicas/playwright-report');
  expect(code).toBe(0);

  await page.goto(pathToFileURL(project.path('faults-demo/replicas/playwright-report/index.html')).href);
  await page.getByRole('link', { name: 'notes converge' }).click();
  await expect(page.getByText(/4 steps.*; reproduced/).first()).toBeVisible();
  for (const name of ['counterexample.json', 'counterexample.md', 'trace.jsonl']) {
    await expect(page.getByRole('link', { name })).toBeVisible();
  }

  const FAULTS_REPLAY = `faults-demo/replicas/${/FAULTS_REPLAY=(\S+)/.exec(output)![1]}`;
  // Two replays and one attempt tell as much here as five and three.
  const spec = 'faults-demo/replicas/notes.spec.ts';
  project.write({
    [FAULTS_REPLAY]: JSON.stringify({ ...project.readJson(FAULTS_REPLAY), reproduced: { failed: 1, of: 2 } }),
    [spec]: project.read(spec).replace('test.replicas(', 'test('),
  });
  const replay = await project.test(['--config=faults-demo/replicas'], { PORT, FAULTS_REPLAY, BINDING: 'correct' });
  expect(replay).toMatchObject({ code: 0, output: expect.stringContaining('passed 2 replays') });
});

test('`tap` is skipped in Firefox and `replicas` in WebKit, each with its reason', async ({ project }) => {
  project.write({
    'playwright.config.js': `export default { projects: ['firefox', 'webkit'].map((name) =>
      ({ name, grep: RegExp('not in ' + name), use: { browserName: name } })) };`,
    'a.spec.js': `import { test } from 'playwright-faults';
      test.tap('not in firefox', ({ tap }) => tap.fuzz({}));
      test.replicas('not in webkit', ({ replicas }) => replicas.fuzz({}));`,
  });
  const { code, tests } = await project.test(['--workers=1']);
  expect(code).toBe(0);
  expect(tests).toMatchObject([
    { outcome: 'skipped', annotations: [{ description: expect.stringContaining('needs CDP here, which firefox') }] },
    { outcome: 'skipped', annotations: [{ description: expect.stringContaining('not in WebKit') }] },
  ]);
});
