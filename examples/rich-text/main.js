// ProseMirror on a Yjs document, which is kept in IndexedDB and synced over a WebSocket. The path names the document.
import { baseKeymap, toggleMark } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView } from 'prosemirror-view';
import { IndexeddbPersistence } from 'y-indexeddb';
import { redo, undo, yCursorPlugin, ySyncPlugin, yUndoPlugin } from 'y-prosemirror';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import 'prosemirror-view/style/prosemirror.css';
import './style.css';

const name = location.pathname.slice(1);
const doc = new Y.Doc();
await new IndexeddbPersistence(name, doc).whenSynced;
const { awareness } = new WebsocketProvider(`ws://${location.host}/sync`, name, doc);
awareness.setLocalStateField('user', { name: `Guest ${doc.clientID % 100}`, color: '#1565c0' });

const plugins = [
  ySyncPlugin(doc.getXmlFragment()),
  yCursorPlugin(awareness),
  yUndoPlugin(),
  keymap({
    ...baseKeymap,
    'Mod-z': undo,
    'Mod-Shift-z': redo,
    'Mod-b': toggleMark(schema.marks.strong),
    'Mod-i': toggleMark(schema.marks.em),
  }),
];
new EditorView(document.querySelector('main'), {
  state: EditorState.create({ schema, plugins }),
  attributes: { role: 'textbox', 'aria-label': 'Document', 'aria-multiline': 'true' },
});
