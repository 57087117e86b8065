import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';

const ADDRESSES = new BlockList();
ADDRESSES.addSubnet('127.0.0.0', 8);
ADDRESSES.addAddress('::1', 'ipv6');
// Servers print these as their address, and a connection to them stays on the machine.
ADDRESSES.addAddress('0.0.0.0');
ADDRESSES.addAddress('::', 'ipv6');

/** As sockets take it: an IPv6 address has no brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

/** Browsers resolve these names themselves, whatever the system says (RFC 6761, 6.3). */
export function isLocalhost(host: string): boolean {
  return /(?:^|\.)localhost\.?$/.test(host);
}

export function isLoopback(host: string): boolean {
  return isIP(host) ? ADDRESSES.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4') : isLocalhost(host);
}

/** As a name in the hosts file may. */
export async function resolvesToLoopback(host: string): Promise<boolean> {
  return lookup(host).then(
    ({ address }) => isLoopback(address),
    () => false,
  );
}
