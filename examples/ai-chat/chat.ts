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

const button = (page: Page, name: string) => page.getByRole('button', { name });

/** All in one look, so that the status and the text are of the same moment. */
function read(page: Page) {
  return page.getByRole('log').evaluate((log) => ({
    status: document.querySelector('[role=status]')!.textContent,
    messages: Array.from(log.children, (each) => `${each.className}: ${each.textContent.trim()}`),
  }));
}

export type Shown = Awaited<ReturnType<typeof read>>;

/** What every campaign on this app starts from. */
export function chatWith(mistake: string, question = 'What is the weather like?') {
  return {
    url: '**/api/chat',
    async run(page: Page) {
      await page.goto(`/?mistake=${mistake}`);
      await page.getByLabel('Question').fill(question);
      await page.keyboard.press('Enter');
    },
    read,
  };
}

export const actions = {
  stop: { when: (page: Page) => button(page, 'Stop').isEnabled(), run: (page: Page) => button(page, 'Stop').click() },
  askAgain: (page: Page) => button(page, 'Send').click(),
  regenerate: {
    when: (page: Page) => button(page, 'Regenerate').isEnabled(),
    run: (page: Page) => button(page, 'Regenerate').click(),
  },
  otherChat: { sameResult: true, run: (page: Page) => button(page, 'Recipes').click() },
  otherChatAndBack: {
    sameResult: true,
    async run(page: Page) {
      await button(page, 'Recipes').click();
      await button(page, 'Travel').click();
    },
  },
};

export const always = {
  noRawMarkdown: ({ messages }: Shown) => !messages.join().includes('**'),
  stopMeansStop: (now: Shown, before?: Shown) => !(before?.status === 'Stopped' && now.status === 'Stopped'),
};

export const invariants = {
  oneAnswerEach: ({ messages }: Shown) => !/^assistant.*\nassistant/m.test(messages.join('\n')),
};
