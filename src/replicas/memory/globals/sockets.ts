import { Server, Socket } from 'node:net';
import { LOADED_TOO_EARLY, framesHere } from '../escapes.js';
import { connectInMemory, setIdleTimeout } from '../page/node-socket.js';
import { Page } from '../page/page.js';
import type { Replacements } from './replacements.js';

export const SERVER_HAS_NO_NETWORK =
  'In a simulation the server reaches nothing. Keep its data in `storage`, and replace other services by stand-ins.';

interface Address {
  host?: string;
  port?: number | string;
  path?: string;
}

/** A client's `node:net` sockets reach the server, and so do `http.request` and `ws`. No socket is a real one. */
export function replaceSockets(replace: Replacements): void {
  replace.inRealms(Socket.prototype, 'connect', (realm, args: unknown[], _, self) => {
    const given = args.flat();
    const { host = 'localhost', port, path } = addressOf(given);
    const address = port === undefined ? String(path) : `${host}:${port}`;
    if (!(realm instanceof Page)) throw realm.escape(`did real I/O, a connection to ${address}`, SERVER_HAS_NO_NETWORK);
    realm.assertReachable(host, address);
    if ('encrypted' in (self as Socket))
      throw realm.escape(`used TLS to ${address}`, 'Use `origin` as it is, with http.');
    if (
      !realm.profile.network.hasThirdParties &&
      framesHere().some((frame) => frame.includes('node:internal/deps/undici'))
    )
      throw realm.escape("used Node's real fetch or WebSocket", LOADED_TOO_EARLY);
    const onConnect = given.find((arg) => typeof arg === 'function') as (() => void) | undefined;
    if (onConnect) (self as Socket).once('connect', onConnect);
    connectInMemory(realm, self as Socket, host);
    return self;
  });
  replace.inRealms(Socket.prototype, 'setTimeout', (realm, [ms, onTimeout]: [number, (() => void)?], _, self) =>
    setIdleTimeout(realm, self as Socket, ms, onTimeout),
  );
  for (const name of ['_write', '_writev']) {
    replace.inRealms(Socket.prototype, name, (realm, _, real, self) => {
      if (!('_isStdio' in (self as Socket)))
        realm.escape('did real I/O, on a connection from before the simulation', SERVER_HAS_NO_NETWORK);
      return real();
    });
  }
  replace.inRealms(Server.prototype, 'listen', (realm) => {
    throw realm.escape('called `listen`', '`serve` must return its node:http server without calling `listen`.');
  });
}

function addressOf([first, second]: unknown[]): Address {
  if (typeof first === 'object') return first as Address;
  if (Number.isNaN(Number(first))) return { path: first as string };
  return { port: Number(first), host: typeof second === 'string' ? second : undefined };
}
