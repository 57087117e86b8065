// Serves the chat page, and streams one answer as a language model would. `node server.mjs` runs it by itself.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const ANSWER = `## Café crème ☕

1. Pull a **long espresso** at 93 °C.
2. Steam the milk, and pour it in slowly.

*Voilà, bon appétit!* 🥐`;

const FILES = {
  '/': 'app/index.html',
  '/app/chat.js': 'app/chat.js',
  '/app/events.js': 'app/events.js',
  '/vendor/browser.mjs': 'vendor/browser.mjs',
};

async function respond(request, response) {
  const [path] = request.url.split('?');
  if (path === '/api/chat') {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const text of ANSWER.match(/\s*\S+/g)) {
      response.write(`data: ${JSON.stringify({ text })}\n\n`);
      await sleep(20);
    }
    response.end('data: [DONE]\n\n');
  } else if (Object.hasOwn(FILES, path)) {
    response.writeHead(200, { 'content-type': path === '/' ? 'text/html' : 'text/javascript' });
    response.end(await readFile(new URL(FILES[path], import.meta.url)));
  } else {
    response.writeHead(404).end();
  }
}

export async function startChat() {
  const server = createServer((request, response) => void respond(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log((await startChat()).url);
