import { useLayoutEffect } from 'preact/hooks';
import type { View } from './use-view.js';

const PAGE = 20;

export const KEY_HELP = [
  ['← → ↑ ↓', 'step; with Shift, to the next action, fault or role'],
  ['Page Up, Page Down', `step by ${PAGE}`],
  ['Home, End', 'first and last event'],
  ['V', 'the violation'],
  ['Space', 'play or pause'],
  ['+ −', 'zoom'],
  ['A', 'all events or key events'],
  ['/', 'search; Enter goes to the next match, and Escape ends the search'],
];

function commandFor({ key, shiftKey }: KeyboardEvent, view: View): (() => void) | undefined {
  const move = (way: 1 | -1) => (): void => (shiftKey ? view.leap(way) : view.step(way));
  const commands: Record<string, () => void> = {
    arrowleft: move(-1),
    arrowup: move(-1),
    arrowright: move(1),
    arrowdown: move(1),
    pageup: () => view.step(-PAGE),
    pagedown: () => view.step(PAGE),
    home: () => view.step(-Infinity),
    end: () => view.step(Infinity),
    v: () => view.goTo(view.timeline.violation?.index ?? view.cursor),
    ' ': view.togglePlay,
    '+': () => view.zoom(1),
    '=': () => view.zoom(1),
    '-': () => view.zoom(-1),
    a: () => view.changeFilter({ keyOnly: !view.filter.keyOnly }),
    '/': () => document.querySelector<HTMLElement>('[type=search]')?.focus(),
  };
  return commands[key.toLowerCase()];
}

/** Whether the control that has the focus needs this key itself. */
function isTaken({ key, target }: KeyboardEvent): boolean {
  const isIn = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
  if (isIn('[type=search], [readonly], select')) return true;
  if (key === ' ') return isIn('button, summary, [type=checkbox], [type=file]');
  return /^(ArrowUp|ArrowDown|Page)/.test(key) && isIn('aside');
}

export function useKeys(view: View): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
      const command = commandFor(event, view);
      if (command) event.preventDefault();
      command?.();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
