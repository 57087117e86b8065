import { setTimeout as sleep } from 'node:timers/promises';
import { LIST, listOfYjs, socketUrlOf } from '../../list.js';

const DATABASE_MS = 50;

export const hocuspocus = {
  ...LIST,
  async serve({ storage }) {
    const Y = await import('yjs');
    const { Server } = await import('@hocuspocus/server');
    return new Server({
      async onLoadDocument({ document }) {
        const update = storage.get(document.name);
        await sleep(DATABASE_MS);
        if (update) Y.applyUpdate(document, update);
      },
      async onStoreDocument({ document }) {
        const update = Y.encodeStateAsUpdate(document);
        await sleep(DATABASE_MS);
        storage.set(document.name, update);
      },
    }).httpServer;
  },
  async open({ origin, runId }) {
    const { HocuspocusProvider } = await import('@hocuspocus/provider');
    const provider = new HocuspocusProvider({ url: socketUrlOf(origin), name: runId });
    await new Promise((resolve) => provider.on('synced', resolve));
    const isSaved = () => provider.synced && !provider.hasUnsyncedChanges;
    return { ...listOfYjs(provider.document.getArray('items')), isSaved };
  },
  settled: (list) => list.isSaved(),
  // It stores two seconds after a change, by design, and a simulated restart gives no time to store on exit.
  faults: { serverRestart: false },
};
