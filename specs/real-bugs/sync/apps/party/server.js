import { randomUUID } from 'node:crypto';
import { setupWSConnection } from '@y/websocket-server/utils';
import { WebSocketServer } from 'ws';

const TOKEN_LIFE_MS = 60_000;

const issuedAt = new Map();
let skippedMs = 0;
const now = () => Date.now() + skippedMs;
const addressOf = (request) => new URL(request.url, 'http://localhost');

export function api(request, response) {
  const { pathname, searchParams } = addressOf(request);
  if (pathname === '/api/clock') {
    skippedMs += Number(searchParams.get('skip'));
    return response.end();
  }
  const token = randomUUID();
  issuedAt.set(token, now());
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ token }));
}

export function attach(server) {
  const verifyClient = ({ req }) => now() - issuedAt.get(addressOf(req).searchParams.get('token')) < TOKEN_LIFE_MS;
  new WebSocketServer({ server, verifyClient }).on('connection', setupWSConnection);
}
