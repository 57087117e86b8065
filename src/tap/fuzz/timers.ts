import type { CDPSession, Page } from '@playwright/test';
import { within } from '../../browser/callback.js';

const KEY = 'playwright-faults.timers';

type Timers = Map<number, { setAt: number; delayMs: number }>;

/** Keeps a list of the page's pending timeouts. A retry or a debounce that is still to come shows nowhere else. Needs `Page.enable`. */
export async function trackTimers(session: CDPSession): Promise<void> {
  const source = `(${wrapTimers.toString()})(${JSON.stringify(KEY)})`;
  await session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true });
}

/** Whether a timeout of at most `maxDelayMs`, set in the last `ageMs`, is still to fire. */
export async function hasPendingTimer(page: Page, ageMs: number, maxDelayMs: number): Promise<boolean> {
  const asked = page.frames().map((frame) =>
    frame
      .evaluate(
        ([key, ageMs, maxDelayMs]) => {
          const timers = (Reflect.get(self, Symbol.for(key)) ?? []) as Timers;
          return [...timers].some(
            ([, { setAt, delayMs }]) => performance.now() - setAt <= ageMs && delayMs <= maxDelayMs,
          );
        },
        [KEY, ageMs, maxDelayMs] as const,
      )
      .catch(() => false),
  );
  return (await Promise.all(asked.map((answer) => within(1000, answer)))).includes(true);
}

/** Runs in the page. */
function wrapTimers(key: string): void {
  if (Symbol.for(key) in self) return;
  const timers: Timers = new Map();
  Object.defineProperty(self, Symbol.for(key), { value: timers });
  self.setTimeout = new Proxy(self.setTimeout, {
    apply(target, owner, [handler, delayMs, ...rest]: unknown[]): number {
      const fire = (...args: unknown[]): unknown => (
        timers.delete(id),
        Reflect.apply(handler as () => void, self, args)
      );
      const isTracked = typeof handler === 'function';
      const id = Reflect.apply(target, owner, [isTracked ? fire : handler, delayMs, ...rest]) as number;
      if (isTracked) timers.set(id, { setAt: performance.now(), delayMs: Number(delayMs) || 0 });
      return id;
    },
  });
  self.clearTimeout = new Proxy(self.clearTimeout, {
    apply: (target, owner, [id]: [number]): unknown => (timers.delete(id), Reflect.apply(target, owner, [id])),
  });
}
