// While a handshake is slow, each retry opens another socket. All of them stay open.
import { setTimeout as sleep } from 'node:timers/promises';
import { bob } from './automerge.js';
import { conclude } from './relay.js';

bob.relay.held = [];
bob.relay.cut();
await sleep(2500);
bob.relay.release();
await sleep(15_000);
conclude(`Bob has ${bob.relay.openCount} connections open`, bob.relay.openCount > 1);
