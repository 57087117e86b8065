import { defineConfig } from '@playwright/test';

const port = Number(process.env.PORT ?? 4312);

export default defineConfig({
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
  use: {
    baseURL: `http://127.0.0.1:${port}`,
    viewport: { width: 720, height: 420 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  webServer: { command: `npx vite dev --port ${port}`, port },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
