// /<editor>/<room> shows one of three real editors on a shared Yjs document. `window.editor` is its own account.
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import { codemirror } from './codemirror.js';
import { lexical } from './lexical.js';
import { prosemirror } from './prosemirror.js';

const [, kind, room] = location.pathname.split('/');
const doc = new Y.Doc();
const provider = new WebsocketProvider(`ws://${location.host}`, `${kind}-${room}`, doc, { disableBc: true });
const name = `Visitor ${doc.clientID}`;
provider.awareness.setLocalStateField('user', { name, color: '#cc3300' });
window.editor = { codemirror, lexical, prosemirror }[kind](document.querySelector('main'), doc, provider, name);
