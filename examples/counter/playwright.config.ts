import { defineConfig } from '@playwright/test';

const port = Number(process.env.PORT ?? 4311);

export default defineConfig({
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
  use: {
    baseURL: `http://127.0.0.1:${port}`,
    viewport: { width: 480, height: 360 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  webServer: { command: 'node server.mjs', port },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
