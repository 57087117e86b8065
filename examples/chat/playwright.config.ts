import { defineConfig } from '@playwright/test';
import type { FaultsOptions } from 'playwright-faults';

export default defineConfig<FaultsOptions>({
  outputDir: 'test-results',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never', outputFolder: 'playwright-report' }]],
  use: {
    campaign: { runs: 30 },
    viewport: { width: 720, height: 480 },
    launchOptions: { executablePath: process.env.CHROME_PATH },
  },
  // Playwright would otherwise transpile the package when it is linked, and not installed.
  build: { external: ['**/dist/**'] },
});
