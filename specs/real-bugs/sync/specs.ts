// The specs name no trigger. Each sets only what its app has: a save indicator, a restart, a list of people.
import type { Page } from '@playwright/test';
import * as fc from 'fast-check';
import { defineApp } from 'playwright-faults';
import type { Site } from './site.js';

const items = (page: Page) => page.getByRole('listitem');

const opener =
  ({ url }: Site) =>
  async (page: Page, { runId, client }: { runId: string; client: number }) => {
    await page.goto(`${url}/${runId}?user=user${client}`);
    await page.getByRole('textbox').waitFor();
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

// With `retries`, a lost acknowledgement repeats a message by design, so the other faults are left out.
export const chat = (site: Site) => defineApp({ ...list(site), actions: { add }, faults: ['offline'] });

export const editor = (site: Site) => defineApp({ open: opener(site), editor: (page) => page.getByRole('textbox') });
