import { defineConfig } from '@playwright/test';

export default defineConfig({
  outputDir: 'test-results',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never', outputFolder: 'playwright-report' }]],
  use: {
    viewport: { width: 720, height: 480 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
