import type { Locator } from '@playwright/test';

/** The document's text in an input or a textarea. */
export function editorText(editor: Locator): Promise<string> {
  return editor.inputValue();
}
