import { expect, test } from '@playwright/test';
import { tapeFromChunks } from 'playwright-faults/tape';
import { Dice } from '../../dist/src/search/dice.js';
import { OffTapeRetries } from '../../dist/src/tap/fuzz/off-tape.js';
import { checkAnswered } from '../../dist/src/tap/fuzz/tape-check.js';
import { Activity } from '../../dist/src/tap/fuzz/activity.js';
import { fits, fitsPath, nearnessOf } from '../../dist/src/tap/replay/paths.js';
import { nonAnswerOf } from '../../dist/src/tap/tape/answers.js';

const [LOWER, DIGITS] = ['abcdefghijklmnopqrstuvwxyz', '0123456789'];
const LETTERS = LOWER + LOWER.toUpperCase();
const JSON_TYPE = { headers: { 'content-type': 'application/json' } };
const HTML_TYPE = { headers: { 'content-type': 'text/html' } };

function recorded(chunks: string[], changes = {}, gapMs = 0) {
  const list = chunks.map((data, index) => ({ data, ms: index * gapMs }));
  return { ...tapeFromChunks(list, { url: '/api/chat', method: 'GET' }).streams[0], requestHeaders: {}, ...changes };
}
const events = (...list: string[]) => list.map((data) => `data: ${data}\n\n`);

test('random ids of the usual shapes fit each other', async () => {
  const dice = await Dice.from(1);
  const shapes = [
    ['', LETTERS + DIGITS, 16],
    ['', LETTERS, 16],
    ['', `${LETTERS + DIGITS}_-`, 21],
    ['c', LOWER + DIGITS, 24],
    ['01J', '0123456789ABCDEFGHJKMNPQRSTVWXYZ', 23],
    ['chat_', (LETTERS + DIGITS).replace(/[0OIl]/g, ''), 22],
    ['msg-', 'abcdef', 12],
    ['', `abcdef${DIGITS}`, 32],
  ] as const;
  for (const [prefix, alphabet, length] of shapes) {
    const path = () =>
      `/c/${prefix}${Array.from({ length }, () => alphabet[dice.int(0, alphabet.length - 1)]).join('')}`;
    const pairs = Array.from({ length: 200 }, () => [path(), path()]);
    expect(pairs.filter(([one, other]) => !fitsPath(one, other))).toEqual([]);
  }
  expect(fitsPath('/c/chat_abc123.json', '/c/chat_xyz789.json')).toBe(true);
  expect(fitsPath('/hook/REDACTED/c/1', '/hook/anything/c/2')).toBe(true);
});

test('what was redacted fits anything, and the rest must be the same', () => {
  const body = (value: string, end: string) => `[${`"${value}",`.repeat(60)}${end}]`;
  expect([fits(body('REDACTED', '1'), body('key', '1')), fits(body('REDACTED', '1'), body('key', '2'))]).toEqual([
    true,
    false,
  ]);
  expect(fits('abREDACTEDbc', 'abc')).toBe(false);
});

test('a route is no id, however long', () => {
  const routes = ['history', 'getConversations', 'getUserAvatarURL', 'listRecentConversationSummaries'];
  routes.push('convertBase64ToImage2', 'GET_CHAT_HISTORY', 'claude-3-5-sonnet-20241022', 'getnotificationsettings');
  expect(routes.filter((route) => fitsPath('/api/chat/aB3dE5fG7hJ9kL1m', `/api/chat/${route}`))).toEqual([]);
});

test('a request is near a stream if one part of it differs, and the rest is more than "/api"', () => {
  const nearness = (url: string, path: string, method = 'GET') =>
    nearnessOf(recorded(events('a'), { url }), { kind: 'http', method, url: new URL(path, 'http://app.test') });
  expect([
    nearness('/api/chat', '/api/Chat/'),
    nearness('/api/chat/1/stream', '/api/chat/brave-fox/stream'),
    nearness('/api/chat/1', '/api/chat/history'),
    nearness('/api/v1/chat', '/api/v2/chat'),
    nearness('/api/chat', '/app/api/chat'),
    nearness('/api/chat', '/api/chats'),
    nearness('/api/chat', '/api/chat', 'POST'),
    nearness('/api/v1/chat', '/api/v1/feedback'),
    nearness('/api/chat/1/stream', '/api/user/1/avatar'),
  ]).toEqual(['sure', 'sure', ...Array(5).fill('possible'), undefined, undefined]);
});

test('errors, pages and empty bodies are no answers', () => {
  const nonAnswers = {
    'no response': [recorded([], { status: 0 })],
    'the redirect 302': [recorded([], { status: 302 })],
    'the status 503': [recorded(events('a'), { status: 503 })],
    'a login page': [recorded(['<!DOCTYPE html>', '<input type="password">'], HTML_TYPE, 500)],
    'a web page': [recorded(['<html><div id=root>'], HTML_TYPE)],
    'an empty response': [
      recorded([]),
      recorded([': ping\n\n', ...events('[DONE]')]),
      recorded([], { kind: 'websocket', status: 101 }),
    ],
    'an error and no content': [
      recorded(['{\n"error": "no key"\n}'], JSON_TYPE),
      recorded(events('{"type":"start"}', '{"type":"error","errorText":"no key"}', '[DONE]')),
      recorded(['event: error\ndata: no key\n\n']),
      recorded(['{"detail":"Not authenticated"}'], JSON_TYPE),
      recorded(['{"status":"error","message":"no key"}'], JSON_TYPE),
      recorded(['[{"code":401}]'], JSON_TYPE),
      recorded(['{"error":{}}'], JSON_TYPE),
      recorded(['Error: no key'], { headers: { 'content-type': 'text/plain' } }),
      recorded(events('{"choices":[{"delta":{"role":"assistant","content":""}}]}', '{"error":"no key"}')),
      recorded(events('{"type":"connected"}', '{"event":"error"}', '{"done":true}')),
      recorded(['0{"sid":"a"}', '44{"message":"no"}'], { kind: 'websocket', status: 101 }),
      recorded(['3:"An error occurred."\n']),
      recorded(['{"type":"auth_failed"}'], { kind: 'websocket', status: 101 }),
    ],
  };
  for (const [what, streams] of Object.entries(nonAnswers))
    for (const stream of streams) expect(nonAnswerOf(stream)?.what).toBe(`got ${what}`);

  const answers = [
    recorded(events('{"text":"Hi","error":{}}')),
    recorded(events('{"test":1,"ok":false}', '{"test":2,"ok":false}')),
    recorded(events('Error:', 'that is how such a message begins')),
    recorded(events('{"choices":[{"delta":{"content":"Hi"}}]}', '{"error":"cut off"}')),
    recorded(events('{"text":"Hi","error":null}')),
    recorded(events('{"text":"Hi"}', '{"type":"error"}')),
    recorded(['event: error\ndata: written by hand\n\n'], { requestHeaders: undefined }),
    recorded(['<html>', '<p>A page that is being written'], HTML_TYPE, 500),
    recorded(['<li>Sign in to see more</li>'], HTML_TYPE),
  ];
  expect(answers.filter(nonAnswerOf)).toEqual([]);
});

test('an error beside other responses counts if it stands in place of the stream', () => {
  const refused = recorded([], { status: 401 });
  const [stream, session] = [recorded(events('a'), { url: '/news' }), recorded(['{}'], { url: '/me', ...JSON_TYPE })];
  expect(() => checkAnswered([session, refused], 'the tape')).toThrow('GET /api/chat got the status 401');
  expect(() => checkAnswered([stream, { ...refused, requestBody: '{"stream":true}' }], 'the tape')).toThrow('401');
  expect(() => checkAnswered([stream, refused], 'the tape')).not.toThrow();
});

test('a loop is endless, and a back-off, a bounded retry or a countdown is not', () => {
  function verdictOn(gapsMs: number[], shown?: (index: number) => string, renderMs = 0) {
    const activity = new Activity();
    let now = 0;
    for (const [index, gapMs] of gapsMs.entries()) {
      now += gapMs;
      if (shown) activity.noteChange(shown(index), shown(index + 1), now);
      else activity.noteRequest(now);
    }
    return activity.verdict('full', renderMs);
  }
  const every = (gapMs: number, times: number) => Array(times).fill(gapMs);
  expect([verdictOn(every(5000, 7)), verdictOn(every(200, 60))]).toEqual(['requests', 'requests']);
  expect([verdictOn(every(1000, 20)), verdictOn([1000, 2000, 4000, 8000, 16_000])]).toEqual([undefined, undefined]);
  expect(verdictOn(every(1000, 40), (index) => `Waiting for ${index} s`)).toBe('changes');
  expect(verdictOn(every(1000, 40), (index) => `Retrying in ${60 - index} s`)).toBeUndefined();
  expect(verdictOn(every(100, 150), (index) => 'a'.repeat(index), 15_000)).toBeUndefined();
});

test('requests off the tape are a loop if they fail or come in haste, and only after a fault', () => {
  function loops(gapMs: number, hasFailed: boolean, timesBeforeHarm = 0) {
    const offTape = new OffTapeRetries(new Set());
    for (let index = 0; index < 60; index++)
      offTape.note('GET /status', { hasFailed, isHarmed: index >= timesBeforeHarm }, index * gapMs);
    return !!offTape.loop('full');
  }
  expect([loops(1000, true), loops(200, false)]).toEqual([true, true]);
  expect([loops(1000, false), loops(1000, true, 3)]).toEqual([false, false]);
});
