import { defineConfig } from '@playwright/test';

// The simulator needs no browser and no server.
export default defineConfig({
  build: { external: ['**/dist/**'] },
  reporter: [['list'], ['playwright-faults/reporter'], ['html', { open: 'never' }]],
});
