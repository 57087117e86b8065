import { type Message, type Timeline, eventsOfMessage } from './timeline.js';
import { wordsIn } from './values.js';

/** Events that are shown together or not at all. */
interface Unit {
  indexes: number[];
  rank: Rank;
  /** Of units that are alike, only a few keep their rank. */
  likeness?: string;
}

type Rank = keyof typeof ROOM;

/** A unit is taken while fewer units than this are. The lower ranks only fill a picture that has room. */
const ROOM = { verdict: 80, story: 56, evidence: 48, context: 30, filler: 20, repeat: 12 };
const RANKS = Object.keys(ROOM) as Rank[];
const MAX_ALIKE = 2;

/** The indexes of the few events that explain a run, in order. */
export function keyEvents(timeline: Timeline): number[] {
  const anchor = timeline.violation?.index ?? timeline.events.length;
  const units = unitsOf(timeline).sort(
    (one, other) => Math.abs(one.indexes[0]! - anchor) - Math.abs(other.indexes[0]! - anchor),
  );
  const alike = new Map<string, number>();
  for (const unit of units) {
    if (unit.likeness === undefined) continue;
    const seen = (alike.get(unit.likeness) ?? 0) + 1;
    alike.set(unit.likeness, seen);
    if (seen > MAX_ALIKE) unit.rank = unit.rank === 'filler' ? 'repeat' : 'filler';
  }
  const taken: Unit[] = [];
  for (const rank of RANKS) {
    for (const unit of units) {
      if (taken.length >= ROOM[rank]) break;
      if (unit.rank === rank) taken.push(unit);
    }
  }
  return taken.flatMap(({ indexes }) => indexes).sort((one, other) => one - other);
}

function unitsOf(timeline: Timeline): Unit[] {
  const tokens = timeline.events.flatMap((event) => (event.type === 'action' && event.token ? [event.token] : []));
  const blamed = timeline.violation?.tokens ?? [];
  const followed = [...blamed, ...tokens.slice(-12)];
  const hasRoles = timeline.phaseAt.size > 0;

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
        const isVerdict = event.type === 'operation' ? event.unplaceable : event.id !== undefined;
        return { indexes: end === undefined ? [index] : [index, end], rank: isVerdict ? 'verdict' : 'story' };
      }
      case 'send':
        return messageUnit(timeline, timeline.messageAt[index]!, followed);
      case 'state':
      case 'patch': {
        const { states, phases } = timeline.lane(event.lane);
        const isFirst = states.changedAt[0] === index;
        if (timeline.phaseAt.has(index)) return alone(phases[0]!.start === index ? 'context' : 'evidence');
        if (isFirst) return alone('filler');
        return alone(hasRoles || event.type === 'patch' ? 'context' : 'evidence');
      }
      case 'log':
        if (event.level === 'error') return alone('evidence', `${event.lane} ${event.text}`);
        return event.lane === undefined ? alone('story') : alone('context', `${event.lane} ${event.text}`);
      case 'timer':
        return alone('filler');
      default:
        return [];
    }
  });
}

function messageUnit({ events }: Timeline, message: Message, tokens: readonly string[]): Unit {
  const { send, heldAt, ends } = message;
  const indexes = eventsOfMessage(message);
  const words = tokens.length > 0 ? `${send.label} ${wordsIn(send.data)}` : '';
  const carried = tokens.filter((token) => words.includes(token));
  const loss = ends.map((end) => events[end]!).find(({ type }) => type === 'drop');
  const isTouched = heldAt !== undefined || ends.length > 1 || loss !== undefined;
  if (carried.length === 0 && !isTouched)
    return { indexes, rank: 'filler', likeness: `${send.from} ${send.to} ${send.label}` };
  // A partition or a crash loses messages on every link, and a few of them tell that as well as all.
  const isOneOfMany = loss?.type === 'drop' && heldAt === undefined && carried.length === 0;
  const likeness = isOneOfMany ? loss.reason : [send.from, send.to, isTouched, ...carried].join(' ');
  return { indexes, rank: isTouched && carried.length > 0 ? 'story' : 'evidence', likeness };
}
