import type { FrameTimers } from '../../browser/timers-script.js';

export const PAGE_WORK = 'playwright-faults.pageWork';

/**
 * What `trackPageWork` leaves in a frame. It resolves once the frame has drawn what has come, and gives
 * the length of its longest task since the last call. A browser tells of none under 50 ms.
 */
export type AwaitIdle = () => Promise<number>;

/** Runs in every frame before the app does and before `trackTimers`, so it stands alone. */
export function trackPageWork(key: string, timersKey: string): void {
  // In a sandbox without scripts no timer fires, and no app runs.
  if (Symbol.for(key) in window || matchMedia('(scripting: none)').matches) return;
  // As long as a renderer's usual throttle.
  const MAX_THROTTLE_MS = 120;
  // A frame that is out of sight is never drawn.
  const MAX_FRAME_MS = 100;
  const later = window.setTimeout.bind(window);
  const requestFrame = window.requestAnimationFrame.bind(window);
  const { MessageChannel, Promise } = window;

  const awaitingFrame = new Map<number, FrameRequestCallback>();
  const heldBack = new Set<number>();
  // A hidden tab draws no frames.
  function draw(id: number, time: number): void {
    if (document.hidden) return void heldBack.add(id);
    const callback = awaitingFrame.get(id);
    awaitingFrame.delete(id);
    callback?.(time);
  }
  window.requestAnimationFrame = new Proxy(window.requestAnimationFrame, {
    apply(request, self, [callback]: [FrameRequestCallback]): number {
      const wrapped = typeof callback === 'function' ? (time: number) => draw(id, time) : callback;
      const id = Reflect.apply(request, self, [wrapped]) as number;
      awaitingFrame.set(id, callback);
      return id;
    },
  });
  window.cancelAnimationFrame = new Proxy(window.cancelAnimationFrame, {
    apply: (cancel, self, [id]: [number]): unknown => (awaitingFrame.delete(id), Reflect.apply(cancel, self, [id])),
  });
  window.addEventListener(
    'visibilitychange',
    () => {
      for (const id of heldBack) requestFrame((time) => draw(id, time));
      heldBack.clear();
    },
    true,
  );

  let longestMs = 0;
  const note = (tasks: PerformanceEntry[]): void =>
    tasks.forEach((task) => (longestMs = Math.max(longestMs, task.duration)));
  const observer = new PerformanceObserver((list) => note(list.getEntries()));
  observer.observe({ type: 'longtask' });

  function nextTask(): Promise<unknown> {
    const { port1, port2 } = new MessageChannel();
    port2.postMessage(0);
    return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
  }

  const awaitIdle: AwaitIdle = async () => {
    // One for the app to read, and one for its framework to render.
    await nextTask();
    await nextTask();
    const timers = Reflect.get(window, Symbol.for(timersKey)) as FrameTimers;
    const throttles = timers.pending(Infinity, MAX_THROTTLE_MS).filter(({ repeats }) => !repeats);
    if (throttles.length > 0) {
      await new Promise((resolve) => later(resolve, 1 + Math.max(...throttles.map(({ leftMs }) => leftMs))));
      await nextTask();
    }
    if (awaitingFrame.size > 0 && !document.hidden) {
      await new Promise((resolve) => (requestFrame(resolve), later(resolve, MAX_FRAME_MS)));
      await nextTask();
    }
    note(observer.takeRecords());
    const result = longestMs;
    longestMs = 0;
    return result;
  };
  Object.defineProperty(window, Symbol.for(key), { value: awaitIdle });
}
