import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { LIST, socketUrlOf } from '../../list.js';

const MERGEABLE_ONLY = 2;

/** With a channel id, a synchronizer shares its socket with others, and runs other code. */
export const tinybase = (...channelId) => ({
  ...LIST,
  async serve({ storage }) {
    const { createMergeableStore } = await import('tinybase');
    const { createCustomPersister } = await import('tinybase/persisters');
    const { createWsServer } = await import('tinybase/synchronizers/synchronizer-ws-server');
    const persisterOf = (room) =>
      createCustomPersister(
        createMergeableStore(),
        async () => structuredClone(storage.get(room)),
        async (getContent) => void storage.set(room, structuredClone(getContent())),
        () => {},
        () => {},
        undefined,
        MERGEABLE_ONLY,
      );
    const server = createServer();
    createWsServer(new WebSocketServer({ server }), persisterOf);
    return server;
  },
  async open({ origin, runId }) {
    const { default: ReconnectingWebSocket } = await import('reconnecting-websocket');
    const { createMergeableStore } = await import('tinybase');
    const { createWsSynchronizer } = await import('tinybase/synchronizers/synchronizer-ws-client');
    const store = createMergeableStore();
    const protocols = channelId.length > 0 ? ['tinybase'] : [];
    const socket = new ReconnectingWebSocket(`${socketUrlOf(origin)}/${runId}`, protocols);
    const synchronizer = await createWsSynchronizer(store, socket, ...channelId);
    await synchronizer.startSync();
    socket.addEventListener('open', () => synchronizer.load().then(() => synchronizer.save()));
    const items = () => store.getRowIds('items').sort((one, other) => one.localeCompare(other));
    return {
      items,
      add: (text) => store.setRow('items', text, { isDone: false }),
      remove: (index) => store.delRow('items', items()[index]),
    };
  },
});
