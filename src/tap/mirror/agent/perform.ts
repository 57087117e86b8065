import type { Action, Delivery, Report, Step, UserEvent } from '../protocol.js';
import { fieldOf, interestOf, isCheckable, isDisabled, isField, isSecret, valueOf } from './controls.js';
import { cssPathOf } from './describe.js';
import { type Listeners, modifiersOf, pathOf } from './events.js';

type EventOf<Type> = Extract<UserEvent, { type: Type }>;
type KeyEvent = EventOf<'keydown' | 'keyup'>;

const BUBBLING = { bubbles: true, cancelable: true, composed: true };
const MODIFIER_NAMES = { ctrlKey: 'Control', altKey: 'Alt', metaKey: 'Meta', shiftKey: 'Shift' } as const;

/**
 * Does in the renderer what was done in the source, and tells each step, also those by hand, for a spec.
 * It dispatches DOM events: they need no focus and no painting, so they work in a tab in the background.
 */
export class Performer {
  /** What the renderer has done in this gesture. Enter may send by itself, and must not send again as a click. */
  private gesture = { id: '', isKeyTaken: false, activated: new Set<unknown>() };
  private isPerforming = false;
  private isEnterDown = false;

  readonly listeners: Listeners = {
    click: (event: MouseEvent) => {
      const path = pathOf(event);
      for (const element of path) this.gesture.activated.add(element);
      const target = path.find(interestOf) ?? path[0];
      // The click that a label passes on to its control is a step already.
      const isImplied = (this.isEnterDown && event.detail === 0) || !!target?.closest('label')?.control;
      if (this.isByHand(event) && target && !isField(target) && (!isImplied || isCheckable(target)))
        this.tell({ verb: 'click' }, target);
    },
    submit: (event: Event) => void this.gesture.activated.add(event.target),
    input: (event: Event) => {
      const field = pathOf(event).find(isField) as HTMLElement | undefined;
      if (this.isByHand(event) && field) this.tellValue(field);
    },
    keydown: (event: KeyboardEvent) => {
      if (!this.isByHand(event) || !['Enter', 'Escape'].includes(event.key) || event.isComposing) return;
      this.isEnterDown = event.key === 'Enter';
      this.tellKey(pathOf(event)[0]!, { key: event.key, modifiers: modifiersOf(event) });
    },
    keyup: () => void (this.isEnterDown = false),
    pointerdown: () => void (this.isEnterDown = false),
  };

  constructor(private readonly report: (report: Report) => void) {}

  perform(elements: Element[], { index, gesture, event }: Action): Delivery {
    if (gesture !== this.gesture.id) this.gesture = { id: gesture, isKeyTaken: false, activated: new Set() };
    const isActivation = event.type === 'click' || event.type === 'submit';
    if (isActivation && this.gesture.isKeyTaken) return 'needless';
    const paired = elements.length === 1 ? elements[0] : elements[index];
    if (!paired) return 'missing';
    const element = (isActivation ? paired : (fieldOf(paired) ?? paired)) as HTMLElement;
    if (isSecret(element)) return 'secret';
    if (isActivation && this.gesture.activated.has(element)) return 'needless';
    if (isDisabled(element)) return event.type === 'keyup' ? 'needless' : 'disabled';
    this.isPerforming = true;
    try {
      if (event.type === 'click') return this.click(element, event);
      if (event.type === 'submit') return this.submit(element);
      return event.type === 'input' ? this.fill(element, event.value) : this.press(element, event);
    } finally {
      this.isPerforming = false;
    }
  }

  private click(element: HTMLElement, { checked, modifiers }: EventOf<'click'>): Delivery {
    if (isCheckable(element) && element.checked === checked) return 'needless';
    if (!isField(element)) this.tell({ verb: 'click' }, element);
    const { x, y, width, height } = element.getBoundingClientRect();
    const init = { ...BUBBLING, ...modifiers, view: window, clientX: x + width / 2, clientY: y + height / 2 };
    const pointer = { ...init, pointerId: 1, pointerType: 'mouse', isPrimary: true, width: 1, height: 1 };
    element.dispatchEvent(new PointerEvent('pointerdown', { ...pointer, buttons: 1 }));
    if (element.dispatchEvent(new MouseEvent('mousedown', { ...init, buttons: 1, detail: 1 }))) element.focus();
    element.dispatchEvent(new PointerEvent('pointerup', pointer));
    element.dispatchEvent(new MouseEvent('mouseup', { ...init, detail: 1 }));
    element.dispatchEvent(new MouseEvent('click', { ...init, detail: 1 }));
    return 'done';
  }

  private submit(element: HTMLElement): Delivery {
    const form = element.closest('form');
    if (!form) return 'missing';
    if (this.gesture.activated.has(form)) return 'needless';
    this.tell({ verb: 'submit' }, form);
    form.requestSubmit();
    return 'done';
  }

  private fill(field: HTMLElement, value: string): Delivery {
    if (!isField(field)) return 'missing';
    if (field.isContentEditable) {
      field.focus();
      getSelection()?.selectAllChildren(field);
      document.execCommand(value === '' ? 'delete' : 'insertText', false, value);
    } else {
      // React overrides `value` on the element to tell its own writes from the user's. The prototype's setter is not seen.
      Reflect.set(Object.getPrototypeOf(field) as object, 'value', value, field);
      field.dispatchEvent(new InputEvent('input', { ...BUBBLING, cancelable: false, inputType: 'insertText' }));
      field.dispatchEvent(new Event('change', { bubbles: true }));
    }
    this.tellValue(field);
    return 'done';
  }

  private press(element: HTMLElement, event: KeyEvent): Delivery {
    const { type, key, modifiers, ...rest } = event;
    const selector = cssPathOf(element);
    const isFree = element.dispatchEvent(new KeyboardEvent(type, { ...BUBBLING, ...modifiers, ...rest, key }));
    if (type === 'keyup') return 'done';
    if (isFree && key === 'Enter' && element instanceof HTMLInputElement && element.form)
      submitImplicitly(element.form);
    const isTaken = !isFree || this.gesture.activated.size > 0;
    this.gesture.isKeyTaken = isTaken;
    if (isTaken || key === 'Escape')
      this.report({ type: 'step', step: { verb: 'press', selector, value: chord(event) } });
    return 'done';
  }

  private isByHand(event: Event): boolean {
    return event.isTrusted && !this.isPerforming;
  }

  private tellValue(field: HTMLElement): void {
    this.tell({ verb: field instanceof HTMLSelectElement ? 'selectOption' : 'fill', value: valueOf(field) }, field);
  }

  private tellKey(element: Element, event: Pick<KeyEvent, 'key' | 'modifiers'>): void {
    this.tell({ verb: 'press', value: chord(event) }, element);
  }

  private tell(step: { verb: Step['verb']; value?: string }, element: Element): void {
    if (!isSecret(element)) this.report({ type: 'step', step: { ...step, selector: cssPathOf(element) } as Step });
  }
}

/** What Enter does in a form's input, which a dispatched key does not. */
function submitImplicitly(form: HTMLFormElement): void {
  const button = form.querySelector<HTMLElement>('button:not([type=button], [type=reset]), input[type=submit]');
  if (button) button.click();
  else form.requestSubmit();
}

/** Such as `Shift+Enter`. */
function chord({ key, modifiers }: Pick<KeyEvent, 'key' | 'modifiers'>): string {
  const held = Object.entries(MODIFIER_NAMES).filter(([flag]) => modifiers[flag as keyof typeof MODIFIER_NAMES]);
  return [...held.map(([, name]) => name), key].join('+');
}
