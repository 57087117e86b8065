import { get } from 'node:http';
import { once } from 'node:events';
import { EventSource } from 'eventsource';
import { expect, withFaults } from 'playwright-faults';
import { type TapeStream, writeTape } from 'playwright-faults/tape';
import { WebSocket } from 'ws';
import { ROOT, test as runnerTest } from '../support/runner.js';
import { EVENTS, tapeOf, test } from './support.js';

const answer = (text: string, url: string, more: Partial<TapeStream> = {}) => ({
  ...tapeOf([text], { url }).streams[0],
  ...more,
});
const textOf = async (url: string, init?: RequestInit) => (await fetch(url, init)).text();

test('the eventsource client gets each event, and resumes after a cut', async ({ tap }) => {
  const events = ['retry: 10\nid: 1\ndata: a\n\n', 'id: 2\ndata: é\n\n', 'id: 3\ndata: c\n\n'];
  const server = await tap.serve(tapeOf(events), { faults: [{ kind: 'rechunk' }, { kind: 'cut', at: { byte: 45 } }] });
  const source = new EventSource(`${server.url}/api/chat`);
  const log: string[] = [];
  source.onerror = () => log.push('error');
  await new Promise<void>((resolve) => (source.onmessage = ({ data }) => (log.push(data), data === 'c' && resolve())));
  source.close();
  expect(log).toEqual(['a', 'é', 'error', 'c']);
});

test('the ws client gets a frame only after it has sent its own', async ({ tap }) => {
  const chunks = [
    { ms: 0, data: Buffer.from('ask'), from: 'client' as const },
    { ms: 1, data: Buffer.from('text') },
    { ms: 2, data: Buffer.of(255), binary: true as const },
  ];
  const server = await tap.serve({ streams: [answer('', '/live', { kind: 'websocket', status: 101, chunks })] });
  const socket = new WebSocket(`${server.url}/live`);
  const log: unknown[] = [];
  socket.on('message', (data: Buffer, isBinary) => log.push(isBinary ? [...data] : data.toString()));
  await once(socket, 'open');
  await expect(server.done({ timeoutMs: 100 })).rejects.toThrow("did not send the tape's next WebSocket message");
  expect(log).toEqual([]);
  socket.send('anything');
  expect([(await once(socket, 'close'))[0], log]).toEqual([1000, ['text', [255]]]);
});

test('repeated requests play in order, and an exact path wins over one with another id', async ({ tap }) => {
  const streams = [
    answer('first', '/c/1'),
    answer('other', '/c/2'),
    answer('second', '/c/1'),
    answer('post', '/p', { method: 'POST' }),
  ];
  const { url } = await tap.serve({ streams });
  const texts = [];
  for (const path of ['/c/1', '/c/1', '/c/1', '/c/99']) texts.push(await textOf(url + path));
  expect(texts).toEqual(['first', 'second', 'second', 'other']);
  expect(await textOf(`${url}/p`)).toMatch(/answers GET \/p\. The nearest entries:\n {2}(\* \/c\/1|POST \/p)/);
});

test('query and body can be matched, in any order and past what was redacted', async ({ tap, file }) => {
  const streams = ['a', 'b'].flatMap((q) =>
    [1, 2].map((n) => answer(q + n, `/x?q=${q}&key=k`, { requestBody: JSON.stringify({ n, password: 'p' }) })),
  );
  writeTape(file, { streams });
  const { url } = await tap.serve(file, { match: ['query', 'body'] });
  expect(await textOf(`${url}/x?key=new&q=b`, { method: 'POST', body: '{ "password": "new", "n": 2 }' })).toBe('b2');
  expect((await fetch(`${url}/x?key=new&q=b`, { method: 'POST', body: '{"n":3}' })).status).toBe(404);
});

test('a fixed port is used, is refused while taken, and is free after close()', async ({ tap }) => {
  const first = await tap.serve(tapeOf(EVENTS));
  const port = Number(new URL(first.url).port);
  await expect(tap.serve(tapeOf(EVENTS), { port })).rejects.toThrow(`Cannot serve on port ${port}: it is in use`);
  await first.close();
  expect((await tap.serve(tapeOf(EVENTS), { port })).url).toBe(first.url);
  expect(await textOf(`${first.url}/api/chat`)).toBe(EVENTS.join(''));
});

withFaults(runnerTest)(
  'the serve command answers back ends and local pages, and checks its flags',
  async ({ project }) => {
    writeTape(project.path('chat.jsonl'), tapeOf(EVENTS));
    const { child, printed } = project.start(`${ROOT}dist/src/cli/main.js`, ['serve', 'chat.jsonl']);
    try {
      await expect.poll(printed).toContain('* /api/chat');
      const url = `${/http:\S+/.exec(printed())![0]}/api/chat`;
      expect(await textOf(url)).toBe(EVENTS.join(''));
      expect((await fetch(url, { headers: { origin: 'http://localhost:5173' } })).status).toBe(200);
      expect((await fetch(url, { headers: { origin: 'https://site.example.test' } })).status).toBe(403);
      const [renamed] = await once(get(url, { headers: { host: 'site.example.test' } }), 'response');
      expect(renamed.resume().statusCode).toBe(403);
    } finally {
      child.kill();
    }
    expect(await project.command(['serve', 'chat.jsonl', '--port', 'http'])).toEqual({
      code: 1,
      output: "error: --port must be a whole number from 0 to 65535, but is 'http'.\n",
    });
  },
);

test("a cut is an error for Node's fetch, and the next request is whole", async ({ tap }) => {
  const faults = [
    { kind: 'cut', at: { event: 1 } },
    { kind: 'stall', forMs: 1, times: 3 },
  ] as const;
  const { url } = await tap.serve(tapeOf(EVENTS), { faults });
  await expect(textOf(`${url}/api/chat`)).rejects.toThrow('terminated');
  for (let time = 0; time < 3; time++) expect(await textOf(`${url}/api/chat`)).toBe(EVENTS.join(''));
});

test('faults keep their places in a stream that is resumed', async ({ tap }) => {
  const events = [0, 1, 2, 3, 4, 5].map((id) => `id: ${id}\ndata: e\n\n`);
  const faults = [
    { kind: 'duplicate', at: { event: 1 }, times: 2 },
    { kind: 'truncate', at: { event: 2 } },
    { kind: 'drop', at: { event: 3 } },
  ] as const;
  const { url } = await tap.serve(tapeOf([events.join('')]), { faults });
  const ids = async (headers = {}) => (await textOf(`${url}/api/chat`, { headers })).replace(/\D/g, '');
  expect([await ids(), await ids({ 'last-event-id': '1' })]).toEqual(['011', '245']);
});

test('a miss shows no credential of the request', async ({ tap }) => {
  const { url } = await tap.serve(
    { streams: [answer('a', '/x', { requestBody: '{}' })] },
    { match: ['body', 'query'] },
  );
  const body = '{"q":"b","api_key":"PLANTED","echo":"abc-PLANTED-1"}';
  const miss = await textOf(`${url}/x?key=PLANTED`, { method: 'POST', body, headers: { 'x-token': 'abc-PLANTED-1' } });
  expect(miss).toContain('POST /x?key=REDACTED with {"q":"b","api_key":"REDACTED","echo":"REDACTED"}');
});

test('all that "from" picks answers "url" in order, whatever its paths', async ({ tap }) => {
  const streams = [answer('first', '/c/abc'), answer('other', '/me'), answer('second', '/c/xyz')];
  const { url } = await tap.serve({ streams }, { from: '**/c/*', url: '**/chat' });
  expect([await textOf(`${url}/chat`), await textOf(`${url}/chat`)]).toEqual(['first', 'second']);
});

test('done() does not wait for ever for a stream that waits for next()', async ({ tap }) => {
  const server = await tap.serve(tapeOf(EVENTS), { speed: 'manual' });
  const text = textOf(`${server.url}/api/chat`);
  await server.next();
  await expect(server.done({ timeoutMs: 50 })).rejects.toThrow('only next() sends them');
  await server.next(Infinity);
  await server.done();
  expect(await text).toBe(EVENTS.join(''));
});

test('done() ends although the client polls, and never asks for the rest of the tape', async ({ tap }) => {
  const server = await tap.serve({ streams: [answer('same', '/poll'), answer('never', '/other')] });
  const polling = setInterval(() => void textOf(`${server.url}/poll`).catch(() => {}), 100);
  await expect(server.done({ timeoutMs: 1000 }).finally(() => clearInterval(polling))).resolves.toBeUndefined();
});

test('a body in which a number was redacted still matches its request', async ({ tap, file }) => {
  const body = '{"q":"hi","account":9876543210987654}';
  writeTape(file, { streams: [answer('yes', '/ask', { method: 'POST', requestBody: body })] }, { redact: /\d{16}/ });
  const server = await tap.serve(file, { match: ['body'] });
  expect(await textOf(`${server.url}/ask`, { method: 'POST', body })).toBe('yes');
});

test('line endings change in events of any type, and in no other text', async ({ tap }) => {
  const headers = { 'content-type': 'text/plain' };
  const streams = [
    answer('id: 7\ndata: a\n\n', '/events', { headers }),
    answer('id: 7\nname: a\n', '/text', { headers }),
  ];
  const server = await tap.serve({ streams }, { faults: [{ kind: 'lineEndings' }] });
  expect(await textOf(`${server.url}/events`)).toBe('id: 7\r\ndata: a\r\n\r\n');
  expect(await textOf(`${server.url}/text`)).toBe('id: 7\nname: a\n');
});
