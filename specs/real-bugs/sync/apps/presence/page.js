import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import { element, mountYArray, room, socketUrl } from '../list.js';

const me = new URLSearchParams(location.search).get('user');
const doc = new Y.Doc();
const { awareness } = new WebsocketProvider(socketUrl, room, doc);
const people = element('header');
document.body.append(people);

awareness.on('change', () => {
  const others = [...awareness.getStates()].filter(([id]) => id !== doc.clientID).map(([, { name }]) => name);
  people.textContent = [...new Set([me, ...others.filter(Boolean)])].sort((a, b) => a.localeCompare(b)).join(', ');
});
awareness.setLocalStateField('name', me);
// Without a change, peers ignore each other's presence after a reconnect until it is renewed, 15 s later.
setInterval(() => awareness.setLocalStateField('seenAt', Date.now()), 1000);

mountYArray(doc.getArray('items'));
