import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { freePort } from '../support/loopback.js';
import { test } from '../support/runner.js';
import { attachment } from '../support/toy-project.js';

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
  const replay = (BINDING: string) =>
    project.test(['--config=faults-demo/replicas', '--trace=on'], { PORT, FAULTS_REPLAY, BINDING });
  expect((await replay('correct')).code).toBe(0);

  const { code: redCode, tests } = await replay('mistaken');
  expect(redCode).toBe(1);
  const [first, second, last] = tests[0].results;
  expect(attachment(second, 'trace'), 'only the last attempt is traced').toBeUndefined();
  expect(
    last.attachments.filter(({ name }) => name === 'trace'),
    'one trace has all clients',
  ).toHaveLength(1);
  expect(readFileSync(attachment(last, 'trace').path, 'latin1')).toMatch(/0-trace\.trace[^]*1-trace\.trace/);
  expect(first.steps.join('\n'), "the search's calls are no steps").not.toMatch(/navigate|goto|insert/i);
  expect(last.steps).toContainEqual(expect.stringMatching(/^client \d: insert "\w+"/));
});

test('a test that needs CDP is skipped in another browser, with that reason', async ({ project }) => {
  project.write({
    'playwright.config.ts': `export default { use: { browserName: 'firefox' } };`,
    'a.spec.ts': `import { test } from 'playwright-faults';\ntest.replicas('needs CDP', ({ replicas }) => replicas.fuzz({}));`,
  });
  const { code, tests } = await project.test();
  expect(code).toBe(0);
  expect(tests).toMatchObject([
    { outcome: 'skipped', annotations: [{ description: expect.stringContaining('needs CDP here, which firefox') }] },
  ]);
});
