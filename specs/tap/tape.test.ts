import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'playwright-faults';
import {
  type Tape,
  chunksOf,
  readTape,
  tapeFromBody,
  tapeFromChunks,
  tapeFromHar,
  writeTape,
} from 'playwright-faults/tape';
import { normalizedPath } from '../../src/tap/tape/catalogue.js';
import { EVENTS, latin1, sharedStreams, tapeOf, test } from './support.js';

const dataOf = (tape: Tape, stream?: number) => chunksOf(tape, { stream }).map(({ data }) => data);

test('any chunks come back from the file as they were', ({ file }) => {
  const chunk = fc.oneof(fc.uint8Array(), fc.string({ unit: 'binary' }), fc.constant('\uFEFFa\u2028\r'));
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => {
      const tape = tapeOf(chunks, { method: 'post' }, 1.5);
      writeTape(file, tape);
      expect(readTape(file)).toEqual(tape);
      expect(dataOf(readTape(file)).map(latin1)).toEqual(chunks.map(latin1));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('the file has a line for each chunk, as text where that is valid UTF-8', ({ file }) => {
  writeTape(file, tapeOf(['data: é', Buffer.of(0xc3)], {}, 20));
  expect(readFileSync(file, 'utf8').split('\n')).toEqual([
    '{"format":"playwright-faults/tape","version":1,"streams":1}',
    '{"stream":"http","url":"/api/chat","status":200,"headersMs":0,"headers":{"content-type":"text/event-stream"}}',
    '{"ms":0,"text":"data: é"}',
    '{"ms":20,"base64":"ww=="}',
    '{"ms":20,"end":"complete"}',
    '',
  ]);
});

test('a tape that an editor saved again reads the same', ({ file }) => {
  writeTape(file, tapeOf(EVENTS));
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  const reordered = lines.map((line) => JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(line)).reverse())));
  writeFileSync(file, `\uFEFF\r\n${reordered.join('  \r\n\r\n')}`);
  expect(readTape(file)).toEqual(tapeOf(EVENTS));
});

test('a tape that is torn at any byte is an error that names the file and a line', ({ file }) => {
  writeTape(file, { streams: [...tapeOf(EVENTS).streams, ...tapeOf(['é']).streams] });
  const whole = readFileSync(file);
  for (let length = 0; length < whole.length - 1; length++) {
    writeFileSync(file, whole.subarray(0, length));
    expect(() => readTape(file), `${length} bytes`).toThrow(`${file}, line `);
  }
});

test('a newer, foreign or damaged tape says what is wrong, and where', ({ file }) => {
  writeTape(file, tapeOf(EVENTS));
  const good = readFileSync(file, 'utf8');
  const errors = [
    ['"version":1', '"version":2', 'line 1, is a version 2 tape'],
    ['faults/tape', 'faults/trace', 'line 1, is not a tape'],
    ['"ms":0', '"ms":-1', 'line 3, is not valid: /ms must be >= 0'],
    ['"text":"data: one\\n\\n"', '"base64":"a*b"', 'line 3, has a "base64" that is not valid'],
    ['"/api/chat"', '"api chat"', 'line 2, has the url "api chat"'],
    [/.*"stream".*\n/, '', 'line 2, belongs to no stream'],
  ] as const;
  for (const [from, to, message] of errors) {
    writeFileSync(file, good.replace(from, to));
    expect(() => readTape(file)).toThrow(`${file}, ${message}`);
  }
});

test('a save that fails leaves the old tape, and nothing else', ({ file }) => {
  writeTape(file, tapeOf(EVENTS));
  const broken = tapeOf(['x']);
  broken.streams[0].chunks[0].ms = NaN;
  expect(() => writeTape(file, broken)).toThrow('line 3');
  expect(() => writeTape(file, { streams: [{}] } as Tape)).toThrow('must be a tape');
  expect(() => writeTape(`${file}/below`, tapeOf(['x']))).toThrow('Cannot write');
  expect(readTape(file)).toEqual(tapeOf(EVENTS));
  expect(readdirSync(dirname(file))).toHaveLength(1);
});

test('a raw body becomes a chunk for each event, with its content type', () => {
  const sse = tapeFromBody(': hi\r\n\r\ndata: a\r\ndata: b\r\n\r\ndata: torn', { intervalMs: 10 });
  expect(chunksOf(sse)).toEqual([
    { data: ': hi\r\n\r\n', ms: 0 },
    { data: 'data: a\r\ndata: b\r\n\r\n', ms: 10 },
    { data: 'data: torn', ms: 20 },
  ]);
  const ndjson = tapeFromBody('{"a":1}\n{"a":2}\n');
  expect(dataOf(ndjson)).toEqual(['{"a":1}\n', '{"a":2}\n']);
  expect([sse, ndjson].map(({ streams }) => streams[0].headers['content-type'])).toEqual([
    'text/event-stream',
    'application/x-ndjson',
  ]);
});

test("other people's SSE bodies keep every byte through a file", ({ file }) => {
  test.skip(sharedStreams().length === 0, '../shared/data is not here');
  for (const { body } of sharedStreams()) {
    writeTape(file, tapeFromBody(body));
    expect(dataOf(readTape(file)).length).toBeGreaterThan(1);
    expect(dataOf(readTape(file)).map(latin1).join('')).toBe(latin1(body));
  }
});

test('a list of chunks may count in offsets or in gaps', () => {
  const gaps = [30, 10, 5].map((ms) => ({ data: 'x', ms }));
  const tape = tapeFromChunks(gaps, { timing: 'gaps' });
  expect(chunksOf(tape).map(({ ms }) => ms)).toEqual([30, 40, 45]);
  expect(chunksOf(tape, { timing: 'gaps' })).toEqual(gaps);
  expect(() => tapeFromChunks(gaps)).toThrow("If these are delays, pass { timing: 'gaps' }");
  expect(() => tapeFromChunks([{ data: 1, ms: 0 } as any])).toThrow('chunks[0].data must be a string or bytes');
});

test('a HAR gives its data requests, from a file or parsed', ({ file }) => {
  const entry = (url: string, content: object, more = {}) => ({
    request: { method: 'GET', url, headers: [] },
    response: { status: 200, headers: [{ name: 'X-Id', value: '7' }], content },
    timings: { wait: 100, receive: 30 },
    ...more,
  });
  const messages = [
    { type: 'send', time: 1.01, opcode: 1, data: 'hi' },
    { type: 'receive', time: 1.02, opcode: 2, data: '/w==' },
  ];
  const entries = [
    entry('https://a.test/', { mimeType: 'text/html', text: '<p>' }),
    entry('https://a.test/chat', {
      mimeType: 'text/event-stream',
      text: btoa(latin1(EVENTS.join(''))),
      encoding: 'base64',
    }),
    entry('wss://a.test/live', {}, { startedDateTime: new Date(1000).toISOString(), _webSocketMessages: messages }),
  ];
  const tape = tapeFromHar({ log: { entries } });
  expect(chunksOf(tape, { stream: 0 })).toEqual(EVENTS.map((data, index) => ({ data, ms: 110 + index * 10 })));
  expect(chunksOf(tape, { stream: 1 })).toEqual([{ data: Uint8Array.of(255), ms: 20 }]);
  expect(() => chunksOf(tape)).toThrow('The tape has 2 streams');

  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `\uFEFF${JSON.stringify({ log: { entries } }, null, 2)}`);
  expect(tapeFromHar(file, { url: '**/chat' }).streams).toEqual([tape.streams[0]]);
  expect(() => tapeFromHar(file, { url: '**/other' })).toThrow('has no request to **/other');
  expect(() => tapeFromHar({ log: { entries: [entry('http://[', {})] } })).toThrow('which is not a URL');
  expect(() => tapeFromHar({ log: {} })).toThrow("must have required property 'entries'");
  expect(() => tapeFromHar({ log: { entries: [entry('https://a.test/x', { size: 9 })] } })).toThrow(
    'lacks the body of GET /x',
  );
});

test('ids in a path become parameters, and names do not', () => {
  const paths = [
    '/c/123/x',
    '/c/3f2a9c1e-7b4d-4e8a-9c21-5d6e7f8a9b0c/x',
    '/c/thread_a8Kd02LmQpZx71Bn4/x',
    '/c/507f1f77bcf86cd799439011/x',
  ];
  expect(new Set(paths.map(normalizedPath))).toEqual(new Set(['/c/:id/x']));
  for (const path of [
    '/v1/chat/completions',
    '/v1beta/models/gemini-1.5-flash-002:streamGenerateContent',
    '/oauth2/facade',
  ])
    expect(normalizedPath(path)).toBe(path);
});
