import type { Locator, Page } from '@playwright/test';
import fc from 'fast-check';
import type { Action, Awaitable } from '../types.js';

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

/** Ready actions for a text editor. Pick from them, and spread them into your own. */
export function textActions(editor: (page: Page) => Awaitable<Locator>): TextActions {
  const gap = fc.nat({ max: 99 });
  const args = fc.record({ gap });
  const select = async (page: Page, from: number, words = 0): Promise<void> =>
    (await editor(page)).evaluate(selectInField, { from, words });
  const press = async (page: Page, key: string): Promise<void> => (await editor(page)).press(key);

  return {
    insert: {
      args,
      weight: 4,
      async run(page, { args, token }) {
        await select(page, args.gap);
        await page.keyboard.insertText(`${token} `);
      },
    },
    newLine: {
      args,
      removes: true,
      // In an input, Enter would submit its form.
      when: async (page) => (await editor(page)).evaluate((element) => !(element instanceof HTMLInputElement)),
      async run(page, { args }) {
        await select(page, args.gap);
        await page.keyboard.press('Enter');
      },
    },
    paste: {
      args,
      async run(page, { args, token }) {
        await select(page, args.gap);
        await (await editor(page)).evaluate(pasteText, `${token} `);
      },
    },
    emoji: {
      args: fc.record({ gap, emoji: fc.constantFrom(...EMOJI) }),
      async run(page, { args, token }) {
        await select(page, args.gap);
        await page.keyboard.insertText(`${args.emoji}${token} `);
      },
    },
    compose: {
      args,
      async run(page, { args, token }) {
        await select(page, args.gap);
        const session = await page.context().newCDPSession(page);
        await session.send('Input.imeSetComposition', { text: 'に', selectionStart: 1, selectionEnd: 1 });
        await session.send('Input.insertText', { text: `日${token} ` });
        await session.detach();
      },
    },
    deleteRange: {
      args: fc.record({ gap, words: fc.integer({ min: 1, max: 3 }) }),
      removes: true,
      async run(page, { args }) {
        await select(page, args.gap, args.words);
        await page.keyboard.press('Backspace');
      },
    },
    undo: { removes: true, run: (page) => press(page, 'ControlOrMeta+z') },
    redo: { removes: true, run: (page) => press(page, 'ControlOrMeta+Shift+z') },
  };
}

/** Runs in the page. A remote edit may move the caret before the input comes, so it is placed again then. */
function selectInField(field: HTMLTextAreaElement, { from, words }: { from: number; words: number }): void {
  const select = (): void => {
    const gaps = [
      ...new Set([0, ...Array.from(field.value.matchAll(/\s/g), ({ index }) => index + 1), field.value.length]),
    ];
    const start = from % Math.max(1, gaps.length - (words > 0 ? 1 : 0));
    field.setSelectionRange(gaps[start]!, gaps[Math.min(start + words, gaps.length - 1)]!);
  };
  field.focus();
  select();
  const before = field.value;
  const keepPlace = (): void => {
    if (field.value !== before) select();
  };
  field.addEventListener('beforeinput', keepPlace, { once: true, capture: true });
  setTimeout(() => field.removeEventListener('beforeinput', keepPlace, { capture: true }), 1000);
}

/** Runs in the page. The real clipboard is shared by all clients, and is the user's own in a headed browser. */
function pasteText(element: Element, text: string): void {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  const isUnhandled = element.dispatchEvent(
    new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }),
  );
  if (isUnhandled) element.ownerDocument.execCommand('insertText', false, text);
}
