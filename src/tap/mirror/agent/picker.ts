import { isControl } from './controls.js';
import { type Listeners, pathOf } from './events.js';

const EVENTS = ['pointerover', 'pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'keydown', 'keyup'];
const OUTLINE = {
  position: 'fixed',
  zIndex: '2147483647',
  pointerEvents: 'none',
  boxSizing: 'border-box',
  margin: '0',
  padding: '0',
  border: '2px solid #2563eb',
  borderRadius: '4px',
  background: 'rgba(37, 99, 235, 0.15)',
};

/** Outlines an element, and lets the user pick one. The page does not get the click that picks, and is never scrolled. */
export class Picker {
  readonly outline = document.createElement('playwright-faults-outline');
  readonly listeners: Listeners = Object.fromEntries(
    EVENTS.map((type) => [type, (event: Event) => this.handle(event)]),
  );
  private state: 'off' | 'picking' | 'picked' = 'off';
  private choice: Element | undefined;

  constructor(private readonly onPicked: (element?: Element) => void) {}

  highlight(element: Element | undefined): void {
    if (!element?.isConnected) return this.outline.remove();
    const { x, y, width, height } = element.getBoundingClientRect();
    const box = { left: `${x - 2}px`, top: `${y - 2}px`, width: `${width + 4}px`, height: `${height + 4}px` };
    Object.assign(this.outline.style, OUTLINE, box);
    document.documentElement.append(this.outline);
  }

  switch(isOn: boolean): void {
    this.state = isOn ? 'picking' : 'off';
    this.choose(undefined);
  }

  private handle(event: Event): void {
    // The events that end the picking click come after the pick.
    if (this.state === 'picked' && (event.type === 'pointerdown' || event.type === 'keydown')) this.state = 'off';
    if (this.state === 'off') return;
    if (event.type === 'pointerover') return this.state === 'picking' ? this.choose(targetOf(event)) : undefined;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (this.state === 'picked' && event.type === 'click') this.state = 'off';
    if (this.state !== 'picking') return;
    const { key } = event as KeyboardEvent;
    // A disabled button gets no click, but it does get this.
    if (event.type === 'pointerup') this.finish(this.choice ?? targetOf(event));
    if (event.type === 'keydown' && key === 'Escape') this.finish(undefined);
    if (event.type === 'keydown' && key === 'ArrowUp') this.choose(this.choice?.parentElement ?? this.choice);
  }

  private choose(element: Element | undefined): void {
    this.highlight((this.choice = element));
  }

  private finish(element: Element | undefined): void {
    this.state = 'picked';
    this.choose(undefined);
    this.onPicked(element);
  }
}

function targetOf(event: Event): Element | undefined {
  const path = pathOf(event);
  return path.find(isControl) ?? path[0];
}
