// These functions run in pages and workers, so each stands alone.

/** What a page is made to believe. */
export interface Conditions {
  isOffline: boolean;
  isHidden: boolean;
  skewMs: number;
}

/**
 * Chromium's own offline mode would also stop scripts and documents from loading, and hide failed requests from the
 * proxy. Headless pages are never hidden, and Playwright's clock cannot be removed. So these are overridden here.
 */
export function applyConditions(next: Conditions): void {
  const key = Symbol.for('playwright-faults.conditions');
  const scope = globalThis as typeof globalThis & { [key]?: Conditions };
  const isFirst = !scope[key];
  const now = (scope[key] ??= { isOffline: false, isHidden: false, skewMs: 0 });
  const before = { ...now };
  Object.assign(now, next);

  const override = (target: object, name: string, get: () => unknown): object =>
    Object.defineProperty(Object.getPrototypeOf(target) as object, name, { get, configurable: true });
  if (isFirst) override(navigator, 'onLine', () => !now.isOffline);
  if (before.isOffline !== now.isOffline) dispatchEvent(new Event(now.isOffline ? 'offline' : 'online'));

  if (typeof document !== 'undefined' && before.isHidden !== now.isHidden) {
    override(document, 'hidden', () => now.isHidden);
    override(document, 'visibilityState', () => (now.isHidden ? 'hidden' : 'visible'));
    document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    dispatchEvent(new Event(now.isHidden ? 'blur' : 'focus'));
  }

  if (now.skewMs !== 0 && !(key in Date)) {
    const skewedNow = (
      (realNow) => (): number =>
        realNow() + now.skewMs
    )(Date.now);
    globalThis.Date = new Proxy(Date, {
      has: (target, name) => name === key || name in target,
      get: (target, name): unknown => (name === 'now' ? skewedNow : Reflect.get(target, name)),
      apply: (target) => new target(skewedNow()).toString(),
      construct: (target, args, subclass) =>
        Reflect.construct(target, args.length > 0 ? args : [skewedNow()], subclass) as object,
    });
  }
}

/** Remembers the shortest timer that a page sets as a WebSocket closes: its wait before it reconnects. */
export function trackBackOff(): void {
  const waiting = new Map<unknown, { cause: Event; dueAt: number; fire: () => void }>();
  const spent = new WeakSet<Event>();
  const set = window.setTimeout.bind(window);
  for (const name of ['clearTimeout', 'clearInterval'] as const) {
    const clear = window[name].bind(window);
    window[name] = (id): void => {
      waiting.delete(id);
      clear(id as number);
    };
  }
  window.setTimeout = ((handler: TimerHandler, ms?: number, ...args: unknown[]): number => {
    const { event } = window;
    const isClosing = event?.target instanceof WebSocket && (event.type === 'close' || event.type === 'error');
    if (!isClosing || typeof handler !== 'function' || !ms) return set(handler, ms, ...args);
    const fire = (): void => {
      spent.add(event);
      window.clearTimeout(id);
      handler.apply(window, args);
    };
    const id = set(fire, ms);
    waiting.set(id, { cause: event, dueAt: performance.now() + ms, fire });
    return id;
  }) as typeof window.setTimeout;

  Object.defineProperty(window, Symbol.for('playwright-faults.skipBackOff'), {
    value(maxMs: number): boolean {
      // A second timer of the same event may be the one that gives up.
      const [first] = [...waiting]
        .filter(([, { cause }]) => !spent.has(cause))
        .sort(([, one], [, other]) => one.dueAt - other.dueAt);
      if (!first || first[1].dueAt > performance.now() + maxMs) return false;
      const [id, { fire }] = first;
      set(() => waiting.has(id) && fire());
      return true;
    },
  });
}

/** Fires the first of those timers now, in place of waiting up to `maxMs` for it. False if there is none. */
export function skipBackOff(maxMs: number): boolean {
  const skip = Reflect.get(window, Symbol.for('playwright-faults.skipBackOff')) as typeof skipBackOff | undefined;
  return !!skip?.(maxMs);
}
