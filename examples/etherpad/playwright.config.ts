import { defineConfig } from '@playwright/test';

const port = Number(process.env.PORT ?? 4313);
const running = process.env.ETHERPAD_ORIGIN;
if (running && !/^https?:\/\/[^/]+\/?$/.test(running))
  throw new Error(`ETHERPAD_ORIGIN must be an origin such as http://127.0.0.1:9001, but is "${running}".`);

export default defineConfig({
  testIgnore: '.etherpad/**',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
  use: {
    baseURL: running || `http://127.0.0.1:${port}`,
    viewport: { width: 900, height: 420 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  // The first start installs it.
  webServer: running ? undefined : { command: 'node server.mjs', port, timeout: 600_000 },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
