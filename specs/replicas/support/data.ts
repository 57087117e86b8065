// What the app can hold, and the actions on it.
import type { AnyAction } from '../../../src/replicas/options.js';

export interface Op {
  id: string;
  action: string;
  token?: any;
  args?: any;
  target?: any;
  /** All that its author showed. */
  shown?: any;
  /** It was not sent at once, or not only then. */
  isResent?: boolean;
}

/** An action as a test declares it, and what it does to a state, on a page and on the server. */
export interface AppAction extends Partial<Omit<AnyAction, 'targets' | 'run' | 'when' | 'begin' | 'finish'>> {
  apply?(state: any, op: Op): unknown;
  /** What its op carries, besides `args` and `target`. */
  sends?: ('token' | 'shown')[];
  targets?(state: any): unknown[];
  when?(page: any): boolean;
  /** By default, it hands its op to the page. */
  run?(page: any, step: any): unknown;
  begin?(page: any, step: any): unknown;
  finish?(page: any, step: any): unknown;
}

export interface Data {
  initial: unknown;
  actions: Record<string, AppAction>;
}

export const ADD: AppAction = { sends: ['token'], apply: (items, { token }) => [...items, token] };
export const REMOVE: AppAction = {
  removes: true,
  targets: (items) => items,
  apply: (items: string[], { target }) => items.filter((item) => item !== target),
};

export const LIST: Data = { initial: [], actions: { add: ADD } };
export const DELETES: Data = { initial: [], actions: { add: ADD, remove: REMOVE } };
export const CLEARS: Data = { initial: [], actions: { add: ADD, clear: { removes: true, apply: () => [] } } };

export const setting = (field: string): AppAction => ({
  removes: true,
  sends: ['token'],
  apply: (form, { token }) => ({ ...form, [field]: token }),
});

export const FORM: Data = {
  initial: { title: '', owner: '' },
  actions: { setTitle: setting('title'), setOwner: setting('owner') },
};

/** Cards that are told apart by the field `key`. */
export function cardsBy(key: string): Data {
  const targets = (cards: any[]) => cards.map((card) => card[key]);
  return {
    initial: [],
    actions: {
      add: { sends: ['token'], apply: (cards, { id, token }) => [...cards, { [key]: id, title: token }] },
      rename: {
        targets,
        removes: true,
        sends: ['token'],
        apply: (cards: any[], { target, token }) =>
          cards.map((card) => (card[key] === target ? { ...card, title: token } : card)),
      },
      remove: { targets, removes: true, apply: (cards: any[], op) => cards.filter((card) => card[key] !== op.target) },
    },
  };
}

export const CARDS = cardsBy('id');

export const COUNTER: Data = { initial: 0, actions: { increase: { apply: (count, { args = 1 }) => count + args } } };
