import type { Json } from '../format/codec.js';
import { learnSecrets } from '../format/secrets/known.js';
import { secretsReceived, secretsSent } from '../format/secrets/origins.js';
import { redactMessage } from '../format/secrets/redact.js';
import { tokensIn } from '../format/tokens.js';
import { type Lane, type TraceEvent, type TraceEventBody, traceText } from '../format/trace.js';
import { clipped } from '../format/words.js';
import type { LinkObserver, Message } from '../wire/link.js';

export const SERVER_LANE = 'server';
const MAX_MESSAGES = 50_000;
const MAX_PREVIEW_BYTES = 2000;

/** What happened in one run, for trace.jsonl. */
export class RunTrace {
  private readonly start = performance.now();
  private readonly lanes: Lane[] = [];
  private readonly events: TraceEvent[] = [];
  private readonly bodies = new Map<number, Buffer>();
  private readonly lastStates = new Map<string, string>();
  private lastId = 0;

  addLane(lane: Lane): void {
    this.lanes.push(lane);
  }

  nextId(): number {
    return ++this.lastId;
  }

  add(body: TraceEventBody): TraceEvent {
    const event = { t: Math.round((performance.now() - this.start) * 10) / 10, ...body };
    this.events.push(event);
    return event;
  }

  addState(lane: string, value: Json, text: string): void {
    if (this.lastStates.get(lane) === text) return;
    this.lastStates.set(lane, text);
    this.add({ type: 'state', lane, value });
  }

  observerFor(lane: string, touched: LinkObserver['touched']): LinkObserver {
    const addAbout = (id: number, event: TraceEventBody): void => {
      if (id <= MAX_MESSAGES) this.add(event);
    };
    return {
      sent: (direction, { label, body }: Message) => {
        const id = this.nextId();
        const [from, to] = direction === 'up' ? [lane, SERVER_LANE] : [SERVER_LANE, lane];
        addAbout(id, { type: 'send', id, from, to, label });
        if (id <= MAX_MESSAGES && body?.length)
          this.bodies.set(
            id,
            body.length > MAX_PREVIEW_BYTES ? Buffer.from(body.subarray(0, MAX_PREVIEW_BYTES)) : body,
          );
        if (id === MAX_MESSAGES)
          this.add({ type: 'log', text: `Messages past the first ${MAX_MESSAGES} are left out.` });
        return id;
      },
      held: (id) => addAbout(id, { type: 'hold', id }),
      delivered: (id, isDuplicate) => addAbout(id, { type: 'deliver', id, duplicate: isDuplicate || undefined }),
      dropped: (id, reason) => addAbout(id, { type: 'drop', id, reason }),
      touched,
    };
  }

  text(): string {
    for (const event of this.events) {
      const text = event.type === 'send' && this.bodies.get(event.id)?.toString();
      if (text) learnSecrets(event.from === SERVER_LANE ? secretsReceived(text, false) : secretsSent(text));
    }
    const events = this.events.map((event) => {
      const body = event.type === 'send' && this.bodies.get(event.id);
      return body ? { ...event, ...preview(event.label, body) } : event;
    });
    // In the middle, the fewest messages cross another client's lane.
    const lanes = this.lanes.toSpliced(Math.max(1, this.lanes.length >> 1), 0, { id: SERVER_LANE, label: 'server' });
    return traceText({ kind: 'replicas', lanes }, events);
  }
}

/** A message's text without its secrets, and a label that names the tokens in it. */
function preview(label: string, body: Buffer): { label: string; data: string } {
  // oxlint-disable-next-line no-control-regex -- control characters are what tells binary from text
  const data = redactMessage(body).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '·');
  const tokens = [...new Set(tokensIn(data))];
  return { data, label: tokens.length > 0 ? clipped(`${label} ${tokens.join(' ')}`, 60) : label };
}
