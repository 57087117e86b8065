import { defineConfig } from '@playwright/test';

export default defineConfig({
  testIgnore: '.jupyter/**',
  globalSetup: './install.mjs',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
  use: { viewport: { width: 900, height: 600 }, launchOptions: { executablePath: process.env.CHROME_PATH } },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
