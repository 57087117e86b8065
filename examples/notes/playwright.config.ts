import { defineConfig } from '@playwright/test';

const port = Number(process.env.PORT ?? 4310);

export default defineConfig({
  outputDir: 'test-results',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never', outputFolder: 'playwright-report' }]],
  use: {
    baseURL: `http://127.0.0.1:${port}`,
    viewport: { width: 720, height: 420 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  webServer: { command: 'node server.mjs', port },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
