// The list of specs/support/list-app as a process of its own. SAVES says when it writes its file: `always` or `onExit`.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

const { PORT, SAVES, DIES_AT = Infinity, IS_DEAF } = process.env;
const page = readFileSync(new URL('../../support/list-app/page.js', import.meta.url), 'utf8');
const docs = existsSync('docs.json') ? JSON.parse(readFileSync('docs.json', 'utf8')) : {};
const save = () => writeFileSync('docs.json', JSON.stringify(docs));

process.on('SIGTERM', () => {
  if (IS_DEAF) return;
  if (SAVES === 'onExit') save();
  process.exit();
});

const server = createServer((_, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end(`<script type="module">${page}</script>`),
);
const sockets = new WebSocketServer({ server }).on('connection', (socket, { url }) => {
  socket.doc = new URL(url, 'http://list').searchParams.get('doc');
  const items = (docs[socket.doc] ??= []);
  socket.on('error', () => {}).send(JSON.stringify(items));
  socket.on('message', (data) => {
    const { add } = JSON.parse(data);
    if (!items.includes(add)) items.push(add);
    console.log(`\u001b[32madded\u001b[0m ${add}`);
    if (items.length >= DIES_AT) throw new Error('The list is full');
    if (SAVES === 'always') save();
    for (const each of sockets.clients) if (each.doc === socket.doc) each.send(JSON.stringify(items));
  });
});
server.listen(Number(PORT), '127.0.0.1');
