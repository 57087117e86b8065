import type { Page } from '@playwright/test';
import { test as base } from 'playwright-faults';
import { startChat } from './server.mjs';

/** Each test gets the app on a port of its own. */
export const test = base.extend({
  async baseURL({}, use) {
    const chat = await startChat();
    await use(chat.url);
    chat.close();
  },
});

export async function ask(page: Page) {
  await page.getByLabel('Question').press('Enter');
}

export async function shown(page: Page) {
  return { status: await page.getByRole('status').textContent(), answer: await page.getByRole('log').innerText() };
}
