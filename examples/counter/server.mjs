// Serves the page, and each counter's log over WebSocket, SSE and plain HTTP.
import { readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { Log } from './log.mjs';

const folder = new URL('public/', import.meta.url);
const files = new Map(readdirSync(folder).map((name) => [`/${name}`, readFileSync(new URL(name, folder))]));
const logs = new Map();

/** Reads /api/counters/<name>[/events]?since=<revision>. */
function targetOf(request) {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const [, , , name, events] = pathname.split('/');
  if (!logs.has(name)) logs.set(name, new Log());
  return { log: logs.get(name), since: Number(searchParams.get('since')), isStream: events === 'events' };
}

async function answer(request, response) {
  const { log, since, isStream } = targetOf(request);
  if (isStream) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 150\n\n');
    const send = (changes) => response.write(`id: ${changes.at(-1).revision}\ndata: ${JSON.stringify(changes)}\n\n`);
    response.on('close', log.follow(Number(request.headers['last-event-id'] ?? since), send));
    return;
  }
  if (request.method === 'POST') log.apply(await json(request));
  const body = JSON.stringify(log.since(since));
  response.writeHead(200, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(body);
}

const server = createServer((request, response) => {
  if (request.url.startsWith('/api/')) return answer(request, response).catch(() => response.writeHead(400).end());
  const script = request.url.endsWith('.js') && files.get(request.url);
  response.writeHead(200, { 'content-type': script ? 'text/javascript' : 'text/html' });
  response.end(script || files.get('/index.html'));
});

new WebSocketServer({ server }).on('connection', (socket, request) => {
  const { log, since } = targetOf(request);
  const send = (changes) => socket.send(JSON.stringify(changes));
  socket.on('close', log.follow(since, send));
  socket.on('error', () => socket.terminate());
  socket.on('message', (data) => log.apply(JSON.parse(data)));
});

server.listen(process.env.PORT ?? 4311, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
