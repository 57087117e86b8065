import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { inspectionOf } from '../../src/cli/tap/inspect.js';
import { CHUNKS_PER_PAGE } from '../../src/cli/tap/model.js';
import { type TapeChunk, type TapeStream, bodyOf } from '../../src/format/tape.js';
import { forgetSecrets } from '../../src/secrets/known.js';
import { Feed } from '../../src/tap/feed.js';
import { SourceStream, tapeOfStreams } from '../../src/tap/mirror/source-streams.js';
import { Layout } from '../../src/tap/replay/layout.js';
import { redactTape } from '../../src/tap/tape/redact.js';

const chunkOf = (text: string, from?: 'client'): TapeChunk => ({ ms: 0, data: Buffer.from(text), from });

function sourceStreamOf(fields: Partial<TapeStream>): SourceStream {
  const { stream } = Feed.awaiting({ kind: 'http', url: 'https://app.test/chat' });
  return new SourceStream(1, Feed.of({ ...stream, status: 200, ...fields }), () => undefined);
}

test.afterEach(forgetSecrets);

test('the inspector numbers events as a fault does, on every page', () => {
  const texts = fc.array(fc.constantFrom('data: a', '\r', '\n', '\r\n', '\n\ndata: b\n\n'), { minLength: 450 });
  const type = fc.constantFrom('text/event-stream', 'application/x-ndjson');
  fc.assert(
    fc.property(texts, type, (texts, type) => {
      const sourceStream = sourceStreamOf({
        headers: { 'content-type': type },
        chunks: texts.map((text) => chunkOf(text)),
      });
      const layout = new Layout(sourceStream.feed.stream);
      const expected = layout.chunkEnds.map((end, index) =>
        [end - texts[index].length, end - 1].map((byte) => layout.eventAt({ byte })),
      );
      for (let skipped = 0; skipped < texts.length; skipped += CHUNKS_PER_PAGE) {
        const numbered = inspectionOf(sourceStream, skipped).chunks.map(({ events }) => events);
        expect(numbered).toEqual(expected.slice(skipped, skipped + CHUNKS_PER_PAGE));
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("the inspector counts only the server's messages of a socket", () => {
  const chunks = [chunkOf('a'), chunkOf('b', 'client'), chunkOf('c'), chunkOf('d', 'client'), chunkOf('e')];
  const numbered = inspectionOf(sourceStreamOf({ kind: 'websocket', chunks }), 2).chunks.map(({ events }) => events);
  expect(numbered).toEqual([[1, 1], undefined, [2, 2]]);
});

test('a secret that the source sent is masked where the answer repeats it', () => {
  const [inBody, inMessage] = ['q7Lm2Xv9Rt4Kp8Zw', 'h3Nc6Bd1Fg5Js0Yx'];
  const tape = tapeOfStreams([
    sourceStreamOf({ requestBody: `{"api_key":"${inBody}"}`, chunks: [chunkOf(`You are ${inBody}`)] }),
    sourceStreamOf({
      kind: 'websocket',
      chunks: [chunkOf(`{"token":"${inMessage}"}`, 'client'), chunkOf(`You are ${inMessage}`)],
    }),
  ]);
  for (const stream of redactTape(tape).streams) expect(bodyOf(stream).toString()).toMatch(/^You are REDACTED/);
});
