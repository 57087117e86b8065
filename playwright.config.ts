import { defineConfig } from '@playwright/test';

const RUNNER_SPECS = 'specs/runner/*.spec.ts';

export default defineConfig({
  testDir: 'specs',
  fullyParallel: true,
  // One more than two cores: many tests of streams and faults mostly wait.
  workers: 3,
  timeout: 90_000,
  forbidOnly: !!process.env.CI,
  reporter: process.env.CI ? 'dot' : 'list',
  build: { external: ['**/dist/**', '**/vendor/**'] },
  use: { launchOptions: { executablePath: process.env.CHROME_PATH } },
  projects: [
    // These keep a core busy with the processes that they start, so they go one by one, beside all the others.
    { name: 'runner', testMatch: RUNNER_SPECS, workers: 1 },
    // *.test.ts needs no browser; *.spec.ts drives one, or spawns the runner.
    { name: 'unit', testMatch: '*.test.ts' },
    { name: 'browser', testMatch: '*.spec.ts', testIgnore: RUNNER_SPECS },
  ],
});
