// What the scripts in this folder share. None of them uses playwright-faults: they run on real sockets, in real time.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const HOST = '127.0.0.1';

export async function portOf(server) {
  await once(server.listen(0, HOST), 'listening');
  return server.address().port;
}

/** One client's way to the server at `port`. */
export async function relayTo(port) {
  const sockets = new Set();
  const relay = {
    dropsDown: false,
    resetsNew: false,
    bytesDown: 0,
    openCount: 0,
    /** While it is a list, what the server sends waits in it. */
    held: undefined,
    release() {
      for (const send of relay.held) send();
      relay.held = undefined;
    },
    cut() {
      for (const socket of sockets) socket.end();
      sockets.clear();
    },
  };
  const server = createServer((client) => {
    client.on('error', () => {});
    if (relay.resetsNew) return void client.once('data', () => client.resetAndDestroy());
    const upstream = connect(port, HOST).on('error', () => {});
    relay.openCount++;
    client.on('close', () => relay.openCount--).pipe(upstream);
    upstream.on('data', (bytes) => {
      relay.bytesDown += bytes.length;
      if (relay.held) relay.held.push(() => client.write(bytes));
      else if (!relay.dropsDown) client.write(bytes);
    });
    sockets.add(client).add(upstream);
  });
  return Object.assign(relay, { url: `ws://${HOST}:${await portOf(server)}` });
}

/** Prints what was seen, and exits with 0 if that is the bug. */
export function conclude(seen, isBug) {
  console.log(seen);
  process.exit(isBug ? 0 : 1);
}
