import type { Page } from '@playwright/test';
import type { PageError } from '../../browser/page-errors.js';
import { learnStoredSecrets } from '../../browser/secrets.js';
import type { Failure } from '../../format/counterexample.js';
import { canonical } from '../../format/state-diff.js';
import { type TraceEvent, type TraceEventBody, traceText } from '../../format/trace.js';
import { count } from '../../format/words.js';
import type { PlacedFault } from '../replay/faults.js';
import type { Play, PlayEvent } from '../replay/play.js';
import { printable } from './story.js';

const MAX_CHUNKS = 2000;
const MAX_STATES = 200;
const MAX_CHUNK_TEXT = 2000;
const ENDINGS = { complete: 'end', reset: 'connection reset' };

/** Notes what happens in one run. It becomes a trace only if the run fails. */
export class Tracer {
  private readonly start = performance.now();
  private readonly notes: (() => TraceEvent)[] = [];
  private readonly counts = { messages: 0, chunks: 0, states: 0 };
  private lastState: (() => TraceEvent) | undefined;

  /** `client` is the lane that gets the stream. */
  constructor(
    private readonly client: 'page' | 'backEnd',
    private readonly describe: (fault: PlacedFault) => string,
  ) {
    this.note(() => ({ type: 'action', lane: 'page', text: 'run' }));
  }

  played({ request }: Play, event: PlayEvent): void {
    const { client } = this;
    if (event.type === 'request') this.message(client, 'server', () => [`${request.method} ${request.url.pathname}`]);
    if (event.type === 'head') this.message('server', client, () => [`HTTP ${event.status}`]);
    if (event.type === 'end' && (event.how === 'complete' || event.how === 'reset')) {
      const label = ENDINGS[event.how];
      this.message('server', client, () => [label]);
    }
    if (event.type === 'fault') {
      const { fault } = event;
      this.note(() => ({ type: 'fault', fault: fault.kind, lanes: ['server'], text: this.describe(fault) }));
    }
    if (event.type === 'chunk' && ++this.counts.chunks <= MAX_CHUNKS) {
      const { data, from } = event.chunk;
      // What the page sends may be a login, and does not change what a tape answers.
      const content = (): string[] =>
        from ? [`message of ${count(data.length, 'byte')}`] : [printable(data, 48), printable(data, MAX_CHUNK_TEXT)];
      this.message(from ? client : 'server', from ? 'server' : client, content, event.since);
    }
  }

  state(state: unknown): void {
    // The last state is the one that failed, so past the limit each replaces the one before.
    if (++this.counts.states > MAX_STATES) this.notes.splice(this.notes.indexOf(this.lastState!), 1);
    this.lastState = this.note(() => ({ type: 'state', lane: 'page', value: canonical(state) }));
  }

  error({ text }: PageError): void {
    this.note(() => ({ type: 'log', lane: 'page', level: 'error', text }));
  }

  /** `baseline` is the state that the stream gives with no faults. */
  async finish(page: Page, failure: Failure, baseline?: unknown): Promise<string> {
    const left = this.counts.chunks - MAX_CHUNKS;
    if (left > 0) this.note(() => ({ type: 'log', text: `${count(left, 'later chunk')} left out` }));
    const expected = failure.check === 'sameResult' ? canonical(baseline) : undefined;
    this.note(() => ({ type: 'violation', ...failure, lanes: ['page'], expected }));
    const now = performance.now();
    await learnStoredSecrets(page.context());
    const picture = await page.screenshot({ type: 'jpeg', quality: 70, timeout: 2000 }).catch(() => undefined);
    const base64 = picture?.toString('base64');
    if (base64) this.note(() => ({ type: 'screenshot', lane: 'page', mediaType: 'image/jpeg', base64 }), now);

    const backEnd = this.client === 'backEnd' ? [{ id: 'backEnd', label: 'Back end' }] : [];
    const lanes = [{ id: 'server', label: 'Server' }, ...backEnd, { id: 'page', label: 'Page' }];
    const events = this.notes.map((note) => note()).sort((one, other) => one.t - other.t);
    return traceText({ kind: 'tap', lanes }, events);
  }

  private message(from: string, to: string, content: () => string[], since = performance.now()): void {
    const id = this.counts.messages++;
    this.note(() => {
      const [label = '', data] = content();
      return { type: 'send', id, from, to, label, data };
    }, since);
    this.note(() => ({ type: 'deliver', id }));
  }

  private note(body: () => TraceEventBody, time = performance.now()): () => TraceEvent {
    const t = Math.max(0, Math.round((time - this.start) * 10) / 10);
    const note = (): TraceEvent => ({ t, ...body() });
    this.notes.push(note);
    return note;
  }
}
