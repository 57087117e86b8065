import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { clipped } from '../../src/base/words.js';
import { encode } from '../../src/format/codec.js';
import { redactFailure } from '../../src/format/counterexample-secrets.js';
import { forgetSecrets, learnSecrets } from '../../src/secrets/known.js';
import { secretsInCookies, secretsInEnvironment, secretsInStorage, secretsSent } from '../../src/secrets/origins.js';
import { redactError, redactLines, redactMessage, redactText, redactUrl } from '../../src/secrets/redact.js';
import { isRandom } from '../../src/secrets/shapes.js';
import { stateDiff } from '../../src/viewer/state-diff.js';
import { madeUpJwt } from '../support/secrets.js';

test.afterEach(forgetSecrets);

const OPAQUE = 'u7Hq2Zr9Kx4Vm1Tb8Wn5Jd';
const message = (text: string) => redactMessage(Buffer.from(text, 'latin1'));

test('what a generator makes is random, and what people write is not', () => {
  const bytes = (length: number) =>
    fc.noBias(fc.uint8Array({ minLength: length, maxLength: length })).map((each) => Buffer.from(each));
  const tokens = fc.oneof(
    bytes(16).map((each) => each.toString('hex')),
    bytes(18).map((each) => each.toString('base64url')),
    bytes(24).map((each) => each.toString('base64')),
    fc.noBias(fc.uuid({ version: 4 })),
  );
  const missed = fc.sample(tokens, { seed: 1, numRuns: 4000 }).filter((token) => !isRandom(token));
  expect(missed).toEqual([]);

  const plain = `team-alpha acme-engineering-workspace-2 Europe/Amsterdam 2026-01-31T10:00:00.000Z 1767225600000
    GA1.1.123456789.1767225600 ann.lee@example.test updateDocumentTitleMutation internationalization gpt-4o-mini-2024-07-18
    application/x-www-form-urlencoded kab000mei001pig002sok003 XMLHttpRequestUpload strengths_and_rhythms`;
  expect(plain.split(/\s+/).filter(isRandom)).toEqual([]);
});

test('a secret goes by its shape, whatever stands around it, and also once it is cut short', () => {
  const pem = `-----BEGIN PRIVATE KEY-----\n${OPAQUE}\n${OPAQUE}==\n-----END PRIVATE KEY-----`;
  const encrypted = `${Buffer.from('{"alg":"dir","enc":"A256GCM"}').toString('base64url')}..${OPAQUE}.${OPAQUE}.${OPAQUE}`;
  for (const secret of [`sk-proj-${OPAQUE}`, `ghp_${OPAQUE}`, `v4.local.${OPAQUE}`, `Bearer ${OPAQUE}`, pem, encrypted])
    expect(redactText(`It was "${secret}".`)).toMatch(/^It was "(Bearer |-.*\n)?REDACTED(\n-.*)?"\.$/);
  expect(redactText(`z${madeUpJwt()}. Or ${clipped(madeUpJwt(), 40)}`)).toBe('zREDACTED. Or REDACTED…');

  const cursor = Buffer.from('{"after":17,"order":"asc"}').toString('base64url');
  const harmless = `task-${OPAQUE} risk-assessment-and-more-words ${cursor}.json ?author=ann&roomId=${OPAQUE}`;
  expect(redactText(harmless)).toBe(harmless);
});

test('a secret that was seen at its origin goes wherever it comes again, however it is spelt', () => {
  const password = 'p@ss "wörd"/1 +';
  learnSecrets([password, OPAQUE, 'midnight', '20260131', 'kab000']);
  const spellings = [password, JSON.stringify(password), encodeURIComponent(password), clipped(OPAQUE, 12)];
  expect(spellings.map(redactText)).toEqual(['REDACTED', '"REDACTED"', 'REDACTED', 'REDACTED…']);
  expect(redactText('midnight 20260131 kab000')).toBe('midnight 20260131 kab000');
});

test('cookies, storage and variables give their credentials, and not their settings or ids', () => {
  const uuid = '3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f';
  const named = (items: object) => Object.entries(items).map(([name, value]) => ({ name, value }));
  const settings = { workspace: 'team-alpha', plan: 'pro-annual-2026', last: uuid, chatId: OPAQUE };
  expect(secretsInCookies(named(settings))).toEqual([]);
  expect(
    secretsInCookies([...named({ x: OPAQUE, sid: 's%3Aabc.1' }), { name: 's', value: uuid, httpOnly: true }]),
  ).toEqual([OPAQUE, 's%3Aabc.1', 's:abc.1', uuid]);
  const session = JSON.stringify({ user: { id: uuid }, refresh_token: 'r-1' });
  expect(secretsInStorage(named({ ...settings, code: 'print(1, 2)', session, authToken: '"t-2"' }))).toEqual([
    'r-1',
    't-2',
  ]);
  const env = {
    E2E_PASSWORD: 'a',
    OPENAI_API_KEY: 'b',
    TLS_KEY: '/etc/keys/2026/key.pem',
    CACHE_KEY: 'notes-1',
    PWD: 'c',
    MAX_TOKENS: 'd',
    PASSWORD_ANN: 'e',
    TOKEN_OF_BOB: OPAQUE,
    TOKEN_URL: 'http://127.0.0.1:3000/token',
    CACHE_BYPASS: 'f',
  };
  expect(secretsInEnvironment(env)).toEqual(['a', 'b', 'e', OPAQUE]);
});

test("a message keeps its ids and its edits' tokens, and nothing else that is random", () => {
  expect(message(`\x03doc\x02\x16${OPAQUE}\xff`)).toBe('\x03doc\x02\x16REDACTED\xff');
  expect(message(`{"value":"${OPAQUE}","cred":"x","itemId":"${OPAQUE}","token":"kab000"}`)).toBe(
    `{"value":"REDACTED","cred":"REDACTED","itemId":"${OPAQUE}","token":"kab000"}`,
  );
});

test('a URL keeps its ids, and loses all else that may be a credential', () => {
  expect(redactUrl(`wss://a.test/${madeUpJwt()}/ws?tok=1&t=${OPAQUE}&room=${OPAQUE}&page=2`).href).toBe(
    `wss://a.test/REDACTED/ws?tok=REDACTED&t=REDACTED&room=${OPAQUE}&page=2`,
  );
});

test('lines stay JSON, lose the secrets in their keys, fields and bytes, and are otherwise left as they are', () => {
  const jwt = madeUpJwt();
  const state = (key: string, password: string) =>
    JSON.stringify(encode({ [key]: 1, password, token: 't1', sent: new TextEncoder().encode(`\n${key}`) }));
  expect(redactLines(`{ "t": 1.0 }\r\n${state(jwt, 'a"b')}\n{"torn":"${jwt}`)).toBe(
    `{ "t": 1.0 }\r\n${state('REDACTED', 'REDACTED')}\n{"torn":"REDACTED`,
  );
});

test('a field loses its secret as a console prints it too', () => {
  expect(redactText(`{ password: "a b", user: "ann", apiKey: 'k', token: "Hello" }`)).toBe(
    `{ password: "REDACTED", user: "ann", apiKey: 'REDACTED', token: "Hello" }`,
  );
});

test('a field loses its secret in a diff of many lines, and a header in a call log', () => {
  const state = (password: string) => ({
    label: 'client',
    state: { logins: new Map([['password', password]]), password, ticket: 'SUP-2026-00012345', x: 'y'.repeat(99) },
  });
  const diff = stateDiff(state('first one'), state('second one'));
  expect([/first|second/.test(diff), diff.includes('SUP-2026-00012345')]).toEqual([false, true]);
  const log = (key: string) => `Call log:\n\x1b[2m    - accept: */*\x1b[22m\n\x1b[2m    - cookie: ${key}\x1b[22m`;
  expect(redactText(log('s=1; t=2'))).toBe(log('REDACTED'));
});

test('a diff shows no piece of a secret', () => {
  const state = (sub: string) => ({
    label: sub,
    state: `${'text '.repeat(40)}${madeUpJwt({ pad: 'x'.repeat(99), sub })}`,
  });
  expect(redactText(stateDiff(state('ann'), state('bob')))).toMatch(/text REDACTE.*\n.*text REDACTE.*$/);
});

test("a session's id is a credential as a cookie or in a login, and else names a conversation", () => {
  const item = [{ name: 'chat.sessionId', value: OPAQUE }];
  const sent = (type: string) => secretsSent(JSON.stringify({ type, sessionId: OPAQUE }));
  expect([secretsInStorage(item), sent('ask')]).toEqual([[], []]);
  expect([secretsInCookies(item), sent('auth')]).toEqual([[OPAQUE], [OPAQUE]]);
});

test('an error loses its secrets in its stack and its causes', () => {
  const error = redactError(new Error('?token=one', { cause: new DOMException('?token=two') }));
  expect(`${error.stack} ${(error.cause as Error).message}`).not.toMatch(/=one|=two/);
});

test('a string of millions of escapes does not overflow the stack', () => {
  expect(redactText(`{"text":"${'a\\n'.repeat(4e6)}","password":"x"}`).slice(-22)).toBe('"password":"REDACTED"}');
});

test("a failure's names stay, also where a secret is the same word", () => {
  learnSecrets([OPAQUE]);
  const names = { check: `invariant:${OPAQUE}`, actions: [OPAQUE], faults: [OPAQUE] };
  expect(redactFailure({ ...names, message: OPAQUE })).toEqual({ ...names, message: 'REDACTED' });
});

test('a diff shows no line of a private key, in a text or in a field', () => {
  const key = (last: string) => `-----BEGIN PRIVATE KEY-----\n${OPAQUE}\n${OPAQUE}${last}==\n-----END PRIVATE KEY-----`;
  for (const stateOf of [(text: string) => text, (text: string) => ({ note: text })]) {
    const diff = stateDiff({ label: 'a', state: stateOf(key('A')) }, { label: 'b', state: stateOf(key('B')) });
    expect(diff).toBe('- a\n+ b\n\n  They differ only in a secret, which is masked.');
  }
});

test("a trace masks a field that is named by a patch's path or a Map's key", () => {
  const lineOf = (password: string) =>
    [
      { patch: [{ op: 'replace', path: '/user/password', value: password }] },
      { patch: [{ op: 'add', path: '/user/password/1', value: password }] },
      { state: encode(new Map(Object.entries({ password, title: 'plain words' })), 'state') },
      { patch: [{ op: 'replace', path: '/title', value: 'plain words' }] },
    ]
      .map((event) => JSON.stringify(event))
      .join('\n');
  expect(redactLines(lineOf('horse battery'))).toBe(lineOf('REDACTED'));
});
