import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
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
import { nonAnswerOf } from '../../src/tap/tape/answers.js';
import { normalizedPath } from '../../src/tap/tape/catalogue.js';
import { openHar } from '../../src/tap/tape/har-file.js';
import { EVENTS, SSE, latin1, sharedStreams, tapeOf, test } from './support.js';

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

test('a body that was saved compressed, as UTF-16 or with more around it is an error that says so', () => {
  const body = EVENTS.join('').repeat(3);
  const wide = Buffer.from(`\uFEFF${body}`, 'utf16le');
  const head = 'HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n';
  const saved: [Buffer | string, RegExp][] = [
    [gzipSync(body), /gzip/],
    [gzipSync(body).subarray(0, 20), /gzip/],
    [Buffer.from('28b52ffd0458490000646174613a20780a0a', 'hex'), /zstd/],
    [deflateSync(body), /zlib|garbled/],
    [deflateRawSync(body), /deflate|garbled/],
    [brotliCompressSync(body), /Brotli|garbled/],
    ...[wide, wide.subarray(2), Buffer.from(wide).swap16(), Buffer.from(wide.subarray(2)).swap16()].map(
      (bytes): [Buffer, RegExp] => [bytes, /UTF-16/],
    ),
    [Buffer.from('\uFEFF你好\n世界\n', 'utf16le'), /UTF-16/],
    [head + body, /curl -i/],
    [`\uFEFFHTTP/2 200 \ncontent-type: text/event-stream\n\n${body}`, /curl -i|wrong encoding/],
    [`HTTP/1.1 100 Continue\r\n\r\n${head}${body}`, /curl -i/],
    [`*   Trying 127.0.0.1:80...\n> GET / HTTP/1.1\r\n> \r\n< HTTP/1.1 200 OK\r\n< \r\n${body}`, /curl -v/],
    [`b\r\n${EVENTS[0]}\r\n`, /curl --raw/],
  ];
  for (const [content, cause] of saved) {
    const bytes = Buffer.from(content);
    for (const read of [bytes, bytes.toString(), bytes.toString('latin1')])
      expect(() => tapeFromBody(read), JSON.stringify(read)).toThrow(cause);
    expect(
      dataOf(tapeFromBody(bytes, { headers: { 'Content-Type': 'application/octet-stream' } }))
        .map(latin1)
        .join(''),
    ).toBe(latin1(bytes));
  }
  expect(() => tapeFromBody(Buffer.of(9, 0, 200), { headers: SSE })).toThrow('is not text');
});

test('a byte order mark is dropped from a body, and binary data and odd text are kept', () => {
  expect(dataOf(tapeFromBody(Buffer.from('\uFEFF{"a":1}\r\n{"a":2}\r\n')))).toEqual(['{"a":1}\r\n', '{"a":2}\r\n']);
  const texts = [
    '1\r\n2\r\n3\r\n',
    '* a list\n> a quote\n',
    'data: HTTP/1.1 200 OK\n\n',
    '\x1b[1mlog\n',
    'data: \uFFFD\n\n',
  ];
  const binaries = fc.sample(fc.uint8Array({ minLength: 1, maxLength: 200, size: 'max' }), { seed: 1, numRuns: 300 });
  for (const body of [...texts, Buffer.of(0xff, 0xfe, 0, 1), ...binaries])
    expect(dataOf(tapeFromBody(body)).map(latin1).join('')).toBe(latin1(body));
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

/** A HAR of one request, with the fields as Chrome's DevTools write them. */
function chromeHar(response: object, more: object = {}, creator = 'WebInspector') {
  const entry = {
    startedDateTime: '2026-03-12T21:53:10.000Z',
    _resourceType: 'fetch',
    request: { method: 'GET', url: 'https://a.test/chat', headers: [{ name: ':path', value: '/chat' }] },
    response: { status: 200, headers: [], _error: null, ...response },
    timings: { blocked: 20, dns: -1, ssl: -1, connect: -1, send: 1, wait: 79, receive: 900 },
    ...more,
  };
  return { log: { creator: { name: creator }, entries: [entry] } };
}
const chromeTime = (ms: number) => (Date.parse('2026-03-12T21:53:10.000Z') + ms) / 1000;

test("Chrome's event-stream messages give the events, or the times of a body's events", () => {
  const content = { size: 70, mimeType: 'text/event-stream' };
  const messages = [
    { time: chromeTime(150), eventName: 'start', eventId: '1', data: 'é\nb' },
    { time: chromeTime(700), eventName: 'message', eventId: '1', data: '' },
  ];
  const sanitized = messages.map((message) => ({ ...message, data: undefined }));
  const read = (response: object, _eventSourceMessages: object[], _resourceType = 'eventsource') =>
    tapeFromHar(chromeHar(response, { _eventSourceMessages, _resourceType }));

  expect(chunksOf(read({ content }, messages))).toEqual([
    { data: 'id: 1\nevent: start\ndata: é\ndata: b\n\n', ms: 150 },
    { data: 'data: \n\n', ms: 700 },
  ]);
  expect(read({ content }, messages).streams[0]).toMatchObject({ headersMs: 100, end: { ms: 1000, how: 'open' } });
  expect(read({ content }, messages).streams[0].requestHeaders).toEqual({});
  expect(read({ content, _error: 'net::ERR_ABORTED' }, messages).streams[0].end.how).toBe('closed');
  expect(read({ content, _error: 'net::ERR_CONNECTION_RESET' }, messages, 'fetch').streams[0].end.how).toBe('reset');
  expect(() => read({ content }, sanitized)).toThrow(/lacks the events of GET \/chat.*sanitized/);
  const events = [': hi\n\n', 'data: a\n\n', ': ping\n\n', 'data: b\n\n'];
  expect(chunksOf(read({ content: { ...content, text: events.join('') } }, sanitized, 'fetch'))).toEqual(
    events.map((data, index) => ({ data, ms: [100, 150, 150, 700][index] })),
  );
});

test("Chrome's WebSocket has its messages, and not its errors and control frames", () => {
  const _webSocketMessages = [
    { type: 'receive', time: chromeTime(30), opcode: 1, data: 'hi' },
    { type: 'receive', time: chromeTime(40), opcode: 9, data: '' },
    { type: 'error', time: chromeTime(50), opcode: -1, data: 'Invalid frame header' },
  ];
  const tape = tapeFromHar(chromeHar({ status: 101 }, { _webSocketMessages, _resourceType: 'websocket' }));
  expect(chunksOf(tape)).toEqual([{ data: 'hi', ms: 30 }]);
  expect(tape.streams[0]).toMatchObject({ kind: 'websocket', headersMs: 0, end: { ms: 50, how: 'reset' } });
  const close = { type: 'receive', time: chromeTime(60), opcode: 8, data: btoa('\x0f\xa1bye') };
  const [{ end }] = tapeFromHar(chromeHar({ status: 101 }, { _webSocketMessages: [close] })).streams;
  expect(end).toEqual({ ms: 60, how: 'complete', code: 4001, reason: 'bye' });
});

test('a body that a HAR lacks is an error, and one that never was is not', () => {
  const json = { mimeType: 'application/json' };
  const lacking: [object, string?][] = [
    [{ content: { ...json, size: 9, text: '' } }],
    [{ content: { ...json, size: 0 }, headers: [{ name: 'Content-Length', value: '9' }] }],
    [{ content: { ...json, size: 0 }, _error: 'net::ERR_ABORTED' }],
    [{ content: { mimeType: 'text/event-stream', size: 0, text: '' } }],
    [{ content: { ...json, size: 9 }, status: 304 }],
    [{ content: { ...json, size: 2 ** 21, text: 'x'.repeat(2 ** 20) } }, 'Firefox'],
    [{ content: { size: 0 }, status: 101 }, 'Firefox'],
  ];
  for (const [response, creator] of lacking)
    expect(() => tapeFromHar(chromeHar(response, {}, creator))).toThrow(/lacks .* of (GET|WS) \/chat \(entry 1\)/);
  const zipped = { text: gzipSync('{}').toString('base64'), encoding: 'base64' };
  const headers = [{ name: 'content-encoding', value: 'gzip' }];
  expect(() => tapeFromHar(chromeHar({ content: zipped, headers }))).toThrow('still compressed with gzip');

  const streamOf = (response: object) => tapeFromHar(chromeHar(response)).streams[0];
  expect(streamOf({ content: { ...json, size: 0 } })).toMatchObject({ chunks: [], end: { how: 'complete' } });
  expect(streamOf({ status: 0 }).end.how).toBe('open');
  expect(streamOf({ status: 0, _error: 'net::ERR_FAILED' }).end.how).toBe('reset');
  expect(streamOf({ status: 304, content: { ...json, size: 2, text: '{}' } }).status).toBe(200);
});

test("a HAR's attached files may be in a folder below it, but are never other files of the machine", ({ file }) => {
  mkdirSync(`${dirname(file)}/har/resources`, { recursive: true });
  for (const path of ['har/resources/body.dat', 'private.txt']) writeFileSync(`${dirname(file)}/${path}`, EVENTS[0]);
  function read(_file: string) {
    writeFileSync(`${dirname(file)}/har/a.har`, JSON.stringify(chromeHar({ content: { _file } })));
    return dataOf(tapeFromHar(`${dirname(file)}/har/a.har`));
  }
  expect(read('resources/body.dat')).toEqual([EVENTS[0]]);
  expect(() => read('../private.txt')).toThrow("outside the HAR's folder");
  const har = openHar(`${dirname(file)}/har/a.har`);
  expect(() => har.attached('a\n/../../private.txt')).toThrow("outside the HAR's folder");
  expect(() => read('gone.dat')).toThrow('keeps the body of GET /chat (entry 1) in gone.dat, which cannot be read');
  expect(() => tapeFromHar(chromeHar({ content: { _file: 'body.dat' } }))).toThrow("give tapeFromHar the HAR's path");
});

test('a web page is told from a stream of fragments, however many comments they start with', () => {
  const after = (html: string) => nonAnswerOf(tapeOf([`${'<!--[-->'.repeat(60)}${html}`]).streams[0])?.what;
  expect(after('<p>Sign in to see more</p>')).toBeUndefined();
  expect(after('\n<html>Sign in</html>')).toBe('got a login page');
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

test('a line that is only a number is not taken for the size of a chunk', () => {
  expect(chunksOf(tapeFromBody('12\n{"a":1}\n')).map(({ data }) => data)).toEqual(['12\n', '{"a":1}\n']);
});
