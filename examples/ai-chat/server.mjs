// Serves the chat page, stores its chats, and keeps each answer going for a page that comes back. `node server.mjs` runs it.
import { EventEmitter, once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { model } from './model.mjs';
import {
  UI_MESSAGE_STREAM_HEADERS,
  convertToModelMessages,
  generateId,
  jsonSchema,
  stepCountIs,
  streamText,
} from './vendor/server.mjs';

const FILES = {
  '/': 'app/index.html',
  '/app/chat.js': 'app/chat.js',
  '/app/markdown.js': 'app/markdown.js',
  '/vendor/browser.mjs': 'vendor/browser.mjs',
};
const tools = { weather: { inputSchema: jsonSchema({ type: 'object' }), execute: () => ({ celsius: 18 }) } };
const chats = new Map();

/** Starts an answer. It goes on whether or not a page is listening. */
async function answer(id, messages) {
  chats.get(id)?.stopping.abort();
  const chat = { messages, events: [], news: new EventEmitter(), stopping: new AbortController(), isAnswering: true };
  chats.set(id, chat);
  const stream = streamText({
    model,
    tools,
    messages: await convertToModelMessages(messages, { ignoreIncompleteToolCalls: true }),
    stopWhen: stepCountIs(2),
    abortSignal: chat.stopping.signal,
  }).toUIMessageStream({
    onFinish({ responseMessage }) {
      Object.assign(chat, { messages: [...messages, { ...responseMessage, id: generateId() }], isAnswering: false });
    },
  });
  void (async () => {
    for await (const part of stream) chat.news.emit('event', chat.events.push(JSON.stringify(part)));
    chat.news.emit('event', chat.events.push('[DONE]'));
  })();
  return chat;
}

/** Sends a chat's last answer from its start. */
async function follow({ events, news }, response) {
  response.writeHead(200, UI_MESSAGE_STREAM_HEADERS);
  for (let next = 0; events[next - 1] !== '[DONE]'; next++) {
    if (next === events.length) await once(news, 'event');
    response.write(`data: ${events[next]}\n\n`);
  }
  response.end();
}

async function respond(request, response) {
  const [path] = request.url.split('?');
  const [, id, verb] = /^\/api\/chat\/([\w-]+)\/(messages|stream|stop)$/.exec(path) ?? [];
  const chat = chats.get(id);
  if (path === '/api/chat') {
    const { id, messages } = await json(request);
    await follow(await answer(id, messages), response);
  } else if (verb === 'messages') {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ messages: chat?.messages ?? [], isAnswering: !!chat?.isAnswering }));
  } else if (verb === 'stream' && chat) {
    await follow(chat, response);
  } else if (verb) {
    chat?.stopping.abort();
    response.writeHead(204).end();
  } else if (Object.hasOwn(FILES, path)) {
    response.writeHead(200, { 'content-type': path === '/' ? 'text/html' : 'text/javascript' });
    response.end(await readFile(new URL(FILES[path], import.meta.url)));
  } else {
    response.writeHead(404).end();
  }
}

export async function startChat() {
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log((await startChat()).url);
