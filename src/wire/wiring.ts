import type { Connection, Link } from './link.js';
import type { Traffic } from './traffic.js';
import type { Upstream } from './upstream.js';

/** What the relays of one proxy share. */
export interface Wiring {
  link: Link;
  /** Carries what no fault may touch. */
  spareLink: Link;
  traffic: Traffic;
  upstream: Upstream;
  /** Exchanges that the server is expected to answer soon, each with the time up to which it counts as activity. */
  awaited: Map<Connection, number>;
  /** One for each WebSocket that has carried a message up since it was last called: it waits for the server to have read that. */
  barriers: Set<() => Promise<void>>;
}

const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-connection|proxy-authorization|transfer-encoding|upgrade)$/i;

/** Names and values in turn, without those that belong to one hop. */
export function endToEndHeaders(rawHeaders: readonly string[], alsoDrop?: RegExp): string[] {
  return rawHeaders.filter((_, index) => {
    const name = rawHeaders[index - (index % 2)]!;
    return !HOP_BY_HOP.test(name) && !alsoDrop?.test(name);
  });
}
