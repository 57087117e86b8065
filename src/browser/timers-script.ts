export const TIMERS = 'playwright-faults.timers';

/**
 * - `backOff`: the shortest timer that was set as a WebSocket closed, and only one for each close.
 * - `any`: the timer that is due first, of those not fired yet in this round. One that was set as a stream opened or
 *   brought a message is left alone: it is a watchdog, which in real time the next message would put off.
 */
export type TimerChoice = 'backOff' | 'any';

export interface TimerQuery {
  /** `next` is any timer, within `maxMs` on the timeline. */
  choice: TimerChoice | 'next';
  /** The least and the most real time that a timer may have left. */
  minMs: number;
  maxMs: number;
}

export interface PendingTimer {
  delayMs: number;
  leftMs: number;
  /** It is an interval. */
  repeats: boolean;
  /** The same for the same timer in another run. */
  signature: string;
}

/** What `trackTimers` leaves in a frame. Its timeline is the real one, plus the time that firing early has skipped. */
export interface FrameTimers {
  /** How far off on the timeline the timer is that `fire` would take. */
  nextIn(query: TimerQuery): number | undefined;
  /** Gives the delay that the timer was set with, and how far off it was. */
  fire(query: TimerQuery): Promise<{ delayMs: number; skippedMs: number } | undefined>;
  advance(ms: number): Promise<void>;
  /** Moves the timeline on, to a timer that may be another frame's. */
  skip(ms: number): void;
  endRound(): void;
  hasDue(withinMs: number): boolean;
  /** The timers of at most `maxDelayMs` that were set in the last `ageMs`. */
  pending(ageMs: number, maxDelayMs: number): PendingTimer[];
  /** Resolves once the short timers and the frames have come that the page's `selectionchange` listeners wait for. */
  selectionTaken(): Promise<void>;
}

/** Runs in every frame before the app does, so it stands alone. It wraps with proxies, which look native. */
export function trackTimers(key: string): void {
  // A frame's first document may take over the window of its blank one.
  if (Symbol.for(key) in window) return;
  interface Timer {
    handler: unknown;
    delayMs: number;
    repeats: boolean;
    setAt: number;
    /** The event of a WebSocket's end, or the sign of life of a stream, that was being handled when it was set. */
    cause?: Event | 'stream';
    /** A listener for `selectionchange` set it, or a timer that such a listener set. */
    isOfSelection: boolean;
    realDueAt: number;
    dueAt: number;
    /** How far the clocks have jumped during its wait. */
    jumpedMs?: number;
    run(): void;
  }
  const timers = new Map<number, Timer>();
  const spentCloses = new WeakSet<Event>();
  const firedInRound = new Set<Timer>();
  let setBeforeRound = new Set<Timer>();
  // A poll with jitter has another delay each time, and would keep a round from ending.
  const MAX_ALIKE_IN_ROUND = 8;
  // A longer timer is not the editor's own: nobody could type in it.
  const SELECTION_MS = { timer: 250, inAll: 1000, frame: 100 };
  let skippedMs = 0;
  let running: Timer | undefined;
  let selectionNeedsFrame = false;

  // The app may replace any of these.
  const { WebSocket, EventSource } = window;
  const reportError = window.reportError.bind(window);
  const now = performance.now.bind(performance);
  const later = window.setTimeout.bind(window);
  const clear = window.clearTimeout.bind(window);
  const nextFrame = window.requestAnimationFrame.bind(window);
  const currentEvent = Object.getOwnPropertyDescriptor(window, 'event')?.get?.bind(window) as () => Event | undefined;

  function causeNow(): Timer['cause'] {
    const event = currentEvent();
    if (!event) return undefined;
    const isSocket = event.target instanceof WebSocket;
    if (!isSocket && !(event.target instanceof EventSource)) return undefined;
    // A server-sent event may have any name.
    if (event.type === 'open' || event instanceof MessageEvent) return 'stream';
    return isSocket ? event : undefined;
  }

  const isOfSelection = (): boolean => !!running?.isOfSelection || currentEvent()?.type === 'selectionchange';

  function startWait(timer: Timer): void {
    timer.realDueAt = now() + timer.delayMs;
    timer.dueAt = timer.realDueAt + skippedMs;
    timer.jumpedMs = 0;
  }

  const scope = window as unknown as Record<`${'set' | 'clear'}${'Timeout' | 'Interval'}`, () => number>;
  for (const name of ['setTimeout', 'setInterval'] as const) {
    const repeats = name === 'setInterval';
    scope[name] = new Proxy(scope[name], {
      apply(set, self, [handler, ms, ...args]: unknown[]): number {
        const run = (): void => {
          if (!repeats) timers.delete(id);
          if (timer.cause instanceof Event) spentCloses.add(timer.cause);
          running = timer;
          try {
            if (typeof handler === 'function') Reflect.apply(handler, window, args);
            else later(handler as string);
          } finally {
            running = undefined;
          }
        };
        const delayMs = Math.max(0, Number(ms) | 0);
        const timer: Timer = {
          handler,
          delayMs,
          repeats,
          setAt: now(),
          cause: causeNow(),
          isOfSelection: !repeats && delayMs <= SELECTION_MS.timer && isOfSelection(),
          realDueAt: 0,
          dueAt: 0,
          run,
        };
        const id = Reflect.apply(set, self, [repeats ? () => (startWait(timer), run()) : run, delayMs]) as number;
        startWait(timer);
        timers.set(id, timer);
        return id;
      },
    });
  }
  for (const name of ['clearTimeout', 'clearInterval'] as const) {
    scope[name] = new Proxy(scope[name], {
      apply(target, self, args: unknown[]): void {
        Reflect.apply(target, self, args);
        timers.delete(Number(args[0]));
      },
    });
  }

  window.requestAnimationFrame = new Proxy(window.requestAnimationFrame, {
    apply(request, self, args: unknown[]): number {
      selectionNeedsFrame ||= isOfSelection();
      return Reflect.apply(request, self, args) as number;
    },
  });

  function first({ choice, minMs, maxMs }: TimerQuery): [id: number, timer: Timer] | undefined {
    const time = now();
    if (firedInRound.size === 0) setBeforeRound = new Set(timers.values());
    const fits = (timer: Timer): boolean => {
      const { cause, realDueAt, repeats, delayMs } = timer;
      // A quick interval runs often enough by itself.
      if (choice === 'next')
        return timeLeft(timer) <= maxMs && (repeats ? delayMs >= 10 * minMs : realDueAt >= time + minMs);
      if (realDueAt > time + maxMs) return false;
      // A second timer of the same close may be the one that gives up.
      if (choice === 'backOff') return cause instanceof Event && !spentCloses.has(cause) && !repeats && delayMs > 0;
      if (cause === 'stream' || realDueAt < time + minMs || firedInRound.has(timer)) return false;
      if (setBeforeRound.has(timer)) return true;
      // A timeout that sets itself again has had its turn.
      const alike = [...firedInRound].filter(({ handler }) => String(handler) === String(timer.handler));
      return alike.length < MAX_ALIKE_IN_ROUND && alike.every((other) => other.delayMs !== delayMs);
    };
    return [...timers].filter(([, timer]) => fits(timer)).sort(([, one], [, other]) => one.dueAt - other.dueAt)[0];
  }

  const timeLeft = ({ dueAt }: Timer): number => dueAt - now() - skippedMs;

  function runEarly(id: number, timer: Timer): void {
    timer.jumpedMs = 0;
    if (timer.repeats) timer.dueAt = now() + skippedMs + timer.delayMs;
    else clear(id);
    try {
      timer.run();
    } catch (error) {
      reportError(error);
    }
  }

  /** Resolves once the promises that `task` has settled have run too. */
  function inTask<T>(task: () => T): Promise<T> {
    return new Promise((resolve) => later(() => later(resolve, 0, task())));
  }

  const frameTimers: FrameTimers = {
    nextIn(query) {
      const found = first(query);
      return found && timeLeft(found[1]);
    },
    fire: (query) =>
      inTask(() => {
        const [id, timer] = first(query) ?? [];
        if (!timer) return undefined;
        const fired = { delayMs: timer.delayMs, skippedMs: Math.max(0, timeLeft(timer)) };
        skippedMs += fired.skippedMs;
        if (query.choice === 'any') firedInRound.add(timer);
        runEarly(id!, timer);
        return fired;
      }),
    async advance(ms) {
      for (const [id, timer] of [...timers].sort(([, one], [, other]) => one.realDueAt - other.realDueAt)) {
        timer.jumpedMs! += ms;
        if (timer.realDueAt - timer.jumpedMs! <= now()) await inTask(() => timers.has(id) && runEarly(id, timer));
      }
    },
    skip: (ms) => void (skippedMs += ms),
    endRound: () => firedInRound.clear(),
    hasDue: (withinMs) => [...timers.values()].some(({ realDueAt }) => realDueAt <= now() + withinMs),
    pending: (ageMs, maxDelayMs) =>
      [...timers.values()]
        .filter(({ setAt, delayMs }) => now() - setAt <= ageMs && delayMs <= maxDelayMs)
        .map(({ delayMs, realDueAt, repeats, handler }) => ({
          delayMs,
          repeats,
          leftMs: Math.max(0, realDueAt - now()),
          // Delays of about one size count as the same, since many have jitter.
          signature: `${Math.round(Math.log2(1 + delayMs))} ${String(handler).slice(0, 200)}`,
        })),
    async selectionTaken() {
      for (const until = now() + SELECTION_MS.inAll; now() < until;) {
        const timer = [...timers.values()].find((each) => each.isOfSelection);
        if (timer) await new Promise((resolve) => later(resolve, timer.realDueAt - now()));
        else if (!selectionNeedsFrame) return;
        else {
          selectionNeedsFrame = false;
          await new Promise((resolve) => (nextFrame(resolve), later(resolve, SELECTION_MS.frame)));
        }
      }
    },
  };
  Object.defineProperty(window, Symbol.for(key), { value: frameTimers });
}
