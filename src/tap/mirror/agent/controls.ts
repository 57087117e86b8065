import type { FoundElement } from '../protocol.js';

const NATIVE = 'a[href], button, input:not([type=hidden]), select, textarea, summary';
const EDITOR = '[contenteditable]:not([contenteditable=false])';
const NOT_TEXT = ['hidden', 'checkbox', 'radio', 'button', 'submit', 'reset', 'image', 'file'];
const FIELD = `input${NOT_TEXT.map((type) => `:not([type=${type}])`).join('')}, textarea, select, ${EDITOR}`;
const WIDGET_ROLE =
  /^(button|link|checkbox|radio|switch|tab|menuitem\w*|option|textbox|searchbox|combobox|slider|spinbutton|treeitem)$/;
const REACT_HANDLER = /^on(Click|DoubleClick|MouseDown|PointerDown|Key(Down|Up|Press)|Change|Input|Submit)$/;
const MAX_SHOWN = 20_000;

/** Fields that were password fields once, as behind a "show password" button. */
const secrets = new WeakSet<Element>();

export function markSecret(element: Element): void {
  secrets.add(element);
}

export function isSecret(element: Element): boolean {
  if (secrets.has(element)) return true;
  if (!isField(element)) return false;
  const isMasked =
    element.matches('[type=password i]') ||
    /password|one-time-code|cc-(number|csc)/i.test(element.getAttribute('autocomplete') ?? '') ||
    /^(disc|circle|square)$/.test(getComputedStyle(element).getPropertyValue('-webkit-text-security'));
  if (isMasked) secrets.add(element);
  return isMasked;
}

export function isField(element: Element): boolean {
  return element.matches(FIELD);
}

export function isCheckable(element: Element): element is HTMLInputElement {
  return element.matches('input[type=checkbox], input[type=radio]');
}

export function isControl(element: Element): boolean {
  return element.matches(`${NATIVE}, ${EDITOR}`) || WIDGET_ROLE.test(element.getAttribute('role') ?? '');
}

export function isDisabled(element: Element): boolean {
  return element.matches(':disabled, [aria-disabled=true]');
}

/** The element itself if it is a field, or else the only field in it. */
export function fieldOf(element: Element): HTMLElement | undefined {
  const fields = isField(element) ? [element] : [...element.querySelectorAll(FIELD)].filter(isVisible);
  return fields.length === 1 ? (fields[0] as HTMLElement) : undefined;
}

export function valueOf(field: HTMLElement): string {
  if ('value' in field) return String(field.value);
  // Rich editors keep a paragraph for each line, and a <br> in an empty one.
  const isInBlocks = field.childNodes.length > 0 && [...field.childNodes].every((node) => node.nodeName === 'P');
  const lines = (isInBlocks ? [...field.children] : [field]) as HTMLElement[];
  return lines.map((line) => line.innerText.replace(/\n$/, '')).join('\n');
}

export function isVisible(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === 'contents';
}

/** Why an element is worth listing, if it is. */
export function interestOf(element: Element): FoundElement['why'] | undefined {
  if (element.matches(`${NATIVE}, ${EDITOR}, form`)) return 'native';
  if (isControl(element)) return 'role';
  const props = Object.entries(element).find(([key]) => key.startsWith('__reactProps$'))?.[1] as object | undefined;
  if (Object.entries(props ?? {}).some(([name, value]) => value && REACT_HANDLER.test(name))) return 'react';
  if (element.matches('[role=log], [role=status], [role=alert], [aria-live], output')) return 'live';
  return element.matches('[tabindex]:not([tabindex^="-"]), [onclick]') ? 'focusable' : undefined;
}

export function textOf(element: Element): string {
  if (isSecret(element)) return '(password)';
  // An editor that hides its text would give it away through an element around it.
  if ([...element.querySelectorAll(EDITOR)].some(isSecret)) return '(password)';
  if (isField(element)) return valueOf(element as HTMLElement);
  return (element instanceof HTMLElement ? element.innerText : element.textContent).trim();
}

export function shownBy(elements: Element[]): string | null {
  if (elements.length === 0) return null;
  const texts = elements.map((element) => {
    const isChecked = element.matches('input:checked, [aria-checked=true], [aria-pressed=true]');
    const states = [isChecked && '[checked]', isDisabled(element) && '[disabled]', !isVisible(element) && '[hidden]'];
    return [textOf(element), ...states].filter(Boolean).join(' ');
  });
  const text = texts.join('\n');
  // In a stream, the news is at the end.
  return text.length > MAX_SHOWN ? `…${text.slice(-MAX_SHOWN)}` : text;
}
