// What Node and the agent, our script in a page, say to each other.

export type Role = 'source' | 'renderer';

export type Modifiers = Record<'altKey' | 'ctrlKey' | 'metaKey' | 'shiftKey', boolean>;

export type UserEvent =
  | { type: 'click'; checked?: boolean; modifiers: Modifiers }
  | { type: 'keydown' | 'keyup'; key: string; code: string; keyCode: number; repeat: boolean; modifiers: Modifiers }
  | { type: 'input'; value: string }
  | { type: 'submit' };

/** Something that the user did to a tagged element of the source. */
export interface Action {
  tag: string;
  /** Which of the tag's elements. */
  index: number;
  /** The events that follow from one key press or one click share it. */
  gesture: string;
  event: UserEvent;
}

/** `needless`: the renderer has already done it by itself. `secret`: its element is a password field. */
export type Delivery = 'done' | 'needless' | 'missing' | 'disabled' | 'secret';

/** Something that was done in the renderer, as a test would do it. */
export type Step =
  | { verb: 'click' | 'submit'; selector: string }
  | { verb: 'fill' | 'selectOption' | 'press'; selector: string; value: string };

export interface Sighting {
  count: number;
  /** The text and state of the tag's elements; null if there is none. */
  shown: string | null;
}

export interface FoundElement {
  id: number;
  role: string;
  label: string;
  why: 'native' | 'role' | 'react' | 'focusable' | 'live' | 'picked';
  tag?: string;
  isSecret: boolean;
}

export type Report =
  | { type: 'changed' }
  | { type: 'loaded'; url: string }
  /** With `doubt`, the page changed too recently to be sure of the tag: bind the tags again, and ask `settle`. */
  | { type: 'action'; action?: Action; doubt?: number }
  | { type: 'step'; step: Step }
  /** Without an element, the user gave up. */
  | { type: 'picked'; element?: FoundElement };

export interface Agent {
  settle(doubt: number): Action | undefined;
  keepTags(names: string[]): void;
  discover(): FoundElement[];
  /** The names that the renderer's elements carry. */
  tagNames(): string[];
  /** Playwright selectors that may find this element, the most lasting first. */
  selectors(id: number): string[];
  highlight(target: number | string | null): void;
  pick(isOn: boolean): void;
  /** What the renderer's tagged elements say, controls aside; without any, what its whole page says. */
  texts(): { selector: string; texts: string[] }[];
  dispose(): void;
}

/** These get the elements of a locator first. */
export interface ElementAgent {
  bind(elements: Element[], tag: string): Sighting;
  perform(elements: Element[], action: Action): Delivery;
  isOnly(elements: Element[], id: number): boolean;
}

export const TAG_ATTRIBUTES = ['data-tap-tag', 'data-replicata-tag'];
export const MAX_ELEMENTS = 500;

export function cssString(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replace(/[\n\r\f]/g, (end) => `\\${end.charCodeAt(0).toString(16)} `)}"`;
}

/** Finds a tag's elements in the renderer. */
export function pairSelector(tag: string): string {
  return TAG_ATTRIBUTES.map((name) => `[${name}=${cssString(tag)}]`).join(', ');
}
