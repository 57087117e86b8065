import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView } from 'prosemirror-view';
import { redo, undo, ySyncPlugin, yUndoPlugin } from 'y-prosemirror';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import { room, socketUrl } from '../list.js';

const doc = new Y.Doc();
new WebsocketProvider(socketUrl, room, doc).once('sync', () => {
  const keys = keymap({ ...baseKeymap, 'Mod-z': undo, 'Mod-Shift-z': redo });
  const plugins = [ySyncPlugin(doc.getXmlFragment('prosemirror')), yUndoPlugin(), keys];
  const attributes = { role: 'textbox', style: 'white-space: pre-wrap' };
  new EditorView(document.body, { state: EditorState.create({ schema, plugins }), attributes });
});
