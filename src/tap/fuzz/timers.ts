import type { CDPSession, Page } from '@playwright/test';
import { TIMED_OUT, within } from '../../browser/callback.js';

const KEY = 'playwright-faults.timers';

type Timers = Map<number, { setAt: number; delayMs: number; repeats: boolean; handler: unknown }>;

export interface PendingTimer {
  delayMs: number;
  leftMs: number;
  /** It is an interval. */
  repeats: boolean;
  /** The same for the same timer in another run. */
  signature: string;
}

/** Keeps a list of the page's pending timers. A retry or a debounce that is still to come shows nowhere else. Needs `Page.enable`. */
export async function trackTimers(session: CDPSession): Promise<void> {
  const source = `(${wrapTimers.toString()})(${JSON.stringify(KEY)})`;
  await session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true });
}

/** The timers of at most `maxDelayMs`, set in the last `ageMs`, that are still to fire. */
export async function pendingTimers(page: Page, ageMs: number, maxDelayMs: number): Promise<PendingTimer[]> {
  // A lazy frame that has not loaded has no address, and would never answer.
  const frames = page.frames().filter((frame) => frame.url());
  const asked = frames.map((frame) => frame.evaluate(listTimers, [KEY, ageMs, maxDelayMs] as const).catch(() => []));
  const answers = await Promise.all(asked.map((answer) => within(1000, answer)));
  return answers.flatMap((answer) => (answer === TIMED_OUT ? [] : answer));
}

/** Runs in the page. */
function listTimers([key, ageMs, maxDelayMs]: readonly [string, number, number]): PendingTimer[] {
  const timers = Reflect.get(self, Symbol.for(key)) as Timers | undefined;
  return [...(timers?.values() ?? [])].flatMap(({ setAt, delayMs, repeats, handler }) => {
    const age = performance.now() - setAt;
    if (age > ageMs || delayMs > maxDelayMs) return [];
    const leftMs = Math.max(0, delayMs - (repeats ? age % Math.max(1, delayMs) : age));
    // Delays of about one size count as the same, since many have jitter.
    const signature = `${Math.round(Math.log2(1 + delayMs))} ${String(handler).slice(0, 200)}`;
    return [{ delayMs, leftMs, repeats, signature }];
  });
}

/** Runs in the page. */
function wrapTimers(key: string): void {
  if (Symbol.for(key) in self) return;
  const timers: Timers = new Map();
  Object.defineProperty(self, Symbol.for(key), { value: timers });
  for (const name of ['setTimeout', 'setInterval'] as const) {
    const repeats = name === 'setInterval';
    const apply = (target: () => number, owner: unknown, [handler, delayMs, ...rest]: unknown[]): number => {
      const fire = (...args: unknown[]): unknown => (
        timers.delete(id),
        Reflect.apply(handler as () => void, self, args)
      );
      const isTracked = typeof handler === 'function';
      const id = Reflect.apply(target, owner, [isTracked && !repeats ? fire : handler, delayMs, ...rest]) as number;
      if (isTracked) timers.set(id, { setAt: performance.now(), delayMs: Number(delayMs) || 0, repeats, handler });
      return id;
    };
    Reflect.set(self, name, new Proxy(self[name], { apply } as ProxyHandler<object>));
  }
  for (const name of ['clearTimeout', 'clearInterval'] as const) {
    self[name] = new Proxy(self[name], {
      apply: (target, owner, [id]: [number]): unknown => (timers.delete(id), Reflect.apply(target, owner, [id])),
    });
  }
}
