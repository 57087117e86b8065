import type { APIRequestContext, Page } from '@playwright/test';
import { defineApp, editorText } from 'playwright-faults';

// A global of Etherpad's own page.
declare const pad: {
  collabClient: { getCurrentRevisionNumber(): number; callWhenNotCommitting(callback: () => void): void };
};

const editor = (page: Page) =>
  page.frameLocator('[name=ace_outer]').frameLocator('[name=ace_inner]').locator('#innerdocbody');

async function read(page: Page) {
  const [revision, text] = await Promise.all([
    page.evaluate(() => pad.collabClient.getCurrentRevisionNumber()),
    editorText(editor(page)),
  ]);
  return { revision, text };
}

function isCommitting(page: Page) {
  return page.evaluate(
    () =>
      new Promise<boolean>((resolve) => {
        pad.collabClient.callWhenNotCommitting(() => resolve(false));
        setTimeout(resolve, 0, true);
      }),
  );
}

/** `request` asks the server directly, so no fault touches it. */
export function etherpad(request: APIRequestContext) {
  const get = (path: string) => request.get(path, { failOnStatusCode: true, maxRetries: 2 });

  return defineApp({
    async open(page, { runId }) {
      await page.goto(`/p/${runId}`);
      await page.locator('#editorcontainer.initialized').waitFor();
    },
    // The page also fetches its translations and its list of plugins, which have nothing to do with syncing.
    url: /\/socket\.io\//,
    editor,
    read,
    // No commit is under way, and no edit waits for the next one. The page keeps that to itself, but an edit
    // that waits makes its text differ from that of the revision which it is on.
    async settled(page, { runId }) {
      if (await isCommitting(page)) return false;
      const { revision, text } = await read(page);
      return `${text}\n` === (await (await get(`/p/${runId}/${revision}/export/txt`)).text());
    },
    // After five failed tries, Etherpad stops and offers this button.
    async reconnect(page) {
      const button = page.locator('#connectivity .visible #forcereconnect');
      if (await button.isVisible()) await button.click();
    },
    server: {
      async read({ runId }) {
        const { head, atext } = (await (await get(`/p/${runId}/export/etherpad`)).json())[`pad:${runId}`];
        return { revision: head as number, text: atext.text.slice(0, -1) as string };
      },
    },
  });
}
