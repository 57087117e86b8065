import type { CDPSession, Locator, Page } from '@playwright/test';
import * as fc from 'fast-check';
import { SetupError } from '../../base/errors.js';
import { aFunction, rule } from '../../base/options.js';
import type { Action, Awaitable } from '../types.js';
import type { Aim } from './aim.js';
import { enter } from './enter.js';
import { inEditor } from './in-editor.js';

type Editor = (page: Page) => Awaitable<Locator>;

/** So many words, from a `gap` on. */
interface Words {
  gap: number;
  words: number;
}

/** `gap` picks one of the places between words, counting round. */
export interface TextActions {
  insert: Action<{ gap: number }>;
  newLine: Action<{ gap: number }>;
  paste: Action<{ gap: number }>;
  emoji: Action<{ gap: number; emoji: string }>;
  compose: Action<{ gap: number }>;
  deleteRange: Action<Words>;
  undo: Action;
  redo: Action;
}

// The first two share their first UTF-16 unit, which trips up diffs that compare units.
const EMOJI = ['😀', '😎', '👩‍💻', '🇳🇴'];

const someGap = (): fc.Arbitrary<number> => fc.nat({ max: 99 });
const someWords = (): fc.Arbitrary<Words> => fc.record({ gap: someGap(), words: fc.integer({ min: 1, max: 3 }) });

const isMultiline = inEditor((scanEditor) => scanEditor().host.localName !== 'input');
const sessions = new WeakMap<Page, CDPSession>();

const inserting = new WeakSet<object>();
const composing = new WeakSet<object>();
const runOf = (action: { run: object }): object => action.run;

/** Whether it is one of the ready actions that insert text, under whatever name. */
export function insertsText(action?: { run: object }): boolean {
  return !!action && inserting.has(runOf(action));
}

export function usesIme(action?: { run: object }): boolean {
  return !!action && composing.has(runOf(action));
}

const isFirefox = (page: Page): boolean => page.context().browser()?.browserType().name() === 'firefox';

/** Ready actions for a text editor. Pick from them, and spread them into your own. */
export function textActions(editor: Editor): TextActions {
  const gap = someGap();
  const args = fc.record({ gap });
  async function type(page: Page, target: Aim, text: string): Promise<void> {
    // In stock Firefox, Playwright's `insertText` changes the DOM behind the editor's back.
    const input = { type: 'insertText', text, isSentLater: !isFirefox(page) } as const;
    await enter(await editor(page), { ...target, input }, () => page.keyboard.insertText(text));
  }
  // The real clipboard is shared by all clients, and is the user's own in a headed browser.
  const paste = async (page: Page, target: Aim, text: string): Promise<void> =>
    enter(await editor(page), { ...target, input: { type: 'insertFromPaste', text } });
  const press = async (page: Page, target: Aim, key: string): Promise<void> =>
    enter(await editor(page), target, () => page.keyboard.press(key));

  /** Shows a draft as an input method does, and with a `token` commits that in its place. */
  async function compose(page: Page, target: Aim, draft: string, token?: string): Promise<void> {
    if (isFirefox(page)) throw new SetupError('Firefox has no IME to drive. Run this test in Chromium.');
    const session = sessions.get(page) ?? (await page.context().newCDPSession(page));
    sessions.set(page, session);
    const { length } = draft;
    await enter(await editor(page), target, () =>
      Promise.all([
        session.send('Input.imeSetComposition', { text: draft, selectionStart: length, selectionEnd: length }),
        token && session.send('Input.insertText', { text: `日${token} ` }),
      ]),
    );
  }

  const actions: TextActions = {
    insert: { args, weight: 4, run: (page, { args, token }) => type(page, args, `${token} `) },
    newLine: {
      args,
      removes: true,
      // In an input, Enter would submit its form.
      when: async (page) => isMultiline(await editor(page), undefined),
      run: (page, { args }) => press(page, args, 'Enter'),
    },
    paste: { args, run: (page, { args, token }) => paste(page, args, `${token} `) },
    emoji: {
      args: fc.record({ gap, emoji: fc.constantFrom(...EMOJI) }),
      run: (page, { args, token }) => type(page, args, `${args.emoji}${token} `),
    },
    compose: {
      args,
      run: (page, { args, token }) => compose(page, args, 'に', token),
      begin: (page, { args }) => compose(page, args, 'に'),
      finish: (page, { args, token }) => compose(page, { ...args, keepsCaret: true }, 'にほ', token),
    },
    deleteRange: {
      args: someWords(),
      removes: true,
      run: (page, { args }) => press(page, args, 'Backspace'),
    },
    undo: { removes: 'anywhere', run: (page) => press(page, {}, 'ControlOrMeta+z') },
    // With Shift, a keyboard sends a capital. ProseMirror takes a small z for undo, Shift or not.
    redo: { removes: 'anywhere', run: (page) => press(page, {}, 'ControlOrMeta+Shift+Z') },
  };
  for (const name of ['insert', 'paste', 'emoji', 'compose'] as const) inserting.add(runOf(actions[name]));
  composing.add(runOf(actions.compose));
  return actions;
}

const aKeyOrFunction = rule('a key or a function', (value) => typeof value === 'string' || typeof value === 'function');

/** An action that selects whole words, and then presses a key such as `ControlOrMeta+b`, or calls a function. */
export function formatAction(editor: Editor, apply: string | ((page: Page) => unknown)): Action<Words> {
  aFunction(editor, "formatAction's editor");
  aKeyOrFunction(apply, "formatAction's second argument");
  return {
    args: someWords(),
    async run(page, { args }) {
      if (typeof apply === 'string') return enter(await editor(page), args, () => page.keyboard.press(apply));
      await enter(await editor(page), { ...args, onlySelects: true });
      await apply(page);
    },
  };
}
