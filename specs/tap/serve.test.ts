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
