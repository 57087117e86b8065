import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'playwright-faults';
import { serve } from '../../src/tap/replay/replay.js';
import { tapeOf } from './support.js';

test('a predicate that throws something other than an Error is a miss', async () => {
  const thrown: unknown = 'no such route';
  const server = await serve(tapeOf(['data: a\n\n']), {
    url() {
      throw thrown;
    },
  });
  try {
    const response = await fetch(`${server.url}/other`);
    expect([response.status, await response.text()]).toEqual([404, thrown]);
    await expect(server.done()).rejects.toBe(thrown);
  } finally {
    await server.close();
  }
});

test('an offer of h2c is an ordinary request', async () => {
  const server = await serve(tapeOf(['data: a\n\n']), {});
  try {
    const headers = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
    const [response] = await once(request(`${server.url}/api/chat`, { method: 'POST', headers }).end('{}'), 'response');
    expect([response.statusCode, await text(response)]).toEqual([200, 'data: a\n\n']);
  } finally {
    await server.close();
  }
});

test('a fault that ends a response ends only one of two that overlap', async () => {
  const faults = [{ kind: 'truncate', at: { event: 2 } }] as const;
  const server = await serve(tapeOf(['data: a\n\n', 'data: b\n\n', 'data: c\n\n'], {}, 200), { faults });
  try {
    const responses = await Promise.all([0, 1].map(() => fetch(`${server.url}/api/chat`)));
    const bodies = await Promise.all(responses.map((response) => response.text()));
    expect(bodies.toSorted()).toEqual(['data: a\n\ndata: b\n\n', 'data: a\n\ndata: b\n\ndata: c\n\n']);
  } finally {
    await server.close();
  }
});
