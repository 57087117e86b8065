import type { Clock } from '../base/clock.js';
import type { Link } from './link.js';
import type { Connection } from './observer.js';
import type { Activity } from './quiet.js';
import type { Traffic } from './traffic.js';
import type { Upstream } from './upstream.js';

/** What the relays of one proxy share. */
export interface Wiring {
  clock: Clock;
  link: Link;
  /** Carries what no fault may touch. */
  spareLink: Link;
  traffic: Pick<Traffic, 'kindOf' | 'turnsOutData' | 'isDataSocket' | 'isHotReloadGreeting' | 'isOwn'>;
  upstream: Pick<Upstream, 'isLocal' | 'noteReached' | 'noteError'>;
  /** Exchanges that the server is expected to answer soon, each with the time up to which it counts as activity. */
  awaited: Map<Connection, number>;
  activity: Activity;
}
