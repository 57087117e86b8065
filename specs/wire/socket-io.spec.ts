import { createServer } from 'node:http';
import { expect, test } from 'playwright-faults';
import { Server } from 'socket.io';
import { listen } from '../support/loopback.js';

const PAGE = `<script src="/socket.io/socket.io.js"></script><script>
  const seen = [];
  const socket = io({ reconnectionDelay: 50 }).on('news', (news) => seen.push(news));
</script>`;

test('socket.io upgrades from polling, also after a cut, and faults reach it', async ({ replicas }) => {
  const server = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE));
  const io = new Server(server);
  const upgrades: string[] = [];
  io.engine.on('connection', (connection) => {
    const first = connection.transport.name;
    connection.on('upgrade', ({ name }) => upgrades.push(`${first} to ${name}`));
  });
  const { port, close } = await listen(server);
  const { clients } = await replicas.launch({
    clients: 1,
    open: (page) => page.goto(`http://127.0.0.1:${port}`),
    read: (page) => page.evaluate('seen'),
  });
  const client = clients[0]!;
  await expect.poll(() => upgrades).toEqual(['polling to websocket']);

  await client.hold('down');
  io.emit('news', 'lost');
  await client.cut();
  await client.release();
  await expect.poll(() => upgrades).toEqual(['polling to websocket', 'polling to websocket']);
  io.emit('news', 'arrives');
  await expect.poll(() => client.read()).toEqual(['arrives']);
  close();
  await io.close();
});
