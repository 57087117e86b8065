import { io } from 'socket.io-client';
import { mountList, room } from '../list.js';

const socket = io({ auth: { room }, retries: 3, ackTimeout: 10_000 });
const outbox = [];
let show;

function flush() {
  if (socket.connected) for (const text of outbox.splice(0)) socket.emit('message', text);
}

function add(text) {
  outbox.push(text);
  flush();
}

socket.on('connect', flush);
socket.on('messages', (messages) => (show ??= mountList({ add }))(messages));
