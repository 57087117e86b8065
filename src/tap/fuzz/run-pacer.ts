import { setTimeout as sleep } from 'node:timers/promises';
import { type CallbackError, TIMED_OUT, within } from '../../browser/callback.js';
import { noop } from '../noop.js';
import type { Cue } from '../replay/cues.js';
import { type ActionPause, type PlacedFault, isPause } from '../replay/faults.js';
import type { Pacer, Sending } from '../replay/pacer.js';
import type { Play } from '../replay/play.js';
import { framingOf } from '../tape/events.js';
import { attemptAction } from './actions.js';
import { type Bulk, LONG_STREAM_EVENTS, comesAlone, isLong, isNearStep, lastInBulk } from './bulk.js';
import { withMergedDeltas } from './merge.js';
import type { OnTheWay } from './on-the-way.js';
import { type Reading, readPage } from './reading.js';
import { printable } from './story.js';
import type { Tracer } from './tracer.js';
import type { WiredPage } from './wired-page.js';

/** How one run is to be played. */
export interface Pacing {
  steps: readonly PlacedFault[];
  bulk?: Bulk;
  /** From this time on, long streams come in bulk all the same, and merged. */
  bulkFrom?: number;
  /** What the end of the longest stream, its bulk and each pause wait for. Default: `run`, if it needs none of them. */
  beforeEnd?: () => Promise<unknown>;
  onTheWay?: OnTheWay;
  /** How long a `read` usually takes. */
  readMs?: number;
  tracer?: Tracer;
}

/** The user's `run`. */
export interface UsersRun {
  /** Resolves once it has ended, or has had its time. */
  awaitEnd(): Promise<unknown>;
  /** It can end before the stream does, and has not yet: it may still have its question to ask. */
  isStarting(): Promise<boolean>;
}

// Other responses wait for an action this long. It may itself be waiting for one of them.
const PAUSE_HOLDS_OTHERS_MS = 1000;
// What a back end passes on cannot be watched.
const BACK_END_LAG_MS = 20;
// A network joins a few events, and a page should keep up with that. Hundreds in one task are our own doing.
const FAIR_BURST_EVENTS = 16;
// A `read` may wait for a part of the page that has not come yet. Once it has, the next ones get little time.
const READ_SLACK_MS = { usual: 500, afterWait: 100 };
const MAX_EXCERPT = 90;

/** Sends a run's chunks, pauses them for its actions, and looks at the page in between. */
export class RunPacer implements Pacer {
  /** What the actions threw that did not complete. */
  readonly errors = new Map<PlacedFault, CallbackError>();
  /** The chunks that came alone, and the time that they took. */
  readonly alone = { chunks: 0, ms: 0 };
  hasSentBulk = false;
  longestBulkMs = 0;
  private readonly takesTurns: boolean;
  private turn: Promise<unknown> = Promise.resolve();
  private hasSent = false;
  private isLooking = false;
  private isStuck = false;
  /** The last chunk had no look, so the page may be working off many. */
  private hasSkipped = false;
  private readSlackMs = READ_SLACK_MS.usual;
  private isHidden = false;
  private loads: number;

  constructor(
    private readonly wired: WiredPage,
    private readonly pacing: Pacing,
    private readonly run: UsersRun,
  ) {
    this.takesTurns = !!pacing.onTheWay || pacing.steps.some(isPause);
    this.loads = wired.loads;
  }

  lastJoined(play: Play, cues: readonly Cue[], first: number): number {
    const bulk = this.bulkOf(play);
    if (!bulk) return first;
    return lastInBulk(cues, first, bulk.except?.stream === play.answered!.stream ? bulk.except : undefined);
  }

  bytesFor(play: Play, data: Uint8Array): Uint8Array {
    const framing = this.bulkOf(play)?.merges && framingOf(play.answered!.feed.stream);
    return framing && framing !== 'chunks' ? withMergedDeltas(data, framing) : data;
  }

  async around(play: Play, sending: Sending, send: (mustArrive: boolean) => Promise<void>): Promise<void> {
    const { cues, first, last } = sending;
    const isBulk = last > first;
    // `run` may be waiting for something that is only there in mid-stream, such as a Stop button.
    const isLastChunk = cues.findLastIndex((cue) => 'data' in cue) === last && play.answered!.feed.hasEnded;
    if (isBulk || (isLastChunk && play.answered!.stream === this.wired.longestStream)) await this.run.awaitEnd();
    await this.inTurn(Infinity, async () => {
      // Up to its first step, a run is like the one with none, which has been looked at.
      const { steps } = this.pacing;
      if (steps.length === 0 || this.wired.player.fired.size > 0 || isNearStep(cues, first)) await this.startLooking();
      const since = performance.now();
      // Where a long stream cannot come in bulk, a run still looks only near its steps.
      const isFar =
        steps.length > 0 && !this.pacing.bulk && cues.length > LONG_STREAM_EVENTS && !comesAlone(cues, first);
      const looks = this.isLooking && !isFar;
      await send(looks);
      this.hasSent = true;
      // A live chunk has not been masked, and half a secret in it cannot be.
      const when = (): string =>
        this.wired.live ? 'After a chunk' : `After the chunk «${printable(sending.data, MAX_EXCERPT)}»`;
      if (isBulk || isFar) this.pacing.onTheWay?.forgetState();
      // A page that is still busy with the bulk would get the next chunks as one.
      if (isBulk || looks) await this.look(when, !isBulk && !this.hasSkipped && !this.isBurst(play, sending));
      this.hasSkipped = isFar;
      const tookMs = performance.now() - since;
      this.hasSentBulk ||= isBulk;
      if (isBulk) this.longestBulkMs = Math.max(this.longestBulkMs, tookMs);
      else Object.assign(this.alone, { chunks: this.alone.chunks + 1, ms: this.alone.ms + tookMs });
    });
  }

  async pause(work: () => Promise<void>): Promise<void> {
    await this.run.awaitEnd();
    await this.inTurn(PAUSE_HOLDS_OTHERS_MS, async () => {
      if (this.isLooking || !this.pacing.onTheWay) await this.look(() => 'On the way', true);
      else await this.startLooking();
      await work();
    });
  }

  async act(action: ActionPause, fire: () => void): Promise<void> {
    const { wired } = this;
    if (await this.run.isStarting()) return;
    // Nobody clicks in a tab that they cannot see.
    await this.setHidden(false);
    let hasRun = false;
    const error = await wired.asUser(
      () => attemptAction(wired.page, wired.options, action, () => ((hasRun = true), fire())),
      true,
    );
    if (error) this.errors.set(action, error);
    if (error) this.pacing.tracer?.failed(action, error);
    if (hasRun) await this.noteState(() => `After the action "${action.name}"`);
  }

  async setHidden(isHidden: boolean): Promise<void> {
    const { wired } = this;
    if (isHidden === this.isHidden) return;
    this.isHidden = isHidden;
    await wired.asUser(() => wired.work.setHidden(isHidden), false);
    await this.noteState(() => `Once the tab was ${isHidden ? 'hidden' : 'shown again'}`);
  }

  /** Gives the checks what the page has come to. */
  async finish(reading: Reading): Promise<void> {
    const { onTheWay } = this.pacing;
    if (!onTheWay) return;
    if (this.isLooking && this.wired.options.maxTaskMs) await this.awaitIdle(inTheEnd, true);
    await this.note(reading, inTheEnd);
  }

  private bulkOf({ answered }: Play): Bulk | undefined {
    const { bulk, bulkFrom = Infinity } = this.pacing;
    if (this.wired.isPaced || !isLong(answered!.feed.stream)) return undefined;
    return bulk ?? (performance.now() > bulkFrom ? { merges: true } : undefined);
  }

  /** Responses that are open together send by turns, so that a replay interleaves them in the same way. */
  private inTurn(holdsOthersMs: number, work: () => Promise<void>): Promise<void> {
    if (!this.takesTurns) return work();
    const before = this.turn;
    const done = before.then(work);
    this.turn = before.then(() => (holdsOthersMs < Infinity ? within(holdsOthersMs, done) : done)).catch(noop);
    return done;
  }

  private async startLooking(): Promise<void> {
    if (this.isLooking || !this.pacing.onTheWay) return;
    this.isLooking = true;
    await this.look(() => 'On the way', false);
  }

  private async look(when: () => string, countsTasks: boolean): Promise<void> {
    if (this.wired.options.serve) await sleep(BACK_END_LAG_MS);
    await this.awaitIdle(when, countsTasks && this.isLooking);
    // Before its first chunk, a page may still show the answer of the run before.
    if (this.hasSent) await this.noteState(when);
  }

  private async noteState(when: () => string): Promise<void> {
    const { wired } = this;
    const { onTheWay, readMs = 0, tracer } = this.pacing;
    if (!this.isLooking || !wired.options.always) return;
    const reading = await readPage(wired, this.readSlackMs + 3 * readMs).catch(noop);
    this.readSlackMs = reading && !reading.error ? READ_SLACK_MS.usual : READ_SLACK_MS.afterWait;
    if (!reading || reading.error) return onTheWay!.forgetState();
    tracer?.state(reading.state);
    onTheWay!.statesSeen++;
    await this.note(reading, when);
  }

  private async awaitIdle(when: () => string, countsTasks: boolean): Promise<void> {
    if (this.isStuck) return;
    const { work } = this.wired;
    const longestMs = await work.idle();
    this.isStuck = longestMs === TIMED_OUT;
    if (countsTasks) this.pacing.onTheWay?.noteTask(longestMs === TIMED_OUT ? work.busyLimitMs : longestMs, when);
  }

  private async note(reading: Reading, when: () => string): Promise<void> {
    const onTheWay = this.pacing.onTheWay!;
    if (this.loads !== this.wired.loads) onTheWay.forgetState();
    this.loads = this.wired.loads;
    await onTheWay.noteState(reading, when);
  }

  private isBurst({ answered }: Play, { data }: Sending): boolean {
    if (!this.pacing.steps.some((step) => step.kind === 'rechunk' && step.until)) return false;
    const { chunks } = answered!.feed.stream;
    return data.length > (FAIR_BURST_EVENTS * chunks.reduce((sum, each) => sum + each.data.length, 0)) / chunks.length;
  }
}

function inTheEnd(): string {
  return 'In the end';
}
