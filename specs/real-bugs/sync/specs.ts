// The specs name no trigger. Each sets only what its app has: a save indicator, a restart, a list of people.
import type { Page } from '@playwright/test';
import * as fc from 'fast-check';
import { defineApp, textActions } from 'playwright-faults';
import type { Site } from './site.js';

const items = (page: Page) => page.getByRole('listitem');

const textbox = (page: Page) => page.getByRole('textbox');

const opener =
  ({ url }: Site) =>
  async (page: Page, { runId, client }: { runId: string; client: number }) => {
    await page.goto(`${url}/${runId}?user=user${client}`);
    await textbox(page).waitFor();
  };

async function add(page: Page, { token }: { token: string }) {
  await page.getByLabel('New item').fill(token);
  await page.keyboard.press('Enter');
}

export const list = (site: Site) =>
  defineApp({
    open: opener(site),
    read: (page) => items(page).allTextContents(),
    actions: {
      add,
      remove: {
        args: fc.nat(),
        removes: true,
        when: async (page) => (await items(page).count()) > 0,
        async run(page, { args }) {
          const buttons = page.getByRole('button', { name: 'Remove' });
          await buttons.nth(args % (await buttons.count())).click();
        },
      },
    },
  });

export const savedList = (site: Site) => ({
  ...list(site),
  settled: async (page: Page) => (await page.getByRole('status').textContent()) === 'Saved',
});

export const restartingList = (site: Site) => ({ ...list(site), server: { restart: site.restart } });

export const listWithPeople = (site: Site) => ({
  ...list(site),
  read: async (page: Page) => ({
    people: await page.getByRole('banner').textContent(),
    items: await items(page).allTextContents(),
  }),
});

export const listWithClock = (site: Site) => ({
  ...list(site),
  server: { advance: (ms: number) => fetch(`${site.url}/api/clock?skip=${ms}`, { method: 'POST' }) },
});

export const growingList = (site: Site) => defineApp({ ...list(site), actions: { add } });

export const steadyList = (site: Site) => ({ ...growingList(site), checks: { noFlicker: true } });

export const limitedList = (site: Site) =>
  defineApp({
    ...list(site),
    actions: { add: { run: add, refusable: true } },
    server: { read: async ({ runId }) => (await fetch(`${site.url}/api/${runId}`)).json() },
  });

// With `retries`, a lost acknowledgement repeats a message by design, so the other faults are left out.
export const chat = (site: Site) => defineApp({ ...growingList(site), faults: ['offline'] });

export const editor = (site: Site) => defineApp({ open: opener(site), editor: textbox });

// Quill 1.3.7 has another bug, with emoji. Both versions go without them, so that they get the same campaign.
export function editorWithoutEmoji(site: Site) {
  const { emoji: _, ...actions } = textActions(textbox);
  return { ...editor(site), actions };
}
