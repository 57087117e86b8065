// Seeded traffic for the differential test, and the page that sends it.
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';

const { constantFrom: oneOf } = fc;
const rarely = fc.nat(5).map((number) => number === 0);
const text = fc.string({ unit: 'grapheme', maxLength: 12 });
const times = oneOf(0, 1, 1, 1, 20, 20_000);
/** Where a server's bytes come apart. The first few meet a byte order mark, or the start of a head. */
const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 120 })), { maxLength: 3 });
const coding = oneOf('', '', 'gzip', 'deflate', 'br');
/** Heads are bytes, which these strings hold one to a character. */
const utf8 = (value: string) => Buffer.from(value).toString('latin1');

const REQUEST_FIELDS = [
  ['X-Mixed-CASE', 'a'],
  ['x-twice', '1'],
  ['x-twice', '2'],
  ['x-empty', ''],
  ['x-high', 'caf\xe9 \xff'],
  ['x-long', 'x'.repeat(30_000)],
  ['Authorization', 'Bearer a  b'],
  ['Range', 'bytes=0-3'],
  ['Content-Type', 'application/x-mine'],
];
const RESPONSE_FIELDS = [
  ['Set-Cookie', utf8('name=José')],
  ['Set-Cookie', 'b=2; Expires=Wed, 01 Jan 2098 00:00:00 GMT'],
  ['Content-Disposition', utf8('inline; filename="報告.txt"')],
  ['X-Twice', '1'],
  ['x-TWICE', '2'],
  ['X-Empty', ''],
  ['X-High', '\x80\xff'],
  ['X-Long', 'x'.repeat(40_000)],
  ['Trailer', 'Server-Timing'],
  ['Date', 'Wed, 01 Jan 2020 00:00:00 GMT'],
  ['Content-Type', 'application/json'],
];
const ODD_LINES = ['Keep-Alive: timeout=5', 'X-Folded: a\r\n b', 'X Space : 1', 'no colon', 'X-Control: a\x01b'];

export const exchange = fc
  .record({
    method: oneOf('GET', 'GET', 'POST', 'POST', 'PUT', 'DELETE', 'HEAD', 'OPTIONS', 'patch', 'PROPFIND', 'MY-OWN'),
    path: oneOf('', '/main.js', '/a.wasm', '//a%2Fb;c', '/é?q=a%20b&q=[1]|^`{}', '?', '/%zz'),
    requestFields: fc.shuffledSubarray(REQUEST_FIELDS, { maxLength: 4 }),
    upload: fc.record({ text, times, isStreamed: rarely }),
    interim: rarely,
    version: oneOf('1.1', '1.1', '1.1', '1.0'),
    status: oneOf(200, 200, 200, 201, 204, 205, 304, 401, 404, 407, 429, 500, 599),
    reason: oneOf(' OK', '', ' ', utf8(' Très bien')),
    lineEnd: oneOf('\r\n', '\r\n', '\r\n', '\n'),
    fields: fc.shuffledSubarray(RESPONSE_FIELDS, { maxLength: 4 }),
    oddLines: fc.subarray(ODD_LINES, { maxLength: 1 }),
    framing: oneOf('length', 'length twice', 'chunked', 'chunked and length', 'close'),
    trailer: rarely,
    ending: fc.oneof({ arbitrary: oneOf('whole'), weight: 5 }, oneOf('broken off', 'no answer')),
    text,
    times,
    coding,
    cuts,
  })
  .map((each) => ({
    ...each,
    fields: each.coding ? [...each.fields, ['Content-Encoding', each.coding]] : each.fields,
  }));

export const eventStream = fc
  .record({
    reader: oneOf('EventSource', 'fetch'),
    mark: oneOf('', '\ufeff'),
    lineEnd: oneOf('\n', '\r\n', '\r'),
    lines: fc.array(oneOf('data: é', 'data', '', '', ': note', 'id: 7', 'event: named', 'data:\ufeff'), {
      size: 'small',
    }),
    coding,
    isRaw: rarely,
    // What follows the end of a compressed stream.
    extra: oneOf('', 'again', 'junk'),
    cuts,
  })
  .map(({ mark, lines, lineEnd, ...rest }) => ({
    ...rest,
    text: mark + ['data: first', '', ...lines].join(lineEnd) + lineEnd,
    times: 1,
  }));

const message = (...kinds: string[]) => fc.record({ text, times, kind: oneOf('text', 'binary', ...kinds) });
export const conversation = fc.record({
  protocols: oneOf([], ['v2', 'v1']),
  refusal: oneOf(0, 0, 0, 0, 0, 401, 403),
  up: fc.array(message(), { maxLength: 4 }),
  down: fc.array(message('ping', 'pong', 'fragments'), { maxLength: 5 }),
  closer: oneOf('page', 'server', 'server', 'network'),
  code: oneOf(undefined, 1000, 4001),
  reason: oneOf('', 'à bientôt'),
});

type Body = { text: string; times: number; coding: string; isRaw?: boolean; extra?: string };

export function sentBytes(body: Body): Buffer {
  const bytes = encoded(body);
  if (!body.coding || !body.extra) return bytes;
  return Buffer.concat([bytes, body.extra === 'again' ? bytes : Buffer.from('\r\njunk')]);
}

function encoded(body: Body): Buffer {
  const bytes = Buffer.from(body.text.repeat(body.times));
  if (body.coding === 'br') return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
  if (body.coding === 'deflate') return body.isRaw ? deflateRawSync(bytes) : deflateSync(bytes);
  return body.coding === 'gzip' ? gzipSync(bytes) : bytes;
}

export function http1Response(each: typeof exchange extends fc.Arbitrary<infer T> ? T : never) {
  const { method, version, status, lineEnd, ending } = each;
  // With no bytes at all, whether the browser tries again would depend on which connection it took.
  if (ending === 'no answer') return { bytes: Buffer.from('This is not HTTP.'), closes: true };
  const framing = version === '1.0' && each.framing.startsWith('chunked') ? 'close' : each.framing;
  const body = sentBytes(each).toString('latin1');
  const length = `Content-Length: ${body.length}`;
  const framingLines = {
    length: [length],
    'length twice': [length, length],
    chunked: ['Transfer-Encoding: chunked'],
    'chunked and length': ['Content-Length: 1', 'transfer-encoding: Chunked'],
    close: [],
  }[framing]!;
  const closes = framing === 'close' || version === '1.0' || ending === 'broken off';
  const lines = [
    ...(each.interim ? ['HTTP/1.1 100 Continue', '', 'HTTP/1.1 103 Early Hints', 'Link: </hint>; rel=author', ''] : []),
    `HTTP/${version} ${status}${each.reason}`,
    ...framingLines,
    ...each.fields.map((field) => field.join(': ')),
    ...each.oddLines,
    ...(closes ? ['Connection: close'] : []),
  ];
  const chunks = `${body && `${body.length.toString(16)};a=b\r\n${body}\r\n`}0\r\n${each.trailer ? 'Server-Timing: db\r\n' : ''}\r\n`;
  const framed =
    method === 'HEAD' || [204, 205, 304].includes(status) ? '' : framing.startsWith('chunked') ? chunks : body;
  const rest = ending === 'broken off' ? framed.slice(0, -6) : framed;
  return { bytes: Buffer.from(lines.join(lineEnd) + lineEnd + lineEnd + rest, 'latin1'), closes };
}

export async function inPieces(bytes: Buffer, sizes: readonly number[], write: (piece: Buffer) => void) {
  let start = 0;
  for (const size of [...sizes, Infinity]) {
    if (start < bytes.length) write(bytes.subarray(start, (start += size)));
    await sleep(2);
  }
}

export const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
  const summary = (bytes) => bytes.length + ' ' + bytes.reduce((sum, byte) => (sum * 31 + byte) | 0, 0);

  async function inTurn(call, items) {
    const seen = [];
    for (const [index, item] of items.entries()) seen.push(await call('/' + index, item));
    return seen;
  }

  async function read(response) {
    const { status, statusText, url, headers } = await response;
    const body = summary(new Uint8Array(await (await response).arrayBuffer()));
    return { status, statusText, url, headers: [...headers], body };
  }

  async function ask(url, { method, path, requestFields, upload, mayStream }) {
    const blob = new Blob([upload.text.repeat(upload.times)]);
    const body = /GET|HEAD/.test(method) ? undefined : mayStream && upload.isStreamed ? blob.stream() : blob;
    const response = fetch(url + path, { method, headers: requestFields, body, duplex: 'half' });
    const seen = await read(response).catch(() => ({ error: 'network error' }));
    return { ...seen, cookie: document.cookie, protocol: performance.getEntriesByType('navigation')[0].nextHopProtocol };
  }

  const listen = (url, item) => (item.reader === 'fetch' ? read(fetch(url)) : item.reader ? events(url) : talk(url, item));

  const events = (url) => new Promise((resolve) => {
    const [source, seen] = [new EventSource(url), []];
    for (const name of ['message', 'named'])
      source.addEventListener(name, ({ type, data, lastEventId }) => seen.push({ type, data, lastEventId }));
    source.onerror = () => (source.close(), resolve(seen));
  });

  const talk = (url, { protocols, up, closer, code, reason }) => new Promise((resolve) => {
    const [socket, seen] = [new WebSocket(location.origin.replace('http', 'ws') + url, protocols), []];
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => {
      seen.push(socket.protocol, socket.extensions);
      for (const { text, times, kind } of up)
        socket.send(kind === 'text' ? text.repeat(times).slice(0, 20000) : new TextEncoder().encode(text.repeat(times).slice(0, 20000)));
      socket.send('your turn');
    };
    socket.onmessage = ({ data }) => {
      seen.push(data === 'over' ? data : typeof data + summary(data.length ? new TextEncoder().encode(data) : new Uint8Array(data)));
      if (data === 'over') closer === 'page' ? socket.close(code, code && reason) : socket.send('bye');
    };
    socket.onclose = ({ code, reason, wasClean }) => resolve([...seen, code, reason, wasClean, document.cookie]);
  });
</script>`;
