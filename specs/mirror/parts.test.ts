import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { expect, test } from '@playwright/test';
import { addressOf, attachingTo } from '../../dist/src/cli/tap/chrome.js';
import { inspectionOf } from '../../dist/src/cli/tap/inspect.js';
import { replaceTogether } from '../../dist/src/cli/tap/out-folder.js';
import { Feed } from '../../dist/src/tap/feed.js';
import { LiveLibrary } from '../../dist/src/tap/mirror/live-library.js';
import { isLocal } from '../../dist/src/tap/mirror/local.js';
import { Route } from '../../dist/src/tap/mirror/routes.js';
import { Script, Showing } from '../../dist/src/tap/mirror/script.js';
import { readSettings, writeSettings } from '../../dist/src/tap/mirror/settings.js';
import { linesOf } from '../../dist/src/tap/mirror/spec-lines.js';
import { specOf } from '../../dist/src/tap/mirror/spec-writer.js';
import { MAX_KEPT_BYTES, SourceStreams, tapeOfStreams } from '../../dist/src/tap/mirror/source-streams.js';
import { Timeline } from '../../dist/src/tap/mirror/timeline.js';
import { Signal } from '../../dist/src/tap/signal.js';
import { DeltaDecoder } from '../../examples/mirror/renderer/delta.js';

const HEAD = { format: 'playwright-faults/tap-settings', version: 1 };
const route = new Route({ from: '**/chat', to: '/api/chat' }, () => {});

function recorded(sourceStreams: SourceStreams, path: string, data: string | Buffer = 'x', requestHeaders = {}) {
  const feed = Feed.awaiting({ kind: 'http', method: 'POST', url: `https://app.test${path}`, requestHeaders });
  sourceStreams.add(feed, () => undefined);
  feed.head(200, {}, 1);
  feed.push({ ms: 2, data: typeof data === 'string' ? Buffer.from(data) : data });
  feed.end('complete');
  return sourceStreams.all.at(-1)!;
}

const someStreams = () =>
  new SourceStreams(
    () => true,
    () => {},
  );

test('settings read as people save them, and keep unknown fields', () => {
  const file = test.info().outputPath('settings.json');
  expect(readSettings(file)).toMatchObject({ endpoints: [], tags: {}, forwarding: true });
  expect(existsSync(file)).toBe(false);
  const content = { tags: { send: '#send' }, later: [1], ...HEAD };
  writeFileSync(file, `\uFEFF\r\n${JSON.stringify(content, null, '\t').replaceAll('\n', '\r\n')}`);
  writeSettings(file, readSettings(file));
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject(content);
});

test('settings that are wrong are refused by name', () => {
  const file = test.info().outputPath('settings.json');
  const cases = [
    [{ ...HEAD, version: 2 }, 'Upgrade playwright-faults'],
    [{ name: 'a package' }, 'is not a tap-settings'],
    [{ ...HEAD, endpoints: [{ from: '**' }] }, "/endpoints/0 must have required property 'to'"],
    [{ ...HEAD, faults: [{ kind: 'cutt' }] }, 'Did you mean "cut"?'],
  ] as const;
  for (const [content, message] of cases) {
    writeFileSync(file, JSON.stringify(content));
    expect(() => readSettings(file)).toThrow(message);
  }
});

test('only loopback is local', () => {
  const local = [
    'http://localhost:5173/',
    'https://app.localhost/',
    'http://127.0.0.1/',
    'http://[::1]:1/',
    'about:blank',
    'file:///a.html',
  ];
  const others = [
    'http://localhost.example/',
    'http://127.0.0.1.example/',
    'http://localhost@a.test/',
    'http://192.0.2.1/',
    'data:text/html,a',
    'file://share.test/a',
  ];
  expect([...local, ...others].filter(isLocal)).toEqual(local);
  expect(['localhost:5173', 'app.test/c'].map(addressOf)).toEqual(['http://localhost:5173/', 'https://app.test/c']);
  expect(() => addressOf('chrome://settings')).toThrow('is not the address of a page');
  expect(() => attachingTo('browser.test:1')).toThrow('an address on this machine');
});

test('a request gets what its action caused, else the oldest new stream, else the last; a pin wins', async () => {
  const [sourceStreams, changed] = [someStreams(), new Signal()];
  const library = new LiveLibrary({
    sourceStreams,
    changed,
    hasSource: () => true,
    isRendererLocal: () => true,
    checkAsker() {},
  });
  Object.assign(library, { routes: [route], waitMs: 0 });
  const request = {
    kind: 'http',
    method: 'GET',
    url: new URL('http://localhost/api/chat'),
    headers: {},
    body: '',
  } as const;
  const ask = async () => (await library.answer(request, new AbortController().signal)).sourceStream.id;
  const first = recorded(sourceStreams, '/chat');
  for (const path of ['/other', '/chat?page=2']) recorded(sourceStreams, path);
  expect([await ask(), await ask(), await ask()]).toEqual([1, 3, 3]);
  library.pinned = first;
  expect(await ask()).toBe(1);

  Object.assign(recorded(sourceStreams, '/chat'), { startedAt: -1000 });
  library.expect(performance.now());
  const caused = ask();
  recorded(sourceStreams, '/chat');
  changed.notify();
  expect(await caused).toBe(5);
});

test('what is not exposed makes room first, and a lost stream is told', async () => {
  const lost: number[] = [];
  const sourceStreams = new SourceStreams(
    (sourceStream) => route.carries(sourceStream.feed.stream),
    ({ id }) => lost.push(id),
  );
  const add = async (path: string, data?: Buffer) => (recorded(sourceStreams, path, data), new Promise(setImmediate));
  await add('/chat');
  for (let each = 0; each < 30; each++) await add(`/ping/${each}`);
  expect(sourceStreams.all).toHaveLength(21);
  const half = Buffer.alloc(MAX_KEPT_BYTES / 2 - 1);
  for (const path of ['/big', '/chat', '/chat']) await add(path, half);
  expect([sourceStreams.all.map(({ id }) => id), lost]).toEqual([[1, 33, 34], []]);
  await add('/chat', half);
  expect(lost).toEqual([1, 33]);
});

test('the timeline merges growth and lag, and keeps every other state', () => {
  let now = 0;
  const timeline = new Timeline(() => now);
  const states = [
    [0, 'a', ''],
    [10, 'a', 'a'],
    [20, 'a b', 'a\nb'],
    [300, 'a b c', 'a\nb'],
    [310, '', 'a\nb'],
    [900, '', 'a\nb'],
  ] as const;
  for (const [ms, source, renderer] of states) {
    now = ms;
    timeline.note('answer', source, renderer);
  }
  expect(timeline.rows.map(({ ms, source, same }) => [ms, source, same])).toEqual([
    [0, 'a b', true],
    [300, 'a b c', false],
    [310, '', false],
  ]);
});

/** A response that the renderer has had to its end. */
function shownTo(script: Script, fields: Partial<Showing>, exposedAs = '/api/chat') {
  const showing = new Showing(
    { kind: 'http', method: 'POST', url: new URL('http://localhost/api/chat?a=1') },
    exposedAs,
  );
  const at = fields.askedAt ?? performance.now();
  script.begin(Object.assign(showing, { hasHead: true, chunkTimes: [at], end: { at, how: 'complete' } }, fields));
}

test('a spec waits for what the renderer does on a timer, and leaves out a request that was called off', () => {
  const script = new Script('http://localhost:1/');
  const sourceStream = recorded(someStreams(), '/chat', 'hi');
  const now = performance.now();
  const unanswered = { hasHead: false, chunkTimes: [] };
  shownTo(script, { askedAt: now - 20_000, ...unanswered, end: { at: now - 19_999, how: 'closed' } });
  shownTo(script, { askedAt: now - 19_000, sourceStream, faults: [{ kind: 'rateLimit' }], chunkTimes: [] });
  shownTo(script, { askedAt: now - 17_050, ...unanswered, end: { at: now - 14_100, how: 'closed' } }, '/api/*');
  shownTo(script, { askedAt: now - 14_000, refusal: { status: 404, headers: {}, body: 'no' }, chunkTimes: [] });
  shownTo(script, { askedAt: now - 13_900, ...unanswered, end: undefined });
  const { lines, tape } = linesOf({ script, shown: [{ selector: 'p', texts: ['Still waiting'] }], redact: [] });
  expect(tape.streams.map(({ status, end }) => `${status} ${end.how}`)).toEqual([
    '429 complete',
    '0 open',
    '404 complete',
    '0 open',
  ]);
  expect(lines.filter(({ verb }) => verb !== 'done')).toMatchObject([
    { verb: 'replay' },
    { verb: 'goto' },
    { verb: 'wait', ms: 2000, until: 'asks again' },
    { verb: 'wait', ms: 3000, until: 'gives up' },
    { verb: 'expect', timeout: expect.any(Number) },
  ]);
});

test('files are replaced all together or not at all, and never through a link', () => {
  const folder = test.info().outputPath('out');
  const [spec, tape, other] = ['a.spec.ts', 'a.jsonl', 'other'].map((name) => `${folder}/${name}`);
  const contents = () => readdirSync(folder).map((name) => `${name}: ${readFileSync(`${folder}/${name}`, 'utf8')}`);
  const write = (path: string) => writeFileSync(path, 'new');
  const replace = (second: (path: string) => void) =>
    replaceTogether(
      new Map([
        [spec, write],
        [tape, second],
      ]),
    );
  mkdirSync(folder);
  for (const file of [spec, other]) writeFileSync(file, 'old');
  symlinkSync(other, tape);

  // The first fails before anything has moved, and the second when the spec is in its place already.
  for (const failing of [(path: string) => write(`${path}/below`), () => {}]) {
    expect(() => replace(failing)).toThrow('so nothing was changed');
    expect(contents()).toEqual(['a.jsonl: old', 'a.spec.ts: old', 'other: old']);
  }
  replace(write);
  expect(contents()).toEqual(['a.jsonl: new', 'a.spec.ts: new', 'other: old']);
  rmSync(tape);
  mkdirSync(tape);
  expect(() => replace(write)).toThrow('a.jsonl is a folder');
});

test("a spec keeps users' text as text, and holds no secret", () => {
  const sourceStream = recorded(someStreams(), '/chat?a=1', 'hi', { authorization: 'Bearer sk-0123456789abcdef' });
  const script = new Script('http://localhost:1/?token=t0ps3cret');
  const typed = 'it\'s "a"\\\n${1}`';
  for (const value of ['i', typed]) script.act({ verb: 'fill', selector: '#a', value });
  script.act({ verb: 'evaluate', selector: '#a', value: 'from a page' } as never);
  shownTo(script, { sourceStream, faults: [{ kind: 'cut', at: { event: 2 } }] });
  const shown = [{ selector: 'body', texts: ['Your key is sk-0123456789abcdef, ACME-1'] }];
  const spec = specOf(linesOf({ script, shown, redact: /ACME-\d/ }).lines, { title: 'a', tapeName: 'a.jsonl' });
  expect(spec).not.toMatch(/0123456789|ACME|t0ps3cret|from a page/);
  expect(spec).toContain(
    "{ from: '**/api/chat', url: '**/api/chat{,?**}', speed: Infinity, faults: [{ kind: 'cut', at: { event: 2 } }] }",
  );
  expect([...spec.matchAll(/\.fill\((.*)\);/g)].map(([, literal]) => runInNewContext(literal))).toEqual([typed]);
});

test('the inspector shows half a character as bytes', () => {
  const sourceStream = recorded(someStreams(), '/chat', Buffer.from('é\r\n🌊').subarray(0, -2));
  expect(inspectionOf(sourceStream, 0).chunks[0].text).toBe('é\\r\\n\\xf0\\x9f');
});

test("the example's decoder carries path and operation over", () => {
  const decoder = new DeltaDecoder();
  const text = '/message/content/parts/0';
  const texts = [
    { v: { message: { content: { parts: ['system'] } } } },
    { v: { message: { content: { parts: [''] } } } },
    { p: text, o: 'append', v: 'a' },
    { v: 'b' },
    { o: 'replace', v: 'c' },
    {
      p: '',
      o: 'patch',
      v: [
        { p: text, o: 'append', v: 'd' },
        { p: '/a~1b', o: 'add', v: 1 },
      ],
    },
    { v: [{ p: text, o: 'append', v: 'e' }] },
  ].map((delta) => (decoder.apply(delta), decoder.text));
  expect(texts).toEqual(['system', '', 'a', 'ab', 'c', 'cd', 'cde']);
  expect(decoder.document['a/b']).toBe(1);
});

test('a stream that is still open is not saved with a gap', () => {
  const sourceStreams = someStreams();
  const feed = Feed.awaiting({ kind: 'http', url: 'https://app.test/chat' });
  sourceStreams.add(feed, () => ({ gaps: new Map(), gapIn: () => new Error('a gap') }) as any);
  feed.head(200, {}, 1);
  expect(() => tapeOfStreams(sourceStreams.all)).toThrow('a gap');
});
