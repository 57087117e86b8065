import { defineConfig } from '@playwright/test';

// The simulator needs no browser and no server.
export default defineConfig({
  build: { external: ['**/dist/**'] },
  outputDir: 'test-results',
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never', outputFolder: 'playwright-report' }]],
});
