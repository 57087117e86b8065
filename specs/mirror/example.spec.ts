import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from '@playwright/test';
import { listen } from '../support/loopback.js';
import { test } from '../support/runner.js';

/** A free port with another free one after it. */
async function freePair(): Promise<number> {
  const servers = [createServer(), createServer()];
  const { port } = await listen(servers[0]);
  const isFree = await once(servers[1].listen(port + 1, '127.0.0.1'), 'listening').catch(() => false);
  await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  return isFree ? port : freePair();
}

test('the mirror example passes against its own servers', async ({ project }) => {
  const { code, output } = await project
    .copyExample('mirror')
    .stripTypes()
    .test([], { PORT: String(await freePair()) });
  expect(output).toContain('1 passed');
  expect(code).toBe(0);
});
