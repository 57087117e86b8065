import { expect } from '@playwright/test';
import { test } from '../support/runner.js';

test('--list works with the reporter', async ({ project }) => {
  project.write({ 'a.spec.ts': `import { test } from 'playwright-faults'; test.sim('listed', () => {});` });
  const { code, output } = await project.playwright(['test', '--list']).done;
  expect(output).toContain('listed');
  expect(code).toBe(0);
});
