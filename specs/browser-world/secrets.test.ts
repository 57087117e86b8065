import { EventEmitter } from 'node:events';
import { expect, test } from '@playwright/test';
import { BrowserWorld } from '../../src/replicas/browser/world.js';
import { forgetSecrets } from '../../src/secrets/known.js';

test.afterEach(forgetSecrets);

for (const callback of ['prepare', 'create'])
  test(`an error in \`${callback}\` does not quote what it was typing`, async () => {
    const logIn = () => Promise.reject(new Error('Timeout exceeded.\n  - fill("horse-battery-9")'));
    const context = Object.assign(new EventEmitter(), { pages: () => [], request: { fetch() {} } });
    const device = { index: 0, context, call: (_: number, call: () => unknown) => call() };
    const world = new BrowserWorld(
      { browser: { isConnected: () => true } } as any,
      { clients: [{}], [callback]: logIn } as any,
      { take: async () => device } as any,
    );
    await expect(world.start([0])).rejects.toThrow('fill("REDACTED")');
  });
