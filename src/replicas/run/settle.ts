import { count, seconds } from '../../base/words.js';
import type { Violation } from '../checks/check.js';
import { checkOf } from '../checks/index.js';
import { nameOf } from '../history/events.js';
import { catchUp, fireNextTimers, remind } from './catch-up.js';
import type { Client } from './client.js';
import { graceOf, limitsOf, timersWithinMs } from './grace.js';
import {
  ASK_IDLE_AFTER_MS,
  FIRE_AFTER_MS,
  IDLE_MS,
  MESSAGE_LOOP,
  PATIENCE_MS,
  READ_PAUSE_MS,
  REMINDER_MS,
  STREAM_RETURN_MS,
  TIMER_SLACK,
} from './limits.js';
import type { LiveRun } from './live-run.js';
import { Patience, type Standing, isOnTimer } from './patience.js';
import { readAll } from './read.js';
import { type Wait, waitsOf } from './waits.js';
import type { PendingWork } from './world.js';

export interface Settling {
  /** Judges the history as it stands. */
  find(): Promise<Violation | undefined>;
  leastMs?: number;
  /** Called now and then while there is a violation. */
  retry?(): Promise<unknown>;
}

/** Reads all clients until `find` finds nothing, or until what it finds has outlasted every wait. */
export function settle(run: LiveRun, settling: Settling): Promise<Violation | undefined> {
  return new Settler(run, settling).verdict();
}

class Settler {
  private readonly since;
  private readonly patience: Patience;
  private readonly work = new Map<string, PendingWork>();
  /** When each thing that is done now and then is next due. */
  private readonly dueAt = { askIdle: ASK_IDLE_AFTER_MS.first, refresh: 0, remind: 0 };
  /** The clients whose round of timers is not over. */
  private firing: Client[] = [];
  private longestFiredMs?: number;
  private firedAt = -Infinity;
  private hasTriedLast = false;
  private hasRefreshedLast = false;
  private states?: string;
  private lastChange;

  constructor(
    private readonly run: LiveRun,
    private readonly settling: Settling,
  ) {
    this.since = { index: run.facts.length, t: run.history.now };
    this.lastChange = { atMs: 0, messages: run.facts.messageCount };
    this.patience = new Patience(limitsOf(run, settling.leastMs ?? 0));
    this.dueAt.remind = Math.min(REMINDER_MS, graceOf(run) / 2);
  }

  private get elapsedMs(): number {
    return this.run.history.now - this.since.t;
  }

  async verdict(): Promise<Violation | undefined> {
    const { run, patience } = this;
    for (let violation: Violation | undefined; ;) {
      await catchUp(run, run.present, STREAM_RETURN_MS.perRead);
      await this.refresh(!!violation);
      const { elapsedMs } = this;
      // What ends during the read may not show in it yet.
      const earlier = this.waits().filter((wait) => wait.for !== 'settled');
      await readAll(run);
      violation = await this.settling.find();
      if (violation && checkOf(violation).isFinal) return violation;
      if (violation) this.assertNoBreakdown(elapsedMs);
      if (violation && (await this.fireNext())) continue;

      const waits = this.waits();
      const standing = await this.standing(elapsedMs, violation, [...earlier, ...waits]);
      const decision = patience.decide(standing);
      if (decision.is === 'pass') return this.pass(elapsedMs);
      if (decision.is === 'fail' && (await this.refreshOnceMore())) continue;
      if (decision.is === 'fail') return this.fail(violation!, decision.isChanging, waits);
      const loop = violation && this.messageLoop(standing);
      if (loop) return this.fail(violation!, false, waits, loop);
      if (violation) await this.remind(waits, decision.is === 'fire' && !decision.lanes);
      if (decision.is === 'wait') await this.pause(decision.ms, decision.idleMs);
      else await this.startRound(decision.lanes, !!violation);
    }
  }

  /** Says so if hosts answer each other without end. Only a simulation asks: a virtual minute of that takes real ones. */
  private messageLoop({ hasChanged, elapsedMs }: Standing): string | undefined {
    const { facts, spec, options } = this.run;
    if (hasChanged) this.lastChange = { atMs: elapsedMs, messages: facts.messageCount };
    const [ms, messages] = [elapsedMs - this.lastChange.atMs, facts.messageCount - this.lastChange.messages];
    const isLoop = messages >= MESSAGE_LOOP.messages && messages >= ms * MESSAGE_LOOP.perMs;
    if (!spec.isSimulated || !isLoop || (options.purpose !== 'shrink' && ms < graceOf(this.run))) return undefined;
    return `Messages go back and forth without end: ${count(messages, 'message')} in ${seconds(ms)} changed no state.`;
  }

  private async pause(ms: number, idleMs = 0): Promise<void> {
    const { run } = this;
    await Promise.all([run.clock.sleep(ms), run.sleepUntilTraffic(ms + idleMs)]);
  }

  private waits(): Wait[] {
    const { spec, facts, options, present } = this.run;
    const waits = waitsOf(facts, { since: this.since, hasSettled: !!spec.settled, hasRefresh: !!spec.refresh });
    // A worker's poll cannot be fired early, so it can only be learned by waiting for it.
    const mayPollUnseen = options.isLearning && !facts.premises.learned.pollMs ? present : [];
    const unseen = mayPollUnseen.filter(({ lane }) => this.work.get(lane) === 'unknown');
    const words = 'had not caught up by a poll either';
    return [
      ...waits,
      ...unseen.map(({ lane }): Wait => ({
        lane,
        for: 'poll',
        words,
        limitMs: PATIENCE_MS * TIMER_SLACK,
        holdsPass: false,
      })),
    ];
  }

  private async standing(elapsedMs: number, violation: Violation | undefined, waits: Wait[]): Promise<Standing> {
    const { facts, present, options } = this.run;
    if (elapsedMs >= this.dueAt.askIdle) {
      this.dueAt.askIdle = elapsedMs + ASK_IDLE_AFTER_MS.again;
      const asked = present.filter(
        ({ lane }) => options.isLearning || waits.some((wait) => wait.lane === lane && isOnTimer(wait)),
      );
      for (const { lane, device } of asked) this.work.set(lane, await device.pendingWork(timersWithinMs(this.run)));
    }
    const before = this.states;
    this.states = facts.reads.map(({ state }) => state.text).join('\n');
    const mayBeSlow = violation?.check === 'convergence' && facts.edits.length > 0 && !facts.edits.at(-1)!.shownByOther;
    return {
      elapsedMs,
      isViolated: !!violation,
      mayBeSlow,
      firedAt: this.firedAt,
      waits,
      work: this.work,
      hasChanged: before !== undefined && before !== this.states,
    };
  }

  private assertNoBreakdown(elapsedMs: number): void {
    const { world, spec, options } = this.run;
    world.assertRunning();
    this.run.noteProgress();
    if (elapsedMs >= IDLE_MS) options.onIdle?.();
    // No server is coming back by itself, so there is nothing to be patient for.
    if (elapsedMs > 2 * graceOf(this.run) && !spec.server?.restart) this.run.assertServersUp();
  }

  private async refresh(isViolated: boolean): Promise<void> {
    const { run, dueAt, elapsedMs } = this;
    if (!run.spec.refresh || elapsedMs < dueAt.refresh || (dueAt.refresh > 0 && !isViolated)) return;
    await remind(run, 'refresh', run.present);
    await run.quiet();
    dueAt.refresh = this.elapsedMs + Math.min(REMINDER_MS, Math.max(READ_PAUSE_MS.usual, elapsedMs));
  }

  /** What has reached the server since the last `refresh` cannot show without another. */
  private async refreshOnceMore(): Promise<boolean> {
    if (!this.run.spec.refresh || this.hasRefreshedLast) return false;
    this.hasRefreshedLast = true;
    this.dueAt.refresh = 0;
    await this.refresh(true);
    await this.run.clock.sleep(this.run.learned.syncMs);
    return true;
  }

  /** The app's button may have appeared only after the last call, or after a failed request. */
  private async remind(waits: readonly Wait[], isLastTry: boolean): Promise<void> {
    const { run, dueAt } = this;
    if (this.elapsedMs < dueAt.remind && !isLastTry) return;
    const isCutOff = ({ lane }: Client): boolean =>
      waits.some((wait) => wait.lane === lane && ['stream', 'retry'].includes(wait.for));
    if (!isLastTry) await remind(run, 'reconnect', run.present.filter(isCutOff));
    if (!isLastTry || !this.hasTriedLast || this.longestFiredMs) await this.settling.retry?.();
    dueAt.remind = this.elapsedMs + Math.max(REMINDER_MS, this.elapsedMs);
  }

  private async startRound(lanes: string[] | undefined, isViolated: boolean): Promise<void> {
    this.firing = this.run.present.filter(({ lane }) => lanes?.includes(lane) ?? true);
    this.hasTriedLast ||= !lanes;
    // With a violation, all are read after each timer, so that no more are fired than it takes.
    while ((await this.fireNext()) && !isViolated);
  }

  private async fireNext(): Promise<boolean> {
    const { run } = this;
    const { pollMs } = run.learned;
    const isOnlyPoll = pollMs && !this.hasTriedLast && this.elapsedMs < FIRE_AFTER_MS.other;
    const fired = await fireNextTimers(run, this.firing, isOnlyPoll ? pollMs * TIMER_SLACK : timersWithinMs(this.run));
    this.firing = [...fired.keys()];
    if (fired.size === 0) return false;
    this.longestFiredMs = Math.max(this.longestFiredMs ?? 0, ...fired.values());
    this.firedAt = this.elapsedMs;
    run.wasHurried ||= !this.hasTriedLast;
    return true;
  }

  private pass(elapsedMs: number): undefined {
    const { run, longestFiredMs } = this;
    const { learned, options } = run;
    run.wasHurried ||= longestFiredMs !== undefined;
    if (!options.isLearning) return undefined;
    // A pass that comes long after the last timer owes nothing to it.
    if (longestFiredMs !== undefined && elapsedMs - this.firedAt < FIRE_AFTER_MS.other)
      learned.pollMs = Math.round(Math.max(learned.pollMs ?? 0, longestFiredMs));
    else learned.syncMs = Math.round(Math.max(learned.syncMs, elapsedMs));
    return undefined;
  }

  private fail(violation: Violation, isChanging: boolean, waits: readonly Wait[], loop?: string): Violation {
    const { run } = this;
    run.assertServersUp();
    run.wasHurried ||= this.patience.hasCutShort;
    const message = isChanging
      ? `${violation.message.replace(' diverged ', ' differs ')}, and the states are still changing`
      : violation.message;
    const lines = waits
      .filter((wait) => wait.for !== 'poll' || !run.learned.pollMs)
      .map(({ lane, words }) => {
        const idle =
          this.work.get(lane) === 'nothing'
            ? ` Its page had no timer due within ${seconds(timersWithinMs(this.run))}.`
            : '';
        return `After ${seconds(this.elapsedMs)}, ${nameOf(lane)} ${words}.${idle}`;
      });
    return {
      ...violation,
      message,
      detail: [violation.detail, loop, [...new Set(lines)].join('\n')].filter(Boolean).join('\n\n'),
    };
  }
}
