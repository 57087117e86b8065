import type { Connection, Link } from './link.js';
import type { Activity } from './quiet.js';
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
  activity: Activity;
  /** Whether the client is under a fault, or getting over one. */
  isDisturbed: () => boolean;
}
