/** Whether something other than `setTimeout` and `setInterval` could make a frame act within that time. */
export type HasOtherWork = (withinMs: number) => boolean;

/** Runs in every frame before the app does and before `trackTimers`, so it stands alone. Leaves a `HasOtherWork`. */
export function trackOtherWork(key: string): void {
  // A frame's first document may take over the window of its blank one.
  if (Symbol.for(key) in window) return;
  const now = performance.now.bind(performance);
  const later = window.setTimeout.bind(window);
  const streams = new Set<WebSocket | EventSource>();
  /** What the browser will call back, by the earliest time at which it may. */
  const waits = new Set<{ dueAt: number }>();
  let hasHelper = false;

  type Callable = (...args: unknown[]) => unknown;
  function wrap(owner: object | undefined, name: string, traps: ProxyHandler<Callable>): void {
    const original = owner && (Reflect.get(owner, name) as Callable | undefined);
    if (!original) return;
    const proxy = new Proxy(original, traps);
    Reflect.set(owner, name, proxy);
    if (traps.construct) Reflect.set(original.prototype as object, 'constructor', proxy);
  }
  const afterNew = (name: string, note: (made: object) => unknown): void =>
    wrap(window, name, {
      construct(target, args, subclass): object {
        const made = Reflect.construct(target, args, subclass) as object;
        note(made);
        return made;
      },
    });
  /** `schedule` asks the browser for a callback of ours that comes no sooner than the app's. */
  const afterCall = (
    owner: object | undefined,
    name: string,
    delayOf: (args: unknown[]) => unknown,
    schedule: (done: () => void, delayMs: number, original: Callable) => unknown,
  ): void =>
    wrap(owner, name, {
      apply(target, self, args: unknown[]): unknown {
        const result: unknown = Reflect.apply(target, self, args);
        const delayMs = Math.min(Number(delayOf(args)) || 0, 2 ** 31 - 1);
        const wait = { dueAt: now() + delayMs };
        waits.add(wait);
        schedule(() => waits.delete(wait), delayMs, target);
        return result;
      },
    });

  // Each of these has timers or a network of its own.
  for (const name of ['Worker', 'SharedWorker', 'RTCPeerConnection', 'WebTransport', 'WebSocketStream'])
    afterNew(name, () => (hasHelper = true));
  for (const name of ['WebSocket', 'EventSource'])
    afterNew(name, (made) => {
      for (const stream of streams) if (stream.readyState === stream.CLOSED) streams.delete(stream);
      streams.add(made as WebSocket | EventSource);
    });
  const withTimer = (done: () => void, delayMs: number): unknown => later(done, delayMs);
  const scheduler = Reflect.get(window, 'Scheduler') as { prototype: object } | undefined;
  afterCall(AbortSignal, 'timeout', ([ms]) => ms, withTimer);
  afterCall(scheduler?.prototype, 'postTask', ([, options]) => (options as { delay?: number })?.delay, withTimer);
  for (const name of ['requestAnimationFrame', 'requestIdleCallback'])
    afterCall(
      window,
      name,
      () => 0,
      (done, _, original) => original(done),
    );

  const hasOtherWork: HasOtherWork = (withinMs) =>
    hasHelper ||
    // Playwright's fake clock has taken the timers over.
    '__pwClock' in window ||
    document.readyState !== 'complete' ||
    !!document.querySelector('meta[http-equiv=refresh i]') ||
    !!navigator.serviceWorker?.controller ||
    // Chromium delays handshakes, retries event streams and gives up on a close, all unseen by the wire.
    [...streams].some(({ readyState, OPEN, CLOSED }) => readyState !== OPEN && readyState !== CLOSED) ||
    [...waits].some(({ dueAt }) => dueAt <= now() + withinMs);
  Object.defineProperty(window, Symbol.for(key), { value: hasOtherWork });
}
