import type { Clock } from '../base/clock.js';
import type { Link } from './link.js';
import type { Connection } from './observer.js';

// What a server gets to react to a WebSocket message, on top of a round trip. Many messages get no reaction.
const REACTION_MS = 10;
const MAX_ROUND_TRIP_MS = 100;
const EXPECTED_CONNECT_MS = 400;

/** What tells that one client's link is about to carry something. */
export class Activity {
  /** When a server last sent this client a message. */
  heardAt = 0;
  /** When a new connection last got a step further. */
  connectedAt = 0;
  private toldAt = 0;
  private roundTripMs = MAX_ROUND_TRIP_MS;
  private readonly connects = new Set<{ until: number }>();

  constructor(private readonly clock: Clock) {}

  /** A WebSocket's handshake or message has gone to the server. */
  noteTold(): void {
    this.toldAt = this.clock.now();
  }

  noteHeard(): void {
    this.heardAt = this.clock.now();
    this.roundTripMs = Math.min(this.roundTripMs, this.heardAt - this.toldAt);
  }

  /** A request follows on a new connection. */
  async connecting<T>(step: Promise<T>): Promise<T> {
    const connect = { until: this.clock.now() + EXPECTED_CONNECT_MS };
    this.connects.add(connect);
    try {
      return await step;
    } finally {
      this.connects.delete(connect);
      this.connectedAt = this.clock.now();
    }
  }

  /** `heardAt` is that of all clients: a server may react to one by telling the others. */
  busyUntil(heardAt: number): number {
    const reactionBy = this.toldAt > heardAt ? this.toldAt + this.roundTripMs + REACTION_MS : 0;
    return Math.max(reactionBy, ...[...this.connects].map(({ until }) => until));
  }
}

export interface Watched {
  link: Link;
  awaited: ReadonlyMap<Connection, number>;
  activity: Activity;
}

/**
 * Waits until nothing has crossed these links for `quietMs`, and no answer is due, but at most `limitMs`.
 * What a fault holds does not count. Quiet links make runs repeatable; they never prove that an app is done.
 */
export async function untilQuiet(
  clock: Clock,
  wirings: readonly Watched[],
  quietMs: number,
  limitMs: number,
): Promise<void> {
  const start = clock.now();
  for (let now; (now = clock.now()) < start + limitMs;) {
    // After this process was busy, what came meanwhile is still unread, also by a server that runs in it.
    await clock.nextTurn();
    await clock.nextTurn();
    const heardAt = Math.max(...wirings.map(({ activity }) => activity.heardAt));
    const isAnswerDue = wirings.some(
      ({ link, awaited, activity }) =>
        link.hasDelayed || [activity.busyUntil(heardAt), ...awaited.values()].some((until) => until > now),
    );
    const activeAt = Math.max(...wirings.flatMap(({ link, activity }) => [link.lastActivityAt, activity.connectedAt]));
    if (!isAnswerDue && now >= activeAt + quietMs) return;
    // A slow answer need not be looked for every millisecond.
    await clock.sleep(Math.max(1, activeAt + quietMs - clock.now(), (now - start) / 8));
  }
}
