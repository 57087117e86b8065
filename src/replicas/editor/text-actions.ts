import type { CDPSession, Locator, Page } from '@playwright/test';
import * as fc from 'fast-check';
import type { Action, Awaitable } from '../types.js';
import type { Aim } from './aim.js';
import { enter } from './enter.js';
import { inEditor } from './in-editor.js';

/** `gap` picks one of the places between words, counting round. */
export interface TextActions {
  insert: Action<{ gap: number }>;
  newLine: Action<{ gap: number }>;
  paste: Action<{ gap: number }>;
  emoji: Action<{ gap: number; emoji: string }>;
  compose: Action<{ gap: number }>;
  deleteRange: Action<{ gap: number; words: number }>;
  undo: Action;
  redo: Action;
}

// The first two share their first UTF-16 unit, which trips up diffs that compare units.
const EMOJI = ['😀', '😎', '👩‍💻', '🇳🇴'];

const isMultiline = inEditor((scanEditor) => scanEditor().host.localName !== 'input');
const sessions = new WeakMap<Page, CDPSession>();

/** Ready actions for a text editor. Pick from them, and spread them into your own. */
export function textActions(editor: (page: Page) => Awaitable<Locator>): TextActions {
  const gap = fc.nat({ max: 99 });
  const args = fc.record({ gap });
  const type = async (page: Page, target: Aim, text: string): Promise<void> =>
    enter(await editor(page), target, () => page.keyboard.insertText(text));
  const press = async (page: Page, target: Aim, key: string): Promise<void> =>
    enter(await editor(page), target, () => page.keyboard.press(key));

  return {
    insert: { args, weight: 4, run: (page, { args, token }) => type(page, args, `${token} `) },
    newLine: {
      args,
      removes: true,
      // In an input, Enter would submit its form.
      when: async (page) => isMultiline(await editor(page), undefined),
      run: (page, { args }) => press(page, args, 'Enter'),
    },
    paste: { args, run: async (page, { args, token }) => enter(await editor(page), { ...args, paste: `${token} ` }) },
    emoji: {
      args: fc.record({ gap, emoji: fc.constantFrom(...EMOJI) }),
      run: (page, { args, token }) => type(page, args, `${args.emoji}${token} `),
    },
    compose: {
      args,
      async run(page, { args, token }) {
        const session = sessions.get(page) ?? (await page.context().newCDPSession(page));
        sessions.set(page, session);
        await enter(await editor(page), args, () =>
          Promise.all([
            session.send('Input.imeSetComposition', { text: 'に', selectionStart: 1, selectionEnd: 1 }),
            session.send('Input.insertText', { text: `日${token} ` }),
          ]),
        );
      },
    },
    deleteRange: {
      args: fc.record({ gap, words: fc.integer({ min: 1, max: 3 }) }),
      removes: true,
      run: (page, { args }) => press(page, args, 'Backspace'),
    },
    undo: { removes: true, run: (page) => press(page, {}, 'ControlOrMeta+z') },
    // With Shift, a keyboard sends a capital. ProseMirror takes a small z for undo, Shift or not.
    redo: { removes: true, run: (page) => press(page, {}, 'ControlOrMeta+Shift+Z') },
  };
}
