import { aroundActions, aroundFaults, causeOf, chainToViolation } from './causes.js';
import { type EventOf, type Message, type Timeline, eventsOfMessage } from './timeline.js';
import { MAX_FOLLOWED } from './tokens.js';
import { wordsIn } from './values.js';

/** Events that are shown together or not at all. */
interface Unit {
  indexes: number[];
  rank: Rank;
  /** Of units that are alike, only those nearest to the violation keep their rank. */
  likeness?: string;
  /** About how many rows it takes. Default: 1. */
  rows?: number;
}

type Rank = keyof typeof ROOM;

/** A unit is taken while fewer rows than this are. So the lower ranks only fill a picture that has room. */
const ROOM = { verdict: 80, story: 56, evidence: 46, context: 36, filler: 20, repeat: 12 };
const RANKS = Object.keys(ROOM) as Rank[];
const MAX_ALIKE = 2;
const MAX_CHAIN = 4;

/** The indexes of the few events that explain a run, in order. */
export function keyEvents(timeline: Timeline): number[] {
  const anchor = timeline.violation?.index ?? timeline.events.length;
  const units = unitsOf(timeline).sort(
    (one, other) => Math.abs(one.indexes[0]! - anchor) - Math.abs(other.indexes[0]! - anchor),
  );
  const alike = new Map<string, number>();
  for (const unit of units) {
    // A run may go on after its violation, and what follows explains nothing.
    if (unit.indexes[0]! > anchor && unit.rank !== 'verdict') unit.rank = 'repeat';
    if (unit.likeness === undefined) continue;
    const seen = (alike.get(unit.likeness) ?? 0) + 1;
    alike.set(unit.likeness, seen);
    if (seen > MAX_ALIKE) unit.rank = unit.rank === 'filler' || unit.rank === 'repeat' ? 'repeat' : 'filler';
  }
  const lastChange = timeline.events.findLastIndex(
    ({ type }, index) => index < anchor && (type === 'state' || type === 'patch'),
  );
  const taken = new Set([timeline.violation?.index ?? -1, lastChange].filter((index) => index >= 0));
  let rowsTaken = 0;
  for (const rank of RANKS) {
    for (const unit of units) {
      if (rowsTaken >= ROOM[rank]) break;
      if (unit.rank !== rank) continue;
      for (const index of unit.indexes) taken.add(index);
      rowsTaken += unit.rows ?? 1;
    }
  }
  return [...taken].sort((one, other) => one - other);
}

function unitsOf(timeline: Timeline): Unit[] {
  const tokens = timeline.events.flatMap((event) => (event.type === 'action' && event.token ? [event.token] : []));
  const blamed = timeline.violation?.tokens?.slice(0, MAX_FOLLOWED) ?? [];
  const followed = [...blamed, ...tokens.slice(-MAX_FOLLOWED)];
  const causes = new Set([
    ...chainToViolation(timeline, MAX_CHAIN),
    ...aroundFaults(timeline),
    ...aroundActions(timeline),
  ]);
  const alreadySent = new Set<string>();

  return timeline.events.flatMap((event, index): Unit | [] => {
    const alone = (rank: Rank, likeness?: string): Unit => ({ indexes: [index], rank, likeness });
    switch (event.type) {
      case 'violation':
        return alone('verdict', event.check);
      case 'action':
        return alone(event.token !== undefined && blamed.includes(event.token) ? 'verdict' : 'story');
      case 'fault':
      case 'operation': {
        const end = timeline.spanAt.get(index)?.end;
        const rank = event.type === 'operation' && event.unplaceable ? 'verdict' : 'story';
        return end === undefined ? alone(rank) : { indexes: [index, end], rank, rows: 2 };
      }
      case 'send': {
        const message = timeline.messageAt[index]!;
        if (causes.has(message)) return { indexes: eventsOfMessage(message), rank: 'story' };
        return messageUnit(timeline, message, followed, alreadySent);
      }
      case 'state':
      case 'patch':
        return stateUnit(timeline, event, index);
      case 'log':
        if (event.level === 'error') return alone('evidence', `${event.lane} ${event.text}`);
        return event.lane === undefined ? alone('story') : alone('context', `${event.lane} ${event.text}`);
      case 'timer':
        return alone('filler', `${event.lane} ${event.name}`);
      default:
        return [];
    }
  });
}

function stateUnit(timeline: Timeline, event: EventOf<'state' | 'patch'>, index: number): Unit {
  const indexes = [index];
  const phase = timeline.phaseAt.get(index);
  const isFirst = timeline.lane(event.lane).states.changedAt[0] === index;
  if (!phase) {
    if (event.type === 'state') return { indexes, rank: isFirst ? 'filler' : 'evidence' };
    return { indexes, rank: 'context', likeness: `${event.lane} ${event.patch[0]?.path.split('/')[1]}` };
  }
  // The band of a crash says already that the state is gone.
  if (phase.role === undefined && phase.term === undefined) return { indexes, rank: 'repeat' };
  // Lanes that enter the same phase share a row.
  if (!phase.isNewRole || isFirst) return { indexes, rank: 'evidence', rows: 0.4 };
  const cause = causeOf(timeline, index, event.lane);
  return { indexes: [index, ...(cause ? eventsOfMessage(cause) : [])], rank: 'evidence', rows: cause ? 2 : 1 };
}

function messageUnit(
  { events }: Timeline,
  message: Message,
  tokens: readonly string[],
  alreadySent: Set<string>,
): Unit {
  const { send, heldAt, ends } = message;
  const indexes = eventsOfMessage(message);
  const words = tokens.length > 0 ? `${send.label} ${wordsIn(send.data)}` : '';
  const carried = tokens.filter((token) => words.includes(token));
  const loss = ends.map((end) => events[end]!).find(({ type }) => type === 'drop');
  const isTouched = heldAt !== undefined || ends.length > 1 || loss !== undefined;
  const link = `${send.from} ${send.to}`;
  // Many servers send an edit back to its author too.
  const isEcho = alreadySent.has(`${send.to} ${send.from} ${carried.join(' ')}`);
  if (!isEcho) alreadySent.add(`${link} ${carried.join(' ')}`);
  if ((carried.length === 0 || isEcho) && !isTouched)
    return { indexes, rank: 'filler', likeness: `${link} ${send.label.split(' ', 1)[0]}` };
  // A partition or a crash loses messages on every link, and a few of them tell that as well as all.
  const isOneOfMany = loss?.type === 'drop' && heldAt === undefined && carried.length === 0;
  const likeness = isOneOfMany ? loss.reason : [link, isTouched, ...carried].join(' ');
  const rank = isTouched && carried.length > 0 ? 'story' : 'evidence';
  return { indexes, rank, likeness, rows: heldAt === undefined ? 1 : 2 };
}
