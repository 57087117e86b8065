// Serves the editor, and syncs it with y-websocket's own server. BINDING=correct swaps the mistaken binding out.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { WebSocketServer, setupWSConnection } from './vendor/server.mjs';

const read = (path) => readFileSync(new URL(path, import.meta.url));
const scripts = {
  '/app.js': read('public/app.js'),
  '/binding.js': read(`public/${process.env.BINDING ?? 'mistaken'}-binding.js`),
  '/libraries.js': read('vendor/browser.mjs'),
};
const page = read('public/index.html');

const server = createServer(({ url }, response) => {
  const script = scripts[url];
  response.writeHead(200, { 'content-type': script ? 'text/javascript' : 'text/html' }).end(script ?? page);
});
new WebSocketServer({ server }).on('connection', setupWSConnection);
server.listen(process.env.PORT ?? 4310, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
