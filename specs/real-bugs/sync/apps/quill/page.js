import Quill from 'quill';
import { QuillBinding } from 'y-quill';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import { element, room, socketUrl } from '../list.js';

const STYLE = '.ql-editor { white-space: pre-wrap } .ql-clipboard { position: fixed; left: -100vw }';

const doc = new Y.Doc();
new WebsocketProvider(socketUrl, room, doc).once('sync', () => {
  const container = element('div');
  document.body.append(element('style', {}, STYLE), container);
  const quill = new Quill(container, { modules: { history: { userOnly: true } } });
  new QuillBinding(doc.getText('quill'), quill);
  quill.root.role = 'textbox';
});
