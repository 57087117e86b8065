import { KeyObject, webcrypto } from 'node:crypto';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { X509CertificateGenerator } from '@peculiar/x509';
import { type ServerOptions, WebSocket, WebSocketServer } from 'ws';

/** A server of `h2` has no HTTP/1.1, and takes WebSockets over HTTP/2. One of `h2 and https` takes them over HTTP/1.1. */
export type Protocol = 'http' | 'https' | 'h2' | 'h2 and https';

export async function selfSigned() {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys: any = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const cert = await X509CertificateGenerator.createSelfSigned({ name: 'CN=echo', signingAlgorithm: algorithm, keys });
  return {
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) as string,
    cert: cert.toString('pem'),
  };
}

/** A server for requests and WebSockets, which is not listening yet. */
export async function webServer(
  protocol: Protocol,
  onRequest: (request: any, response: any) => unknown,
  onSocket: (socket: WebSocket, request: any) => void = () => {},
  socketOptions: ServerOptions = {},
) {
  const server: any = await bareServer(protocol);
  server.on('request', onRequest);
  if (protocol !== 'h2') new WebSocketServer({ server, ...socketOptions }).on('connection', onSocket);
  else
    server.on('connect', (request, response) => {
      const [subprotocol] = request.headers['sec-websocket-protocol']?.split(',') ?? [];
      response.stream.respond(subprotocol ? { 'sec-websocket-protocol': subprotocol } : {});
      // ws has no HTTP/2, but speaks over any stream.
      const socket: any = new WebSocket(null as any, undefined, { autoPong: true, closeTimeout: 30_000 } as any);
      socket.setSocket(response.stream, Buffer.alloc(0), {});
      onSocket(socket, request);
    });
  return server;
}

async function bareServer(protocol: Protocol) {
  if (protocol === 'http') return createServer();
  if (protocol === 'https') return createHttpsServer(await selfSigned());
  const isOnly = protocol === 'h2';
  return createSecureServer({
    ...(await selfSigned()),
    allowHTTP1: !isOnly,
    settings: { enableConnectProtocol: isOnly },
    maxSendHeaderBlockLength: 200_000,
  });
}
