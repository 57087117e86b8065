// A list of texts for each room. Adding one twice changes nothing, and each change is announced on an event stream.
import { json } from 'node:stream/consumers';

const rooms = new Map();

export async function api(request, response) {
  const [name, resource] = request.url.split('/').slice(2);
  if (!rooms.has(name)) rooms.set(name, { texts: new Set(), streams: new Set() });
  const { texts, streams } = rooms.get(name);
  if (resource === 'changes') {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 500\n\n');
    streams.add(response.on('close', () => streams.delete(response)));
    return;
  }
  if (request.method === 'POST') {
    texts.add((await json(request)).text);
    for (const stream of streams) stream.write('data: changed\n\n');
  }
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify([...texts]));
}
