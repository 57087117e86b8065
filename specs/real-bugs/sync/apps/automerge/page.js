import wasmUrl from '@automerge/automerge/automerge.wasm';
import { WebSocketClientAdapter } from '@automerge/automerge-repo-network-websocket';
import { Repo, initializeWasm } from '@automerge/automerge-repo/slim';
import { mountList, room, socketUrl } from '../list.js';

await initializeWasm(wasmUrl);
const repo = new Repo({ network: [new WebSocketClientAdapter(socketUrl)] });
const handle = await repo.find(await (await fetch(`/api/${room}`)).text());

const show = mountList({
  add: (text) => handle.change(({ items }) => items.push(text)),
  remove: (index) => handle.change(({ items }) => items.splice(index, 1)),
});
handle.on('change', ({ doc }) => show(doc.items));
show(handle.doc().items);
