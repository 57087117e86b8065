import { createMergeableStore } from 'tinybase';
import { createWsSynchronizer } from 'tinybase/synchronizers/synchronizer-ws-client';
import { mountList, room, socketUrl } from '../list.js';

const store = createMergeableStore();
const add = (text) => store.setRow('items', text, { text });
let show;

function render() {
  show ??= mountList({ add });
  show(store.getRowIds('items').sort((a, b) => a.localeCompare(b)));
}

const next = (socket, event) => new Promise((resolve) => socket.addEventListener(event, resolve));

async function syncUntilClosed() {
  const socket = new WebSocket(`${socketUrl}/${room}`);
  const closed = next(socket, 'close');
  if ((await Promise.race([next(socket, 'open'), closed])).type === 'close') return;
  const synchronizer = await createWsSynchronizer(store, socket);
  await synchronizer.startSync();
  render();
  // Both versions abandon an exchange after a second, and do not begin another by themselves.
  const reminder = setInterval(() => socket.readyState === WebSocket.OPEN && synchronizer.save(), 500);
  await closed;
  clearInterval(reminder);
  await synchronizer.destroy();
}

store.addTableListener('items', render);
for (;;) {
  await syncUntilClosed();
  await new Promise((resolve) => setTimeout(resolve, 250));
}
