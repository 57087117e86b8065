// In Node, a connection that is reset as it opens ends the client's process.
import { setTimeout as sleep } from 'node:timers/promises';
import { bob } from './automerge.js';
import { conclude } from './relay.js';

process.on('uncaughtException', (error) => conclude(`Uncaught: ${error.message}`, error.code === 'ECONNRESET'));
bob.relay.resetsNew = true;
bob.relay.cut();
await sleep(5000);
conclude('Nothing was thrown', false);
