import type { Page } from '@playwright/test';
import { REAL_CLOCK } from '../../base/clock.js';
import { count } from '../../base/words.js';
import { screenshotOf } from '../../browser/best-effort.js';
import type { PageError } from '../../browser/page-errors.js';
import { learnStoredSecrets } from '../../browser/secrets.js';
import { canonical } from '../../format/canonical.js';
import type { FailedCheck } from '../../format/counterexample.js';
import { type TraceEvent, type TraceEventBody, traceText } from '../../format/trace.js';
import { TraceRecorder } from '../../search/trace-recorder.js';
import type { PlacedFault } from '../replay/faults.js';
import type { StreamRequest } from '../replay/library.js';
import type { Play, PlayEvent } from '../replay/play.js';
import { printable } from './story.js';

const MAX_CHUNKS = 2000;
const MAX_STATES = 200;
const MAX_LABEL = 48;
const MAX_CHUNK_TEXT = 2000;
const ENDINGS = { complete: 'end', reset: 'connection reset' };

interface Ending {
  /** The state that the page should have. */
  expected?: unknown;
  /** For the chunks of one response, if they were played unmasked. */
  mask?: (chunks: Uint8Array[]) => Uint8Array[];
  mayPicture: boolean;
  /** When the check failed. Default: now. */
  at?: number;
}

/** Notes what happens in one run. It becomes a trace only if the run fails. */
export class Tracer {
  private readonly recorder = new TraceRecorder<TraceEventBody>(REAL_CLOCK);
  /** Of each response, by their messages' ids. To make text of them takes time, which only a failed run is worth. */
  private readonly chunks = new Map<StreamRequest, Map<number, Uint8Array>>();
  private readonly steps = new Map<PlacedFault, TraceEvent>();
  private readonly counts = { chunks: 0, states: 0 };
  private isJudged = false;

  /** `client` is the lane that gets the stream. */
  constructor(
    private readonly client: 'page' | 'backEnd',
    private readonly describe: (fault: PlacedFault) => string,
  ) {
    this.recorder.add({ type: 'action', lane: 'page', text: 'run' });
  }

  played({ request, isAborted }: Play, event: PlayEvent): void {
    const { client, recorder } = this;
    if (event.type === 'request') this.chunks.set(request, new Map());
    if (event.type === 'request') this.message(client, 'server', `${request.method} ${request.url.pathname}`);
    if (event.type === 'head') this.message('server', client, `HTTP ${event.status}`);
    if (event.type === 'end' && (event.how === 'complete' || event.how === 'reset'))
      this.message('server', client, ENDINGS[event.how]);
    if (event.type === 'end' && isAborted) this.message(client, 'server', 'hangs up');
    if (event.type === 'fault') this.fault(event.fault);
    if (event.type === 'shown') {
      const { id } = this.steps.get(event.fault) as { id: number };
      recorder.add({ type: 'heal', id, text: 'the tab is shown again' });
    }
    if (event.type === 'chunk' && ++this.counts.chunks <= MAX_CHUNKS) {
      const { data, from } = event.chunk;
      // What the page sends may be a login, and does not change what a tape answers.
      if (from) this.message(client, 'server', `message of ${count(data.length, 'byte')}`, event.since);
      else {
        const id = this.message('server', client, '', event.since);
        this.chunks.get(request)?.set(id, data);
      }
    }
  }

  failed(action: PlacedFault, { message }: Error): void {
    Object.assign(this.steps.get(action) ?? {}, { effect: 'failed' });
    this.recorder.add({ type: 'log', lane: 'page', level: 'error', text: message });
  }

  state(state: unknown): void {
    const { events } = this.recorder;
    const before = events.length;
    this.recorder.addState('page', canonical(state));
    // The last states are those that lead to a failure.
    if (events.length > before && ++this.counts.states > MAX_STATES)
      events.splice(
        events.findIndex(({ type }) => type === 'state'),
        1,
      );
  }

  error({ text }: PageError): void {
    // Reading the page for the report may cause one.
    if (!this.isJudged) this.recorder.add({ type: 'log', lane: 'page', level: 'error', text });
  }

  async finish(
    page: Page,
    { check, message }: FailedCheck,
    { expected, mask = (chunks) => chunks, mayPicture, at }: Ending,
  ): Promise<string> {
    const { recorder } = this;
    this.isJudged = true;
    const left = this.counts.chunks - MAX_CHUNKS;
    if (left > 0) recorder.add({ type: 'log', text: `${count(left, 'later chunk')} left out` });
    const right = check === 'sameResult' ? canonical(expected) : undefined;
    const now = performance.now();
    recorder.add({ type: 'violation', check, message, lanes: ['page'], expected: right }, at ?? now);
    await learnStoredSecrets(page.context());

    const masked = new Map(
      [...this.chunks.values()].flatMap((chunks) => {
        const datas = mask([...chunks.values()]);
        return Array.from(chunks.keys(), (id, index) => [id, datas[index]!] as const);
      }),
    );
    const events = recorder.events.map((event) => {
      const data = event.type === 'send' && masked.get(event.id);
      return data ? { ...event, label: printable(data, MAX_LABEL), data: printable(data, MAX_CHUNK_TEXT) } : event;
    });
    const base64 = mayPicture && (await screenshotOf(page))?.toString('base64');
    if (base64) events.push({ t: recorder.now, type: 'screenshot', lane: 'page', mediaType: 'image/jpeg', base64 });

    const backEnd = this.client === 'backEnd' ? [{ id: 'backEnd', label: 'Back end' }] : [];
    const lanes = [{ id: 'server', label: 'Server' }, ...backEnd, { id: 'page', label: 'Page' }];
    return traceText(
      { kind: 'tap', lanes },
      events.sort((one, other) => one.t - other.t),
    );
  }

  private fault(fault: PlacedFault): void {
    const { recorder } = this;
    const { kind } = fault;
    const text = kind === 'action' ? fault.name! : kind === 'hide' ? 'The tab is hidden.' : this.describe(fault);
    if (kind === 'action') recorder.add({ type: 'action', lane: 'page', text });
    else if (kind === 'hide')
      recorder.add({ type: 'fault', id: recorder.nextId(), fault: kind, lanes: ['page'], text });
    else recorder.add({ type: 'fault', fault: kind, lanes: ['server'], text });
    this.steps.set(fault, recorder.events.at(-1)!);
  }

  private message(from: string, to: string, label: string, since?: number): number {
    const id = this.recorder.nextId();
    this.recorder.add({ type: 'send', id, from, to, label }, since);
    this.recorder.add({ type: 'deliver', id });
    return id;
  }
}
