import { defineConfig } from '@playwright/test';

const port = Number(process.env.PORT ?? 4340);

export default defineConfig({
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
  use: { baseURL: `http://127.0.0.1:${port}`, launchOptions: { executablePath: process.env.CHROME_PATH } },
  webServer: { command: 'node server.mjs', port, reuseExistingServer: true },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
