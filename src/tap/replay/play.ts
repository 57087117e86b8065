import { type CloseFrame, type TapeChunk, type TapeEnding, isLeftOpen } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import { Signal } from '../signal.js';
import { Deadlines } from './deadlines.js';
import { type Cue, type FaultCue, cuesOf, isPauseCue } from './cues.js';
import { type Pause, type PlacedFault, isPause } from './faults.js';
import type { Answer, StreamRequest } from './library.js';
import type { Player } from './player.js';
import { type Refusal, missed, rateLimited } from './refusals.js';
import type { Sink } from './sinks.js';

export type PlayEvent =
  | { type: 'request' }
  | { type: 'head'; status: number }
  /** Told once it has arrived. `since` is when it was sent, on the clock of `performance.now()`. */
  | { type: 'chunk'; chunk: TapeChunk; since: number }
  | { type: 'fault'; fault: PlacedFault }
  /** The tab that this fault hid. */
  | { type: 'shown'; fault: PlacedFault }
  | { type: 'end'; how: TapeEnding };

/** Chunks that `manual` may still send, and those that have arrived. */
export interface Steps {
  allowed: number;
  arrived: number;
}

type PauseCue = Omit<FaultCue<Pause>, 'ms'>;

/** One response, from its request to its end. */
export class Play {
  /** `listening` waits for a WebSocket message from the client, or for a silent server. `over` sends nothing more, but may still be open. */
  state: 'playing' | 'listening' | 'over' = 'playing';
  answered: Answer | undefined;
  ending: TapeEnding | undefined;
  readonly steps: Steps = { allowed: 0, arrived: 0 };
  private readonly changed = new Signal();
  private readonly leaving = new AbortController();
  /** Aborted once the connection is no more. */
  readonly gone = this.leaving.signal;
  private sink: Sink | undefined;
  private sentChunks = 0;
  private heard = 0;
  private isReset = false;
  private pausesAfterEnd: Pause[] = [];
  private readonly hiding = new Set<Pause>();
  private readonly deadlines = new Deadlines();

  constructor(
    private readonly player: Player,
    readonly request: StreamRequest,
  ) {}

  get isGone(): boolean {
    return this.gone.aborted;
  }

  /** The client hung up before the end. */
  get isAborted(): boolean {
    return this.isGone && !this.isReset && (this.ending === 'closed' || this.ending === 'open');
  }

  /** The client's connection has arrived. */
  connect(sink: Sink): void {
    if (this.isGone) return sink.destroy();
    this.sink = sink;
    this.deadlines.anchor(0, performance.now());
    void sink.changed.until(() => (this.changed.notify(), sink.isGone)).then(() => this.abort());
  }

  /** Ends it from our side. */
  reset(): void {
    this.isReset ||= !this.isGone;
    this.pausesAfterEnd = [];
    this.abort();
  }

  abort(): void {
    this.leaving.abort();
    this.sink?.destroy();
    this.changed.notify();
    this.player.changed.notify();
  }

  async run(): Promise<void> {
    this.player.tell(this, { type: 'request' });
    try {
      const answer = await this.answer();
      await this.until(() => this.sink);
      if (answer && !this.isGone) this.ending = await this.perform(answer);
      if (!this.ending && this.sentChunks === 0) answer?.giveBack?.();
    } catch (error) {
      this.player.fail(error);
      await this.until(() => this.sink);
      if (!this.isGone) await this.refuse(missed(error)).catch(() => this.abort());
    }
    this.ending ??= 'closed';
    const pauses = [...this.showings(), ...this.pausesAfterEnd.map((fault) => ({ fault }))];
    if (pauses.length === 0) this.state = 'over';
    this.player.tell(this, { type: 'end', how: this.ending });
    if (pauses.length === 0) return;
    await this.player.pacer!.pause(() => this.performPauses(pauses));
    this.state = 'over';
    this.player.changed.notify();
  }

  private async answer(): Promise<Answer | undefined> {
    const left = new Promise<undefined>((resolve) => this.gone.addEventListener('abort', () => resolve(undefined)));
    return Promise.race([this.player.library.answer(this.request, this.gone), left]);
  }

  /** Gives how the stream ended, or nothing if the client left first. */
  private async perform(answer: Answer): Promise<TapeEnding | undefined> {
    const { feed, stream: index, resume, speed = this.player.pace } = answer;
    const { player } = this;
    const { stream } = feed;
    this.answered = answer;
    this.deadlines.speed = speed;
    if (resume) this.deadlines.anchor(resume.ms, performance.now());
    const faults = player.faultsOfNext(index);
    const pauses = faults.filter(isPause).filter(({ at }) => !at);
    this.pausesAfterEnd = pauses.filter(({ afterEnd }) => afterEnd);
    const limit = faults.find((fault) => fault.kind === 'rateLimit');
    if (limit) {
      player.tell(this, { type: 'fault', fault: limit });
      return this.refuse(rateLimited(limit));
    }

    answer.start?.(this.sink!);
    await this.cue(pauses.flatMap((fault) => (fault.afterEnd ? [] : { ms: 0, fault })));
    await this.follow(feed, () => feed.hasHead || feed.hasEnded);
    const early = faults.filter((fault) => isBeforeHead(fault, stream.headersMs));
    const ending = await this.cue(
      early.map((fault) => ({ ms: fault.at && 'ms' in fault.at ? fault.at.ms : 0, fault })),
    );
    if (ending || this.isGone) return ending;
    if (feed.hasHead) {
      await this.waitUntil(this.deadlines.dueAt(stream.headersMs));
      const isWhole = stream.end.how !== 'reset' && !isLeftOpen(stream.end);
      if (stream.end.closedBy && stream.end.code !== undefined) this.sink!.closeAnswer = stream.end;
      const mayBreak = !isWhole || faults.some(({ kind }) => kind === 'cut' || kind === 'stall');
      await this.sink!.head(stream.status, stream.headers, mayBreak);
      player.tell(this, { type: 'head', status: stream.status });
    }

    const rest = faults.filter((fault) => !early.includes(fault));
    for (let played = 0, isWhole = false; !isWhole;) {
      isWhole = feed.hasEnded;
      const known = stream.chunks.length;
      const cues = cuesOf(stream, rest, isWhole, resume?.event).slice(played);
      played += cues.length;
      // What a client said last, such as a heartbeat, holds nothing up on a socket that stays open.
      while (isWhole && isLeftOpen(stream.end) && 'from' in (cues.at(-1) ?? {})) cues.pop();
      const cutShort = await this.cue(cues);
      if (cutShort || this.isGone) return cutShort;
      await this.follow(feed, () => feed.hasEnded || stream.chunks.length > known);
    }
    if (isLeftOpen(stream.end)) return 'open';
    await this.waitUntil(this.deadlines.dueAt(stream.end.ms));
    return this.finish(stream.end.how === 'reset' || !feed.hasHead ? 'reset' : 'complete', stream.end);
  }

  /** Gives an ending if a fault ends the stream. */
  private async cue(cues: readonly Cue[]): Promise<TapeEnding | undefined> {
    const { deadlines, player } = this;
    for (let index = 0, cue; (cue = cues[index]); index++) {
      if (isPauseCue(cue)) {
        // The second at one place still happens if the first has ended the response, as Stop does.
        const pauses = [cue];
        for (let next; isPauseCue((next = cues[index + 1])); index++) pauses.push(next);
        await this.waitUntil(deadlines.dueAt(cue.ms));
        if (!this.isGone) await player.pacer!.pause(async () => (this.isGone ? undefined : this.performPauses(pauses)));
        deadlines.stall(0);
      } else if ('fault' in cue) {
        const { fault } = cue;
        await this.waitUntil(this.deadlines.dueAt(cue.ms));
        if (this.isGone) return undefined;
        // Another response may have come to it first. A fault that changes the chunks is in the cues already.
        if (['cut', 'truncate', 'stall'].includes(fault.kind) && !player.mayFire(fault)) continue;
        player.tell(this, { type: 'fault', fault });
        if (fault.kind === 'cut') return this.finish('reset');
        if (fault.kind === 'truncate') return this.finish('complete');
        if (fault.kind === 'stall' && (fault.forMs ?? Infinity) === Infinity) return 'open';
        if (fault.kind === 'stall') await this.waitUntil(deadlines.stall(fault.forMs!));
        if (fault.kind === 'latency') deadlines.slowDown(fault);
      } else if (cue.from) {
        await this.listen(cue);
      } else {
        await this.waitUntil(deadlines.chunkDueAt(cue.ms));
        if (!(await player.mayStep(this))) return undefined;
        index = await this.send(cues, index);
        // A parser that chokes on half an event may hang up. The faults that ended the chunk there have had their effect.
        if (this.isGone) for (const fault of faultsAtByte(cues, index + 1)) player.tell(this, { type: 'fault', fault });
      }
      if (this.isGone) return undefined;
    }
    return undefined;
  }

  /** Sends the chunk at `first`, with those that the pacer joins to it. Gives the last of them. */
  private async send(cues: readonly Cue[], first: number): Promise<number> {
    const { player } = this;
    const sink = this.sink!;
    const last = player.pacer?.lastJoined?.(this, cues, first) ?? first;
    const parts = cues.slice(first, last + 1) as TapeChunk[];
    const joined = last === first ? parts[0]!.data : Buffer.concat(parts.map(({ data }) => data));
    const chunk = { ...parts[0]!, data: player.pacer?.bytesFor?.(this, joined) ?? joined };
    const send = async (mustArrive: boolean): Promise<void> => {
      if (this.isGone) return;
      const [since, next] = [performance.now(), cues[last + 1]];
      this.sentChunks++;
      await sink.send(chunk);
      if (mustArrive || !next || 'fault' in next) await sink.hasArrived?.();
      player.tell(this, { type: 'chunk', chunk, since });
    };
    await (player.pacer?.around?.(this, { cues, first, last, data: chunk.data }, send) ??
      send(player.speed === 'manual'));
    return last;
  }

  private showings(): PauseCue[] {
    return [...this.hiding].map((fault) => ({ fault, isEnd: true }));
  }

  private async performPauses(cues: readonly PauseCue[]): Promise<void> {
    const { player, hiding } = this;
    const pacer = player.pacer!;
    for (const { fault, isEnd } of cues) {
      const fire = (): void => player.tell(this, { type: 'fault', fault });
      // Another response with the same stream may have come to it first.
      const isDue = !isEnd && player.mayFire(fault);
      if (fault.kind === 'action') {
        if (isDue) await pacer.act(fault, fire);
        continue;
      }
      if (isDue) {
        fire();
        hiding.add(fault);
        await pacer.setHidden(true);
      }
      if ((isEnd || !fault.until || fault.afterEnd) && hiding.delete(fault)) {
        player.tell(this, { type: 'shown', fault });
        await pacer.setHidden(false);
      }
    }
  }

  /** What follows a client's message keeps its distance from it, whenever that comes. */
  private async listen(message: TapeChunk): Promise<void> {
    const { arrivals } = this.sink!;
    await this.listenUntil(() => arrivals.length > this.heard);
    if (this.isGone) return;
    const since = arrivals[this.heard++]!;
    this.deadlines.anchor(message.ms, since);
    this.player.tell(this, { type: 'chunk', chunk: message, since });
  }

  private async refuse({ status, headers, body }: Refusal): Promise<TapeEnding> {
    await this.sink!.head(status, headers);
    this.player.tell(this, { type: 'head', status });
    await this.sink!.end(body);
    return 'complete';
  }

  private async finish(how: 'complete' | 'reset', frame?: CloseFrame): Promise<TapeEnding> {
    if (!this.isGone) await (how === 'reset' ? this.sink!.reset(frame) : this.sink!.end('', frame));
    return how;
  }

  private async waitUntil(due: number): Promise<void> {
    // Timers count whole milliseconds, and may fire a little early.
    for (let left; !this.isGone && (left = due - performance.now()) > 0.75;) await this.until(() => false, left);
  }

  private until(condition: () => unknown, timeoutMs?: number): Promise<boolean> {
    return this.changed.until(() => this.isGone || condition(), timeoutMs);
  }

  private async follow(feed: Feed, condition: () => boolean): Promise<void> {
    void feed.changed.until(() => (this.changed.notify(), this.isGone || condition()));
    if (!(await this.until(condition, this.answered?.silenceMs))) await this.listenUntil(condition);
  }

  private async listenUntil(condition: () => boolean): Promise<void> {
    // That may be never, and the tab must not stay hidden.
    if (this.hiding.size > 0) await this.player.pacer!.pause(() => this.performPauses(this.showings()));
    this.state = 'listening';
    this.player.changed.notify();
    await this.until(condition);
    this.state = 'playing';
  }
}

/** The faults that are placed at a byte, of those that come next with no chunk before them. */
function* faultsAtByte(cues: readonly Cue[], from: number): Iterable<PlacedFault> {
  for (let index = from, cue; (cue = cues[index]) && 'fault' in cue; index++)
    if (!isPause(cue.fault) && cue.fault.at && 'byte' in cue.fault.at) yield cue.fault;
}

/** `latency` from the start slows the first byte too, and a time before that byte can hold a cut or a stall. */
function isBeforeHead({ kind, at }: PlacedFault, headersMs: number): boolean {
  if (kind === 'latency' && (!at || Object.values(at)[0] === 0)) return true;
  return ['latency', 'cut', 'stall'].includes(kind) && !!at && 'ms' in at && at.ms < headersMs;
}
