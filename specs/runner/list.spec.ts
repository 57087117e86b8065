import { expect } from '@playwright/test';
import { test } from '../support/runner.js';

test('--list works with the reporter', async ({ project }) => {
  project.write({ 'a.spec.js': `import { test } from 'playwright-faults'; test.sim('listed', () => {});` });
  const { code, output } = await project.playwright(['test', '--list']).done;
  expect(output).toContain('listed');
  expect(code).toBe(0);
});

test('a typo for `parts` is refused as the test is declared', async ({ project }) => {
  project.write({ 'a.spec.js': `import { test } from 'playwright-faults'; test.sim('split', { part: 2 }, () => {});` });
  expect((await project.playwright(['test', '--list']).done).output).toContain('Did you mean "parts"?');
});
