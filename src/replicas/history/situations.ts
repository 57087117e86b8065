// The points at which the app's protocol can be stopped, and what a run has done at them.
import { redactText } from '../../secrets/redact.js';
import type { Direction } from '../../wire/observer.js';
import { type FaultName, hasTrait } from '../faults/index.js';
import { type ConnectionBegan, type Event, JOINER_LANE, SERVER_LANE } from './events.js';

/** What set a client's traffic off. */
export type Cause = 'ownEdit' | 'otherEdit' | 'reconnect' | 'load';

/** A message is on its way. On a stream, `passing` have gone that way since it opened. */
export interface Underway {
  is: 'underway';
  cause: Cause;
  endpoint: string;
  direction: Direction;
  passing?: number;
}

/** Or a stream is opening, maybe as a page's first, or something has failed and its retry is due. */
export type Moment = Underway | { is: 'opening'; isFirst: boolean } | { is: 'retry' };

export const DEEDS = ['acts', 'otherActs', 'isCut', 'leaves'] as const;

export interface Situation {
  moment: Moment;
  /** What happens to its client in that moment. */
  deed: (typeof DEEDS)[number];
}

// A first sync that has more messages than this is more of the same.
const MAX_PASSING = 2;

interface Connection extends Pick<ConnectionBegan, 'lane' | 'endpoint'> {
  isStream: boolean;
  /** It opened since its client's last cause. */
  isNew: boolean;
  sent: Record<Direction, number>;
}

interface Lasting {
  lane: string;
  moment: Moment;
  /** For a message: its connection and its direction. */
  queue?: string;
}

/** The moments that a history has passed through, and the situations that it has had. */
export function situationsOf(events: readonly Event[]): { moments: Moment[]; situations: Situation[] } {
  const moments: Moment[] = [];
  const situations: Situation[] = [];
  const causes = new Map<string, Cause>();
  const connections = new Map<number, Connection>();
  const faults = new Map<number, { kind: FaultName; lanes: string[] }>();
  const streamEndpoints = new Set<string>();
  const messages = new Map<number, Lasting>();
  /** The moments that last just now: by the id of a held message or of a connection, or by the lane that has to retry. */
  const current = new Map<number | string, Lasting>();

  function setCause(lane: string, cause: Cause): void {
    causes.set(lane, cause);
    for (const connection of connections.values()) connection.isNew &&= connection.lane !== lane;
  }
  function begin(key: number | string, lane: string, moment: Moment): void {
    moments.push(moment);
    current.set(key, { lane, moment });
  }
  const isCutOff = (lane: string): boolean =>
    [...faults.values()].some(({ kind, lanes }) => hasTrait(kind, 'endsConnections') && lanes.includes(lane));
  function happen(deedOn: (lane: string) => Situation['deed'] | undefined): void {
    for (const { lane, moment } of current.values()) {
      const deed = deedOn(lane);
      if (deed && !(moment.is === 'retry' && isCutOff(lane))) situations.push({ moment, deed });
    }
  }

  for (const event of events) {
    if (event.type === 'action') {
      happen((lane) => (lane === event.lane ? 'acts' : 'otherActs'));
      for (const lane of causes.keys()) setCause(lane, lane === event.lane ? 'ownEdit' : 'otherEdit');
    } else if (event.type === 'fault') {
      const kind = event.fault as FaultName;
      const deed = hasTrait(kind, 'endsPage') ? 'leaves' : hasTrait(kind, 'endsConnections') ? 'isCut' : undefined;
      happen((lane) => (event.disturbs.includes(lane) ? deed : undefined));
      if (event.lasts) faults.set(event.id, { kind, lanes: event.disturbs });
      if (deed === 'isCut') for (const lane of event.disturbs) setCause(lane, 'reconnect');
    } else if (event.type === 'heal') {
      const { kind, lanes } = faults.get(event.id)!;
      faults.delete(event.id);
      if (hasTrait(kind, 'needsReconnect')) for (const lane of lanes) setCause(lane, 'reconnect');
    } else if (event.type === 'join' || event.type === 'unload') {
      if (event.lane !== JOINER_LANE) setCause(event.lane, 'load');
    } else if (event.type === 'connect') {
      const { id, lane, endpoint, kind, isOwn } = event;
      // A stored plan names the endpoint, and is not redacted.
      if (kind === 'beacon' || (!isOwn && kind !== 'socket') || redactText(endpoint) !== endpoint) continue;
      connections.set(id, { lane, endpoint, isStream: kind === 'socket', isNew: true, sent: { up: 0, down: 0 } });
      if (kind === 'socket' || streamEndpoints.has(endpoint))
        begin(id, lane, { is: 'opening', isFirst: causes.get(lane) === 'load' });
    } else if (event.type === 'answer' || event.type === 'close') {
      const connection = connections.get(event.id);
      current.delete(event.id);
      if (!connection) continue;
      if (event.type === 'answer') {
        // Its handshake may have waited for the network.
        Object.assign(connection, { isStream: event.isStream, isNew: true });
        current.delete(connection.lane);
        if (event.isStream) streamEndpoints.add(connection.endpoint);
      } else {
        connections.delete(event.id);
        if (event.by === 'network') begin(connection.lane, connection.lane, { is: 'retry' });
      }
    } else if (event.type === 'send') {
      const connection = connections.get(event.connection);
      const cause = connection && causes.get(connection.lane);
      const moment =
        cause && !event.isHeartbeat && underway(connection, cause, event.to === SERVER_LANE ? 'up' : 'down');
      if (!moment) continue;
      moments.push(moment);
      messages.set(event.id, { lane: connection.lane, moment, queue: `${event.connection} ${event.to}` });
    } else if (event.type === 'hold') {
      const message = messages.get(event.id);
      // The wire has stopped at the first message that waits.
      if (message && ![...current.values()].some(({ queue }) => queue === message.queue))
        current.set(event.id, message);
    } else if (event.type === 'deliver' || event.type === 'drop') current.delete(event.id);
    else if (event.type === 'checkpoint') current.clear();
  }
  return { moments, situations };
}

function underway(
  { endpoint, isStream, isNew, sent }: Connection,
  cause: Cause,
  direction: Direction,
): Underway | false {
  const before = sent[direction]++;
  const moment = { is: 'underway', cause, endpoint, direction } as const;
  if (!isStream) return before === 0 && moment;
  if (cause === 'ownEdit' || cause === 'otherEdit') return { ...moment, passing: 0 };
  return isNew && before <= MAX_PASSING && { ...moment, passing: before };
}
