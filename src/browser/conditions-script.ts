/** What a page is made to believe. */
export interface Conditions {
  isOffline: boolean;
  isHidden: boolean;
  skewMs: number;
}

/**
 * Runs in pages and workers, so it stands alone.
 *
 * Chromium's own offline mode would also stop scripts and documents from loading, and hide failed requests from the
 * proxy. Headless pages are never hidden, and Playwright's clock cannot be removed. So these are overridden here.
 */
export function applyConditions(next: Partial<Conditions>): void {
  const key = Symbol.for('playwright-faults.conditions');
  const scope = globalThis as typeof globalThis & { [key]?: Conditions };
  const now = (scope[key] ??= { isOffline: false, isHidden: false, skewMs: 0 });
  const before = { ...now };
  Object.assign(now, next);

  const override = (target: object, name: string, get: () => unknown): object =>
    Object.defineProperty(Object.getPrototypeOf(target) as object, name, { get, configurable: true });
  if ('isOffline' in next) override(navigator, 'onLine', () => !now.isOffline);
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
