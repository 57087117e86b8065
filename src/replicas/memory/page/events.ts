import type { Realm } from '../realm.js';

type Listener = ((event: PageEvent) => unknown) | { handleEvent(event: PageEvent): unknown };

export interface PageEvent {
  readonly type: string;
}

const doNothing = (): void => {};

/** A browser's EventTarget. Node's takes the rejection of an async listener for an exception, and is slower. */
export class PageEvents {
  readonly #realm: Realm;
  /** For each type, its listeners, and whether each is for one event only. */
  readonly #listeners = new Map<string, Map<Listener, boolean>>();
  readonly #handlers = new Map<string, { handler: unknown }>();

  constructor(realm: Realm) {
    this.#realm = realm;
  }

  addEventListener(type: string, listener: Listener | null, options?: boolean | AddEventListenerOptions): void {
    const { once = false, signal } = typeof options === 'object' ? (options ?? {}) : {};
    const listeners = this.#listeners.get(type) ?? new Map<Listener, boolean>();
    if (!listener || signal?.aborted || listeners.has(listener)) return;
    this.#listeners.set(type, listeners.set(listener, once));
    signal?.addEventListener('abort', () => listeners.delete(listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    this.#listeners.get(type)?.delete(listener);
  }

  dispatchEvent(event: PageEvent): boolean {
    const listeners = this.#listeners.get(event.type);
    if (!listeners) return true;
    // One that is added meanwhile does not get this event.
    for (const [listener, isOnce] of Array.from(listeners)) {
      if (!listeners.has(listener)) continue;
      if (isOnce) listeners.delete(listener);
      this.#realm.runTask(() =>
        typeof listener === 'function' ? listener.call(this, event) : listener.handleEvent(event),
      );
    }
    return true;
  }

  /** Gives a subclass properties such as `onopen`. */
  protected static addHandlers(...types: string[]): void {
    for (const type of types) {
      Object.defineProperty(this.prototype, `on${type}`, {
        configurable: true,
        get(this: PageEvents) {
          return this.#handlers.get(type)?.handler ?? null;
        },
        set(this: PageEvents, handler: unknown) {
          this.#slotOf(type).handler = handler;
        },
      });
    }
  }

  /** A handler keeps the place among the listeners that the first one had. */
  #slotOf(type: string): { handler: unknown } {
    const known = this.#handlers.get(type);
    if (known) return known;
    const slot: { handler: unknown } = { handler: null };
    this.#handlers.set(type, slot);
    this.addEventListener(type, (event) => typeof slot.handler === 'function' && slot.handler.call(this, event));
    return slot;
  }
}

export function fire(target: PageEvents, type: string, details?: object): void {
  const methods = { preventDefault: doNothing, stopPropagation: doNothing, stopImmediatePropagation: doNothing };
  const event = { type, target, currentTarget: target, ...methods, ...details };
  target.dispatchEvent(event);
}
