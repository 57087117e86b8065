// The same seeded traffic goes once straight to the server, and once through a client's proxy.
// WIRE_SEED gives other traffic, and WIRE_SCALE that many times as much.
import { createHash } from 'node:crypto';
import { constants } from 'node:http2';
import { type Socket, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import * as fc from 'fast-check';
import { expect, test } from 'playwright-faults';
import { listen } from '../support/loopback.js';
import { type Protocol, selfSigned, webServer } from '../support/web-server.js';
import { PAGE, conversation, eventStream, exchange, http1Response, inPieces, sentBytes } from './traffic.js';

const SEED = Number(process.env.WIRE_SEED ?? 1);
const SCALE = Number(process.env.WIRE_SCALE ?? 1);
const sample = <T>(arbitrary: fc.Arbitrary<T>, amount: number) =>
  fc.sample(arbitrary, { seed: SEED, numRuns: amount * SCALE });
const digest = (bytes: Buffer) => `${bytes.length} ${createHash('sha1').update(bytes).digest('hex')}`;
const indexIn = (url: string) => Number(/^\/(\d+)/.exec(url)?.[1] ?? -1);

type Note = (index: number, ...seen: unknown[]) => void;
type Compare = (call: string, items: unknown[], serve: (note: Note) => Promise<any>, scheme: string) => Promise<any[]>;

test.use({ ignoreHTTPSErrors: true });

/** Has a page `call` each item, both ways, and compares what it and the server saw. Gives what the page saw. */
const differential = test.extend<{ compare: Compare }>({
  compare: ({ page, replicas }, use) =>
    use(async (call, items, serve, scheme) => {
      let notes: unknown[][] = [];
      const { port, close } = await listen(await serve((index, ...seen) => notes[index]?.push(seen)));
      const open = (each: any) => each.goto(`${scheme}://localhost:${port}/`);
      const run = async (each: any) => {
        const server = (notes = items.map(() => []));
        const seen: unknown[] = await each.evaluate(`inTurn(${call}, ${JSON.stringify(items)})`);
        // A server may hear of a close after the page.
        await expect.poll(() => server.every((own) => own.flat().includes('done'))).toBe(true);
        return items.map((item, index) => ({ item, page: seen[index], server: server[index] }));
      };
      await open(page);
      const direct = await run(page);
      const { clients } = await replicas.launch({ clients: 1, open, read: () => 0 });
      const proxied = await run(clients[0]!.page);
      close();
      for (const [index, each] of proxied.entries())
        expect.soft(each, JSON.stringify(each.item).slice(0, 1000)).toEqual(direct[index]);
      return direct.map((each) => each.page);
    }),
});

for (const scheme of ['http', 'https'])
  differential(`${scheme}: the server gets the same bytes, and the page the same responses`, async ({ compare }) => {
    const exchanges = sample(exchange, scheme === 'http' ? 50 : 15);
    const serve = async (note: Note) => {
      const onConnection = (socket: any) => {
        let unread = Buffer.alloc(0);
        socket.setNoDelay().on('error', () => {});
        socket.on('data', async (bytes: Buffer) => {
          unread = Buffer.concat([unread, bytes]);
          const bodyAt = unread.indexOf('\r\n\r\n') + 4;
          const head = unread.toString('latin1', 0, bodyAt);
          if (bodyAt < 4 || unread.length < bodyAt + Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0)) return;
          const index = indexIn(head.split(' ')[1]!);
          note(index, head, digest(unread.subarray(bodyAt)), 'done');
          unread = Buffer.alloc(0);
          if (index < 0) return socket.end(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n${PAGE}`);
          const { bytes: response, closes } = http1Response(exchanges[index]!);
          await inPieces(response, exchanges[index]!.cuts, (piece) => socket.write(piece));
          if (closes) socket.end();
        });
      };
      return scheme === 'http' ? createServer(onConnection) : createTlsServer(await selfSigned(), onConnection);
    };
    const seen = await compare('ask', exchanges, serve, scheme);
    expect(new Set(seen.map(({ error }) => !error)), 'some fail and some do not').toEqual(new Set([true, false]));
  });

differential('h2: the server gets the same requests, and the page the same responses', async ({ compare }) => {
  const exchanges = sample(exchange, 30).map((each) => ({ ...each, mayStream: true }));
  const serve = async (note: Note) => {
    const server = await webServer('h2', () => {});
    return server.removeAllListeners('stream').on('stream', async (stream, headers, _, rawHeaders: string[]) => {
      const index = indexIn(headers[':path']);
      const body = await buffer(stream.on('error', () => {}).iterator({ destroyOnReturn: false }));
      note(index, rawHeaders, digest(body), 'done');
      if (index < 0) return (stream.respond({ 'content-type': 'text/html' }), stream.end(PAGE));
      const { status, fields, interim, trailer, ending, cuts } = exchanges[index]!;
      if (ending === 'no answer') return stream.destroy(new Error('No answer'));
      if (interim) stream.additionalHeaders({ ':status': 103, link: '</hint>; rel=author' });
      const head = {};
      for (const [name, value] of fields) (head[name.toLowerCase()] ??= []).push(value);
      stream.respond({ ':status': status, ...head }, { sendDate: false, waitForTrailers: trailer });
      if (stream.writableEnded) return;
      stream.on('wantTrailers', () => stream.sendTrailers({ 'server-timing': 'db;dur=5' }));
      await inPieces(sentBytes(exchanges[index]!), cuts, (piece) => stream.write(piece));
      if (ending === 'broken off') stream.destroy(new Error('Broken off'));
      else stream.end();
    });
  };
  const seen = await compare('ask', exchanges, serve, 'https');
  expect(seen.map(({ protocol }) => protocol)).toContain('h2');
});

for (const protocol of ['http', 'h2 and https', 'h2'] satisfies Protocol[]) {
  const scheme = protocol === 'http' ? 'http' : 'https';

  differential(`${protocol}: WebSockets and event streams carry the same`, async ({ compare }) => {
    const items: any[] = [...sample(conversation, 7), ...sample(eventStream, 7)];
    const onRequest = (note: Note) => async (request: any, response: any) => {
      const index = indexIn(request.url);
      if (index < 0) return response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
      note(index, request.rawHeaders, 'done');
      const { coding, cuts } = items[index];
      response.sendDate = false;
      response.writeHead(200, { 'content-type': 'text/event-stream', ...(coding && { 'content-encoding': coding }) });
      await inPieces(sentBytes(items[index]), cuts, (piece) => response.write(piece));
      response.end();
    };
    const onSocket = (note: Note) => (socket: any, request: any) => {
      const index = indexIn(request.url);
      const { down, closer, code, reason } = items[index];
      const isKey = (at: number) => /websocket-key/i.test(request.rawHeaders[at - 1] ?? '');
      note(
        index,
        request.httpVersion,
        request.rawHeaders.filter((_, at: number) => !isKey(at)),
      );
      let wireBytes = 0;
      socket._socket.prependListener('data', ({ length }) => (wireBytes += length));
      for (const event of ['ping', 'pong', 'message'])
        socket.on(event, (data: Buffer, isBinary?: boolean) => note(index, event, digest(data), isBinary));
      socket.on('close', (...how: unknown[]) => note(index, String(how), wireBytes, 'done'));
      socket.on('message', (data: Buffer) => {
        if (String(data) === 'bye')
          return closer === 'server' ? socket.close(code, code && reason) : socket.terminate();
        if (String(data) !== 'your turn') return;
        for (const { text, times, kind } of down) {
          if (kind === 'ping' || kind === 'pong') socket[kind](text.slice(0, 10));
          if (kind === 'fragments') socket.send('first ', { fin: false });
          socket.send(text.repeat(times), { binary: kind === 'binary' });
        }
        socket.send('over');
      });
    };
    const serve = (note: Note) =>
      webServer(protocol, onRequest(note), onSocket(note), {
        perMessageDeflate: { threshold: 8 },
        verifyClient({ req }, done) {
          const { refusal } = items[indexIn(req.url!)];
          if (refusal) note(indexIn(req.url!), 'done');
          done(!refusal, refusal, undefined, { 'Set-Cookie': `refused=${refusal}` });
        },
      });
    const seen = await compare('listen', items, serve, scheme);
    expect(seen.flat()).toEqual(expect.arrayContaining(['over', expect.objectContaining({ type: 'message' })]));
  });
}

for (const protocol of ['http', 'h2'] satisfies Protocol[])
  differential(`${protocol}: a write that either side breaks off reaches the server as often`, async ({ compare }) => {
    const ways = ['close', 'reset', 'refuse', 'reset in the body', 'go away and reset', 'abort'];
    const endings = ways.flatMap((ending) => ['answer', ending]);
    const write = `(url, ending) => {
      const page = new AbortController();
      const response = fetch(url, { method: 'POST', signal: page.signal });
      if (ending === 'abort') fetch('/until-waiting').then(() => page.abort());
      if (ending === 'reset in the body') response.then(() => fetch('/reset')).catch(() => {});
      return read(response).catch(() => ({ error: 'network error' }));
    }`;
    const serve = async (note: Note) => {
      const sockets = new Map<number, Socket>();
      let halfAnswered: Socket;
      let isWaiting = false;
      const server = await webServer(protocol, async (request, response) => {
        const index = indexIn(request.url);
        const socket = sockets.get(request.socket.remotePort)!;
        const ending = endings[index];
        if (ending === 'abort') return ((isWaiting = true), response.on('close', () => note(index, 'done')));
        if (request.url === '/until-waiting') {
          await expect.poll(() => isWaiting, { intervals: [5] }).toBe(true);
          isWaiting = false;
        }
        note(index, 'done');
        if (request.url === '/reset' && !halfAnswered.destroyed) return halfAnswered.resetAndDestroy();
        if (ending === 'close') return socket.destroy();
        if (ending === 'reset') return socket.resetAndDestroy();
        if (ending === 'refuse' && request.stream) return request.stream.close(constants.NGHTTP2_REFUSED_STREAM);
        if (ending === 'go away and reset' && request.stream) {
          request.stream.session.close();
          return setTimeout(() => request.stream.close(constants.NGHTTP2_INTERNAL_ERROR), 10);
        }
        // Without chunks, only the reset tells half a body from a whole one.
        response.useChunkedEncodingByDefault = ending !== 'reset in the body';
        response.sendDate = false;
        if (ending === 'reset in the body') return ((halfAnswered = socket), response.write('half'));
        response.writeHead(200, { 'content-type': 'text/html', 'content-length': PAGE.length }).end(PAGE);
      });
      return server.on('connection', (socket: Socket) => sockets.set(socket.remotePort!, socket));
    };
    const seen = await compare(write, endings, serve, protocol === 'http' ? 'http' : 'https');
    expect(seen.filter(({ error }) => error)).toHaveLength(protocol === 'h2' ? 6 : 4);
  });
