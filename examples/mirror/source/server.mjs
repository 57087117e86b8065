// Stands in for a real chat app: it answers in ChatGPT's delta encoding v1, a few words at a time.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const TEXT = '/message/content/parts/0';
const page = readFileSync(new URL('index.html', import.meta.url));

function* eventsFor(prompt) {
  const answer = `You asked: ${prompt}\n\nA stream arrives **in pieces**, and a piece may end anywhere:\n\n- inside a word\n- inside a character, like é or 🌊\n\nSo decode with \`stream: true\`.`;
  const [first, ...rest] = answer.match(/\S+\s*/g);
  const message = { id: randomUUID(), content: { content_type: 'text', parts: [''] }, status: 'in_progress' };
  const delta = (value) => `event: delta\ndata: ${JSON.stringify(value)}\n\n`;
  yield 'event: delta_encoding\ndata: "v1"\n\n';
  yield delta({ p: '', o: 'add', v: { message } });
  yield delta({ p: TEXT, o: 'append', v: first });
  for (const word of rest.slice(0, -1)) yield delta({ v: word });
  const last = [
    { p: TEXT, o: 'append', v: rest.at(-1) },
    { p: '/message/status', o: 'replace', v: 'finished_successfully' },
  ];
  yield delta({ p: '', o: 'patch', v: last });
  yield 'data: [DONE]\n\n';
}

/** `pause` is awaited after each event, with its number. */
export function sourceApp(pause = () => sleep(60)) {
  return createServer(async (request, response) => {
    if (request.url === '/backend/me') {
      return response.writeHead(200, { 'content-type': 'application/json' }).end('{ "plan": "free" }');
    }
    if (request.method !== 'POST') {
      const headers = { 'content-type': 'text/html', 'set-cookie': `session=${randomUUID()}; HttpOnly` };
      return response.writeHead(200, headers).end(page);
    }
    const { prompt } = await json(request).catch(() => ({}));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const [index, event] of [...eventsFor(prompt)].entries()) {
      response.write(event);
      await pause(index);
    }
    response.end();
  });
}
