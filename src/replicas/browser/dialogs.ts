// Dialogs that an app draws itself, such as "Connection lost". A user closes them, and goes on.
import type { Page } from '@playwright/test';
import { bestEffort } from '../../browser/best-effort.js';

/** One that is there after `open` is where the user works. */
export async function keepDialogs(page: Page): Promise<void> {
  await bestEffort(page.evaluate(newDialog, true));
}

/** Presses Escape if there is a new one, and gives its text. */
export async function dismissDialog(page: Page): Promise<string | undefined> {
  const text = await bestEffort(page.evaluate(newDialog, false));
  if (text !== undefined) await bestEffort(page.keyboard.press('Escape'));
  return text;
}

/** Runs in the page. */
function newDialog(keepsAll: boolean): string | undefined {
  const kept = Symbol.for('playwright-faults.keptDialog');
  const all = document.querySelectorAll<HTMLElement>('dialog, [role=dialog], [role=alertdialog], [aria-modal=true]');
  const dialogs = [...all].filter((dialog) => dialog.checkVisibility() && !(kept in dialog));
  for (const dialog of keepsAll ? dialogs : []) Reflect.set(dialog, kept, true);
  return dialogs.at(-1)?.innerText.replace(/\s+/g, ' ').trim();
}
