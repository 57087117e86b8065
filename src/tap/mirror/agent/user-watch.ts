import type { Action, Report, UserEvent } from '../protocol.js';
import type { Bindings, Bound } from './bindings.js';
import { fieldOf, isCheckable, isControl, isField, isSecret, valueOf } from './controls.js';
import { type Listeners, modifiersOf, pathOf } from './events.js';

interface Candidate {
  element: Element;
  bound: Bound | undefined;
  isInDoubt: boolean;
}

const GESTURE_MS = 500;
const MAX_DOUBTS = 1000;

/** Tells what the user does to the source's tagged elements. It only listens; of other elements nothing leaves the page. */
export class UserWatch {
  private gesture = newGesture();
  private readonly doubts = new Map<number, () => Action | undefined>();
  private lastDoubt = 0;
  private readonly toldValues = new WeakMap<Element, string>();

  readonly listeners: Listeners = {
    pointerdown: () => void (this.gesture = newGesture()),
    focusin: (event: Event) => void pathOf(event).some(isSecret),
    click: (event: MouseEvent) => {
      const [target] = pathOf(event);
      const checked = target && isCheckable(target) ? target.checked : undefined;
      this.joinGesture(target);
      this.tell(pathOf(event), { type: 'click', checked, modifiers: modifiersOf(event) });
    },
    submit: (event: Event) => {
      this.joinGesture(event.target);
      this.tell(pathOf(event).slice(0, 1), { type: 'submit' });
    },
    keydown: (event: KeyboardEvent) => {
      this.gesture = newGesture();
      this.tellKey('keydown', event);
      if (event.key !== 'Enter' || event.shiftKey) this.checkEditor(event);
    },
    keyup: (event: KeyboardEvent) => this.tellKey('keyup', event),
    input: (event: Event) => this.tellValue(pathOf(event)),
    paste: (event: Event) => this.checkEditor(event),
    cut: (event: Event) => this.checkEditor(event),
    drop: (event: Event) => this.checkEditor(event),
  };

  constructor(
    private readonly bindings: Bindings,
    private readonly report: (report: Report) => void,
  ) {}

  settle(doubt: number): Action | undefined {
    const action = this.doubts.get(doubt)?.();
    this.doubts.delete(doubt);
    return action;
  }

  /** A script can click or submit with no key or pointer before it. */
  private joinGesture(target: unknown): void {
    if (this.gesture.targets.has(target) || performance.now() - this.gesture.at > GESTURE_MS)
      this.gesture = newGesture();
    this.gesture.targets.add(target);
  }

  private tellKey(type: 'keydown' | 'keyup', event: KeyboardEvent): void {
    // Autofill sends key events that have no key.
    if (event.isComposing || !event.key) return;
    const { key, code, keyCode, repeat } = event;
    this.tell(pathOf(event), { type, key, code, keyCode, repeat, modifiers: modifiersOf(event) });
  }

  private tellValue(path: Element[]): void {
    const field = path.find(isField) as HTMLElement | undefined;
    if (!field || isSecret(field)) return;
    const value = valueOf(field);
    this.toldValues.set(field, value);
    this.tell(path, { type: 'input', value });
  }

  /** Rich editors carry out a paste or a deletion themselves, with no input event. */
  private checkEditor(event: Event): void {
    const path = pathOf(event);
    const editor = path.find(isField) as HTMLElement | undefined;
    if (!editor?.isContentEditable || isSecret(editor)) return;
    this.toldValues.set(editor, valueOf(editor));
    setTimeout(() => valueOf(editor) !== this.toldValues.get(editor) && this.tellValue(path));
  }

  private tell(path: Element[], event: UserEvent): void {
    const { bindings } = this;
    bindings.catchUp();
    if (path.some(isSecret)) return;
    const candidates = reachOf(path, event).map((element): Candidate => {
      return { element, bound: bindings.of(element), isInDoubt: bindings.isInDoubt(element) };
    });
    const gesture = this.gesture.id;
    const actionBy = (boundOf: (candidate: Candidate) => Bound | undefined): Action | undefined => {
      const bound = candidates.map(boundOf).find(Boolean);
      return bound && { ...bound, gesture, event };
    };
    const action = actionBy(({ bound }) => bound);
    const isSure = (action && event.type !== 'click') || !candidates.some(({ isInDoubt }) => isInDoubt);
    if (isSure) return action && this.report({ type: 'action', action });

    const doubt = ++this.lastDoubt;
    this.doubts.delete(doubt - MAX_DOUBTS);
    this.doubts.set(doubt, () =>
      actionBy(({ element, bound, isInDoubt }) => bound ?? (isInDoubt ? bindings.of(element) : undefined)),
    );
    this.report({ type: 'action', action, doubt });
  }
}

function newGesture(): { id: string; at: number; targets: Set<unknown> } {
  return { id: Math.random().toString(36).slice(2), at: performance.now(), targets: new Set() };
}

/** The elements whose tag an event counts for. A click on a button in a tagged form is not a click on the form. */
function reachOf(path: Element[], event: UserEvent): Element[] {
  const control = path.find(isControl);
  if (!control) return path;
  const own = path.slice(0, path.indexOf(control) + 1);
  if (event.type === 'click' || !isField(control)) return own;
  const wrappers = path.slice(own.length, own.length + 4).filter((element) => fieldOf(element) === control);
  return [...own, ...wrappers];
}
