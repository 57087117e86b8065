import { json } from 'node:stream/consumers';

const rooms = new Map();

function push(room, changes) {
  const conflicts = [];
  const documents = [];
  for (const { assumedMasterState, newDocumentState } of changes) {
    const stored = room.rows.get(newDocumentState.id);
    if (stored && stored.serial !== assumedMasterState?.serial) {
      conflicts.push(stored);
      continue;
    }
    const stamped = { ...newDocumentState, serial: ++room.serial };
    room.rows.set(stamped.id, stamped);
    documents.push(stamped);
  }
  const event = `data: ${JSON.stringify({ documents, checkpoint: { serial: room.serial } })}\n\n`;
  if (documents.length > 0) for (const stream of room.streams) stream.write(event);
  return conflicts;
}

function pull(room, query) {
  const after = Number(query.get('after'));
  const newer = [...room.rows.values()].filter(({ serial }) => serial > after);
  const documents = newer.sort((a, b) => a.serial - b.serial).slice(0, Number(query.get('limit')));
  return { documents, checkpoint: { serial: documents.at(-1)?.serial ?? after } };
}

export async function api(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const [name, verb] = pathname.split('/').slice(2);
  if (!rooms.has(name)) rooms.set(name, { rows: new Map(), serial: 0, streams: new Set() });
  const room = rooms.get(name);
  if (verb === 'stream') {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    room.streams.add(response.on('close', () => room.streams.delete(response)));
    return;
  }
  const answer = verb === 'push' ? push(room, await json(request)) : pull(room, searchParams);
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
}
