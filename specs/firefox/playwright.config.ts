import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: '..',
  fullyParallel: true,
  workers: 2,
  timeout: 90_000,
  reporter: 'list',
  // Tests of what Firefox has no way to do, or that wait for a stream with no byte yet, which it does not open.
  grepInvert: /@chromium/,
  build: { external: ['**/dist/**', '**/vendor/**'] },
  use: { browserName: 'firefox', channel: 'moz-firefox', launchOptions: { executablePath: process.env.FIREFOX_PATH } },
  projects: [
    {
      name: 'shared',
      testMatch: [
        'browser-world/*.spec.ts',
        'editors/monaco.spec.ts',
        'replicas/{scripted,service-workers}.spec.ts',
        'wire/{faults,transports}.spec.ts',
      ],
    },
    { name: 'own', testMatch: '*.firefox.ts', timeout: 0 },
  ],
});
