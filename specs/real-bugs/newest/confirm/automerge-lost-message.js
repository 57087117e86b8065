// A change that was on its way as the connection broke never arrives.
import { setTimeout as sleep } from 'node:timers/promises';
import { ann, bob } from './automerge.js';
import { conclude } from './relay.js';

await sleep(500);
bob.relay.dropsDown = true;
ann.handle.change(({ items }) => items.push('pig'));
await sleep(500);
bob.relay.cut();
Object.assign(bob.relay, { dropsDown: false, bytesDown: 0 });
await sleep(10_000);

const [{ items }, { bytesDown }] = [bob.handle.doc(), bob.relay];
conclude(`Bob has ${items.length} items, after ${bytesDown} more bytes`, items.length === 0 && bytesDown > 0);
