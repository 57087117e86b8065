import { EventEmitter } from 'node:events';
import { expect, test } from '@playwright/test';
import { watchEscapes } from '../../src/tap/replay/escapes.js';

// A real worker is this late only now and then, on a busy machine.
test('a request whose start a shared worker did not tell of has escaped, unless the browser paused it', async () => {
  const session = Object.assign(new EventEmitter(), { type: 'shared_worker', isNew: true, send: async () => ({}) });
  const told: string[] = [];
  await watchEscapes(
    session as any,
    () => true,
    false,
    (message) => told.push(message),
  );
  session.emit('Fetch.requestPaused', { request: { url: 'http://app.test/paused' } });
  for (const requestId of ['paused', 'escaped'])
    session.emit('Network.responseReceived', { requestId, response: { url: `http://app.test/${requestId}` } });
  expect(told).toEqual([expect.stringContaining('GET /escaped went to the network')]);
});
