import WebSocketJSONStream from '@teamwork/websocket-json-stream';
import { WebSocketServer } from 'ws';

export async function attach(server, { version }) {
  const { default: ShareDB } = await import(`sharedb-${version}`);
  const backend = new ShareDB({ disableDocAction: true, disableSpaceDelimitedActions: true });
  new WebSocketServer({ server }).on('connection', (socket) => {
    backend.listen(new WebSocketJSONStream(socket).on('error', () => {}));
  });
}
