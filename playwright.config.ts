import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'specs',
  fullyParallel: true,
  workers: 2,
  timeout: 90_000,
  forbidOnly: !!process.env.CI,
  reporter: process.env.CI ? 'dot' : 'list',
  build: { external: ['**/dist/**', '**/vendor/**'] },
  use: { launchOptions: { executablePath: process.env.CHROME_PATH } },
  projects: [
    // *.test.ts needs no browser; *.spec.ts drives one, or spawns the runner.
    { name: 'unit', testMatch: '*.test.ts' },
    { name: 'browser', testMatch: '*.spec.ts' },
  ],
});
