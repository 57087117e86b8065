// The first bytes of a connection to the proxy: where it is to go, and what it offers to speak there.
import type { Socket } from 'node:net';
import type { ByteReader } from './byte-reader.js';

const SOCKS = { version: 5, noLogin: 0, connect: 1, ipv4: 1, name: 3, succeeded: 0 };
const TLS = { handshake: 0x16, recordHeaderBytes: 5, sessionIdAt: 43, alpn: 16 };

/** Answers a SOCKS5 request (RFC 1928), and gives the host and port that it names. */
export async function acceptSocks(socket: Socket, reader: ByteReader): Promise<string> {
  const [version, loginMethods] = await reader.take(2);
  if (version !== SOCKS.version) throw new Error('The proxy takes only SOCKS5.');
  await reader.take(loginMethods!);
  socket.write(Buffer.of(SOCKS.version, SOCKS.noLogin));
  const [, command, , addressType] = await reader.take(4);
  if (command !== SOCKS.connect) throw new Error('The proxy only makes connections.');
  const host = await readHost(reader, addressType!);
  const port = (await reader.take(2)).readUInt16BE();
  socket.write(Buffer.of(SOCKS.version, SOCKS.succeeded, 0, SOCKS.ipv4, 0, 0, 0, 0, 0, 0));
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

async function readHost(reader: ByteReader, addressType: number): Promise<string> {
  if (addressType === SOCKS.ipv4) return (await reader.take(4)).join('.');
  if (addressType === SOCKS.name) return (await reader.take((await reader.take(1))[0]!)).toString();
  return (await reader.take(16)).toString('hex').match(/.{4}/g)!.join(':');
}

/**
 * The protocols that a TLS ClientHello offers (RFC 7301), or undefined if the connection is plain. Node tells them only
 * to a callback that must choose at once, and the choice is the server's.
 */
export async function offeredProtocols(reader: ByteReader): Promise<string[] | undefined> {
  const header = await reader.peek(TLS.recordHeaderBytes);
  if (header[0] !== TLS.handshake) return undefined;
  const hello = await reader.peek(TLS.recordHeaderBytes + header.readUInt16BE(3));
  const after = (at: number, lengthBytes: number): number => at + lengthBytes + hello.readUIntBE(at, lengthBytes);
  // The extensions follow the session id, the ciphers, the compression methods and their own length.
  let at = after(after(after(TLS.sessionIdAt, 1), 2), 1) + 2;
  while (at < hello.length && hello.readUInt16BE(at) !== TLS.alpn) at = after(at + 2, 2);
  if (at >= hello.length) return [];
  const protocols: string[] = [];
  for (let name = at + 6; name < after(at + 2, 2); name = after(name, 1))
    protocols.push(hello.toString('latin1', name + 1, after(name, 1)));
  return protocols;
}
