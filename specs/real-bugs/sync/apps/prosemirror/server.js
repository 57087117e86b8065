import { setContentInitializor, setupWSConnection } from '@y/websocket-server/utils';
import { WebSocketServer } from 'ws';
import * as Y from 'yjs';

// A new document is one empty paragraph.
setContentInitializor(async (doc) => doc.getXmlFragment('prosemirror').push([new Y.XmlElement('paragraph')]));

export function attach(server) {
  new WebSocketServer({ server }).on('connection', setupWSConnection);
}
