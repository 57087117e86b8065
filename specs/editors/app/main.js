import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';

/** Shows a real editor on the shared Yjs document that the address names. `window.editor` is its own account. */
export function show(makeEditor) {
  const doc = new Y.Doc();
  const room = location.pathname.replaceAll('/', '-');
  const provider = new WebsocketProvider(`ws://${location.host}`, room, doc, { disableBc: true });
  const name = `Visitor ${doc.clientID}`;
  provider.awareness.setLocalStateField('user', { name, color: '#cc3300' });
  window.editor = makeEditor(document.querySelector('main'), doc, provider, name);
}

/** The same update on every client, so that the document starts with one paragraph and not with one for each. */
export function startWithParagraph(doc, typeAttribute) {
  const start = new Y.Doc();
  start.clientID = 0;
  const paragraph = new Y.XmlText();
  paragraph.setAttribute(typeAttribute, 'paragraph');
  start.get('root', Y.XmlText).insertEmbed(0, paragraph);
  Y.applyUpdate(doc, Y.encodeStateAsUpdate(start), 'start');
}
