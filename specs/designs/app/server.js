import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { codecOf } from './codec.js';
import { isCrdt } from './crdts.js';
import { MergedDocument, OrderedDocument } from './documents.js';

const LONG_POLL_MS = 25_000;
const STATUS_OF_REFUSAL = { 'not found': 404, 'not allowed': 409, 'too late': 409 };

/** Timers that end with the server, as they would with its process. */
function timersOf(server) {
  const timers = new Set();
  server.on('close', () => timers.forEach(clearTimeout));
  return (job, ms) => {
    const cancel = () => timers.delete(timer) && clearTimeout(timer);
    const timer = setTimeout(() => (cancel(), job()), ms);
    timers.add(timer);
    return cancel;
  };
}

/** Does jobs in the order given, each after up to `slowMs`. */
function queueOf({ slowMs }, later) {
  const waiting = [];
  if (!slowMs) return (job) => job();
  return (job) => {
    const entry = { job, isDue: false };
    waiting.push(entry);
    later(
      () => {
        entry.isDue = true;
        while (waiting[0]?.isDue) waiting.shift().job();
      },
      Math.round(Math.random() * slowMs),
    );
  };
}

/** A design's server, which does not listen. `files` has the type and body of what it serves to a browser, by path. */
export function serve(design, { storage, files = {} }) {
  const server = createServer();
  const codec = codecOf(design);
  const later = timersOf(server);
  const inTurn = queueOf(design, later);
  const documents = new Map();

  function documentOf(id) {
    const Document = isCrdt(design) ? MergedDocument : OrderedDocument;
    const save = (saved) => storage.set(id, saved);
    if (!documents.has(id)) documents.set(id, new Document(design, storage.get(id), { save, later }));
    return documents.get(id);
  }

  function listen(doc, connection, listener) {
    doc.listeners.add(listener);
    connection.on('close', () => doc.listeners.delete(listener));
  }

  /** Sends what has changed after `since`, now and at each change. */
  function follow(doc, connection, since, send) {
    function push() {
      const update = doc.changesSince(since);
      since = update.version;
      send(codec.encode({ update }), since);
    }
    listen(doc, connection, push);
    push();
  }

  function write(doc, { ops, since }) {
    const acks = ops.map((op) => doc.write(op));
    return { acks, update: since === undefined ? undefined : doc.changesSince(since) };
  }

  function graphql({ operationName, variables }) {
    const doc = documentOf(variables.doc);
    if (operationName === 'Save') return { save: write(doc, variables) };
    return operationName === 'Doc' ? { changes: doc.changesSince(variables.since) } : { unread: doc.version };
  }

  function stream(doc, response, since) {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    follow(doc, response, since, (data, version) => response.write(`id: ${version}\ndata: ${data}\n\n`));
    if (!design.heartbeatMs) return;
    const heartbeat = setInterval(() => response.write('event: ping\ndata: 1\n\n'), design.heartbeatMs);
    response.on('close', () => clearInterval(heartbeat));
  }

  function afterChange(doc, response, answer) {
    function end() {
      cancel();
      doc.listeners.delete(end);
      answer();
    }
    const cancel = later(end, LONG_POLL_MS);
    listen(doc, response.on('close', cancel), end);
  }

  function route(request, response, { pathname, searchParams }, text) {
    function answer(value, status = 200) {
      response.writeHead(status, { 'content-type': codec.type, 'cache-control': 'no-store' }).end(codec.encode(value));
    }
    if (pathname === '/graphql') return answer({ data: graphql(codec.decode(text)) });

    const [, , id, resource, key] = pathname.split('/');
    if (!resource) return response.writeHead(404).end();
    const doc = documentOf(id);
    const since = Number(request.headers['last-event-id'] ?? searchParams.get('since'));
    if (resource === 'events') return stream(doc, response, since);
    if (resource === 'changes') {
      const send = () => answer(doc.changesSince(since));
      return searchParams.has('wait') && since >= doc.version ? afterChange(doc, response, send) : send();
    }

    const body = codec.decode(text);
    if (resource === 'merge') {
      doc.merge(body.payload);
      return answer({ payload: doc.replica.encode() });
    }
    const reply = write(doc, resource === 'ops' ? body : { ...body, ops: [{ type: 'set', key, value: body.value }] });
    return answer(reply, reply.acks.length === 1 ? STATUS_OF_REFUSAL[reply.acks[0].refusal] : 200);
  }

  server.on('request', (request, response) => {
    const url = new URL(request.url, 'http://server');
    const file = files[url.pathname];
    let text = '';
    request.on('data', (chunk) => (text += chunk));
    request.on('end', () => {
      if (file) response.writeHead(200, { 'content-type': file.type }).end(file.body);
      else if (url.pathname === '/presence') response.writeHead(204, { 'cache-control': 'no-store' }).end();
      else if (url.pathname === '/collect')
        response.writeHead(design.analytics.status, { 'access-control-allow-origin': '*' }).end();
      // A stream whose client has left by its turn would never be closed.
      else inTurn(() => (request.method === 'GET' && response.destroyed) || route(request, response, url, text));
    });
  });

  /** Starts to serve a socket, and gives what handles its messages. */
  function greet(socket, { pathname, searchParams }) {
    const [, , id, resource] = pathname.split('/');
    const doc = documentOf(id);
    const send = (data) => socket.send(data);
    if (resource === 'pokes') return listen(doc, socket, () => send('changed'));
    if (!isCrdt(design)) {
      follow(doc, socket, Number(searchParams.get('since')), send);
      return (data) => send(codec.encode(write(doc, codec.decode(data))));
    }
    listen(doc, socket, send);
    send(doc.replica.encode());
    return (data) => {
      doc.merge(data, send);
      send('ack');
    };
  }

  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const handle = greet(socket, new URL(request.url, 'http://server'));
    socket.on('error', () => socket.terminate());
    socket.on('message', (bytes, isBinary) => {
      const data = isBinary ? bytes : new TextDecoder().decode(bytes);
      if (data === 'ping') socket.send('pong');
      else inTurn(() => handle(data));
    });
  });
  return server;
}
