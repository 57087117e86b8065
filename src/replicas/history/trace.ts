import { tokensIn } from '../../base/tokens.js';
import { clipped } from '../../base/words.js';
import type { Json } from '../../format/codec.js';
import { type TraceEvent, traceText } from '../../format/trace.js';
import { learnSecrets } from '../../secrets/known.js';
import { secretsReceived, secretsSent } from '../../secrets/origins.js';
import { redactMessage, redactText } from '../../secrets/redact.js';
import { type Edit, hasChangedState } from './edit.js';
import { type Event, SERVER_LANE, nameOf } from './events.js';
import type { History } from './history.js';
import { learnedOf } from './learned.js';

const MAX_PREVIEWS = 50_000;

/** The history as trace.jsonl: each event on a line, with what only a reader needs added to it. */
export function traceOf({ events, facts, previews }: History): string {
  const bodies = new Map([...previews].slice(0, MAX_PREVIEWS));
  for (const event of events) {
    const text = event.type === 'send' && bodies.get(event.id)?.toString();
    if (text) learnSecrets(event.from === SERVER_LANE ? secretsReceived(text, false) : secretsSent(text));
  }

  const edits = new Map(facts.edits.map((edit) => [edit.id, edit]));
  function effectOf(edit: Edit): string {
    const hasToken = learnedOf(facts.premises.learned, edit.action).showsToken;
    if (edit.sightings.length > 0 || (!hasToken && hasChangedState(edit))) return 'shown';
    return edit.completed ? 'unshown' : 'failed';
  }
  function forReader(event: Event): object | object[] {
    if (event.type === 'action') {
      const edit = edits.get(event.id)!;
      return { ...event, token: edit.token, givenToken: edit.givenToken, effect: effectOf(edit) };
    }
    if (event.type === 'join' && event.isLate)
      return [event, { t: event.t, type: 'action', lane: event.lane, text: 'opens the document' }];
    // In a trace, a fault that has an id lasts.
    if (event.type === 'fault') return { ...event, id: event.lasts ? event.id : undefined, faultId: event.id };
    const body = event.type === 'send' && bodies.get(event.id);
    return body ? { ...event, ...preview(event.label, body, body.length < event.bytes!) } : event;
  }

  const clients = [...facts.lanes.keys()].filter((id) => id !== SERVER_LANE).sort();
  // In the middle, the fewest messages cross another client's lane.
  const ids = clients.toSpliced(Math.max(1, clients.length >> 1), 0, SERVER_LANE);
  const lanes = ids.map((id) => ({ id, label: nameOf(id).replace('the ', '') }));
  const setup = facts.premises as unknown as Json;
  return traceText({ kind: 'replicas', lanes, setup }, events.flatMap(forReader) as TraceEvent[]);
}

/** A message's text without its secrets, and a label that names the tokens in it. */
function preview(label: string, body: Buffer, isCut: boolean): { label: string; data: string } {
  // The start of a secret is recognised only before a "…".
  const text = isCut ? redactText(`${redactMessage(body)}…`) : redactMessage(body);
  // oxlint-disable-next-line no-control-regex -- control characters are what tells binary from text
  const data = text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '·');
  const tokens = [...new Set(tokensIn(data))];
  return { data, label: tokens.length > 0 ? clipped(`${label} ${tokens.join(' ')}`, 60) : label };
}
