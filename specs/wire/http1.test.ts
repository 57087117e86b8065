import { connect, createServer } from 'node:net';
import { expect, test } from '@playwright/test';
import { ByteReader } from '../../src/wire/byte-reader.js';
import { type Hop, whole } from '../../src/wire/hop.js';
import { Http1Connection } from '../../src/wire/http1.js';
import { Upstream } from '../../src/wire/upstream.js';
import { listen } from '../support/loopback.js';

test('a body with no length is not whole if a reset comes right behind it', async () => {
  const server = await listen(
    createServer((socket) =>
      socket.once('data', () => socket.write('HTTP/1.1 200 OK\r\n\r\nhalf', () => socket.resetAndDestroy())),
    ),
  );
  const connection = new Http1Connection(new URL(server.origin), new Upstream({}));
  const front = createServer();
  const relayed = new Promise<Hop>((relay) =>
    front.on('connection', (socket) =>
      connection.serve({ socket, tcp: socket, reader: new ByteReader(socket) }, relay).catch(() => {}),
    ),
  );
  const proxy = await listen(front);
  connect(proxy.port, '127.0.0.1')
    .on('error', () => {})
    .write('GET / HTTP/1.1\r\n\r\n');
  const answer = (await relayed).send(new AbortController().signal);
  await expect(answer.then(({ body }) => whole(body))).rejects.toThrow('ECONNRESET');
  server.close();
  proxy.close();
});
