import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect } from 'playwright-faults';
import { type Redact, type Tape, chunksOf, readTape, tapeFromBody, writeTape } from 'playwright-faults/tape';
import { forgetSecrets } from '../../dist/src/secrets/known.js';
import { TapeLibrary } from '../../dist/src/tap/replay/library.js';
import { madeUpJwt } from '../support/secrets.js';
import { cutAt, tapeOf, test } from './support.js';

test.afterEach(forgetSecrets);

function saved(file: string, tape: Tape, redact?: Redact) {
  writeTape(file, tape, { redact });
  const chunks = chunksOf(readTape(file)).map(({ data }) => Buffer.from(data));
  return { chunks, body: Buffer.concat(chunks).toString(), stream: readTape(file).streams[0] };
}

test('credentials go from headers, URLs and bodies, and the rest stays', ({ file }) => {
  const tape = tapeOf(
    ['data: {"token":"Hello","echo":"abc-PLANTED-1","theme":"midnight","access_token":"PLANTED"}\n\n'],
    {
      url: 'https://me:PLANTED@a.test/chat?key=PLANTED&model=m',
      headers: {
        'set-cookie': 's=PLANTED; Path=/',
        location: '/next?token=PLANTED',
        'x-ratelimit-remaining-tokens': '5',
      },
    },
  );
  Object.assign(tape.streams[0], {
    requestHeaders: {
      Authorization: 'Bearer abc-PLANTED-1',
      cookie: 'theme=midnight',
      'x-api-key': 'PLANTED',
      'sec-websocket-protocol': 'key.PLANTED',
    },
    requestBody: '{"max_tokens":5,"apiKey":"PLANTED"}',
  });
  const { body, stream } = saved(file, tape);
  expect(readFileSync(file, 'utf8')).not.toContain('PLANTED');
  expect(body).toBe('data: {"token":"Hello","echo":"REDACTED*****","theme":"midnight","access_token":"REDACTE"}\n\n');
  expect(stream).toMatchObject({
    url: 'https://a.test/chat?key=REDACTED&model=m',
    headers: { 'x-ratelimit-remaining-tokens': '5' },
    requestBody: '{"max_tokens":5,"apiKey":"REDACTED"}',
  });
});

test('a secret is found however deltas and chunks split it, and every length stays', ({ file }) => {
  const secret = 'sk-zq/é"zqzqzq';
  const text = `né ${secret} end`;
  const cuts = (max: number) => fc.array(fc.integer({ min: 1, max }), { maxLength: 8 });
  fc.assert(
    fc.property(
      cuts(text.length - 1),
      cuts(60),
      fc.boolean(),
      fc.boolean(),
      (deltaCuts, chunkCuts, isAscii, isPattern) => {
        const ends = [...new Set([...deltaCuts, text.length])].sort((a, b) => a - b);
        const events = ends.map(
          (end, index) => `data: ${JSON.stringify({ id: 'x', text: text.slice(ends[index - 1] ?? 0, end) })}\n\n`,
        );
        const raw = Buffer.from(
          isAscii ? events.join('').replaceAll('é', '\\u00e9').replaceAll('/', '\\/') : events.join(''),
        );
        const chunks = cutAt(
          raw,
          chunkCuts.filter((cut) => cut < raw.length),
        );
        const result = saved(file, tapeOf(chunks), isPattern ? /sk-\S+q/ : secret);

        expect(result.chunks.map(({ length }) => length)).toEqual(chunks.map(({ length }) => length));
        const joined = result.body
          .trim()
          .split('\n\n')
          .map((event) => JSON.parse(event.slice(6)).text);
        expect(joined.join('')).toMatch(/^né REDACTED\*+ end$/);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test('a secret is found across plain data lines, and in a binary body', ({ file }) => {
  expect(saved(file, tapeFromBody('data: a hun\n\ndata: ter2 b\n\n'), 'hunter2').body).toBe(
    'data: a RED\n\ndata: ACTE b\n\n',
  );
  const { chunks } = saved(file, tapeOf([Buffer.from('\xffhun', 'latin1'), Buffer.from('ter2\xfe', 'latin1')]), [
    /hunter\d/,
  ]);
  expect(chunks.map((chunk) => chunk.toString('latin1'))).toEqual(['\xffRED', 'ACTE\xfe']);
});

test('the tape in memory is left as it was, and an empty secret is refused', ({ file }) => {
  const tape = tapeOf(['hunter2']);
  saved(file, tape, 'hunter2');
  expect(chunksOf(tape)[0].data).toBe('hunter2');
  expect(() => saved(file, tape, [''])).toThrow('writeTape.redact[0] must be');
});

test('a secret that is not ASCII is found among bytes that are not UTF-8', ({ file }) => {
  const chunks = [Buffer.of(0xff, 0xe2), 'José 🌊\ndata: {"t":"Jos"}\n\ndata: {"t":"é 🌊"}\n\n', Buffer.of(0xc3)];
  for (const secret of ['José 🌊', /José \p{Emoji}/u]) {
    expect(saved(file, tapeOf(chunks), secret).chunks.map((chunk) => chunk.toString('latin1'))).toEqual([
      '\xff\xe2',
      'REDACTED**\ndata: {"t":"RED"}\n\ndata: {"t":"ACTED**"}\n\n',
      '\xc3',
    ]);
  }
});

test("a key among a WebSocket's protocols goes, with its echo, and a protocol's name stays", ({ file }) => {
  const cases = [
    { offered: 'eyJ0.PLANTED1', chosen: 'eyJ0.PLANTED1', kept: 'REDACTED', echo: 'eyJ0.PLANTED1' },
    { offered: 'bearer, planted', chosen: 'planted', kept: 'REDACTED', echo: '' },
    { offered: 'graphql-ws, bearer.x9PLANTED7', chosen: 'graphql-ws', kept: 'graphql-ws', echo: 'x9PLANTED7' },
  ];
  for (const { offered, chosen, kept, echo } of cases) {
    const tape = tapeOf([`hello ${echo}`]);
    Object.assign(tape.streams[0], {
      kind: 'websocket',
      requestHeaders: { 'sec-websocket-protocol': offered },
      headers: { 'sec-websocket-protocol': chosen },
    });
    expect(saved(file, tape).stream.headers['sec-websocket-protocol']).toBe(kept);
    expect(readFileSync(file, 'utf8')).not.toMatch(/planted/i);
  }
});

test('a masked JSON number stays a number, and a field is known by the end of its name', ({ file }) => {
  const tape = tapeOf(['{"user":9876543210987654,"newPassword":"PLANTED"}\n']);
  Object.assign(tape.streams[0], {
    requestHeaders: { cookie: 'user=9876543210987654' },
    requestBody: '{"openaiApiKey":"PLANTED","secretKey":"PLANTED"}',
  });
  expect(JSON.parse(saved(file, tape).body).user).toBe(1111111111111111);
  expect(readFileSync(file, 'utf8')).not.toContain('PLANTED');
});

test('a backslash that is no JSON escape, and random bytes, are saved as they are', ({ file }) => {
  const text = String.raw`data: save it in "C:\Temp", as "a \Rightarrow \U0041"`;
  expect(saved(file, tapeOf([text]), 'hunter2').body).toBe(text);
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 4000, maxLength: 4000 }), (bytes) => {
      expect(saved(file, tapeOf([bytes]), 'hunter2').chunks[0].equals(bytes)).toBe(true);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a password goes from every kind of form, and a token from wherever it comes again', ({ file }) => {
  const requestBodies = [
    'name=ada&user%5Bpassword%5D=planted&user[password_confirmation]=planted',
    '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\nplanted\r\n--b--',
    JSON.stringify([JSON.stringify({ password: 'a"planted' })]),
    'CONNECT\nAuthorization:Bearer x9-planted-7\n',
  ];
  for (const requestBody of requestBodies) {
    const tape = tapeOf(['{"access_token":"x9-planted-7"}'], { headers: { location: '/back#access_token=planted' } });
    saved(file, { streams: [{ ...tape.streams[0], requestBody }] });
    expect(readFileSync(file, 'utf8')).not.toContain('planted');
  }
});

test('a name for a secret is none, and a very long secret goes from its field', ({ file }) => {
  const { body } = saved(file, tapeOf([`{"reset_password":"reset_password","secret":"${'語'.repeat(4000)}"}`]));
  expect(JSON.parse(body)).toEqual({
    reset_password: 'REDACTED******',
    secret: expect.stringMatching(/^REDACTED\*+$/),
  });
});

test('digits in any place of JSON are masked with digits', ({ file }) => {
  const { body } = saved(file, tapeOf(['{"ids":[9876543210987654],"p":-0.9876543210987654}']), /\d{16}/);
  expect(body).toBe('{"ids":[1111111111111111],"p":-0.1111111111111111}');
});

const OPAQUE = 'u7Hq2Zr9Kx4Vm1Tb8Wn5Jd';

test("a tape has only the count of a client's messages, and only the standard headers' values", ({ file }) => {
  const tape = tapeOf([`welcome ${OPAQUE}`]);
  const [stream] = tape.streams;
  stream.kind = 'websocket';
  stream.end = { ms: 0, how: 'complete', code: 4401, reason: `${OPAQUE} is too old` };
  stream.requestHeaders = { accept: '*/*', 'x-stage': 'planted' };
  stream.chunks.unshift({ ms: 0, from: 'client', data: Buffer.from(`{"type":"auth","value":"${OPAQUE}"}`) });
  expect(saved(file, tape)).toMatchObject({
    body: 'welcome REDACTED**************',
    stream: {
      end: { reason: 'REDACTED is too old' },
      requestHeaders: { accept: '*/*', 'x-stage': 'REDACTED' },
      chunks: [{ from: 'client', data: Buffer.of() }, {}],
    },
  });
});

test("all that is random in the answer to a login goes, but for ids; elsewhere only a token's field does", ({
  file,
}) => {
  const body = `{"value":"${OPAQUE}","userId":"Zq8vK2mXw9Lp4Rt7Yb3N"}`;
  const answerTo = (url: string, text: string) =>
    saved(file, tapeOf([text], { url, headers: { 'content-type': 'application/json' } })).body;
  expect(answerTo('/api/items', body)).toBe(body);
  expect(answerTo('/api/sign-in', body)).toBe(body.replace(OPAQUE, 'REDACTED**************'));
  expect(answerTo('/api/me', '{"token":"made-up-0123456789","tokens":[{"token":"Hello"}]}')).toBe(
    '{"token":"REDACTED**********","tokens":[{"token":"Hello"}]}',
  );
});

test('a JWT is masked with one that still decodes, however it is split, and masking again changes nothing', ({
  file,
}) => {
  fc.assert(
    fc.property(fc.string(), fc.integer({ min: 1, max: 9 }), (sub, size) => {
      const jwt = madeUpJwt({ sub });
      const deltas = jwt.match(new RegExp(`.{1,${size}}`, 'g'))!.map((text) => ({ text }));
      const lines = [{ access_token: jwt }, ['a', jwt], ['next'], ...deltas].map((each) => `${JSON.stringify(each)}\n`);
      const { body } = saved(file, tapeOf(lines));
      const [{ access_token: mask }, ...rest] = body
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(mask).toHaveLength(jwt.length);
      expect(JSON.parse(Buffer.from(mask.split('.')[1], 'base64url').toString())).toEqual({});
      expect([...rest.splice(0, 2), rest.map(({ text }) => text).join('')]).toEqual([['a', mask], ['next'], mask]);
      expect(saved(file, readTape(file)).body).toBe(body);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('plain values and ids stay in a stream, whichever cookie or parameter holds them too', ({ file }) => {
  const uuid = '3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f';
  const body = `event: team-alpha\ndata: pro-annual-2026 ann-marie-2 ${uuid} Zq8vK2mXw9Lp4Rt7Yb3M ?code=python\n\n`;
  const tape = tapeOf([body], { url: '/chat?author=ann-marie-2' });
  const cookie = `session=team-alpha; plan=pro-annual-2026; last=${uuid}; chat=Zq8vK2mXw9Lp4Rt7Yb3M`;
  tape.streams[0].requestHeaders = { cookie };
  expect(saved(file, tape).body).toBe(body);
});

test('secrets that a UI may use as keys keep masks that differ', ({ file }) => {
  const line = (...sessions: string[]) => sessions.map((session) => `${JSON.stringify({ session })}\n`).join('');
  const other = OPAQUE.replace('u7', 'k3');
  const [first, second] = ['REDACTED**************', 'REDACTED*************2'];
  expect(saved(file, tapeOf([line(OPAQUE, other, OPAQUE)])).body).toBe(line(first, second, first));
  expect(saved(file, readTape(file)).body).toBe(line(first, second, first));
});

test("an echo of a binary login or of the app's own header goes, and a document's name stays", ({ file }) => {
  const [name, key, request] = ['k3', 'p9', 'w2'].map((start) => OPAQUE.replace('u7', start));
  const tape = tapeOf([`\x16${name} ${OPAQUE} ${key} ${request}`]);
  const [stream] = tape.streams;
  stream.chunks.unshift({ ms: 0, from: 'client', data: Buffer.from(`\x16${name}\x02\x00\x16${OPAQUE}`) });
  Object.assign(stream, { kind: 'websocket', requestHeaders: { 'x-app': key, 'idempotency-key': request } });
  expect(saved(file, tape).body).toMatch(new RegExp(`^.${name} REDACTED\\S+ REDACTED\\S+ ${request}$`));
});

test('`match` tells requests apart by a random value that the tape does not hold', ({ file }) => {
  const lists = [OPAQUE, '3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f'];
  const streams = lists.map((list) => ({
    ...tapeOf(['a'], { url: `https://a.test/feed?list=${list}`, method: 'POST' }).streams[0],
    requestBody: JSON.stringify({ list }),
  }));
  writeTape(file, { streams });
  expect(lists.filter((list) => readFileSync(file, 'utf8').includes(list))).toEqual([]);
  for (const part of ['query', 'body'] as const) {
    const library = new TapeLibrary(readTape(file), 'the tape', { match: [part] });
    const streamFor = (list: string) => {
      const url = new URL(`https://a.test/feed?list=${list}`);
      return library.answer({ kind: 'http', method: 'POST', url, headers: {}, body: JSON.stringify({ list }) }).stream;
    };
    expect([lists[1], lists[1], 'a-new-one', lists[0]].map(streamFor), part).toEqual([1, 1, 0, 0]);
  }
});
