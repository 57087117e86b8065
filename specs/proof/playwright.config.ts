import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '*.proof.ts',
  outputDir: '../../test-results/proof',
  // Figures are taken one at a time, with the machine to themselves.
  workers: 1,
  timeout: 0,
  reporter: [['list'], ['./gate-reporter.ts']],
  build: { external: ['**/dist/**', '**/vendor/**'] },
  use: { launchOptions: { executablePath: process.env.CHROME_PATH } },
});
