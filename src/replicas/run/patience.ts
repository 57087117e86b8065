import { GRACES_FOR_CHANGE, READ_PAUSE_MS, ROUNDS } from './limits.js';
import type { Wait } from './waits.js';
import type { PendingWork } from './world.js';

export interface Limits {
  /** How long a violation must last once no client is waited for, and the most that a pass waits for one. */
  graceMs: number;
  /** No failure comes sooner. */
  soonestMs: number;
  /** Where time is virtual, a failure sits out the timers that elsewhere are fired as a last try. */
  timersOverMs: number;
  /** No wait is longer. */
  longestMs: number;
  /** The least that a pass waits: an edit may be on its way that no state shows yet. */
  leastMs: number;
  /** How long it takes until a timer that was fired has had its effect. */
  effectMs: number;
  passLimitMs(wait: Wait): number;
  /** Whether a client's timers may be fired to end this wait. */
  mayFire(wait: Wait): boolean;
  /** How long it waits for timers that it cannot fire, before it leaves that to a rerun. */
  unknownWorkMs(): number;
  /** How long a wait lasts before its client's timers are fired. */
  fireAfterMs(wait: Wait): number;
}

/** How things stood at one read of all clients. */
export interface Standing {
  /** From the start of the waiting. */
  elapsedMs: number;
  isViolated: boolean;
  /** The violation is an edit that has yet to get somewhere. */
  mayBeSlow: boolean;
  hasChanged: boolean;
  /** When a timer was last fired. */
  firedAt: number;
  waits: readonly Wait[];
  /** What could still wake each client's page, where it has been asked. */
  work: ReadonlyMap<string, PendingWork>;
}

export type Decision =
  | { is: 'pass' }
  | { is: 'fail'; isChanging: boolean }
  /** For `ms`, and then on until something crosses a link or `idleMs` more have passed. */
  | { is: 'wait'; ms: number; idleMs?: number }
  /** A round of firing timers: those of the `lanes`, or as a last try those of all. */
  | { is: 'fire'; lanes?: string[] };

/** Decides, read by read, whether to pass, fail, wait or fire timers. It is told the time, and has no clock. */
export class Patience {
  /** A wait was given up after firing timers, in place of sitting it out. */
  hasCutShort = false;
  private heldAt = 0;
  private excusedAt = 0;
  private changedAt?: number;
  private rounds = 0;
  private lastTries = 0;

  constructor(private readonly limits: Limits) {}

  decide({ elapsedMs: now, isViolated, mayBeSlow, hasChanged, firedAt, waits, work }: Standing): Decision {
    const { graceMs, leastMs, effectMs } = this.limits;
    if (hasChanged) this.changedAt = now;
    const live = waits.filter((wait) => this.isLive(wait, now, isViolated, work.get(wait.lane)));
    const wait = { is: 'wait', ...this.pauseAt(now, firedAt) } as const;
    const hasHadEffect = now - firedAt >= effectMs;

    if (live.length > 0) {
      this.heldAt = now;
      if (isViolated) this.excusedAt = now;
      const due = live.filter((each) => this.canFire(each) && now >= this.limits.fireAfterMs(each));
      if (due.length === 0 || !hasHadEffect || this.rounds >= ROUNDS.waiting) return wait;
      this.rounds++;
      return { is: 'fire', lanes: [...new Set(due.map(({ lane }) => lane))] };
    }
    if (!isViolated) {
      const leftMs = Math.min(this.heldAt + leastMs, graceMs) - now;
      return leftMs <= 0
        ? { is: 'pass' }
        : { is: 'wait', ms: Math.min(wait.ms, leftMs), idleMs: Math.max(0, leftMs - wait.ms) };
    }

    const isChanging = this.changedAt !== undefined && now - this.changedAt < graceMs;
    if (now - this.excusedAt < graceMs * (isChanging ? GRACES_FOR_CHANGE : 1) || !hasHadEffect) return wait;
    if (now < this.limits.timersOverMs) return { ...wait, idleMs: wait.idleMs + now / 4 };
    // Whatever a timer does now, it did not cause the violation. It may be a slow poll that mends it.
    if (this.lastTries++ < ROUNDS.lastTry) return { is: 'fire' };
    return now < this.limits.soonestMs && mayBeSlow ? wait : { is: 'fail', isChanging };
  }

  private isLive(wait: Wait, now: number, isViolated: boolean, work?: PendingWork): boolean {
    const { limits } = this;
    if (now >= Math.min(wait.limitMs, limits.longestMs)) return false;
    if (!isViolated && (!wait.holdsPass || now >= limits.passLimitMs(wait))) return false;
    if (!isOnTimer(wait)) return true;
    if (work === 'nothing') return false;
    const rounds = isViolated ? ROUNDS.waiting : ROUNDS.beforePass;
    const isSpent =
      work === 'unknown' ? isViolated && now >= limits.unknownWorkMs() : this.canFire(wait) && this.rounds >= rounds;
    this.hasCutShort ||= isSpent && isViolated;
    return !isSpent;
  }

  private canFire(wait: Wait): boolean {
    return isOnTimer(wait) && this.limits.mayFire(wait);
  }

  private pauseAt(now: number, firedAt: number): { ms: number; idleMs: number } {
    const { first, usual, longest } = READ_PAUSE_MS;
    const stillMs = now - Math.max(this.changedAt ?? 0, firedAt);
    const ms = Math.max(first, Math.min(now / 2, usual), Math.min(stillMs / 20, longest));
    return { ms, idleMs: Math.min(stillMs / 4, longest, this.limits.graceMs / 8) };
  }
}

export function isOnTimer(wait: Wait): boolean {
  return wait.for !== 'answer' && wait.for !== 'settled';
}
