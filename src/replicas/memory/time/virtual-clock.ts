import { AsyncResource } from 'node:async_hooks';
import { setImmediate } from 'node:timers';
import type { Clock } from '../../../base/clock.js';

// Links take a time of 0 for "never".
const START_MS = 1000;
// Times are multiples of a power of two, so that sums of them are exact.
const TICKS_PER_MS = 1024;
const realSetImmediate = setImmediate;
// A host's tasks rank below 1. The `last` wait for all else that is due at their time, also for what is added later.
const RANK = { ours: 1, last: 2 };

interface Task {
  dueAt: number;
  /** Of the tasks that are due at one time, the lowest goes first, and equal ones go in the order of their adding. */
  rank: number;
  callback: () => void;
}

/**
 * Runs one task in each turn of Node's event loop, so that all the promises and ticks of one are done before the next.
 * Time jumps from task to task, and only while someone waits on the `Clock`: an app's interval alone does not move it.
 */
export class VirtualClock implements Clock {
  /** How many tasks have run. */
  turn = 0;
  private time = START_MS;
  /** The next one is at the end. */
  private readonly tasks: Task[] = [];
  private waitCount = 0;
  private pauseCount = 0;
  private isRunning = false;
  /** Tasks start in the context that made the clock, even if an app's callback is the first to wait. */
  private readonly context = new AsyncResource('VirtualClock');

  now(): number {
    return this.time;
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  after(ms: number, callback: () => void): () => void {
    return this.wait(ms, callback, RANK.ours);
  }

  nextTurn(): Promise<void> {
    return new Promise((resolve) => this.wait(0, resolve, RANK.last));
  }

  /** Like `after`, for work that nobody waits for. A host's `tieSeed` gives it another rank at each moment. */
  schedule(ms: number, callback: () => void, tieSeed?: number): () => void {
    const dueAt = this.timeAfter(ms);
    const task = this.add({ dueAt, rank: tieSeed === undefined ? RANK.ours : rankAt(dueAt, tieSeed), callback });
    return () => void this.remove(task);
  }

  /** No task runs until the result is called. It is for real work, which must take no virtual time. */
  pause(): () => void {
    this.pauseCount++;
    return () => {
      this.pauseCount--;
      this.start();
    };
  }

  private start(): void {
    if (!this.isRunning) this.context.runInAsyncScope(() => realSetImmediate(this.runNext));
    this.isRunning = true;
  }

  private timeAfter(ms: number): number {
    return this.time + (ms > 0 ? Math.ceil(ms * TICKS_PER_MS) / TICKS_PER_MS : 0);
  }

  private wait(ms: number, callback: () => void, rank: number): () => void {
    const end = (): void => {
      this.waitCount--;
      callback();
    };
    const task = this.add({ dueAt: this.timeAfter(ms), rank, callback: end });
    this.waitCount++;
    this.start();
    return () => {
      if (this.remove(task)) this.waitCount--;
    };
  }

  private add(task: Task): Task {
    const { tasks } = this;
    let place = tasks.length;
    for (; place > 0 && !isBefore(task, tasks[place - 1]!); place--) tasks[place] = tasks[place - 1]!;
    tasks[place] = task;
    return task;
  }

  private remove(task: Task): boolean {
    const place = this.tasks.indexOf(task);
    if (place >= 0) this.tasks.splice(place, 1);
    return place >= 0;
  }

  private readonly runNext = (): void => {
    this.isRunning = this.waitCount > 0 && this.pauseCount === 0;
    if (!this.isRunning) return;
    realSetImmediate(this.runNext);
    const task = this.tasks.pop()!;
    this.time = task.dueAt;
    this.turn++;
    task.callback();
  };
}

function isBefore(task: Task, other: Task): boolean {
  return task.dueAt < other.dueAt || (task.dueAt === other.dueAt && task.rank < other.rank);
}

/** A hash, from 0 and below 1. */
function rankAt(time: number, seed: number): number {
  const mixed = Math.imul((time * TICKS_PER_MS) ^ seed, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}
