import { once } from 'node:events';
import { type AddressInfo, type Server, type Socket, createServer } from 'node:net';

/** Starts a server on a free loopback port. `close` also ends the connections that it has upgraded. */
export async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  const { port } = server.address() as AddressInfo;
  return {
    port,
    origin: `http://127.0.0.1:${port}`,
    sockets,
    dropConnections,
    close: () => {
      server.close();
      dropConnections();
    },
  };
}

/** A port that was free a moment ago, for a server that must be told its port. */
export async function freePort() {
  const { port, close } = await listen(createServer());
  close();
  return String(port);
}
