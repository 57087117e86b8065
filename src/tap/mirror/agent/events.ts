import type { Modifiers } from '../protocol.js';

export type Listeners = Record<string, (event: never) => void>;

/** Listens before the page does. Calling it again adds nothing, unless `document.open` has removed the listeners. */
export function listen(listeners: Listeners, signal: AbortSignal): void {
  for (const [type, listener] of Object.entries(listeners)) {
    addEventListener(type, listener as EventListener, { capture: true, signal });
  }
}

/** From the event's target outwards. */
export function pathOf(event: Event): Element[] {
  return event.composedPath().filter((node) => node instanceof Element);
}

export function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: Partial<Modifiers>): Modifiers {
  return { altKey: !!altKey, ctrlKey: !!ctrlKey, metaKey: !!metaKey, shiftKey: !!shiftKey };
}
