import type { BrowserContext, Frame } from '@playwright/test';
import type { Device } from '../run/world.js';
import { bestEffort, hasLoaded } from '../../browser/best-effort.js';
import { MIN_SKIPPED_MS } from './limits.js';
import { type HasOtherWork, trackOtherWork } from './other-work-script.js';
import { type FrameTimers, TIMERS, type TimerQuery, trackTimers } from '../../browser/timers-script.js';

const OTHER_WORK = 'playwright-faults.otherWork';

/** The timers of all frames of a context's pages. */
export class PageTimers {
  constructor(private readonly context: BrowserContext) {}

  /** Comes before the context's first page. */
  async install(): Promise<void> {
    await this.context.addInitScript(
      `(${trackOtherWork.toString()})('${OTHER_WORK}'); (${trackTimers.toString()})('${TIMERS}');`,
    );
  }

  async fire(choice: TimerQuery['choice'], withinMs: number): ReturnType<FrameTimers['fire']> {
    const query = { choice, minMs: MIN_SKIPPED_MS, maxMs: Math.min(withinMs, Number.MAX_VALUE) };
    const frames = this.frames.filter(hasLoaded);
    const [frame, skippedMs] = frames.length === 1 ? [frames[0], 0] : await skipToFirst(frames, query);
    const fired = frame && (await ask(frame, 'fire', query));
    if (!fired && choice === 'any') await Promise.all(frames.map((each) => ask(each, 'endRound')));
    return fired && { ...fired, skippedMs: skippedMs + fired.skippedMs };
  }

  async advance(ms: number): Promise<void> {
    await Promise.all(this.frames.filter(hasLoaded).map((frame) => ask(frame, 'advance', ms)));
  }

  async pendingWork(withinMs: number): ReturnType<Device['pendingWork']> {
    const { frames } = this;
    if (this.context.serviceWorkers().length > 0 || !frames.every(hasLoaded)) return 'unknown';
    const answers = await Promise.all(
      frames.map((frame) => bestEffort(frame.evaluate(workInFrame, [TIMERS, OTHER_WORK, withinMs] as const))),
    );
    if (answers.some((answer) => !answer || answer === 'unknown')) return 'unknown';
    return answers.includes('timers') ? 'timers' : 'nothing';
  }

  private get frames(): Frame[] {
    return this.context.pages().flatMap((page) => page.frames());
  }
}

/** Moves the timelines of all frames on to the timer that is due first, and gives its frame and how far off it was. */
async function skipToFirst(frames: Frame[], query: TimerQuery): Promise<[Frame | undefined, number]> {
  const times = await Promise.all(frames.map(async (frame) => (await ask(frame, 'nextIn', query)) ?? Infinity));
  const least = Math.min(...times);
  if (least === Infinity) return [undefined, 0];
  await Promise.all(frames.map((frame) => ask(frame, 'skip', Math.max(0, least))));
  return [frames[times.indexOf(least)], Math.max(0, least)];
}

function ask<Name extends keyof FrameTimers>(
  frame: Frame,
  name: Name,
  ...args: Parameters<FrameTimers[Name]>
): Promise<Awaited<ReturnType<FrameTimers[Name]>> | undefined> {
  return bestEffort(frame.evaluate(`window[Symbol.for('${TIMERS}')].${name}(...${JSON.stringify(args)})`));
}

/** Runs in a frame. It asks both at once, since a timer may turn into other work between two questions. */
function workInFrame([timers, otherWork, withinMs]: readonly [string, string, number]): string {
  if ((Reflect.get(window, Symbol.for(otherWork)) as HasOtherWork)(withinMs)) return 'unknown';
  return (Reflect.get(window, Symbol.for(timers)) as FrameTimers).hasDue(withinMs) ? 'timers' : 'nothing';
}
