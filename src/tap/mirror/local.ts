import { SetupError } from '../../base/errors.js';
import { withoutQueries } from '../../secrets/redact.js';

export const LOOPBACK_HOST = /^(([\w-]+\.)*localhost|127(\.\d+){3}|\[::1\])$/;

/** Whether an address is on this machine. A blank page is, since nobody else has put anything there. */
export function isLocal(address: string): boolean {
  if (!URL.canParse(address)) return address === '';
  const { protocol, hostname } = new URL(address);
  if (protocol === 'about:' || (protocol === 'file:' && hostname === '')) return true;
  return /^(http|ws)s?:$/.test(protocol) && LOOPBACK_HOST.test(hostname);
}

export function notLocalError(address: string): SetupError {
  return new SetupError(
    `The renderer must be local (localhost, 127.0.0.1 or [::1]), because it gets the source's streams and what is typed there. It is at ${withoutQueries(address)}.`,
  );
}
