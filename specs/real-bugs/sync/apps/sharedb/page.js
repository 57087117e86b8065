import './process.js';
import ReconnectingWebSocket from 'reconnecting-websocket';
import { Connection } from 'sharedb/lib/client';
import { mountList, room, socketUrl } from '../list.js';

// ShareDB keeps its own queue, so the socket must not have one.
const socket = new ReconnectingWebSocket(socketUrl, [], { maxEnqueuedMessages: 0 });
const doc = new Connection(socket).get('lists', room);

function mount() {
  const show = mountList({
    add: (text) => doc.submitOp([{ p: [doc.data.length], li: text }]),
    remove: (index) => doc.submitOp([{ p: [index], ld: doc.data[index] }]),
  });
  doc.on('op', () => show(doc.data));
  show(doc.data);
}

doc.subscribe(() => (doc.type ? mount() : doc.create([], mount)));
