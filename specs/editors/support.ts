import type { Locator, Page } from '@playwright/test';
import { test as base, textActions } from 'playwright-faults';
import { serveEditors } from './server.js';

export const test = base.extend<{}, { origin: string }>({
  origin: [
    async ({}, use) => {
      const server = await serveEditors();
      await use(server.origin);
      server.close();
    },
    { scope: 'worker' },
  ],
});

/** Runs one ready action, as a campaign would. */
export function act(editor: Locator, name: string, args?: object, token = '') {
  return textActions(() => editor)[name].run(editor.page(), { args, token });
}

/** Lets `disturb` happen after the caret is placed and before the next input is sent, once. */
export function beforeNextInput(page: Page, disturb: () => Promise<unknown>) {
  const { keyboard } = page;
  for (const method of ['insertText', 'press']) {
    keyboard[method] = async (input: string) => {
      for (const name of ['insertText', 'press']) delete keyboard[name];
      await disturb();
      await keyboard[method](input);
    };
  }
}
