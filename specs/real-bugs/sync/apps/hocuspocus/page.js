import { HocuspocusProvider } from '@hocuspocus/provider';
import { element, mountYArray, room, socketUrl } from '../list.js';

const provider = new HocuspocusProvider({ url: socketUrl, name: room });
const status = element('output');
document.body.append(status);
for (const event of ['synced', 'unsyncedChanges', 'disconnect']) {
  provider.on(event, () => (status.value = provider.synced && !provider.hasUnsyncedChanges ? 'Saved' : 'Saving'));
}

provider.on('synced', function mount() {
  provider.off('synced', mount);
  mountYArray(provider.document.getArray('items'));
});
