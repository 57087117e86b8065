/** What a frame tells of itself. An error's `id` is the same when it is `handled`. */
export type Notice =
  | { type: 'loaded' }
  | { type: 'threw'; id: string; text: string; stack: string; isRejection: boolean }
  | { type: 'handled'; id: string }
  | { type: 'dialog'; text: string };

/** Runs in every frame before the app does, so it stands alone. It leaves a function that silences the frame. */
export function watchFrame({ binding, silenceKey }: { binding: string; silenceKey: string }): void {
  // An inner frame's first document may take over the window of its blank one.
  if (Symbol.for(silenceKey) in window) return;
  const later = window.setTimeout.bind(window);
  const rejectionIds = new WeakMap<object, string>();
  let errors = 0;
  let isSilent = false;

  function tell(notice: Notice): void {
    if (!isSilent) (Reflect.get(window, binding) as (notice: Notice) => Promise<void>)(notice).catch(() => {});
  }

  function report(event: Event, thrown: unknown, place: string): string {
    const id = `${performance.timeOrigin} ${errors++}`;
    // `String` throws for an object with no prototype.
    const text = Object(thrown) !== thrown || 'toString' in Object(thrown) ? String(thrown) : 'Object';
    const stack = String((thrown as Error | undefined)?.stack || place);
    // The page's handlers come after this one.
    later(
      () => event.defaultPrevented || tell({ type: 'threw', id, text, stack, isRejection: event.type !== 'error' }),
    );
    return id;
  }

  // Playwright's `framenavigated` also fires for `pushState`.
  if (window === top && location.protocol.startsWith('http')) tell({ type: 'loaded' });

  addEventListener('error', (event) => {
    if (!event.isTrusted || event.message.startsWith('ResizeObserver')) return;
    // One that comes up from a worker has only its message.
    report(event, event.error ?? event.message, `@${event.filename}:${event.lineno}:${event.colno}`);
  });
  addEventListener('unhandledrejection', (event) => rejectionIds.set(event.promise, report(event, event.reason, '')));
  addEventListener('rejectionhandled', ({ promise }) =>
    later(() => tell({ type: 'handled', id: rejectionIds.get(promise) ?? '' })),
  );

  // With a listener for its `dialog` event, Playwright would no longer dismiss them.
  for (const name of ['alert', 'confirm', 'prompt'] as const)
    Reflect.set(
      window,
      name,
      new Proxy(window[name], {
        apply(show, self, args: [string?]): unknown {
          tell({ type: 'dialog', text: String(args[0] ?? '') });
          return Reflect.apply(show, self, args);
        },
      }),
    );

  for (const type of ['beforeunload', 'pagehide', 'unload', 'visibilitychange', 'blur', 'focusout'])
    addEventListener(type, (event) => isSilent && event.stopImmediatePropagation(), true);
  function silence(): void {
    isSilent = true;
    // Ids count up, so this clears all timers. Nor can the page set one to reconnect.
    for (let id = later(() => {}); id > 0; id--) clearTimeout(id);
    Reflect.set(window, 'setTimeout', () => 0);
  }
  Object.defineProperty(window, Symbol.for(silenceKey), { value: silence });
}
