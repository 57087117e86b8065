import type { Locator } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { inEditor } from './in-editor.js';

const read = inEditor((scanEditor) => {
  const { text, isPartial } = scanEditor();
  return { text, isPartial };
});

/**
 * The document's text in an input, a textarea or a rich editor: a line per block, without other users' caret labels
 * or a placeholder.
 */
export async function editorText(editor: Locator): Promise<string> {
  const { text, isPartial } = await read(editor, undefined);
  if (!isPartial) return text;
  throw new SetupError(
    `The editor ${String(editor)} draws only the part of its document that is near the screen, so its text cannot be read from the page. Use a shorter document or a larger viewport, or give a \`read\` that asks the editor itself.`,
  );
}
